// Small servers, each with one of the faults that agent servers and their databases have.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertStatuses, check, MID_STREAM, SIDE_BY_SIDE, skipped } from './command.ts';
import { AT_ONCE, soundServer, status, TOOL_PROMPT } from './small-server.ts';

/** Its replies come at once, which saves the time of the checks that interrupt one. */
const quickServer = (t) => soundServer(t, AT_ONCE);
const QUICK = skipped('resume', ...MID_STREAM);
const NO_APPENDS = skipped('append', 'parts', 'late-append');

const textRow = (row, text) => ({ ...row, parts: [{ type: 'text', text }] });

/** Asserts that `id` alone differs from what a sound server gets. */
function assertOnly(report, id, status, seen: RegExp, fix?: RegExp, others = {}) {
  assertStatuses(report, { ...QUICK, ...others, [id]: status });
  assert.match(report.of[id].seen, seen);
  if (fix) assert.match(report.of[id].fix, fix);
}

describe('a regeneration', SIDE_BY_SIDE, () => {
  for (const [replies, options] of Object.entries({
    differ: AT_ONCE,
    'are the same': { words: 0, chunk: 'Hi' },
  })) {
    test(`that is added to the old row fails, when the replies ${replies}`, async (t) => {
      const server = await soundServer(t, options);
      server.hooks.storeReply = (turn, row) => {
        const old = turn.isRegeneration && server.rows(turn.thread).at(-1);
        server.put(turn.thread, old ? { ...old, parts: [...old.parts, ...row.parts] } : row);
      };
      const report = await check(server.api);

      assertOnly(report, 'regenerate-text', 'failed', /old reply's text too/, /a row of its own/);
    });
  }

  test('that is stored as a second turn fails', async (t) => {
    const server = await quickServer(t);
    server.hooks.storeReply = ({ thread, isRegeneration }, row) => {
      if (isRegeneration) server.put(thread, { ...server.rows(thread)[0], id: 'again' });
      server.put(thread, row);
    };

    assertOnly(await check(server.api), 'regenerate-text', 'failed', /second turn/, /'never'/);
  });

  test('that leaves the old row, which no client can delete, gets a warning', async (t) => {
    const server = await quickServer(t);
    server.hooks.storeReply = ({ thread }, row) => server.put(thread, row);
    delete server.routes.save;
    const report = await check(server.api);

    assertOnly(report, 'regenerate-text', 'warning', /still there/, /in place of/, NO_APPENDS);
  });

  test('is not passed when the new row would look like the old one', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hi' });
    server.hooks.storeReply = (turn, row) => turn.isRegeneration || server.put(turn.thread, row);

    assertOnly(await check(server.api), 'regenerate-text', 'not-applicable', /same text and id/);
  });
});

describe('a tool turn', SIDE_BY_SIDE, () => {
  /** Each makes rows of a reply whose parts are text, a call and text. */
  const stores = {
    'in one row': [(...parts) => [parts], 'passed', /one message, with its 1 call/],
    'as a row for each step, under other ids': [
      (a, call, b) => [[a, call], [b]],
      'passed',
      /one message/,
    ],
    'without its call': [(a, _, b) => [[a, b]], 'failed', /lacks the call of 'weather'/],
    'without its result': [
      (a, call, b) => [[a, { ...call, state: 'input-available', output: undefined }, b]],
      'failed',
      /lacks its result/,
    ],
    'without its input': [
      (a, call, b) => [[a, { ...call, input: {} }, b]],
      'failed',
      /lacks its input/,
    ],
    'without its first text': [(_, call, b) => [[call, b]], 'failed', /not all the text/],
    'as rows that do not read as one': [(a, call, b) => [[a], [call, b]], 'warning', /2 replies/],
  };
  for (const [how, [toRows, expected, seen]] of Object.entries(stores)) {
    test(`that is stored ${how}: ${expected}`, async (t) => {
      const server = await quickServer(t);
      server.hooks.storeReply = (turn, row) => {
        if (turn.prompt !== TOOL_PROMPT) return server.usual.storeReply(turn, row);
        for (const [step, parts] of toRows(...row.parts).entries()) {
          server.put(turn.thread, { id: `response-${step}`, role: 'assistant', parts });
        }
      };
      const report = await check(server.api, '--tool-prompt', TOOL_PROMPT);

      assertOnly(report, 'tool', expected, seen, expected === 'passed' ? undefined : /step/);
    });
  }

  test('is not passed when the model calls no tool', async (t) => {
    const report = await check((await quickServer(t)).api, '--tool-prompt', 'Hello');

    assertOnly(report, 'tool', 'not-applicable', /called no tool/);
  });

  test('needs no flag if the first reply has a call', async (t) => {
    const report = await check((await quickServer(t)).api, '--prompt', TOOL_PROMPT);

    assertOnly(report, 'tool', 'passed', /1 call/);
  });
});

describe('text', SIDE_BY_SIDE, () => {
  const columns = {
    'is cut at 4,096 characters': [(text) => text.slice(0, 4096), /prompt was cut to 4096 of/],
    'is cut at 65,535 bytes': [
      (text) => new TextDecoder().decode(Buffer.from(text).subarray(0, 65_535), { stream: true }),
      /appended reply was cut to/,
    ],
    'loses characters of four bytes': [
      (text) => text.replace(/[\u{10000}-\u{10ffff}]/gu, '?'),
      /prompt has "\?\?.*in place of "👋/,
    ],
    'is read as Latin-1': [(text) => Buffer.from(text).toString('latin1'), /prompt has "Ã/],
  };
  for (const [habit, [change, seen]] of Object.entries(columns)) {
    test(`that ${habit} fails`, async (t) => {
      const server = await quickServer(t);
      const stored = (part) => (part.text ? { ...part, text: change(part.text) } : part);
      server.routes.load = ({ thread, answer }) =>
        answer(
          200,
          server.rows(thread).map((row) => ({ ...row, parts: row.parts.map(stored) })),
        );

      assertOnly(await check(server.api), 'text', 'failed', seen, /utf8mb4/);
    });
  }

  test('that is garbled in replies alone fails', async (t) => {
    const server = await quickServer(t);
    server.hooks.storeReply = (turn, row) =>
      server.usual.storeReply(turn, textRow(row, row.parts[0].text.replace(/\P{ASCII}/gu, '?')));

    assertOnly(await check(server.api), 'text', 'failed', /stored reply has "\?\?/, /UTF-8/);
  });

  for (const [code, expected] of [
    [413, 'not-applicable'],
    [500, 'failed'],
  ]) {
    test(`that is refused with ${code} for its length: ${expected}`, async (t) => {
      const server = await quickServer(t);
      delete server.routes.save;
      server.routes.start = (call) =>
        (JSON.stringify(call.body).length > 4000 ? status(code) : server.usual.start)(call);

      assertOnly(await check(server.api), 'text', expected, /was refused/, undefined, NO_APPENDS);
    });
  }
});

describe('a history', SIDE_BY_SIDE, () => {
  function pageOf(rows, { searchParams }, most = Infinity) {
    const end = rows.findIndex(({ id }) => id === searchParams.get('before'));
    const older = end < 0 ? rows : rows.slice(0, end);
    const messages = older.slice(-Math.min(most, Number(searchParams.get('limit'))));
    return { messages, hasOlder: older.length > messages.length };
  }
  const histories = {
    'comes in pages': [pageOf, 'passed', /All (12|101) messages/],
    'comes in pages of at most 10, and says so': [
      (...read) => pageOf(...read, 10),
      'passed',
      /All/,
    ],
    'has only the newest 10 rows': [(rows) => rows.slice(-10), 'failed', /only the newest 10 of/],
    'comes in pages of at most 10, and does not say so': [
      (...read) => pageOf(...read, 10).messages,
      'failed',
      /pages of 100, only the newest 10 of/,
    ],
    'refuses `before`': [
      (rows, url) => (url.searchParams.has('before') ? undefined : pageOf(rows, url)),
      'failed',
      /a read failed: .*400/,
    ],
  };
  for (const [habit, [toPage, expected, seen]] of Object.entries(histories)) {
    for (const means of ['appends', 'turns']) {
      test(`that ${habit}, filled by ${means}: ${expected}`, async (t) => {
        const server = await quickServer(t);
        if (means === 'turns') delete server.routes.save;
        server.routes.load = ({ thread, url, answer }) => {
          const page = toPage(server.rows(thread), url);
          answer(page ? 200 : 400, page);
        };
        const report = await check(server.api);

        const fix = expected === 'failed' ? /`before`.*default limit/ : undefined;
        assertOnly(report, 'paging', expected, seen, fix, means === 'turns' ? NO_APPENDS : {});
      });
    }
  }

  test('that comes in pages is emptied row by row, where no thread can be deleted', async (t) => {
    const server = await quickServer(t);
    delete server.routes.deleteThread;
    server.routes.load = ({ thread, url, answer }) => answer(200, pageOf(server.rows(thread), url));

    assert.deepEqual([(await check(server.api)).leftoverThreads, server.allRows()], [[], []]);
  });
});

describe('an edit', SIDE_BY_SIDE, () => {
  test('that keeps the old text of its prompt fails', async (t) => {
    const server = await quickServer(t);
    server.hooks.onEdit = () => {};
    server.hooks.storePrompt = (thread, row) =>
      server.rows(thread).some(({ id }) => id === row.id) || server.put(thread, row);

    assertOnly(await check(server.api), 'edit', 'failed', /kept its old text/, /`truncate`/);
  });

  test('that is stored as one more turn fails', async (t) => {
    const server = await quickServer(t);
    server.hooks.onEdit = () => {};
    server.hooks.storePrompt = (thread, row) =>
      server.put(thread, { ...row, id: `row-${server.rows(thread).length}` });

    assertOnly(await check(server.api), 'edit', 'failed', /as well as the new/, /`truncate`/);
  });

  for (const [client, expected] of [
    ['can', 'warning'],
    ['cannot', 'failed'],
  ]) {
    test(`that cuts nothing, where the client ${client} delete: ${expected}`, async (t) => {
      const server = await quickServer(t);
      server.hooks.onEdit = () => {};
      if (client === 'cannot') delete server.routes.deleteRow;
      const others = client === 'cannot' ? skipped('late-append') : {};

      assertOnly(
        await check(server.api),
        'edit',
        expected,
        /^3 of the/,
        /delete all that follows/,
        others,
      );
    });
  }

  test('that cuts the turns before it too fails', async (t) => {
    const server = await quickServer(t);
    delete server.routes.save;
    server.hooks.onEdit = (thread) => server.threads.delete(thread);

    assertOnly(await check(server.api), 'edit', 'failed', /turn before/, undefined, NO_APPENDS);
  });

  test('that is refused is not passed', async (t) => {
    const server = await quickServer(t);
    server.routes.start = (call) => {
      const isEdit = call.body.messageId && call.body.trigger === 'submit-message';
      (isEdit ? status(409) : server.usual.start)(call);
    };

    assertOnly(await check(server.api), 'edit', 'not-applicable', /refused an edit.*409/);
  });
});

test('a route that stores the posted thread, with replies under the id "", passes', async (t) => {
  const server = await quickServer(t);
  delete server.routes.save;
  const posted = new Map();
  server.routes.start = (call) => {
    posted.set(call.thread, call.body.messages);
    server.usual.start(call);
  };
  server.hooks.storeReply = ({ thread }, row) =>
    server.threads.set(thread, [...posted.get(thread), { ...row, id: '' }]);
  const report = await check(server.api, '--tool-prompt', TOOL_PROMPT);

  assertOnly(report, 'tool', 'passed', /1 call/, undefined, NO_APPENDS);
});
