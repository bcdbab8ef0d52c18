// A delta that is like the last is compared with it, not parsed. That shortcut takes only `data: `,
// so the same stream with `data:` shows what the parser makes of it. The server is a double.

import { expect, test } from 'vitest';
import { openHttp } from './support/client.ts';

const SEEDS = 100;

const HEADS = [
  '{"type":"text-delta","id":"a","delta":"',
  '{"type":"text-delta","id":"b","delta":"',
  '{"type":"reasoning-delta","id":"a","delta":"',
  '{"type": "text-delta", "id": "a", "delta": "',
  '{"type":"text-delta","delta":"',
  '{"type":"text-delta","id":"a","x\\"delta":"',
  '{"type":"text-delta","id":"a","\\u0064elta":"!","x\\"delta":"',
  '{"type":"text-delta","id":"a","delta":"!","delta":"',
  '{"type":"text-delta","id":"a","providerMetadata":{},"delta":"',
];
const TEXTS = String.raw`|a|b c|é|🍋|\ud83c|\uDF4B|\n|\\|\"|\/|\u0000|\\u0041|\"}`.split('|');
/** Each character stands for one byte. */
const BAD_TEXTS = [
  '\\',
  '\\x',
  '\\u12',
  '\\u+123',
  '\t',
  '\r',
  '"',
  '\xff',
  '\xf0\x9f',
  '","id":"b',
];
const ENDINGS = [
  '\r\n\r\n',
  '\r\r',
  '\n\r',
  '\n',
  '\n\n\n',
  ' \n\n',
  '\nid: 1\n\n',
  '\n\nevent: x\n',
];
const OTHERS = [
  '{"type":"text-start","id":"a"}',
  '{"type":"text-end","id":"a"}',
  '{"type":"reasoning-start","id":"a"}',
  '{"type":"start-step"}',
  '{"type":"finish"}',
];

function randomFrom(seed) {
  let state = seed;
  return (end) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * end);
  };
}

function eventsOf(random) {
  const pick = (choices) => choices[random(choices.length)];
  const bytesOf = (text) => Buffer.from(text).toString('latin1');
  let head = HEADS[0];
  return Array.from({ length: 40 }, () => {
    if (random(12) === 0) return `${pick(OTHERS)}\n\n`;
    if (random(8) === 0) head = pick(HEADS);
    const text = bytesOf(pick(TEXTS) + pick(TEXTS)) + (random(30) ? '' : pick(BAD_TEXTS));
    return `${head}${text}"}${random(15) ? '\n\n' : pick(ENDINGS)}`;
  });
}

async function replyTo(field, events, random) {
  const all = ['{"type":"start","messageId":"r"}\n\n', ...events, '{"type":"finish"}\n\n'];
  const bytes = Buffer.from(all.map((event) => field + event).join(''), 'latin1');
  const body = new ReadableStream({
    start(controller) {
      for (let at = 0, end = 0; at < bytes.length; at = end) {
        end = at + 1 + random(400);
        controller.enqueue(bytes.subarray(at, end));
      }
      controller.close();
    },
  });
  const { client, server } = openHttp({}, { settings: { maxAttempts: 1 } });
  const chat = client.thread('temporary', { temporary: true });
  const headers = { 'content-type': 'text/event-stream' };
  server.once('start', () => new Response(body, { headers }));
  await chat.sendMessage('Hi');
  // A reply may go on after a `finish`.
  await new Promise(setImmediate);
  await expect.poll(() => chat.getSnapshot().status).toMatch(/ready|error/);
  const { parts, outcome } = chat.getSnapshot().messages[1];
  client.dispose();
  return { parts, outcome };
}

test('runs of deltas, however odd and however cut, mean what they mean to the parser', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = randomFrom(seed);
    const events = eventsOf(random);
    const parsed = await replyTo('data:', events, random);
    expect(await replyTo('data: ', events, random), `Seed ${seed}`).toEqual(parsed);
  }
});
