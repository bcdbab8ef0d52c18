import type { Chat, Client, Dialect, Line, Setup } from './client.ts';
import { Reply, type ReplyShape } from './reply.ts';
import { Server } from './server.ts';

const MESSAGE_LENGTH = 500;

function historyOf(length: number): Line[] {
  return Array.from({ length }, (_, n) => ({
    id: `old-${n}`,
    role: n % 2 === 0 ? 'user' : 'assistant',
    text: `Message ${n}.`.padEnd(MESSAGE_LENGTH, ' So and so, and so on.'),
  }));
}

/** The page's side of the benchmark. The steps are apart, so that one can be measured alone. */
export class Harness {
  readonly server = new Server();
  readonly #client: Client;
  #setup: Setup = {};
  #chat: Chat | undefined;
  #history: Line[] = [];
  #shown = '';
  #expected = { text: '', count: 0 };
  #replies = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  async start(setup: Setup = {}): Promise<void> {
    this.#setup = setup;
    await this.#client.start?.(this.server.fetch, setup);
  }

  get #dialect(): Dialect {
    return this.#setup.dialect ?? this.#client.dialect;
  }

  /** Gives the server a thread with this many messages. */
  stock(length: number): void {
    this.#history = historyOf(length);
    this.server.load(this.#history);
  }

  /** Releases the open thread, and opens the one that the server has. */
  async open(id: string): Promise<void> {
    this.#chat?.release();
    const history = this.#history;
    const show = (text: string): void => {
      this.#shown = text;
    };
    this.#chat = await this.#client.open({
      id,
      history,
      dialect: this.#dialect,
      fetch: this.server.fetch,
      show,
    });
    this.#expected.count = history.length;
  }

  async reopen(id: string, length: number): Promise<void> {
    if (!this.#client.reopen) throw new Error('This client keeps nothing on the device.');
    await this.#client.reopen(id, length);
  }

  prepare(shape: ReplyShape): void {
    const reply = new Reply(`reply-${++this.#replies}`, this.#dialect, shape);
    this.server.reply = reply;
    this.#expected = { text: reply.text, count: this.#expected.count + 2 };
  }

  async send(): Promise<void> {
    await this.#chat?.send('Go on.');
  }

  verify(): void {
    const { text, count } = this.#expected;
    if (this.#shown !== text) {
      throw new Error(
        `The reply differs, and has ${this.#shown.length} of ${text.length} letters.`,
      );
    }
    if (this.#chat?.count() !== count) {
      throw new Error(`The thread has ${this.#chat?.count()} of ${count} messages.`);
    }
  }

  async turn(shape: ReplyShape): Promise<void> {
    this.prepare(shape);
    await this.send();
    this.verify();
  }
}

declare global {
  var harness: Harness;
}
