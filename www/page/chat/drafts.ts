import { recall, remember } from '../memory.ts';

export interface Draft {
  text: string;
  files: File[];
}

export const NO_DRAFT: Draft = { text: '', files: [] };

/** What has not been sent yet, for each thread. Only the text outlives the page. */
export class Drafts {
  readonly #systemId: string;
  readonly #drafts = new Map<string, Draft>();

  constructor(systemId: string) {
    this.#systemId = systemId;
  }

  get hasFiles(): boolean {
    return [...this.#drafts.values()].some(({ files }) => files.length > 0);
  }

  get(threadId: string): Draft {
    return this.#drafts.get(threadId) ?? { text: recall(this.#key(threadId), ''), files: [] };
  }

  set(threadId: string, draft: Draft): void {
    this.#drafts.set(threadId, draft);
    remember(this.#key(threadId), draft.text || undefined);
  }

  #key(threadId: string): string {
    return `draft ${this.#systemId} ${threadId}`;
  }
}
