import type { MessagePart } from '../../../core/parts.js';
import { randomUuid } from '../../../core/prompt.js';
import type { Message } from '../../../core/snapshot.js';
import type { UIMessage } from '../../../generated/types.js';
import type { History } from '../history.js';
import type { Speaker } from '../server.js';
import { PATIENCE_MS } from '../survey.js';
import { newRow, type Sighting, type Thread } from '../thread.js';

/** A row for the checker to append. A mark in its text finds it again, whatever id it is given. */
export class MarkedRow {
  readonly mark = randomUuid();
  readonly #message: UIMessage;
  #after: string | undefined;

  constructor(
    readonly thread: Thread,
    readonly role: Speaker,
    partsAround: (text: MessagePart) => MessagePart[] = (text) => [text],
  ) {
    const text = `Written by replykeep check: ${this.mark}`;
    this.#message = newRow(role, partsAround({ type: 'text', text }));
  }

  get parts(): MessagePart[] {
    return this.#message.parts;
  }

  /** Appends it after the last row of `history`. Without that, repeats the same request. */
  save(history?: History): Promise<unknown> {
    if (history) this.#after = history.messages.at(-1)?.serverId;
    return this.thread.save(this.#message, this.#after);
  }

  findIn(history: History): Message | undefined {
    return history.messages.find(({ parts }) => JSON.stringify(parts).includes(this.mark));
  }

  awaitStored(): Promise<Sighting> {
    return this.thread.readUntil((history) => this.findIn(history), PATIENCE_MS);
  }
}
