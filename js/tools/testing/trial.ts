import type { Awaitable } from '../../backends/http/request.js';
import { type Backend, describeBackend, type Row } from '../../core/backend.js';
import { createChatClient } from '../../core/client.js';
import type { ChatClientOptions } from '../../core/client-api.js';
import { toPage } from '../../core/history/page.js';
import { randomUuid } from '../../core/prompt.js';
import type { Message } from '../../core/snapshot.js';
import type { Facts, Settings } from '../../generated/types.js';
import { Device, insist } from './device.js';
import { type Fault, withFault } from './faults.js';

export interface ConformanceOptions extends Pick<ChatClientOptions, 'settings' | 'wasm'> {
  /** Called for each client. All must reach one server, which answers any prompt with text. */
  createBackend(): Awaitable<Backend>;
  /** Gives the id of a new, empty thread. A random one by default. */
  createThread?(): Awaitable<string | number>;
  /** How long each wait may take. Default 10,000. */
  timeoutMs?: number;
  /** A prompt that makes the model call a tool. Without it, the tool turn is skipped. */
  toolPrompt?: string;
  /** Hears why a check is skipped. */
  onSkip?(skip: { name: string; reason: string }): void;
}

interface Opening {
  fault?: Fault;
  settings?: Partial<Settings>;
  threadId?: string;
}

const QUICK: Partial<Settings> = {
  backoffMinMs: 50,
  backoffMaxMs: 500,
  absentSpanMs: 500,
  staleReadMs: 500,
  journalIntervalMs: 10,
};

const TIMEOUT_MS = 10_000;
const PAUSE_MS = 100;

/** What one check works with: a backend, a new thread, and the clients that it opens. */
export class Trial {
  readonly facts: Facts;
  readonly #devices: Device[] = [];
  readonly #account = randomUuid();
  readonly #abort = new AbortController();

  private constructor(
    readonly options: ConformanceOptions,
    readonly backend: Backend,
    readonly threadId: string,
  ) {
    this.facts = describeBackend(backend, false).facts;
  }

  static async begin(options: ConformanceOptions): Promise<Trial> {
    return new Trial(options, await options.createBackend(), await createThread(options));
  }

  /** For calling the backend directly. */
  get request(): { threadId: string; signal: AbortSignal } {
    return { threadId: this.threadId, signal: this.#abort.signal };
  }

  get hasStore(): boolean {
    return this.facts.replies.savedBy !== 'device';
  }

  /** Whether a reply can be had although none of its events arrived. */
  get outlivesItsStream(): boolean {
    const { savedBy } = this.facts.replies;
    return savedBy === 'server' || savedBy === 'both' || this.backend.recoverReply !== undefined;
  }

  createThread(): Promise<string> {
    return createThread(this.options);
  }

  /** Opens a client. A later one finds what this one left on the device. */
  open(opening: Opening = {}): Promise<Device> {
    return this.#open(this.#account, opening);
  }

  /** Checks that a client with nothing on its device shows what `device` does. */
  async expectStored(device: Device, settings?: Partial<Settings>): Promise<void> {
    if (!this.hasStore) return;
    const elsewhere = await this.#open(randomUuid(), { settings, threadId: device.chat.id });
    await elsewhere.agreesWith(device);
    elsewhere.client.dispose();
    // A client shows rows of one id once, which would hide a write that was not idempotent.
    const ids = (await this.rows(device.chat.id)).map(({ id }) => id).filter((id) => id !== '');
    insist(new Set(ids).size === ids.length, `The store holds an id twice: ${ids.join(', ')}.`);
  }

  /** What a client with nothing on its device shows of the whole thread. */
  async stored(settings?: Partial<Settings>): Promise<readonly Message[]> {
    const elsewhere = await this.#open(randomUuid(), { settings });
    await elsewhere.readAll();
    const { messages } = elsewhere;
    elsewhere.client.dispose();
    return messages;
  }

  /** Waits until `problemOf` has no objection to what is stored, or else fails with the last. */
  async storeSettles(
    problemOf: (stored: readonly Message[]) => string | undefined,
    fix: string,
  ): Promise<void> {
    const deadline = performance.now() + (this.options.timeoutMs ?? TIMEOUT_MS);
    for (;;) {
      const problem = problemOf(await this.stored());
      if (!problem) return;
      insist(performance.now() < deadline, `${problem} ${fix}`);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }

  async rows(threadId = this.threadId): Promise<readonly Row[]> {
    const page = await this.backend.loadMessages?.({ ...this.request, threadId, limit: 100 });
    return toPage(page).messages as Row[];
  }

  end(): void {
    this.#abort.abort();
    for (const { client } of this.#devices) client.dispose();
  }

  async #open(account: string, opening: Opening): Promise<Device> {
    const { createBackend, wasm, timeoutMs = TIMEOUT_MS } = this.options;
    const backend = withFault(await createBackend(), opening.fault);
    const settings = { ...QUICK, ...this.options.settings, ...opening.settings };
    const client = createChatClient({ backend, account, settings, wasm });
    const device = new Device(client, opening.threadId ?? this.threadId, timeoutMs);
    this.#devices.push(device);
    await client.ready;
    await device.until(
      'the thread to load with no error',
      ({ loading, connection, error }) => !loading && connection === 'online' && !error,
    );
    return device;
  }
}

async function createThread(options: ConformanceOptions): Promise<string> {
  return String(await (options.createThread ?? randomUuid)());
}
