import { expect } from '@playwright/test';
import { textOf, Witness } from './witness.ts';

const QUICK = {
  backoffMinMs: 30,
  backoffMaxMs: 200,
  absentSpanMs: 300,
  journalIntervalMs: 20,
  // A busy machine must not pass for broken storage.
  journalTimeoutMs: 30_000,
};

/** A page that runs the built package with no interface, under the eye of a witness. */
export class Tab {
  /** What the runtime has asked of the chat routes, such as `PUT /t1/messages/a1`. */
  requests: string[] = [];
  page;
  witness;
  #url;
  #options;
  #threadId;

  constructor(page, server, { savedBy = 'both', settings = {}, thread = 't1', ...options }) {
    this.page = page;
    this.#threadId = thread;
    this.witness = new Witness(server, savedBy === 'device');
    this.#url = `${server.url}/tests/browser/e2e/support/bare.html`;
    const backend = { savedBy, body: { store: savedBy === 'both' || savedBy === 'server' } };
    this.#options = { ...options, backend, settings: { ...QUICK, ...settings } };
  }

  async open() {
    await this.page.exposeFunction('record', (snapshot) => this.witness.see(snapshot));
    this.page.on('pageerror', (error) => this.witness.problems.push(`Uncaught: ${error.message}`));
    this.page.on('request', (request) => {
      const [, path] = new URL(request.url()).pathname.split('/api/chat');
      if (path !== undefined) this.requests.push(`${request.method()} ${path || '/'}`);
    });
    await this.page.goto(this.#url);
    await this.#start();
  }

  async reload() {
    await this.page.reload();
    this.witness.expectReload();
    await this.#start();
  }

  /** Replaces the client in one tick, as a host does when the user picks another account. */
  async switchTo(account, threadId) {
    this.#options = { ...this.#options, account };
    await this.page.evaluate((options) => {
      window.client.dispose();
      window.start(options);
    }, this.#options);
    this.witness.expectReload();
    await this.show(threadId);
  }

  async #start() {
    await this.page.evaluate((options) => window.start(options), this.#options);
    await this.show(this.#threadId);
  }

  async show(threadId, options?) {
    const seen = this.witness.snapshots.length;
    this.#threadId = threadId;
    await this.page.evaluate((args) => window.show(...args), [threadId, options]);
    await until(() => this.witness.snapshots.length > seen && !this.snapshot.loading).toBe(true);
  }

  get snapshot() {
    return this.witness.snapshots.at(-1);
  }

  /** Calls a method of the thread, without waiting for the turn that it may start. */
  call(method, argument?) {
    return this.page.evaluate(([name, value]) => void window.chat[name](value), [method, argument]);
  }

  /** Calls a method of the client, and gives its result. */
  ask(method, argument?) {
    return this.page.evaluate(([name, value]) => window.client[name](value), [method, argument]);
  }

  events() {
    return this.page.evaluate(() => window.events);
  }

  send(text) {
    return this.call('sendMessage', { text });
  }

  count(request: RegExp) {
    return this.requests.filter((each) => request.test(each)).length;
  }

  /** Waits for exactly these messages. Each is its text, or some of its text, outcome and state. */
  async shows(...messages) {
    const expected = messages.map((it) => (typeof it === 'string' ? { text: it } : it));
    const summarise = (it) => ({ text: textOf(it), outcome: it.outcome, ...it.save });
    await until(() => this.snapshot.messages.map(summarise)).toMatchObject(expected);
  }

  /** Waits until IndexedDB has the end of this text: a reload may cost what it has not yet. */
  async journals(text) {
    await until(() => this.page.evaluate(dumpIndexedDb)).toContain(text.split(' ').at(-1));
  }
}

export const until = (read) => expect.poll(read, { intervals: [25] });
export const saved = (text) => ({ text, outcome: 'complete', state: 'confirmed' });

export async function dumpIndexedDb() {
  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const records = [];
  for (const { name } of await indexedDB.databases()) {
    const db = await result(indexedDB.open(name));
    for (const store of db.objectStoreNames) {
      records.push(await result(db.transaction(store).objectStore(store).getAll()));
    }
    db.close();
  }
  return JSON.stringify(records);
}
