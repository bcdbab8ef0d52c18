// A server that plays what it is told to, and keeps what is posted.

import { expect } from 'vitest';
import { openHttp } from './client.ts';
import { eventStream } from './server.ts';

export const asJson = (value) => JSON.parse(JSON.stringify(value));

/** A response that has whatever the test writes, until it closes or breaks that. */
export function openBody() {
  let controller = null;
  const { promise: cancelled, resolve: cancel } = Promise.withResolvers();
  const body = new ReadableStream({
    start(given) {
      controller = given;
    },
    cancel,
  });
  const write = (text) =>
    controller.enqueue(typeof text === 'string' ? new TextEncoder().encode(text) : text);
  return {
    response: new Response(body),
    cancelled,
    write,
    send: (...events) => write(events.map((it) => `data: ${JSON.stringify(it)}\n\n`).join('')),
    close: () => controller.close(),
    break: () => controller.error(new TypeError('terminated')),
  };
}

export function scripted(options = {}, clientOptions = {}) {
  const opened = openHttp(options, clientOptions);
  const { server } = opened;
  /** Resolves with the request, once its turn has ended. */
  async function play(events, prompt = 'Hi', chat = opened.chat) {
    server.once('start', () => eventStream(events));
    await chat.sendMessage(prompt);
    return server.got('start').at(-1);
  }
  /** Stops the turn once it has had these events. A transient `last` shows that it has. */
  async function playAndStop(events, last, prompt, chat) {
    let isHeard = false;
    opened.client.thread(chat.id, { onData: ({ type }) => (isHeard ||= type === last.heardAs) });
    server.once('start', () => eventStream([...events, last.event], { staysOpen: true }));
    const turn = chat.sendMessage(prompt);
    await expect.poll(() => isHeard, { interval: 1 }).toBe(true);
    await chat.stop();
    await turn;
  }
  const reply = () => opened.chat.getSnapshot().messages.at(-1);
  return { ...opened, play, playAndStop, reply };
}
