// What we post in the AI SDK's format, checked by five real releases of its server.

import * as ai7 from 'ai';
import * as ai5 from 'ai-5';
import * as ai5Early from 'ai-5-early';
import * as ai6 from 'ai-6';
import * as ai6Early from 'ai-6-early';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { httpBackend } from '../../../js/index.ts';
import { loaded, open, row, saved } from './support/client.ts';
import { dice, seeds } from './support/dice.ts';
import { asJson, scripted } from './support/script.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

const RELEASES = { ai5Early, ai5, ai6Early, ai6, ai7 };
const inputSchema = z.object({ city: z.string(), days: z.number() });
const tools = { weather: { inputSchema }, search: { inputSchema } };
const metadataSchema = z.strictObject({ totalTokens: z.number() }).optional();
const PNG = { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,AA==' };
const LAST = { event: { type: 'data-last', data: 0, transient: true }, heardAs: 'data-last' };
const INPUT = { city: 'Oslo', days: 2 };

function randomReply({ roll, pick }, id, hasApprovals) {
  const prose = (kind) => [
    { type: `${kind}-start`, id: '0' },
    { type: `${kind}-delta`, id: '0', delta: 'Well, ' },
    { type: `${kind}-delta`, id: '0', delta: id },
    { type: `${kind}-end`, id: '0', providerMetadata: { p: { signature: 's' } } },
  ];
  function* call(toolCallId) {
    const [toolName, flags] = pick(
      ['weather', {}],
      ['weather', {}],
      ['search', { providerExecuted: true }],
      ['other', { dynamic: true }],
    );
    const named = { toolCallId, toolName, ...flags };
    yield { type: 'tool-input-start', ...named };
    for (const inputTextDelta of JSON.stringify(INPUT).match(/.{1,11}/g)) {
      yield { type: 'tool-input-delta', toolCallId, inputTextDelta };
    }
    if (roll(8) === 0) {
      const errorText = `Invalid input for tool ${toolName}: Type validation failed`;
      yield { type: 'tool-input-error', ...named, input: { city: 1 }, errorText };
      return yield { type: 'tool-output-error', toolCallId, errorText, ...flags };
    }
    yield { type: 'tool-input-available', ...named, input: INPUT };
    if (hasApprovals && roll(2)) {
      return yield { type: 'tool-approval-request', toolCallId, approvalId: `ask-${toolCallId}` };
    }
    const output = { type: 'tool-output-available', toolCallId, output: 'Sun', ...flags };
    if (roll(4) === 0) yield { ...output, preliminary: true };
    if (flags.providerExecuted || roll(5)) {
      yield pick(output, { type: 'tool-output-error', toolCallId, errorText: 'No', ...flags });
    }
  }
  const chunks = [{ type: 'start', messageId: id }];
  for (let step = 1 + roll(2); step > 0; step--) {
    const calls = ['a', 'b'].map((name) => [...call(`${id}-${step}-${name}`)]);
    const pieces = [prose('reasoning'), prose('text'), [PNG], ...calls].filter(() => roll(3));
    chunks.push({ type: 'start-step' }, ...pieces.flat(), { type: 'finish-step' });
  }
  const ending = pick('finish', 'stop', 'stop', 'stop', 'error', 'break');
  if (ending === 'finish') {
    return { chunks: [...chunks, { type: 'finish', messageMetadata: { totalTokens: 9 } }] };
  }
  const error = ending === 'error' ? [{ type: 'error', errorText: 'Overloaded' }] : [];
  return { chunks: [...chunks.slice(0, roll(chunks.length + 1)), ...error], ending };
}

/** The reply as that release's own client would post it, if it has one. */
async function readWith(sdk, chunks) {
  const stream = ReadableStream.from(structuredClone(chunks));
  const last = (await Array.fromAsync(sdk.readUIMessageStream({ stream, onError() {} }))).at(-1);
  return last?.parts.length ? [asJson(last)] : [];
}

/** What a route gives its model, or the error with which it refuses. */
async function route(sdk, history, options = {}) {
  try {
    const given = { messages: structuredClone(history), tools, metadataSchema };
    const messages = await sdk.validateUIMessages(given);
    const prompt = await sdk.convertToModelMessages(messages, options);
    return { content: prompt.flatMap(({ content }) => content) };
  } catch (error) {
    return { error: error.message.slice(0, 400) };
  }
}

const idsOf = (content, type) => content.flatMap((it) => (it.type === type ? it.toolCallId : []));
const proseOf = (content) => content.map((it) => it.text ?? '').join('');
const hosted = (content) => content.filter((it) => it.providerExecuted && it.type === 'tool-call');

test("a history that the SDK's own client gets accepted is accepted from us", async () => {
  vi.stubGlobal('AI_SDK_LOG_WARNINGS', false);
  const { server, client, play, playAndStop } = scripted({ resumeStream: false, stopTurn: false });
  let compared = 0;
  for (const seed of seeds(60)) {
    const chance = dice(seed);
    const [chat, hasApprovals] = [client.thread(`s${seed}`), chance.roll(4) === 0];
    const turns = [];
    for (let turn = 1 + chance.roll(3); turn > 0; turn--) {
      const parts = [...chance.pick([], [PNG]), { type: 'text', text: 'Hi' }];
      const prompt = { id: `p${turn}`, role: 'user', parts };
      if (chance.roll(8) === 0) {
        server.once('start', () => new Response(null, { status: 503 }));
        await chat.sendMessage(prompt);
        turns.push({ prompt, chunks: [] });
        continue;
      }
      const { chunks, ending } = randomReply(chance, `r${turn}`, hasApprovals);
      await (ending === 'stop'
        ? playAndStop(chunks, LAST, prompt, chat)
        : play(chunks, prompt, chat));
      turns.push({ prompt, chunks });
    }
    const ours = (await play(wholeReply('end', 'Bye'), 'More', chat)).body.messages;

    for (const [release, sdk] of Object.entries(RELEASES)) {
      if (hasApprovals && release.startsWith('ai5')) continue;
      const theirs = [];
      for (const { prompt, chunks } of turns) theirs.push(prompt, ...(await readWith(sdk, chunks)));
      theirs.push(ours.at(-1));
      for (const options of [{}, { ignoreIncompleteToolCalls: true }]) {
        const [own, got] = [await route(sdk, theirs, options), await route(sdk, ours, options)];
        if (own.error) continue;
        const where = `seed ${seed} on ${release}`;
        compared++;
        expect(got.error, where).toBeUndefined();
        expect(proseOf(got.content), where).toBe(proseOf(own.content));
        // A provider refuses a call of its own whose result we have made up.
        const results = got.content.filter((it) => /interrupted/.test(JSON.stringify(it.output)));
        const invented = idsOf(results, 'tool-result');
        expect(
          hosted(got.content).filter((it) => invented.includes(it.toolCallId)),
          where,
        ).toEqual([]);
      }
    }
  }
  expect(compared).toBeGreaterThan(seeds(60).length * 8);
}, 600_000);

test('a call that a server stored in mid-input is accepted by an early release', async () => {
  const { server, chat, play } = scripted({ savedBy: 'server' });
  const input = { city: 'Os' };
  const parts = [{ type: 'tool-weather', toolCallId: 'c', state: 'input-streaming', input }];
  server.rows().push(row('p', 'user', 'Hi'), { id: 'r', role: 'assistant', parts });
  server.rows().push(row('q', 'user', 'So?'), row('s', 'assistant', 'Sun'));
  await loaded(chat);

  const { body } = await play(wholeReply('end', 'Bye'));
  expect((await route(ai5Early, body.messages)).error).toBeUndefined();
});

test('reasoning goes without its id, to the host and to the server', async () => {
  const prepareSendMessagesRequest = ({ messages }) => ({ body: { messages } });
  const { play } = scripted({ prepareSendMessagesRequest });
  const reasoning = ['start', 'delta', 'end'].map((it) => `reasoning-${it}`);
  await play([...reasoning.map((type) => ({ type, id: '0', delta: 'Hm' })), { type: 'finish' }]);

  const { body } = await play([{ type: 'finish' }]);
  expect(body.messages[1].parts).toEqual([{ type: 'reasoning', text: 'Hm', state: 'done' }]);
});

test('a stopped reply is saved with its mark, and posted without', async () => {
  const { server, chat, play, playAndStop } = scripted({ savedBy: 'client' });
  await playAndStop(opening('r', 'Half'), LAST, 'Hi', chat);
  await saved(chat);

  const { body } = await play(wholeReply('end', 'Bye'));
  expect(server.rows()[1].metadata).toEqual({ replykeep: { outcome: 'stopped' } });
  expect(body.messages[1]).not.toHaveProperty('metadata');
});

test('half a reply does not pass for whole on a server that stores what is posted', async () => {
  const { server, chat, playAndStop } = scripted({ savedBy: 'server' });
  await playAndStop(opening('r', 'Half'), LAST, 'Hi', chat);
  server.once('start', ({ body }) => {
    server.rows().push(...body.messages, row('end', 'assistant', 'Bye'));
    return eventStream(wholeReply('end', 'Bye'));
  });
  await chat.sendMessage('More');
  await saved(chat, 4);
  expect(chat.getSnapshot().messages[1].outcome).toBe('stopped');

  const backend = httpBackend({ fetch: server.fetch, savedBy: 'server' });
  const elsewhere = open(backend, { account: 'other' }).chat;
  await loaded(elsewhere);
  expect(elsewhere.getSnapshot().messages[1].outcome).toBe('interrupted');
});

test("a server that has given a turn's key gets its marks back", async () => {
  const { server, chat, play } = scripted({ savedBy: 'server' });
  const metadata = { replykeep: { outcome: 'stopped', turnKey: 'k' } };
  server.rows().push(row('p', 'user', 'Hi'), { ...row('r', 'assistant', 'Half'), metadata });
  await loaded(chat);

  expect((await play(wholeReply('end', 'Bye'))).body.messages[1]).toEqual(server.rows()[1]);
});
