// A call's `input` while it streams, against the AI SDK's real parser.

import { parsePartialJson } from 'ai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loaded, openHttp } from './support/client.ts';
import { dice, seeds } from './support/dice.ts';
import { openBody } from './support/script.ts';

/** Gives what sends a piece of input, and resolves with the call as it is then shown. */
function streamCall({ server, chat }, fields = {}) {
  const body = openBody();
  server.once('start', () => body.response);
  chat.sendMessage('Hi');
  body.send({ type: 'tool-input-start', toolCallId: 'c', toolName: 'x', ...fields });
  let length = 0;
  return (inputTextDelta) => {
    length += inputTextDelta.length;
    body.send({ type: 'tool-input-delta', toolCallId: 'c', inputTextDelta });
    return new Promise((resolve) => {
      const stop = chat.subscribe(() => {
        const call = chat.getSnapshot().messages[1]?.parts[0];
        if (call?.rawInput?.length !== length) return;
        stop();
        resolve(call);
      });
    });
  };
}

function randomJson({ roll, pick }) {
  const some = (make) => Array.from({ length: roll(4) }, (_, index) => make(index)).join(', ');
  const scalars = [
    'null',
    'true',
    'false',
    '0',
    '-12.5',
    '3e2',
    '""',
    '"a]},: b"',
    '"é\\"\\\\\\n"',
  ];
  const object = (depth) => `{${some((index) => `"k${index}": ${value(depth - 1)}`)}}`;
  const value = (depth) =>
    depth > 0 && roll(3)
      ? pick(object(depth), `[${some(() => value(depth - 1))}]`)
      : pick(...scalars, '"\\ud83c\\udf4b"');
  return object(3);
}

test("each snapshot has the SDK's partial input, and keeps it", async () => {
  const { server, client } = openHttp({ stopTurn: false });
  for (const seed of seeds(25)) {
    const chance = dice(seed);
    const chat = client.thread(`s${seed}`);
    const [send, calls] = [streamCall({ server, chat }), []];
    for (let rest = randomJson(chance); rest; ) {
      const piece = rest.slice(0, 1 + chance.roll(5));
      rest = rest.slice(piece.length);
      calls.push(await send(piece));
    }
    for (const { rawInput, input } of calls) {
      expect(input, rawInput).toEqual((await parsePartialJson(rawInput)).value);
    }
    await chat.stop();
  }
}, 600_000);

test('each character is read once, and what is closed is not built again', async () => {
  const send = streamCall(openHttp());
  const first = await send('{"done": {"a": [1]}, "text": "');
  const [exec, parse] = [vi.spyOn(RegExp.prototype, 'exec'), vi.spyOn(JSON, 'parse')];
  onTestFinished(() => void vi.restoreAllMocks());
  let last = first;
  for (let count = 0; count < 200; count++) last = await send('§§§§§§§§§\\n');

  const texts = [...exec.mock.calls, ...parse.mock.calls].map(([text]) => String(text));
  const work = texts.join('').replaceAll(/[^§]/g, '').length;
  expect(last.input.text).toHaveLength(2000);
  // Reading it all again for each piece would be 100 times its length.
  expect(work).toBeLessThan(5 * 1800);
  expect(last.input.done).toBe(first.input.done);
  expect(first.input.text).toBe('');
});

test('a key named __proto__ is plain data', async () => {
  const { input } = await streamCall(openHttp())('{"__proto__": {"isAdmin": tr');
  expect(Object.entries(input)).toEqual([['__proto__', { isAdmin: true }]]);
  expect(input.isAdmin).toBeUndefined();
});

test.each(['SELECT 1', '{"a": 1}}', '{"a": "\\x"', '['.repeat(200)])(
  'input that is not JSON, or is too deep, has no value: %.12s',
  async (text) => {
    const send = streamCall(openHttp());
    expect((await send(text)).input).toBeUndefined();
    expect((await send('[1')).input).toBeUndefined();
  },
);

test('input that is declared as text is that text', async () => {
  const send = streamCall(openHttp(), { inputEncoding: 'text' });
  expect((await send('SELECT')).input).toBe('SELECT');
});

test('a tab that opens in mid-input has all of it, and follows', async () => {
  const send = streamCall(openHttp());
  await send('{"city": "Os');
  const { chat } = openHttp();
  await loaded(chat);
  const input = () => chat.getSnapshot().messages[1]?.parts[0]?.input;
  await expect.poll(input).toEqual({ city: 'Os' });
  await send('lo", "days": [1');
  await expect.poll(input).toEqual({ city: 'Oslo', days: [1] });
});
