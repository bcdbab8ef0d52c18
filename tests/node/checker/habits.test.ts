// Servers that differ from the example, harmlessly or not.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { createGzip } from 'node:zlib';
import {
  assertStatuses,
  check,
  MID_STREAM,
  SERVER_SAVES,
  SIDE_BY_SIDE,
  skipped,
} from './command.ts';
import {
  frame,
  hang,
  openStream,
  page,
  serve,
  soundServer,
  status,
  TOOL_PROMPT,
} from './small-server.ts';

const NO_APPENDS = skipped('append', 'parts', 'late-append');

describe('a sound server', SIDE_BY_SIDE, () => {
  test('passes in twelve turns, and is left empty', async (t) => {
    const server = await soundServer(t);
    const report = await check(server.api);

    assertStatuses(report);
    assert.deepEqual(report.options, { savedBy: 'both', idempotentTurns: true });
    assert.deepEqual([server.allRows(), report.leftoverThreads], [[], []]);
    assert.equal(server.turns.length, 12);
  });

  test('is asked for the announced number of turns, if it takes no appends', async (t) => {
    const server = await soundServer(t);
    delete server.routes.save;
    const report = await check(server.api, '--tool-prompt', TOOL_PROMPT);

    const starts = server.requests.filter(({ route }) => route === 'start');
    assert.equal(starts.length, Number(/up to (\d+) times/.exec(report.stderr)[1]));
  });

  test('passes with UUIDs only, a bare array, a token in the query and a header', async (t) => {
    const server = await soundServer(t);
    server.routes.load = ({ thread, answer }) => answer(200, server.rows(thread));
    const report = await check(`${server.host}/api/chat?key=hush`, '-H', 'X-Team: a: b');

    assertStatuses(report);
    assert.doesNotMatch(report.stdout + report.stderr, /hush/);
    for (const { url, headers, thread, rowId, body } of server.requests) {
      assert.equal(url.searchParams.get('key'), 'hush');
      assert.equal(headers['x-team'], 'a: b');
      const ids = [thread, rowId, body?.turnId, body?.messages?.[0].id];
      for (const id of ids.filter(Boolean))
        assert.match(id, /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    }
  });

  test('is left empty although its deletions are slow', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hello' });
    server.routes.deleteThread = (call) => setTimeout(server.usual.deleteThread, 6000, call);
    const report = await check(server.api);

    assert.deepEqual([server.allRows(), report.leftoverThreads], [[], []]);
  });

  test('passes with a trailing slash that it does not know', async (t) => {
    const { api } = await soundServer(t);
    const report = await check(`${api}/`);

    assertStatuses(report);
    assert.equal(report.url, api);
  });

  test('passes when it redirects a trailing slash away', async (t) => {
    const server = await soundServer(t);
    server.routes.other = ({ response }) =>
      response.writeHead(308, { location: '/api/chat' }).end();

    assertStatuses(await check(`${server.api}/`));
  });

  test('is not passed on what a reply in one chunk cannot show', async (t) => {
    const report = await check((await soundServer(t, { words: 0, chunk: 'All at once.' })).api);

    assertStatuses(report, skipped('resume', ...MID_STREAM));
    assert.match(report.of.disconnect.seen, /too short to interrupt/);
  });

  test('is told when compression may be what holds its stream back', async (t) => {
    const server = await soundServer(t);
    server.routes.start = ({ response, ...call }) => {
      const gzip = createGzip();
      gzip.pipe(response.setHeader('content-encoding', 'gzip'));
      gzip.writeHead = response.writeHead.bind(response);
      server.usual.start({ ...call, response: gzip });
    };
    const report = await check(server.api, '--savedBy', 'device');

    assertStatuses(report, { 'turn-id': 'passed' }, 'not-applicable');
    assert.match(report.of.resume.seen, /all at once.*compression/);
  });

  test('passes with headers that were copied from one request of the browser', async (t) => {
    const { api, host } = await soundServer(t, { words: 0, chunk: 'Hello' });
    const headers = [`Host: ${host}`, 'Content-Length: 12', 'Connection: keep-alive'];
    const report = await check(api, ...headers.flatMap((header) => ['-H', header]));

    assertStatuses(report, skipped('resume', ...MID_STREAM));
  });

  test('is not asked about its store under --saved-by device', async (t) => {
    const server = await soundServer(t);
    const report = await check(server.api, '--saved-by', 'device');

    assertStatuses(report, { resume: 'passed', 'turn-id': 'passed' }, 'not-applicable');
    assert.equal(report.options.savedBy, 'device');
    assert.deepEqual(server.allRows(), []);
  });
});

describe('absent routes', SIDE_BY_SIDE, () => {
  const redirect = ({ response }) => response.writeHead(302, { location: '/login' }).end();
  const ways = { 404: status(404), 405: status(405), 'a page': page(200), 'a redirect': redirect };
  for (const [way, other] of Object.entries(ways)) {
    test(`are not applicable when they answer with ${way}`, async (t) => {
      const { usual } = await soundServer(t);
      const server = await serve(t, { start: usual.start, other });
      const report = await check(server.api);

      assertStatuses(report, { 'turn-id': 'passed' }, 'not-applicable');
      assert.match(report.of['read-back'].seen, /no GET \{api\}\/\{thread\}\/messages/);
      assert.match(report.of.resume.seen, /no GET \{api\}\/\{thread\}\/stream/);
      const lacking = { resumeStream: false, stopTurn: false };
      assert.deepEqual(report.options, { savedBy: 'device', idempotentTurns: true, ...lacking });
      assert.equal(report.leftoverThreads.length, 3);
      assert.ok(server.requests.every(({ url }) => url.pathname.startsWith('/api/chat')));
    });
  }

  test('fail when --saved-by needs them', async (t) => {
    const { usual } = await soundServer(t);
    const { api } = await serve(t, { start: usual.start, other: status(405) });

    const report = await check(api, '--saved-by', 'server');
    assertStatuses(report, { 'read-back': 'failed', 'turn-id': 'passed' }, 'not-applicable');
  });

  test("lead to 'server' when it only reads, and its threads are named as left", async (t) => {
    const server = await soundServer(t);
    const closed = { save: status(403), deleteRow: page(200), deleteThread: page(200) };
    Object.assign(server.routes, closed);
    const report = await check(server.api);

    assertStatuses(report, NO_APPENDS);
    assert.equal(report.options.savedBy, 'server');
    assert.equal(report.options.saveMessage, false);
    assert.deepEqual(report.leftoverThreads.toSorted(), [...server.threads.keys()].toSorted());
  });

  test('leave the rows to be deleted one by one', async (t) => {
    const server = await soundServer(t);
    delete server.routes.deleteThread;
    const report = await check(server.api);

    assertStatuses(report);
    assert.equal(report.options.deleteThread, false);
    assert.deepEqual([server.allRows(), report.leftoverThreads], [[], []]);
  });
});

describe('a store', SIDE_BY_SIDE, () => {
  async function passiveStore(t) {
    const server = await soundServer(t);
    Object.assign(server.hooks, { storePrompt() {}, storeReply() {} });
    server.routes.load = (call) =>
      server.threads.has(call.thread) ? server.usual.load(call) : call.answer(404);
    return server;
  }

  test("that only the client writes to leads to 'client'", async (t) => {
    const report = await check((await passiveStore(t)).api);

    assertStatuses(report, skipped('read-back', ...SERVER_SAVES));
    assert.match(report.of['read-back'].seen, /left to the client.*--saved-by server/);
    assert.equal(report.options.savedBy, 'client');
  });

  test('that only the client writes to fails under --saved-by both', async (t) => {
    const report = await check((await passiveStore(t)).api, '--saved-by=both');

    assertStatuses(report, { 'read-back': 'failed', ...skipped(...SERVER_SAVES) });
  });

  test("that numbers its own rows leads to 'server'", async (t) => {
    const server = await soundServer(t);
    let count = 0;
    const own = ({ role, parts }) => ({ id: ++count, role, parts });
    server.hooks.storePrompt = (thread, row) => server.put(thread, own(row));
    server.hooks.storeReply = (turn, row) => server.usual.storeReply(turn, own(row));
    server.routes.save = (call) => server.usual.save({ ...call, body: own(call.body) });
    const report = await check(server.api);

    assertStatuses(report, { append: 'failed', 'late-append': 'failed' });
    const options = { savedBy: 'server', idempotentTurns: true, idempotentSaves: false };
    assert.deepEqual(report.options, options);
  });

  test('that writes just after done gets a warning', async (t) => {
    const server = await soundServer(t);
    const due = [];
    server.hooks.storeReply = (...reply) => due.push(reply);
    server.routes.load = (call) => {
      server.usual.load(call);
      for (const reply of due.splice(0)) server.usual.storeReply(...reply);
    };

    assertStatuses(await check(server.api), { 'read-back': 'warning' });
  });

  test('that acknowledges an append before it writes gets a warning', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hello' });
    const due = [];
    server.routes.save = (call) => {
      due.push({ ...call, answer() {} });
      call.answer(202);
    };
    server.routes.load = (call) => {
      server.usual.load(call);
      due.splice(0).forEach(server.usual.save);
    };
    const report = await check(server.api);

    assertStatuses(report, { append: 'warning', ...skipped('resume', ...MID_STREAM) });
    assert.equal(report.options.savedBy, 'both');
  });

  test('that gives its newest row first fails', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hello' });
    server.routes.load = ({ thread, answer }) => answer(200, server.rows(thread).toReversed());
    const report = await check(server.api);

    assertStatuses(report, {
      'read-back': 'failed',
      paging: 'failed',
      ...skipped('resume', 'edit', ...MID_STREAM),
    });
    assert.match(report.of['read-back'].seen, /before its prompt/);
  });

  test('that cuts a reply short fails', async (t) => {
    const server = await soundServer(t);
    server.hooks.storeReply = (turn, row) => {
      const parts = [{ type: 'text', text: row.parts[0].text.slice(0, 100) }];
      server.usual.storeReply(turn, { ...row, parts });
    };
    const report = await check(server.api);

    assertStatuses(report, { 'read-back': 'failed', ...skipped(...SERVER_SAVES) });
    assert.match(report.of['read-back'].seen, /100 characters, where 190 were streamed/);
  });

  test('whose rows are not messages fails', async (t) => {
    const server = await soundServer(t);
    server.routes.load = status(200, [{ id: 1, sender: 'bot' }]);
    const report = await check(server.api);

    const rest = { 'read-back': 'failed', resume: 'passed', 'turn-id': 'passed' };
    assertStatuses(report, rest, 'not-applicable');
    assert.match(report.of['read-back'].seen, /Row 0 of the history is not a message/);
  });

  test('that sorts parts by type fails', async (t) => {
    const server = await soundServer(t);
    server.routes.save = (call) => {
      call.body.parts.sort((one, other) => one.type.localeCompare(other.type));
      server.usual.save(call);
    };

    assertStatuses(await check(server.api), { parts: 'failed' });
  });

  test('that acknowledges a deletion and keeps the row fails', async (t) => {
    const server = await soundServer(t);
    server.routes.deleteRow = status(204);

    assertStatuses(await check(server.api), { 'late-append': 'failed' });
  });
});

describe('a turn', SIDE_BY_SIDE, () => {
  const marks = {
    warning: { metadata: { replykeep: { outcome: 'interrupted' } } },
    failed: {},
  };
  for (const [expected, mark] of Object.entries(marks)) {
    test(`that is stored up to a disconnect, as ${JSON.stringify(mark)}: ${expected}`, async (t) => {
      const server = await soundServer(t);
      server.hooks.onDisconnect = (turn) => Object.assign(turn, { isStopped: true });
      server.hooks.onStopped = (turn, row) =>
        turn.isRegeneration || server.put(turn.thread, { ...row, ...mark });

      assertStatuses(await check(server.api), { disconnect: expected });
    });
  }

  test('that ends with its first connection fails to resume, with no store to show it', async (t) => {
    const server = await soundServer(t);
    server.hooks.onDisconnect = (turn) => Object.assign(turn, { isStopped: true });
    const report = await check(server.api, '--saved-by', 'device');

    assertStatuses(report, { resume: 'failed', 'turn-id': 'passed' }, 'not-applicable');
    assert.match(report.of.resume.fix, /abortSignal/);
  });

  test('that deletes the reply that a regeneration names fails', async (t) => {
    const server = await soundServer(t);
    server.routes.start = (call) => {
      const kept = server.rows(call.thread).filter(({ id }) => id !== call.body.messageId);
      server.threads.set(call.thread, kept);
      server.usual.start(call);
    };

    assertStatuses(await check(server.api), {
      regenerate: 'failed',
      ...skipped('regenerate-stop'),
    });
  });

  test('that replaces the old reply when it is stopped fails', async (t) => {
    const server = await soundServer(t);
    server.hooks.onStopped = server.usual.storeReply;

    assertStatuses(await check(server.api), { 'regenerate-stop': 'failed' });
  });

  test('that cannot be stopped is not passed on stopping', async (t) => {
    const server = await soundServer(t);
    delete server.routes.stop;
    const report = await check(server.api);

    assertStatuses(report, skipped('regenerate-stop'));
    assert.equal(report.options.stopTurn, false);
  });

  test('whose regeneration is never stored fails', async (t) => {
    const server = await soundServer(t);
    server.hooks.storeReply = (turn, row) => turn.isRegeneration || server.put(turn.thread, row);

    assertStatuses(await check(server.api), {
      regenerate: 'failed',
      ...skipped('regenerate-text'),
    });
  });

  const tail = [
    { type: 'start', messageId: randomUUID() },
    { type: 'text-start', id: '0' },
    { type: 'text-delta', id: '0', delta: 'only the end' },
    { type: 'finish' },
  ];
  const resumes = {
    'says that nothing runs': status(204),
    'leaves out the start': ({ response }) => openStream(response).end(tail.map(frame).join('')),
    hangs: hang,
  };
  for (const [habit, resume] of Object.entries(resumes)) {
    test(`whose resume ${habit} fails`, async (t) => {
      const server = await soundServer(t);
      server.routes.resume = resume;
      const report = await check(server.api, '--timeout', '5');

      assertStatuses(report, { resume: 'failed' });
      assert.equal(report.options.resumeStream, false);
    });
  }

  for (const [code, expected] of [
    [409, 'warning'],
    [429, 'not-applicable'],
  ]) {
    test(`whose repeat is refused with ${code}: ${expected}`, async (t) => {
      const server = await soundServer(t);
      server.routes.start = (call) =>
        server.turns.some(({ turnId }) => turnId === call.body.turnId)
          ? call.answer(code)
          : server.usual.start(call);
      const report = await check(server.api);

      assertStatuses(report, { 'turn-id': expected });
      assert.deepEqual(report.options, { savedBy: 'both' });
    });
  }
});
