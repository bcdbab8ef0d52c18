// The command, given a module that exports a backend. The three adapters run against doubles.

import assert from 'node:assert/strict';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { describe, test } from 'node:test';
import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';
import { startOpenHuman } from '../../../www/doubles/openhuman/index.ts';
import { assertStatuses, check, MID_STREAM, replykeep, SIDE_BY_SIDE, skipped } from './command.ts';
import { AT_ONCE, hang, serve, soundServer, status, TOOL_PROMPT } from './small-server.ts';

const built = (path: string) => new URL(`../../../dist/${path}`, import.meta.url).href;
const IMPORTS = `import { ChatError, httpBackend } from '${built('index.js')}';`;

const NO_APPENDS = skipped('append', 'parts', 'late-append');
const QUICK = skipped('resume', 'turn-id', ...MID_STREAM);

async function moduleOf(t, source: string, name = 'backend.mjs') {
  const folder = await mkdtemp(join(tmpdir(), 'replykeep check '));
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, name), name.endsWith('.cjs') ? source : `${IMPORTS}\n${source}`);
  return join(folder, name);
}

/** A module with `httpBackend({ api, ...options })`, and perhaps other facts. */
const httpModule = (t, { api }, options: string, facts = {}) =>
  moduleOf(
    t,
    `const api = '${api}';
    const http = httpBackend({ api, ${options} });
    export const backend = { ...http, facts: { ...http.facts, ...${JSON.stringify(facts)} } };`,
  );

const LOADER = "loadMessages: ({ threadId }) => fetch(api + '/' + threadId + '/messages')";

describe('a module', SIDE_BY_SIDE, () => {
  test('with the whole contract passes every check, and leaves nothing', async (t) => {
    const server = await soundServer(t);
    const path = await httpModule(t, server, "savedBy: 'both', idempotentTurns: true");
    const report = await check(path, '--tool-prompt', TOOL_PROMPT);

    assertStatuses(report, { tool: 'passed' });
    assert.deepEqual([report.url, report.module, report.options], [null, path, null]);
    assert.deepEqual([server.allRows(), report.leftoverThreads], [[], []]);
  });

  test('reaches a route with its own body and history, under UUIDs', async (t) => {
    const server = await soundServer(t, AT_ONCE);
    server.routes.start = ({ body: { chat, turn, ...extra }, ...call }) =>
      extra.model === 'small' && extra.user === 'ada' && /^[\da-f-]{36}$/.test(chat)
        ? server.usual.start({ ...call, thread: chat, body: turn })
        : call.answer(400);
    server.routes.load = ({ thread, answer }) =>
      answer(
        200,
        server.rows(thread).map(({ id, role, parts }) => [id, role, parts[0].text]),
      );
    const options = `
      body: () => ({ user: 'ada', model: 'large' }),
      prepareSendMessagesRequest: ({ id, body, ...turn }) => ({ body: { chat: id, turn, ...body } }),
      async loadMessages({ threadId }) {
        const rows = await (await fetch(api + '/' + threadId + '/messages')).json();
        return rows.map(([id, role, content]) => ({ id, role, content }));
      }`;
    const report = await check(await httpModule(t, server, options), '--body', '{"model":"small"}');

    assertStatuses(report, { ...QUICK, ...NO_APPENDS });
    assert.match(report.of.append.seen, /leaves saving to the server/);
    assert.deepEqual(report.leftoverThreads.toSorted(), [...server.threads.keys()].toSorted());
    assert.ok(server.requests.every(({ method }) => ['GET', 'POST'].includes(method)));
  });

  test("regenerates by an edit if the backend says 'as-edit', as the runtime does", async (t) => {
    const server = await soundServer(t, AT_ONCE);
    const triggers = new Set();
    server.routes.start = (call) => {
      triggers.add(call.body.trigger);
      return server.usual.start(call);
    };
    const report = await check(await httpModule(t, server, `${LOADER}, regenerate: 'as-edit'`));

    assert.deepEqual([...triggers], ['submit-message']);
    assert.equal(report.of['regenerate-text'].status, 'passed');
  });

  test('passes an edit with `truncate`, where the server alone would keep the old text', async (t) => {
    const server = await soundServer(t, AT_ONCE);
    server.hooks.onEdit = () => {};
    server.hooks.storePrompt = (thread, row) =>
      server.rows(thread).some(({ id }) => id === row.id) || server.put(thread, row);
    server.routes.deleteRow = ({ thread, rowId, answer }) => {
      server.usual.onEdit(thread, rowId);
      answer(204);
    };
    const truncate = `truncate: ({ threadId, messageId }) =>
      fetch(api + '/' + threadId + '/messages/' + messageId, { method: 'DELETE' })`;
    const without = await check(await httpModule(t, server, LOADER));
    const mended = await check(await httpModule(t, server, `${LOADER}, ${truncate}`));

    assertStatuses(without, { ...QUICK, ...NO_APPENDS, edit: 'failed' });
    assertStatuses(mended, { ...QUICK, ...NO_APPENDS });
  });

  test('is not asked for what it says that it cannot do', async (t) => {
    const server = await soundServer(t);
    const facts = { edits: false, regenerate: 'never' };
    const report = await check(
      await httpModule(t, server, `${LOADER}, resumeStream: false`, facts),
    );

    const regenerations = ['regenerate', 'regenerate-text', 'regenerate-stop'];
    assertStatuses(report, {
      ...NO_APPENDS,
      ...skipped('resume', 'edit', 'turn-id', ...regenerations),
    });
    for (const id of regenerations) assert.match(report.of[id].seen, /regenerate: 'never'/);
    assert.match(report.of.edit.seen, /does not say edits/);
    assert.match(report.of.resume.seen, /backend has no resumeTurn/);
    assert.ok(server.requests.every(({ route, body }) => route !== 'start' || !body.messageId));
  });

  test('fails on idempotent turns that it promises and the server lacks', async (t) => {
    const server = await soundServer(t, AT_ONCE);
    server.routes.start = (call) =>
      server.usual.start({ ...call, body: { ...call.body, turnId: null } });
    const report = await check(
      await httpModule(t, server, "savedBy: 'both', idempotentTurns: true"),
    );

    assertStatuses(report, { ...QUICK, 'turn-id': 'failed' });
    assert.match(report.of['turn-id'].fix, /do not say idempotentTurns/);
  });

  test('is not failed on an append that its backend declines', async (t) => {
    const server = await soundServer(t, AT_ONCE);
    const options = `savedBy: 'both', saveMessage() { throw new ChatError('permanent', 'Only repairs.') }`;
    const report = await check(await httpModule(t, server, options));

    assertStatuses(report, { ...QUICK, ...NO_APPENDS });
    assert.match(report.of.append.seen, /declined: Only repairs/);
  });

  test('is told of a fault by the name of its method, and prints apart from the report', async (t) => {
    const server = await soundServer(t, AT_ONCE);
    const options = "loadMessages() { console.log('reading'); throw new Error('No table.') }";
    const { stdout, stderr, code } = await replykeep('check', await httpModule(t, server, options));

    assert.equal(code, 1);
    assert.match(stdout, /Seen: No table\.[\s\S]*Fix: +Have loadMessages answer/);
    assert.match(stdout, /\n0 passed, 1 failed, 0 with a warning, 13 not applicable\.\n$/);
    assert.doesNotMatch(stdout, /reading/);
    assert.match(stderr, /reading/);
  });

  const SMALLEST = `{ startTurn: () => ({ events: [{ type: 'text-delta', delta: 'Hi' }, { type: 'finish' }] }) }`;
  for (const [name, source] of [
    ['default.mjs', `export default ${SMALLEST}`],
    ['common.cjs', `module.exports = { backend: ${SMALLEST} }`],
    ['typed.mts', `export const backend: object = ${SMALLEST}`],
  ]) {
    test(`may be ${name}, by a relative path`, async (t) => {
      const path = relative(process.cwd(), await moduleOf(t, source, name));

      assertStatuses(await check(path), {}, 'not-applicable');
    });
  }
});

describe('a backend of its own', SIDE_BY_SIDE, () => {
  /** The server makes the thread ids, so the module is handed some. */
  async function adapterModule(t, double, name: string, factory: string, options: object) {
    t.after(() => double.close());
    const ids = Array.from({ length: 12 }, () => double.createThread());
    return moduleOf(
      t,
      `import { ${factory} } from '${built(`backends/${name}/index.js`)}';
      export const backend = ${factory}(${JSON.stringify({ baseUrl: double.url, ...options })});
      const ids = ${JSON.stringify(await Promise.all(ids))};
      export const createThread = async () => ids.pop();`,
    );
  }
  const statusesOf = (report, ...ids) => ids.map((id) => report.of[id]?.status);

  test('that is polled, and answers only saved prompts, is checked', async (t) => {
    const options = { pollEveryMs: 20 };
    const report = await check(
      await adapterModule(t, await startNextcloud(), 'nextcloud', 'nextcloudBackend', options),
    );

    const statuses = statusesOf(report, 'read-back', 'append', 'regenerate-text', 'paging');
    assert.deepEqual(statuses, Array(4).fill('passed'), report.stdout);
    assert.deepEqual([report.error, report.leftoverThreads], [null, []]);
  });

  test('whose events are pushed is checked', async (t) => {
    const double = await startOpenHuman({ mode: 'after-fix' });
    const report = await check(
      await adapterModule(t, double, 'openhuman', 'openHumanBackend', { token: double.token }),
    );

    const statuses = statusesOf(report, 'append', 'text', 'paging');
    assert.deepEqual(statuses, Array(3).fill('passed'), report.stdout);
    assert.deepEqual([report.error, report.leftoverThreads], [null, []]);
  });

  test('that streams events is checked', async (t) => {
    const double = await startAutoBot({ mode: 'after-fix' });
    const report = await check(await adapterModule(t, double, 'autobot', 'autoBotBackend', {}));

    const statuses = statusesOf(report, 'read-back', 'text', 'paging');
    assert.deepEqual(statuses, Array(3).fill('passed'), report.stdout);
    assert.deepEqual([report.error, report.leftoverThreads], [null, []]);
  });
});

describe('a run with a module ends', SIDE_BY_SIDE, () => {
  async function assertCannotRun(message: RegExp, path: string, ...flags: string[]) {
    const report = await check(path, ...flags);
    assert.deepEqual([report.code, report.checks], [2, []], report.stdout);
    assert.match(report.error, message);
  }

  const START = 'startTurn() {}';
  const mistakes = {
    throws: ["throw new Error('No API key.')", /backend\.mjs could not be loaded: No API key/],
    'is not JavaScript': ['export const = 1', /could not be loaded: Unexpected token/],
    'imports what is missing': ["import './gone.mjs'", /could not be loaded: Cannot find.*gone/],
    'never loads': ['await new Promise(() => {})', /did not load within 3 s/],
    'exports nothing': ['', /exports no backend\. Add: export const backend/],
    'exports other names': ['export const chat = 1', /exports no backend, only chat/],
    'exports a function': ['export default httpBackend', /default export .* is a function, not a/],
    'exports a promise': ['export const backend = Promise.resolve()', /is a promise/],
    'exports options': ["export const backend = { api: '/' }", /an object with no startTurn/],
    'has a wrong option': ['export default httpBackend({ url: 1 })', /there is no option 'url'/],
    'has facts that do not fit': [
      `export default { ${START}, facts: { savedBy: 'server' } }`,
      /cannot be used.*needs loadMessages/,
    ],
    'has a relative URL': ["export default httpBackend({ api: '/api/chat' })", /give whole URLs/],
    'returns no reply': [`export default { ${START} }`, /startTurn must return a reply/],
    'hangs, and ignores its signal': [
      'export default { startTurn: () => new Promise(() => {}) }',
      /startTurn did not answer within 3 s/,
    ],
    'cannot create a thread': [
      `export default { ${START} }; export function createThread() {}`,
      /createThread failed: Its result must be a string/,
    ],
  };
  for (const [mistake, [source, message]] of Object.entries(mistakes)) {
    test(`when it ${mistake}`, async (t) =>
      assertCannotRun(message, await moduleOf(t, source), '--timeout', '3'));
  }

  for (const path of ['./missing', 'missing.js', 'src/missing.ts', '/no such/backend.mjs']) {
    test(`when ${path} is not there`, () => assertCannotRun(/^There is no module at /, path));
  }

  for (const flag of [
    ['-H', 'A: b'],
    ['--format', 'ag-ui'],
    ['--saved-by', 'both'],
  ]) {
    test(`when it is given ${flag[0]}`, () =>
      assertCannotRun(/set it in the backend/, './backend.js', ...flag));
  }

  const answers = [
    ['refuses its credentials', status(401), /401\. Give the backend its credentials/],
    ['knows no such thread', status(404), /404\. .*export createThread/],
    [
      'drops the connection',
      ({ response }) => response.destroy(),
      /fetch failed \(.*Is the server running/,
    ],
    ['hangs', hang, /startTurn did not answer.*--timeout/],
  ];
  for (const [habit, start, message] of answers) {
    test(`when the server ${habit}`, async (t) =>
      assertCannotRun(
        message,
        await httpModule(t, await serve(t, { start }), ''),
        '--timeout',
        '3',
      ));
  }
});

test('a URL that ends in .js is still a URL', async (t) => {
  const server = await serve(t, {});
  const report = await check(`${server.host}/api/chat.js`);

  assert.deepEqual([report.url, report.module], [`${server.api}.js`, null]);
  assert.ok(server.requests.length > 0);
});
