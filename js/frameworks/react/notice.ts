import { createElement, type ReactNode } from 'react';
import {
  LIVE_REGION,
  type MessageNoticeProps,
  makeNotice,
  makeVersionPicker,
  type VersionPickerProps,
} from '../notice/markup.js';

/** Says if a message is not whole or not saved, with the actions that can work. */
export function MessageNotice(props: MessageNoticeProps): ReactNode {
  return createElement('span', LIVE_REGION, ...makeNotice<ReactNode>(createElement, props));
}

/** Arrows between a message's versions, if it has several. */
export function VersionPicker(props: VersionPickerProps): ReactNode {
  return makeVersionPicker<ReactNode>(createElement, props)[0] ?? null;
}
