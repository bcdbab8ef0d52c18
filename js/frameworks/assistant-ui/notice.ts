import { getExternalStoreMessages, useAuiState } from '@assistant-ui/react';
import { createElement, type ReactNode } from 'react';
import type { Message } from '../../core/snapshot.js';
import type { MessageNoticeProps } from '../notice/markup.js';
import { MessageNotice as Notice } from '../react/notice.js';

/** The notice, for a component inside a message. */
export function MessageNotice(props: Omit<MessageNoticeProps, 'message' | 'chat'>): ReactNode {
  const message = useAuiState(({ message }) => getExternalStoreMessages<Message>(message)[0]);
  const chat = useAuiState(({ thread }) => thread.extras as MessageNoticeProps['chat']);
  return message ? createElement(Notice, { ...props, message, chat }) : null;
}
