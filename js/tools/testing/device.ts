import type { ChatClient } from '../../core/client-api.js';
import type { Message, Snapshot } from '../../core/snapshot.js';
import type { ChatThread } from '../../core/thread-api.js';
import { squeeze, textOf } from './text.js';

export function insist(isSo: unknown, problem: string): asserts isSo {
  if (!isSo) throw new Error(problem);
}

function describe({ status, messages, error }: Snapshot): string {
  const lines = messages.map((message) => {
    const { role, outcome, save } = message;
    const status = [outcome, save.state, save.reason].filter(Boolean).join(', ');
    return `\n  ${role} (${status}): ${JSON.stringify(textOf(message).slice(0, 200))}`;
  });
  const cause = error ? ` with the error '${error.code}': ${error.message}` : '';
  return `The thread is '${status}'${cause}${lines.join('')}`;
}

const lineOf = (messages: readonly Message[]): string =>
  JSON.stringify(messages.map((message) => [message.role, squeeze(textOf(message))]));

/** A real client with one thread open, and ways to wait for it. */
export class Device {
  readonly chat: ChatThread;
  /** The messages of the client's `error` events. */
  readonly errors: string[] = [];

  constructor(
    readonly client: ChatClient,
    threadId: string,
    readonly timeoutMs: number,
  ) {
    this.chat = client.thread(threadId);
    client.on('error', ({ error }) => this.errors.push(String(error?.message)));
  }

  get messages(): readonly Message[] {
    return this.chat.getSnapshot().messages;
  }

  expect(isSo: unknown, what: string): void {
    insist(isSo, `Expected ${what}. ${describe(this.chat.getSnapshot())}`);
  }

  async until(what: string, isSo: (snapshot: Snapshot) => unknown): Promise<void> {
    await new Promise<void>((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        unsubscribe();
        resolve();
      };
      const look = (): void => {
        if (isSo(this.chat.getSnapshot())) done();
      };
      const timer = setTimeout(done, this.timeoutMs);
      const unsubscribe = this.chat.subscribe(look);
      look();
    });
    this.expect(isSo(this.chat.getSnapshot()), what);
  }

  /** Waits until the thread is these prompts, each with one whole reply, and all are confirmed. */
  async settlesOn(...prompts: string[]): Promise<void> {
    const isRight = (message: Message, index: number): boolean => {
      const text = squeeze(textOf(message));
      const fits =
        index % 2 === 0
          ? message.role === 'user' && text === squeeze(prompts[index / 2] as string)
          : message.role === 'assistant' && text !== '';
      return fits && message.outcome === 'complete' && message.save.state === 'confirmed';
    };
    await this.until(
      `${prompts.length} prompt(s), each with one reply, all complete and confirmed`,
      ({ status, messages }) =>
        status === 'ready' && messages.length === 2 * prompts.length && messages.every(isRight),
    );
  }

  /** Sends the prompts in turn to an empty thread, and waits for each reply to be confirmed. */
  async converse(...prompts: string[]): Promise<void> {
    for (const [index, prompt] of prompts.entries()) {
      this.chat.sendMessage(prompt);
      await this.settlesOn(...prompts.slice(0, index + 1));
    }
  }

  /** Runs `start`, and gives the reply as it ended: the store's copy may later take its place. */
  async replyTo(start: () => unknown): Promise<Message> {
    const known = new Set(this.messages.map(({ id }) => id));
    let reply: Message | undefined;
    start();
    await this.until('a new, complete reply', ({ messages }) => {
      reply ??= messages.find(
        ({ id, role, outcome }) => role === 'assistant' && outcome === 'complete' && !known.has(id),
      );
      return reply;
    });
    return reply as Message;
  }

  /** Reads back to the first row, as a user who scrolls up does. */
  async readAll(): Promise<void> {
    while (this.chat.getSnapshot().hasOlder) {
      const count = this.messages.length;
      await this.chat.loadOlder();
      const isProgress = this.messages.length > count || !this.chat.getSnapshot().hasOlder;
      this.expect(isProgress, 'older messages, as the backend says `hasOlder`');
    }
  }

  /** Reads back to the first row, and compares with what `other` shows. */
  async agreesWith(other: Device): Promise<void> {
    await this.readAll();
    const wanted = lineOf(other.messages);
    this.expect(lineOf(this.messages) === wanted, `a second client to show ${wanted}`);
  }
}
