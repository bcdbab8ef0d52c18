// Seeded random streams, read by us and by the real `readUIMessageStream`.

import { readUIMessageStream, simulateReadableStream, uiMessageChunkSchema } from 'ai';
import { expect, test } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { open } from './support/client.ts';
import { eventStream } from './support/server.ts';

const SEEDS = Number(process.env.REPLYKEEP_STREAM_SEEDS ?? 200);

function randomChunks(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const roll = (sides) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 12) % sides;
  };
  const pick = (...choices) => choices[roll(choices.length)];
  const maybe = (value) => pick(undefined, value);
  const words = () => pick('', 'ha', 'ha', ' "a"\\\n', '🍋', '\u2028é\0');
  const object = (depth = 2) => ({ [pick('a', 'b')]: json(depth - 1), [pick('b', 'c')]: roll(3) });
  const json = (depth = 2) =>
    depth > 0 && roll(2) ? pick(object(depth), [json(depth - 1)]) : pick(null, true, -1.5, words());
  const noted = (chunk) => ({ ...chunk, providerMetadata: maybe({ [pick('p', 'q')]: object() }) });

  function* prose(kind, id) {
    yield noted({ type: `${kind}-start`, id });
    while (roll(4)) yield noted({ type: `${kind}-delta`, id, delta: words() });
    const citations = kind === 'text' ? maybe([]) : undefined;
    yield noted({ type: `${kind}-end`, id, citations });
  }

  function* call(toolCallId) {
    const flags = { toolCallId, dynamic: maybe(true), providerExecuted: maybe(true) };
    const labels = () => ({ title: maybe(words()), toolMetadata: maybe(object()) });
    const named = (type) => noted({ type, toolName: pick('x', 'x', 'y'), ...flags, ...labels() });
    const input = json();
    if (roll(3)) {
      yield { ...named('tool-input-start'), inputEncoding: maybe(pick('json', 'text')) };
      for (const inputTextDelta of JSON.stringify(input).match(/.{1,9}/gsu)) {
        yield { type: 'tool-input-delta', toolCallId, inputTextDelta };
      }
    }
    if (roll(5) === 0) {
      return yield { ...named('tool-input-error'), dynamic: maybe(true), input, errorText: 'Bad' };
    }
    yield { ...named('tool-input-available'), input };
    if (roll(2)) {
      const approvalId = `approval${roll(1e6)}`;
      const details = { signature: maybe('s'), approvalDescriptor: maybe(object()) };
      const asked = { ...details, reason: maybe('Why'), isAutomatic: maybe(roll(2) > 0) };
      yield { type: 'tool-approval-request', toolCallId, approvalId, ...asked };
      if (roll(3) === 0) return;
      const approved = roll(2) > 0;
      yield noted({ type: 'tool-approval-response', approvalId, approved, reason: maybe('So') });
      if (!approved) return yield { type: 'tool-output-denied', toolCallId };
    }
    const output = { type: 'tool-output-available', toolCallId, output: json() };
    while (roll(3) === 0) yield noted({ ...output, preliminary: true });
    if (roll(4))
      yield noted(pick(output, { type: 'tool-output-error', toolCallId, errorText: 'No' }));
  }

  function* single() {
    const [url, mediaType] = ['data:,a', 'text/plain'];
    yield pick(
      noted({ type: pick('file', 'reasoning-file'), url, mediaType }),
      noted({ type: 'source-url', sourceId: 's', url, title: maybe('T') }),
      noted({
        type: 'source-document',
        sourceId: 's',
        mediaType,
        title: 'T',
        filename: maybe('f'),
      }),
      noted({ type: 'custom', kind: 'a.b' }),
      { type: 'steering-message', id: 'u', parts: [{ type: 'text', text: words() }] },
      { type: 'message-metadata', messageMetadata: object(3) },
      {
        type: pick('data-a', 'data-b'),
        id: maybe('d'),
        data: json(),
        transient: maybe(roll(2) > 0),
      },
      { type: 'data-a', id: 'd', data: object() },
    );
  }

  const chunks = [{ type: 'start', messageId: `r${seed}`, messageMetadata: maybe(object()) }];
  for (let steps = 1 + roll(3); steps > 0; steps--) {
    chunks.push({ type: 'start-step' });
    // Ids come again in later steps, and a step's parts are interleaved.
    const all = [prose('text', '0'), prose('text', '1'), prose('reasoning', '0')];
    const running = [...all, call('c'), call('d'), single(), single()].filter(() => roll(3));
    while (running.length > 0) {
      const index = roll(running.length);
      const { done, value } = running[index].next();
      if (done) running.splice(index, 1);
      else chunks.push(value);
      if (roll(60) === 0) chunks.push({ type: 'reset-step' }) && running.splice(0);
    }
    chunks.push({ type: 'finish-step' });
  }
  const finishReason = maybe(pick('stop', 'length', 'tool-calls'));
  chunks.push({ type: 'data-end', data: 1 });
  chunks.push({ type: 'finish', finishReason, messageMetadata: maybe(object(3)) });
  return asJson(chunks);
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

test("any valid stream gives the SDK's own message", async () => {
  const fetch = async (_url, { body }) =>
    body
      ? eventStream(randomChunks(Number(JSON.parse(body).id)))
      : new Response(null, { status: 204 });
  const { client } = open(httpBackend({ fetch }));
  const schema = uiMessageChunkSchema();
  const types = new Set();
  for (let seed = 0; seed < SEEDS; seed++) {
    const chunks = randomChunks(seed);
    for (const chunk of chunks) {
      types.add(chunk.type);
      expect(await schema.validate(chunk)).toMatchObject({ success: true });
    }
    const stream = simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null });
    const theirs = await Array.fromAsync(readUIMessageStream({ stream, terminateOnError: true }));
    const chat = client.thread(String(seed));
    await chat.sendMessage({ text: 'Hi' });

    const { serverId, outcome, save, version, finishReason, ...ours } =
      chat.getSnapshot().messages[1];
    expect(ours, `seed ${seed}`).toEqual(asJson(theirs.at(-1)));
    expect([outcome, finishReason]).toEqual(['complete', chunks.at(-1).finishReason]);
  }
  // The SDK has 30 types. `abort` and `error` leave no message to compare, and data has three here.
  expect(types.size).toBe(30);
}, 120_000);
