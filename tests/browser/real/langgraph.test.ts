// LangGraph's recipe in Chromium, against the real server on another origin. The model is a double.

import { randomUUID } from 'node:crypto';
import { call, startModel } from '../../node/real/support/model.ts';
import { recipeSource } from '../../node/real/support/recipe.ts';
import { langGraph } from '../../node/real/support/servers.ts';
import { expect, test } from '../backends/harness.ts';

let [model, server] = [];

test.beforeAll(async () => {
  model = await startModel();
  server = await langGraph.start(model.url);
});

test.afterAll(async () => {
  model.stop();
  await server?.stop();
});

test('a tool turn, a reload in mid-reply and a stop all end up in the store', async ({ app }) => {
  const source = `${recipeSource('LangGraph', server.url)}\nexport const get = () => backend;`;
  await app.start(`data:text/javascript,${encodeURIComponent(source)}`, 'get', undefined, {
    settings: null,
  });
  const chat = await app.open(randomUUID());

  model.script('Time?', ['Looking.', call('clock')], ['It is noon.']);
  await chat.send('Time?');
  const texts = ['Time?', 'Looking.It is noon.'];
  await chat.keeps(texts);

  const { promise, resolve } = Promise.withResolvers();
  model.script('More?', ['Half ', promise, 'and whole.']);
  await chat.send('More?');
  await chat.shows([...texts, 'More?', { text: 'Half ', save: { onDevice: true } }]);
  await app.reload();
  await chat.reaches({ status: 'streaming' });
  resolve();
  texts.push('More?', 'Half and whole.');
  await chat.keeps(texts);

  model.script('Last?', ['Cut ', new Promise(() => {})]);
  await chat.send('Last?');
  await chat.shows([...texts, 'Last?', 'Cut ']);
  await chat.call('stop');
  const stopped = { text: 'Cut ', outcome: 'stopped', save: { state: 'confirmed' } };
  await chat.shows([...texts, 'Last?', stopped]);
  expect((await langGraph.stored(server.url, chat.id)).slice(-4)).toEqual([
    'More?',
    'Half and whole.',
    'Last?',
    'Cut ',
  ]);
});
