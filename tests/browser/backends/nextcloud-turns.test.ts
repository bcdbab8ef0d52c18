// Tasks, polling and paging, against a double of Nextcloud Assistant.

import {
  beginReply,
  expect,
  expectKept,
  PROMPT,
  REPLY,
  stored,
  test,
  unsaved,
  until,
} from './nextcloud-fixture.ts';

test('polled previews grow one message, which an integer id confirms', async ({ cloud, chat }) => {
  await beginReply(cloud, chat);
  const { id } = (await chat.snapshot()).messages[1];

  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  await chat.shows([{ serverId: '2' }, { id, serverId: '3' }]);
  expect(cloud.requests.filter((route) => route === 'PUT new_message')).toHaveLength(1);
});

test('reasoning and sources are shown, here and on another device', async ({
  cloud,
  chat,
  open,
}) => {
  cloud.model.script({ text: REPLY, reasoning: 'Geography.', tool: { name: 'search' } });
  const parts = [
    { type: 'reasoning', text: 'Geography.' },
    { type: 'text', text: REPLY },
  ];
  const shown = [PROMPT, { ...stored(REPLY), parts, metadata: { sources: ['search'] } }];
  await chat.send(PROMPT);
  await chat.shows(shown);

  await (await open(chat.id, { account: 'another device' })).shows(shown);
});

test('a reload picks the running task up again', async ({ app, cloud, chat }) => {
  await beginReply(cloud, chat);

  await app.reload();
  await chat.reaches({ status: 'streaming' });
  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  expect(cloud.model.calls).toBe(1);
});

test('another device finds the running task', async ({ cloud, chat, open }) => {
  await beginReply(cloud, chat);

  const elsewhere = await open(chat.id, { account: 'another device' });
  await elsewhere.shows([PROMPT, 'It is']);
  cloud.model.release();

  await expectKept(cloud, elsewhere, [PROMPT, REPLY]);
});

test("a task that succeeded with no row is recovered from the task's output", async ({
  app,
  cloud,
  chat,
}) => {
  cloud.faults.set('lose-reply');
  await beginReply(cloud, chat);

  await app.reload(async () => {
    cloud.model.release();
    await until(cloud.statuses).toEqual(['SUCCESSFUL']);
    expect(cloud.texts(chat)).toEqual([PROMPT]);
  });

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  expect(cloud.model.calls).toBe(1);
});

test('a recovered reply is stored before the prompt that is sent next', async ({ cloud, chat }) => {
  cloud.faults.set('lose-reply', 1);
  await beginReply(cloud, chat);
  cloud.model.script('Madrid.');
  await chat.send('And of Spain?');

  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY, 'And of Spain?', 'Madrid.']);
});

test('a recovered reply is not appended behind a later prompt', async ({ cloud, chat }) => {
  cloud.faults.set('lose-reply');
  await beginReply(cloud, chat);
  cloud.assistant.insert(Number(chat.id), 'human', 'And of Spain?');

  cloud.model.release();

  await chat.shows([PROMPT, unsaved(REPLY, /can only append/), 'And of Spain?']);
  expect(cloud.texts(chat)).toEqual([PROMPT, 'And of Spain?']);
});

test('a lost response never starts a second task, while the first runs', async ({
  cloud,
  chat,
}) => {
  cloud.faults.set('lose-generate-response', 1);
  await beginReply(cloud, chat);

  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  expect(cloud.requests.filter((route) => route === 'GET generate')).toHaveLength(1);
});

test('nor once the first has ended', async ({ app, cloud, chat }) => {
  cloud.model.script(REPLY);
  await app.page.route('**/generate?*', async (route) => {
    await route.fetch();
    await until(cloud.statuses).toEqual(['SUCCESSFUL']);
    await route.abort();
  });

  await chat.send(PROMPT);

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  expect(cloud.model.calls).toBe(1);
});

test('a request that the browser repeats joins the task that it started', async ({
  app,
  cloud,
  chat,
}) => {
  await app.page.route('**/generate?*', async (route) => {
    await route.fetch();
    await route.continue();
  });
  await beginReply(cloud, chat);

  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY]);
  expect(cloud.requests.filter((route) => route === 'GET generate')).toHaveLength(2);
  expect(cloud.model.calls).toBe(1);
});

test("another prompt's task is not taken for ours", async ({ cloud, chat }) => {
  cloud.model.hold();
  await until(() => cloud.requests).toContain('GET check_session');
  cloud.assistant.schedule(Number(chat.id), 'Something else');

  await chat.send(PROMPT);

  await chat.reaches({ error: { code: 'transient', message: expect.stringContaining('another') } });
  await chat.shows([PROMPT]);
});

test('a prompt whose acknowledgement is lost is stored once', async ({ cloud, chat }) => {
  cloud.faults.set('lose-message-response', 1);
  cloud.model.script(REPLY);

  await chat.send(PROMPT);

  await expectKept(cloud, chat, [PROMPT, REPLY]);
});

test('stop cancels the task, and half a reply stays on the device', async ({
  app,
  cloud,
  chat,
}) => {
  const kept = [stored(PROMPT), { ...unsaved('It is', /incomplete/), outcome: 'stopped' }];
  await beginReply(cloud, chat);

  await chat.call('stop');

  await until(cloud.statuses).toEqual(['CANCELLED']);
  await chat.shows(kept);
  await app.reload();
  await chat.shows(kept);
  expect(cloud.texts(chat)).toEqual([PROMPT]);
});

test('stop that loses the race to success shows the whole reply, once', async ({ cloud, chat }) => {
  cloud.faults.set('cancel-too-late');
  await beginReply(cloud, chat);

  await chat.call('stop');

  await chat.shows([stored(PROMPT), { ...stored(REPLY), outcome: 'stopped' }]);
  expect(cloud.texts(chat)).toEqual([PROMPT, REPLY]);
});

test('stop before the task has a name cancels it all the same', async ({ app, cloud, chat }) => {
  cloud.model.hold();
  await app.page.route('**/generate?*', async (route) => {
    await chat.call('stop');
    await route.continue();
  });

  await chat.send(PROMPT);

  await until(cloud.statuses).toEqual(['CANCELLED']);
  await chat.reaches({ status: 'ready', messages: [stored(PROMPT)] });
});

test('a task that is cancelled elsewhere ends as stopped', async ({ cloud, chat }) => {
  await beginReply(cloud, chat);

  cloud.assistant.activeTask(Number(chat.id)).cancel();

  await chat.reaches({ status: 'ready', messages: [{}, { text: 'It is', outcome: 'stopped' }] });
});

test('paging skips and repeats nothing while rows come and go', async ({ app, cloud, open }) => {
  const id = Number(cloud.createThread());
  const add = (text, index) => cloud.assistant.insert(id, index % 2 ? 'assistant' : 'human', text);
  const rows = [...'abcdef'].map(add);
  const chat = await open(String(id), { settings: { pageSize: 2 } });
  await chat.reaches({ hasOlder: true, messages: [{ text: 'e' }, { text: 'f' }] });
  app.allow('vanished', 'f');

  cloud.assistant.remove(id, rows[5].id);
  await chat.call('loadOlder');
  await chat.shows([...'cdef']);
  [...'ghi'].forEach(add);
  await chat.call('loadOlder');

  await chat.shows([...'abcdef']);
  await chat.reaches({ hasOlder: false });
});

test('a message and a thread can be deleted', async ({ app, cloud, chat }) => {
  cloud.model.script(REPLY);
  await chat.send(PROMPT);
  await chat.keeps([PROMPT, REPLY]);
  await app.leave(chat.id);

  await chat.call('discard', '3');
  await until(() => cloud.texts(chat)).toEqual([PROMPT]);
  await app.page.evaluate((id) => window.client.deleteThread(id), chat.id);

  await until(() => cloud.assistant.sessions.size).toBe(0);
});
