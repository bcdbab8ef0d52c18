import type { Notice, NoticeKind, Operation } from '../generated/types.js';
import type { ChatError, ErrorLedger } from './errors.js';

type Subject = Exclude<Operation, 'turn' | 'command'> | 'reply';

/** Any event. `ChatEventMap` says which fields each type is sure to have. */
export interface ChatEvent {
  type: NoticeKind | 'logout';
  /** What has had a setback, or has recovered. */
  subject?: Subject;
  /** Absent if it concerns the whole client. */
  threadId?: string;
  messageId?: string;
  error?: ChatError;
}

type EventWith<Type, Field extends keyof ChatEvent = never> = ChatEvent & { type: Type } & Required<
    Pick<ChatEvent, Field>
  >;

interface EventsByType {
  error: EventWith<'error', 'error'>;
  setback: EventWith<'setback', 'subject' | 'error'>;
  recovered: EventWith<'recovered', 'subject'>;
  interrupted: EventWith<'interrupted', 'threadId' | 'messageId'>;
  retrying: EventWith<'retrying', 'threadId' | 'messageId' | 'error'>;
  unsaved: EventWith<'unsaved', 'threadId' | 'messageId' | 'error'>;
  repaired: EventWith<'repaired', 'threadId' | 'messageId'>;
  vanished: EventWith<'vanished', 'threadId' | 'messageId'>;
  rewritten: EventWith<'rewritten', 'threadId' | 'messageId'>;
  withheld: EventWith<'withheld', 'threadId' | 'messageId'>;
  logout: EventWith<'logout'>;
}

/** What `client.on(type, listener)` gives its listener. */
export interface ChatEventMap extends EventsByType {
  '*': EventsByType[ChatEvent['type']];
}

export const EVENT_TYPES: readonly (keyof ChatEventMap)[] = [
  'error',
  'interrupted',
  'retrying',
  'unsaved',
  'repaired',
  'logout',
  'setback',
  'recovered',
  'vanished',
  'rewritten',
  'withheld',
  '*',
];

export function toEvent(notice: Notice, errors: ErrorLedger): ChatEvent {
  const { type, subject, threadId, messageId, error } = notice;
  return {
    type,
    ...(subject && { subject: (subject === 'turn' ? 'reply' : subject) as Subject }),
    ...(threadId && { threadId }),
    ...(messageId !== null && { messageId }),
    ...(error && { error: errors.toError(error) }),
  };
}
