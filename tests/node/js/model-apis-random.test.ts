// Seeded random threads, streamed through the runtime. Each request that they lead to must keep its
// API's rules of order, and satisfy the request type in the vendor's SDK.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { dice } from './support/dice.ts';
import { converse, file, requestFor } from './support/model-apis.ts';
import { RANDOM_REPLIES } from './support/random-replies.ts';
import { BROKEN_RULES } from './support/request-rules.ts';
import { eventStream } from './support/server.ts';

const SEEDS = Number(process.env.REPLYKEEP_THREAD_SEEDS ?? 25);
const FIRST_SEED = Number(process.env.REPLYKEEP_FIRST_THREAD_SEED ?? 0);

const TYPES = {
  anthropic: "import('@anthropic-ai/sdk/resources/beta/messages').MessageCreateParamsStreaming",
  'openai-chat': "import('openai/resources/chat').ChatCompletionCreateParamsStreaming",
  'openai-responses':
    "import('openai/resources/responses/responses').ResponseCreateParamsStreaming",
};

const FILES = [
  file('a.png', 'image/png', [0]),
  file('a.heic', 'image/heic', [0]),
  file('a.svg', 'image/svg+xml', '<svg/>'),
  file('a.pdf', 'application/pdf', '%PDF'),
  file('a.json', 'application/json', '{}'),
  file('a.md', '', '# A'),
  file('a.wav', 'audio/wav', [0]),
  file('a.webm', 'audio/webm', [0]),
  { type: 'file', mediaType: 'application/pdf', url: 'https://example.com/a.pdf' },
];

/** A stream that stays open, and calls `onRead` once all of its events have been taken. */
function hanging(events, onRead) {
  const reader = eventStream(events).body.getReader();
  async function pull(controller) {
    const { value } = await reader.read();
    if (value) controller.enqueue(value);
    else onRead();
  }
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
}

async function requestsOf(format, seed) {
  const random = dice(seed);
  const { roll, pick } = random;
  const answers = [];
  const { client, chat, send, messages, requests } = converse(format, answers);
  for (let turn = 0; turn < 5; turn++) {
    const events = RANDOM_REPLIES[format](random);
    const head = events.slice(0, roll(events.length));
    const faults = [
      head,
      [...head, { type: 'error', error: { message: 'Overloaded' } }],
      hanging(head, () => chat.stop()),
      new Response('Refused', { status: 400 }),
    ];
    answers[0] = roll(2) ? events : pick(...faults);
    const { parts = [], outcome } = messages().at(-1) ?? {};
    const calls = parts.filter((it) => it.state === 'input-available' && !it.providerExecuted);
    const answered = calls.filter(() => outcome === 'complete' && roll(4));
    for (const { toolCallId } of answered) {
      const answer = pick({ output: { ok: 1 } }, { state: 'output-error', errorText: 'Broke' });
      await chat.addToolOutput({ toolCallId, ...answer });
    }
    const files = roll(3) ? [] : [pick(...FILES)];
    const reply = await send(answered[0] && roll(4) ? undefined : { text: 'Hi', files });
    if (reply.role !== 'assistant') continue;
    // Any reply may be asked to go on.
    await requestFor(format, messages()).then(
      (request) => requests.push(request),
      (error) => expect(error.message).toContain('cannot continue'),
    );
  }
  client.dispose();
  return requests;
}

function typeErrorsOf(lines) {
  const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));
  const cwd = mkdtempSync(join(tmpdir(), 'replykeep-requests-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  symlinkSync(fromHere('../../node_modules'), join(cwd, 'node_modules'));
  writeFileSync(join(cwd, 'requests.ts'), lines.join('\n'));
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--moduleResolution', 'bundler'];
  const tsc = fromHere('../../../node_modules/.bin/tsc');
  const run = spawnSync(tsc, [...options, 'requests.ts'], { cwd, encoding: 'utf8' });
  return run.status === 0 ? '' : `${run.error ?? ''}${run.stdout}${run.stderr}`;
}

const timeout = 60_000 + SEEDS * 2000;

test.for(Object.keys(TYPES))('%s accepts every request', { timeout }, async (format) => {
  const [lines, broken] = [[], new Set()];
  // These are other servers' additions to Chat Completions, which OpenAI's types do not have.
  const standard = (key, value) => (/^reasoning_(content|details)$/.test(key) ? undefined : value);
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    for (const request of await requestsOf(format, seed)) {
      for (const rule of BROKEN_RULES[format](request)) broken.add(`Seed ${seed}: ${rule}`);
      const json = JSON.stringify({ model: 'm', ...request }, standard);
      lines.push(`(${json}) satisfies ${TYPES[format]}; // Seed ${seed}`);
    }
  }
  expect(lines.length).toBeGreaterThan(SEEDS * 3);
  expect.soft([...broken]).toEqual([]);
  const seedOf = (_, line) => lines[line - 1].replace(/.*\/\/ /, '');
  expect(typeErrorsOf(lines).replace(/requests\.ts\((\d+),\d+\)/g, seedOf)).toBe('');
});
