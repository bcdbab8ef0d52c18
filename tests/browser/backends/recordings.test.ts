// Recorded streams through the built package. `REPLYKEEP_RECORDINGS` names a folder of
// `FORMAT/NAME.sse` and `FORMAT/NAME.expected.json`. The server is a double that replays them.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listen } from '../../../www/doubles/double.ts';
import { expect, POLLING, test } from './harness.ts';

const folder = process.env.REPLYKEEP_RECORDINGS;
const OUTCOMES = { complete: 'complete', interrupted: 'truncated', failed: 'error' };

/** In the shape of an expected file. */
function resultsOf({ messages, error }) {
  const { parts = [], outcome = 'failed', finishReason, rawFinishReason } = messages[1] ?? {};
  const all = (type, field) => parts.filter((it) => it.type === type).map((it) => it[field]);
  const calls = parts.filter(
    (it) => it.toolCallId && !it.providerExecuted && it.state !== 'output-error',
  );
  expect(error?.code).toBe(outcome === 'failed' ? 'generation' : undefined);
  return {
    text: all('text', 'text').join(''),
    reasoning: all('reasoning', 'text').join(''),
    toolCalls: calls.map(({ type, input }) => ({ name: type.slice(5), input })),
    sourceUrls: [...new Set(all('source-url', 'url'))],
    outcome: OUTCOMES[outcome],
    finishReason: rawFinishReason ?? finishReason,
  };
}

for (const format of ['ai-sdk', 'ag-ui', 'openai-chat', 'openai-responses', 'anthropic']) {
  test(`${format}: each recording gives its expected results, and keeps them`, async ({ app }) => {
    test.skip(!folder, 'Set REPLYKEEP_RECORDINGS to a folder of recorded streams.');
    const read = (name) => readFileSync(join(folder, format, name));
    const names = readdirSync(join(folder, format)).filter((name) => name.endsWith('.sse'));
    expect(names).not.toEqual([]);
    const server = await listen({
      handle({ method, headers }, response) {
        if (method !== 'POST') return response.writeHead(404).end();
        response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
        response.end(read(headers['x-recording']));
      },
    });
    await app.start('replykeep', 'httpBackend', { api: `${server.url}/chat/`, format });
    const shown = new Map();
    for (const name of names) {
      const { uiMessage, ...expected } = JSON.parse(read(name.replace(/sse$/, 'expected.json')));
      const chat = await app.open(name);
      await chat.send('Hi', { headers: { 'x-recording': name } });
      const results = async () => {
        const snapshot = await chat.snapshot();
        shown.set(chat, snapshot.messages);
        expect(snapshot.messages.map(({ save }) => save.state)).not.toContain('pending');
        expect(resultsOf(snapshot), name).toMatchObject(expected);
      };
      await expect(results).toPass({ ...POLLING, timeout: 15_000 });
    }

    await app.reload();
    for (const [chat, messages] of shown) await chat.reaches({ messages });
    await server.close();
  });
}
