import type { Row, Rows } from '../../core/backend.js';
import { toPage } from '../../core/history/page.js';
import type { Message } from '../../core/snapshot.js';
import { Device } from '../testing/device.js';
import { squeeze, textOf } from '../testing/text.js';
import { readerOf } from './runtime.js';
import { Trouble } from './trouble.js';

const PARSE_MS = 30_000;

/** What one read of a thread held. */
export class History {
  constructor(
    /** As the runtime understands the rows. */
    readonly messages: readonly Message[] = [],
    /** As the server gave them. The runtime would show two rows of one id once. */
    readonly rows: readonly Row[] = [],
  ) {}

  static async parse(page: Rows): Promise<History> {
    const client = readerOf({
      facts: { savedBy: 'server' },
      startTurn: () => ({}),
      loadMessages: () => page,
    });
    try {
      const device = new Device(client, 'thread', PARSE_MS);
      await device.until('the history to be read', ({ loading }) => !loading);
      const { messages, error } = device.chat.getSnapshot();
      if (error) throw new Trouble('bad', error.message);
      return new History(messages, toPage(page).messages as Row[]);
    } finally {
      client.dispose();
    }
  }

  get size(): number {
    return this.rows.length;
  }

  get prompts(): Message[] {
    return this.messages.filter(({ role }) => role === 'user');
  }

  get replies(): Message[] {
    return this.messages.filter(({ role }) => role === 'assistant');
  }

  /** The finished reply that has all of this text. Ids are no guide: a store may make its own. */
  whole(text: string): Message | undefined {
    return this.replies.findLast((row) => row.outcome === 'complete' && holds(row, text));
  }

  /** The prompt that has this text, and the replies up to the next prompt. */
  turnOf(text: string): { prompt: Message; replies: Message[] } | undefined {
    const prompt = this.prompts.findLast((row) => holds(row, text));
    if (!prompt) return undefined;
    const rest = this.messages.slice(this.messages.indexOf(prompt) + 1);
    const end = rest.findIndex(({ role }) => role === 'user');
    const replies = (end < 0 ? rest : rest.slice(0, end)).filter(
      ({ role }) => role === 'assistant',
    );
    return { prompt, replies };
  }

  /** How many rows mention `mark`. */
  count(mark: string): number {
    return this.rows.filter((row) => JSON.stringify(row).includes(mark)).length;
  }
}

export function holds(row: Message, text: string): boolean {
  return squeeze(textOf(row)).includes(squeeze(text));
}
