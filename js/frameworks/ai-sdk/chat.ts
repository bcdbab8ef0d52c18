import type { Chat } from '@ai-sdk/react';
import type { UIMessage as SdkMessage } from 'ai';
import { describe, isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { toRows } from '../../core/history/rows.js';
import { Listeners } from '../../core/listeners.js';
import type { Message, Snapshot } from '../../core/snapshot.js';
import type { Thread } from '../../core/thread.js';
import type { ChatThread } from '../../core/thread-api.js';
import type { UIMessage } from '../../generated/types.js';
import { Throttle } from '../shared/throttle.js';
import { ADVICE, changeOf, isNamed, type ListChange } from './list-change.js';
import { underStoreIds } from './store-ids.js';

const chats = new WeakMap<object, SdkChat>();

/** A thread for the AI SDK's own `useChat({ chat })`. One thread always gives one object. */
export function asChat<M extends SdkMessage = SdkMessage>(
  // biome-ignore lint/suspicious/noExplicitAny: the hook's caller says what its messages hold.
  thread: ChatThread<any>,
): Chat<M> {
  if (!isObject(thread) || typeof thread.getSnapshot !== 'function') {
    const problem = `asChat takes what client.thread(id) returns, not ${describe(thread)}.`;
    throw new ChatError('invalid-argument', problem);
  }
  const chat = chats.get(thread) ?? new SdkChat(thread as unknown as Thread);
  chats.set(thread, chat);
  return chat as unknown as Chat<M>;
}

/** The members of the SDK's `Chat` that its hook uses. It calls them with no `this`. */
class SdkChat {
  readonly id: string;
  /** A queued prompt is among the messages. */
  readonly experimental_queuedMessages: readonly never[] = [];
  readonly #thread: Thread;
  readonly #onCleared = new Listeners();
  #clearedError: Snapshot['error'];
  /** What `setMessages` was given in this tick, if that bears on a `regenerate` that follows. */
  #held: ListChange | undefined;

  constructor(thread: Thread) {
    this.id = thread.id;
    this.#thread = thread;
    const { sendMessage, stop, addToolOutput, addToolApprovalResponse, refetch, discard } = thread;
    Object.assign(this, {
      sendMessage,
      stop,
      addToolOutput,
      addToolResult: addToolOutput,
      addToolApprovalResponse,
      resumeStream: refetch,
      experimental_removeQueuedMessage: discard,
    });
  }

  get status(): Snapshot['status'] {
    const { status } = this.#thread.getSnapshot();
    return status === 'error' && !this.error ? 'ready' : status;
  }

  get error(): Snapshot['error'] {
    const { error } = this.#thread.getSnapshot();
    return error === this.#clearedError ? undefined : error;
  }

  get lastMessage(): UIMessage | undefined {
    return this.messages.at(-1);
  }

  get messages(): readonly Message[] {
    return underStoreIds(this.#thread.getSnapshot().messages);
  }

  /** The hook's `setMessages`. */
  set messages(given: readonly UIMessage[]) {
    if (!Array.isArray(given) || given.some((message) => !isObject(message))) {
      this.#refuse(`It takes an array of messages, not ${describe(given)}.`);
      return;
    }
    const change = changeOf(this.messages, given);
    if (change.kind !== 'tail' && change.kind !== 'unsafe') {
      this.#apply(change, given);
      return;
    }
    // A `regenerate` that comes later may be the user's own, who still sees the whole thread.
    this.#held = change;
    queueMicrotask(() => {
      if (this.#held !== change) return;
      this.#held = undefined;
      this.#apply(change.kind === 'tail' ? change.otherwise : change, given);
    });
  }

  regenerate: ChatThread['regenerate'] = async (given = {}) => {
    // `onClick={regenerate}` works in the SDK, which ignores options that it does not know.
    const { messageId, ...options }: typeof given = 'preventDefault' in Object(given) ? {} : given;
    const held = this.#held;
    if (held?.kind === 'unsafe') return;
    const tail = held?.kind === 'tail' ? held : undefined;
    this.#held = undefined;
    if (!tail?.prompt) {
      return this.#thread.regenerate({ ...options, messageId: messageId ?? tail?.messageId });
    }
    const { id, parts, metadata } = tail.prompt;
    const name = tail.messageId ? { messageId: tail.messageId } : { id };
    return this.#thread.sendMessage({ ...name, parts, metadata }, options);
  };

  clearError = (): void => {
    this.#clearedError = this.#thread.getSnapshot().error;
    this.#onCleared.notify();
  };

  '~registerMessagesCallback' = (onChange: () => void, waitMs = 0): (() => void) => {
    const throttle = new Throttle(onChange);
    const remove = this.#thread.subscribe(() => throttle.offer(this.#thread.getSnapshot(), waitMs));
    return () => {
      remove();
      throttle.cancel();
    };
  };

  '~registerStatusCallback' = (onChange: () => void) => this.#watch('status', onChange);
  '~registerErrorCallback' = (onChange: () => void) => this.#watch('error', onChange);
  '~registerQueuedMessagesCallback' = () => () => {};

  #watch(field: 'status' | 'error', onChange: () => void): () => void {
    let last = this[field];
    const listener = (): void => {
      if (last === this[field]) return;
      last = this[field];
      onChange();
    };
    const removals = [this.#thread.subscribe(listener), this.#onCleared.add(listener)];
    return () => {
      for (const remove of removals) remove();
    };
  }

  #apply(change: ListChange, given: readonly UIMessage[]): void {
    if (change.kind === 'unsafe') this.#refuse(change.advice);
    else if (change.kind === 'addition') this.#thread.run(() => ({ import: change.added }));
    else if (change.kind === 'history') this.#takeHistory(given);
  }

  async #takeHistory(rows: readonly UIMessage[]): Promise<void> {
    const thread = this.#thread;
    const showsSome = (): boolean =>
      thread.getSnapshot().messages.some((message) => rows.some((row) => isNamed(message, row)));
    const { messages, loading } = thread.getSnapshot();
    // Under other ids, they would be added to the device's copies of themselves.
    if (messages.length === 0 || showsSome()) thread.run(() => ({ seed: toRows(rows) }));
    if (loading) return;
    // A thread that has been read takes no seed, which may be older than that read.
    await thread.refetch();
    if (!showsSome() && !this.error) this.#refuse(ADVICE.add);
  }

  #refuse(advice: string): void {
    this.#thread.run(() => {
      throw new Error(`setMessages has changed nothing. ${advice}`);
    });
  }
}
