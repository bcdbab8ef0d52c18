// Drives the built package in Chromium. A test fails if a snapshot shows a message vanish, shrink
// or double, or if the page throws.
//
//   test('…', async ({ app }) => {
//     await app.start('replykeep/autobot', 'autoBotBackend', { baseUrl: double.url });
//     const chat = await app.open(double.createThread());
//     await chat.send('Hi');
//     await chat.shows([{ text: 'Hi' }, { text: 'Hello', save: { state: 'confirmed' } }]);
//     await app.reload();
//   });
//
// In `app.page.evaluate`, the client is `window.client`, and `import('replykeep/…')` works.

import { test as base, expect } from '@playwright/test';
import { recordsOf } from '../faults/support/database.ts';
import { serveSite } from './harness-site.ts';
import { findBreaches } from './harness-watch.ts';

export { expect };

export const QUICK_SETTINGS = {
  backoffMinMs: 20,
  backoffMaxMs: 200,
  absentSpanMs: 150,
  journalIntervalMs: 10,
  journalTimeoutMs: 20_000,
};

export const POLLING = { intervals: [20, 50, 100] };

/** Runs in the page. */
async function startClient({ module, factory, options, clientOptions }) {
  const { createChatClient } = await import('replykeep');
  const backend = (await import(module))[factory](options);
  const plainError = (error) => error && { ...error, message: error.message, cause: undefined };
  const textOf = ({ parts }) => parts.map((it) => (it.type === 'text' ? it.text : '')).join('');
  window.client?.dispose();
  window.client = createChatClient({
    ...clientOptions,
    account: clientOptions?.account ?? false,
    backend,
  });
  window.life = crypto.randomUUID();
  window.subscriptions = new Map();
  window.snapshotOf = (threadId) => {
    const { messages, error, ...state } = window.client.thread(threadId).getSnapshot();
    const withText = messages.map((message) => ({ ...message, text: textOf(message) }));
    return { ...state, messages: withText, error: plainError(error) };
  };
  window.client.on('*', (event) =>
    window.recordEvent({ ...event, error: plainError(event.error) }),
  );
  await window.client.ready;
}

class App {
  /** Every `{ threadId, life, snapshot }` so far. A `life` is one client, until a reload. */
  history = [];
  /** Everything that `client.on` gave. */
  events = [];
  #allowed = [];
  #pageErrors = [];
  #shown = new Set();
  #setup;

  constructor(page) {
    this.page = page;
  }

  async visit(url) {
    this.page.on('pageerror', (error) => this.#pageErrors.push(error.message));
    await this.page.exposeFunction('recordSnapshot', (entry) => void this.history.push(entry));
    await this.page.exposeFunction('recordEvent', (event) => void this.events.push(event));
    await this.page.goto(url);
  }

  /** Makes a client whose backend is `factory(options)`, from `module`. Null `settings` are the defaults. */
  async start(module, factory, options, { settings, ...others } = {}) {
    const quick = settings === null ? {} : QUICK_SETTINGS;
    const clientOptions = { ...others, settings: { ...quick, ...settings } };
    this.#setup = { module, factory, options, clientOptions };
    await this.page.evaluate(startClient, this.#setup);
  }

  /** Subscribes to a thread, and waits for its first read. */
  async open(threadId) {
    this.#shown.add(threadId);
    await this.page.evaluate((threadId) => {
      const { life, subscriptions } = window;
      const record = () =>
        window.recordSnapshot({ threadId, life, snapshot: window.snapshotOf(threadId) });
      subscriptions.get(threadId)?.();
      subscriptions.set(threadId, window.client.thread(threadId).subscribe(record));
      record();
    }, threadId);
    const chat = new Chat(this.page, threadId);
    await chat.reaches({ loading: false });
    return chat;
  }

  /** Unsubscribes, as an app does when the user switches to another thread. */
  async leave(threadId) {
    this.#shown.delete(threadId);
    await this.page.evaluate((id) => window.subscriptions.get(id)(), threadId);
  }

  /** Reloads, and opens the same threads again. `meanwhile` runs while there is no client. */
  async reload(meanwhile) {
    await journalAtRest(this.page);
    await this.page.reload();
    await meanwhile?.();
    await this.page.evaluate(startClient, this.#setup);
    for (const threadId of [...this.#shown]) await this.open(threadId);
  }

  /** Lets a message whose text is a prefix of `text` have 'vanished', 'shrank' or 'doubled'. */
  allow(kind, text) {
    this.#allowed.push({ kind, text });
  }

  async verify() {
    // A round trip brings in the snapshots that are still on their way.
    if (!this.page.isClosed()) await this.page.evaluate(() => {});
    const last = new Map();
    const breaches = this.history.flatMap(({ threadId, life, snapshot: { messages } }) => {
      const before = last.get(life + threadId) ?? [];
      last.set(life + threadId, messages);
      return findBreaches(before, messages);
    });
    const isAllowed = ({ kind, text }) =>
      this.#allowed.some((it) => it.kind === kind && it.text.startsWith(text.trim()));
    expect(breaches.filter((breach) => !isAllowed(breach))).toEqual([]);
    expect(this.#pageErrors).toEqual([]);
  }
}

/** A thread in the page. It outlives reloads. Each message also has `text`. */
class Chat {
  constructor(page, id) {
    this.page = page;
    this.id = id;
  }

  /** Calls a method of the thread, and does not wait for its promise. */
  call(method, ...args) {
    const run = ([id, method, args]) => void window.client.thread(id)[method](...args);
    return this.page.evaluate(run, [this.id, method, args]);
  }

  send(text, options) {
    return this.call('sendMessage', { text }, options);
  }

  snapshot() {
    return this.page.evaluate((id) => window.snapshotOf(id), this.id);
  }

  /** Waits until the snapshot has these fields. */
  reaches(fields) {
    return expect.poll(() => this.snapshot(), POLLING).toMatchObject(fields);
  }

  /** Waits for exactly these messages: each a text, or some of a message's fields. */
  shows(messages) {
    const fieldsOf = (message) => (typeof message === 'string' ? { text: message } : message);
    return this.reaches({ messages: messages.map(fieldsOf) });
  }

  /** Waits for exactly these texts, all of them complete and confirmed. */
  keeps(texts) {
    return this.shows(
      texts.map((text) => ({ text, outcome: 'complete', save: { state: 'confirmed' } })),
    );
  }
}

export const test = base.extend({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
    async ({}, use) => {
      const site = await serveSite();
      await use(site);
      await site.close();
    },
    { scope: 'worker' },
  ],
  app: async ({ page, site }, use) => {
    const app = new App(page);
    await app.visit(site.url);
    await use(app);
    await app.verify();
  },
});

/** What is on screen reaches the device a moment later, and a reload must not race with that. */
async function journalAtRest(page) {
  // A read waits for the write that is under way, whose end begins the next one.
  const read = async () => JSON.stringify(await recordsOf(page));
  let [before, after] = [undefined, await read()];
  while (before !== after) [before, after] = [after, await read()];
}
