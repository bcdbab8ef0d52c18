import { beforeEach, expect, onTestFinished } from 'vitest';
import { createChatClient, httpBackend } from '../../../../../js/index.ts';
import { row } from '../client.ts';
import { fakeServer } from '../server.ts';

// For a page, Vite would turn the default into an address that nothing here serves.
export const wasm = import.meta.url.replace(
  /tests\/node\/js\/support\/.*/,
  'js/wasm/replykeep_bg.wasm',
);

// Or the last broadcast of one test's client could reach the next test's.
let account = 0;
beforeEach(() => void account++);

export const HISTORY = [row('u0', 'user', 'Hi'), row('a0', 'assistant', 'Hello')];

/** A client with no thread open, on a fake server. */
export function newClient(backendOptions = {}, clientOptions = {}) {
  const server = fakeServer({ stores: backendOptions.savedBy === 'server' });
  const backend = httpBackend({ fetch: server.fetch, ...backendOptions });
  const settings = { backoffMinMs: 2, backoffMaxMs: 20, absentSpanMs: 30, journalIntervalMs: 1 };
  const client = createChatClient({ account, backend, wasm, settings, ...clientOptions });
  onTestFinished(() => client.dispose());
  return { client, server };
}

/** The server's next reply, which the test writes chunk by chunk. */
export function nextReply(server, messageId = 'reply') {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const write = (...chunks) => {
    const frames = chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
    writer.write(new TextEncoder().encode(frames.join(''))).catch(() => {});
  };
  const headers = { 'content-type': 'text/event-stream' };
  server.once('start', () => new Response(readable, { headers }));
  write({ type: 'start', messageId }, { type: 'text-start', id: 'text' });
  return {
    write,
    say: (delta) => write({ type: 'text-delta', id: 'text', delta }),
    call: (toolName, toolCallId = 'call') =>
      write({ type: 'tool-input-available', toolCallId, toolName, input: { n: 1 } }),
    end() {
      write({ type: 'text-end', id: 'text' }, { type: 'finish' });
      writer.close().catch(() => {});
    },
  };
}

/** Mounts a framework's chat component. With `html`, it hydrates that. */
export function mount(driver, options, html) {
  const element = document.body.appendChild(document.createElement('div'));
  element.innerHTML = html ?? '';
  const served = [...element.querySelectorAll('p')];
  const probe = { renders: [], clients: new Set() };
  const app = driver.mount(element, options, probe, html !== undefined);
  let isMounted = true;
  function unmount() {
    if (isMounted) app.unmount();
    isMounted = false;
    element.remove();
  }
  onTestFinished(unmount);
  const lines = () => [...element.querySelectorAll('p')].map((line) => line.textContent);
  const text = (selector) => element.querySelector(selector)?.textContent;
  return {
    element,
    served,
    lines,
    unmount,
    probe,
    get chat() {
      return probe.read();
    },
    status: () => text('output'),
    titles: () => text('nav'),
    update: (changes) => app.update({ ...options, ...changes }),
    shows: (...expected) => expect.poll(lines).toEqual(expected),
  };
}
