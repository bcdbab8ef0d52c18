import { type Chat, type Client, type Dialect, type Line, PROMPT, type Setup } from './client.ts';
import { bytesOf, MEDIA_TYPE } from './file.ts';
import { checkTexts, historyOf, textsOf } from './history.ts';
import { Reply, type ReplyShape } from './reply.ts';
import { Server } from './server.ts';

/** A debugger that watches the network copies a body of text, on the main thread, but not a blob. */
const remoteFetch: typeof fetch = (url, init) =>
  fetch(url, typeof init?.body === 'string' ? { ...init, body: new Blob([init.body]) } : init);

/** The page's side of the benchmark. The steps are apart, so that one can be measured alone. */
export class Harness {
  readonly server = new Server();
  readonly #client: Client;
  #setup: Setup = {};
  #chat: Chat | undefined;
  #history: Line[] = [];
  #file: File | undefined;
  #reopened = (): string[] => [];
  #shown = '';
  #expected = { text: '', count: 0 };
  #replies = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  async start(setup: Setup = {}): Promise<void> {
    this.#setup = setup;
    await this.#client.start?.(this.#fetch, setup);
  }

  get #fetch(): typeof fetch {
    return this.#setup.isRemote ? remoteFetch : this.server.fetch;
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
    await this.load(id);
    await this.stored();
  }

  /** The same, without waiting for the device. */
  async load(id: string): Promise<void> {
    this.#chat?.release();
    const history = this.#history;
    const show = (text: string): void => {
      this.#shown = text;
    };
    this.#chat = await this.#client.open({
      id,
      history,
      dialect: this.#dialect,
      fetch: this.#fetch,
      show,
    });
    this.#expected.count = history.length;
  }

  async stored(): Promise<void> {
    await this.#chat?.stored?.();
  }

  async reopen(id: string, length: number): Promise<void> {
    if (!this.#client.reopen) throw new Error('This client keeps nothing on the device.');
    this.#reopened = await this.#client.reopen(id, length);
  }

  verifyReopened(length: number): void {
    checkTexts(this.#reopened().slice(0, length), textsOf(historyOf(length)));
  }

  /** Gives the prompts from now on a file of this many bytes. */
  attach(bytes: number): void {
    this.#file = new File([bytesOf(bytes)], 'photo.jpg', { type: MEDIA_TYPE });
  }

  prepare(shape: ReplyShape): void {
    const reply = new Reply(`reply-${++this.#replies}`, this.#dialect, shape);
    this.server.reply = reply;
    this.#expected.text = reply.text;
  }

  async send(): Promise<void> {
    this.#expected.count += 2;
    await this.#chat?.send(PROMPT, this.#file);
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
