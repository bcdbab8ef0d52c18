import type { ChatError, ChatEvent } from 'replykeep';
import { expectTypeOf } from 'vitest';
import { client } from './app.js';

client.on('unsaved', ({ threadId, messageId, error }) => {
  expectTypeOf([threadId, messageId]).toEqualTypeOf<string[]>();
  expectTypeOf(error).toEqualTypeOf<ChatError>();
});

client.on('rewritten', ({ threadId, messageId }) => {
  expectTypeOf([threadId, messageId]).toEqualTypeOf<string[]>();
});

client.on('*', (event) => {
  expectTypeOf(event.error).toEqualTypeOf<ChatError | undefined>();
  if (event.type === 'setback') expectTypeOf(event.error).toEqualTypeOf<ChatError>();
});

// @ts-expect-error There is no such event.
client.on('finish', () => {});

// As released: one listener for any type, and an interface that can be extended and made.
interface Logged extends ChatEvent {
  at?: number;
}
export const logged: Logged = { type: 'error' };
export const listens = (type: ChatEvent['type'] | '*', listener: (event: ChatEvent) => void) =>
  client.on(type, listener);
