import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as replykeep from '../../../js/index.ts';
import { textModel } from '../../../www/server/models/text-model.ts';
import { startServer } from '../../../www/server/server.ts';
import { textOf } from './support/client.ts';

const AsyncFunction = (async () => {}).constructor;

test("the README's example runs against the example server", async () => {
  const readme = readFileSync(new URL('../../../README.md', import.meta.url), 'utf8');
  const { code } = await transform(/```ts\n(.*?)```/s.exec(readme)[1], { loader: 'ts' });
  const script = code.replace(/import (\{.*\}) from "replykeep"/, 'const $1 = replykeep');
  const model = textModel('greeting', async function* () {
    yield* ['Hello ', 'to you'];
  });
  const server = await startServer({ model });
  onTestFinished(() => server.close());
  // As much of a page as the example uses: an origin and a body.
  const { fetch } = globalThis;
  vi.stubGlobal('fetch', (path, init) => fetch(new URL(path, server.url), init));
  vi.stubGlobal('document', { body: {} });

  const client = await new AsyncFunction('replykeep', `${script}; return client;`)(replykeep);
  onTestFinished(() => client.dispose());

  const shown = 'user: Hello (confirmed)\nassistant: Hello to you (confirmed)';
  await expect.poll(() => document.body).toEqual({ innerText: shown });
  const { messages } = await (await fetch(`${server.url}/api/chat/t1/messages`)).json();
  expect(messages.map(textOf)).toEqual(['Hello', 'Hello to you']);
});
