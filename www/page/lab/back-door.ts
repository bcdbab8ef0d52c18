import type { Inspection, SystemInfo } from '../../server/controls.ts';

export type FaultSettings = Record<string, boolean | number | undefined>;

/** Looks inside a chat system and breaks it. The runtime knows nothing of this. */
export class BackDoor {
  readonly #base: string;

  constructor(systemId: string) {
    this.#base = `/demo/${systemId}`;
  }

  async info(): Promise<SystemInfo> {
    return (await this.#request('GET', '')).json();
  }

  async createThread(): Promise<{ id: string; url?: string }> {
    return (await this.#request('POST', '/threads')).json();
  }

  async inspect(threadId: string): Promise<Inspection & { url?: string }> {
    return (await this.#request('GET', `/threads/${encodeURIComponent(threadId)}`)).json();
  }

  async setFaults(settings: FaultSettings): Promise<void> {
    await this.#request('PATCH', '/faults', JSON.stringify(settings));
  }

  async #request(method: string, path: string, body?: string): Promise<Response> {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(this.#base + path, { method, headers, body }).catch(() => {
      throw new Error('The demo server does not answer. Is scripts/demo still running?');
    });
    if (!response.ok)
      throw new Error(`${method} ${this.#base + path} answered ${response.status}.`);
    return response;
  }
}
