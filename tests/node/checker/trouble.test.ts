// Runs that cannot reach their end, and what the command is given.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import {
  assertStatuses,
  CHECK_IDS,
  check,
  replykeep,
  SIDE_BY_SIDE,
  skipped,
  start,
} from './command.ts';
import { frame, hang, openStream, page, serve, soundServer, status } from './small-server.ts';

const OPENING = [{ type: 'start' }, { type: 'text-start', id: '0' }];
const WORD = { type: 'text-delta', id: '0', delta: 'word ' };

function assertCannotRun(report, message: RegExp) {
  assert.deepEqual([report.code, report.options], [2, null], report.stdout);
  assert.match(report.error, message);
  assert.match(report.stderr, message);
}

function trickle(response, text) {
  const timer = setInterval(() => response.write(text), 50);
  response.on('close', () => clearInterval(timer));
}

describe('the first turn ends the run', SIDE_BY_SIDE, () => {
  const stream =
    (...chunks) =>
    ({ response }) =>
      openStream(response, ...chunks).end();
  const mislabelled = ({ response }) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(OPENING.map(frame).join(''));
  const toLogin = ({ response }) => response.writeHead(307, { location: '/login' }).end();
  const cases = [
    ['a stream that is called HTML', mislabelled, /Content-Type: text\/event-stream/],
    ['a redirect to a login', toLogin, /redirects to .*login.*--header/],
    ['401', status(401, { error: 'Log in.' }), /401: Log in\. .*--header/],
    ['403', status(403), /403\. .*--header/],
    ['404', page(404), /404: My app\. Give the URL/],
    ['a page', page(200), /an HTML page\. Give the URL/],
    ['400', status(400, { error: 'No model' }), /400: No model\. .*--format or --body/],
    ['429', status(429), /rate limit/],
    ['JSON', status(200, { reply: 'Hello' }), /"reply":"Hello"/],
    ['an error', stream({ type: 'error', errorText: 'No API key' }), /No API key/],
    ['no text', stream({ type: 'start' }, { type: 'finish' }), /no text.*--prompt/],
    ['no end', stream(...OPENING, WORD), /without saying that the reply was done/],
    ['another format', stream({ choices: [{ delta: { content: 'a' } }] }), /--format openai-chat/],
  ];
  for (const [name, answer, message] of cases) {
    test(`when it is answered with ${name}`, async (t) => {
      const report = await check((await serve(t, { start: answer })).api);

      assertCannotRun(report, message);
      assert.deepEqual(report.checks, []);
    });
  }

  test('when only the history needs a login', async (t) => {
    const server = await soundServer(t);
    server.routes.load = status(401);

    assertCannotRun(await check(server.api), /messages answered 401.*--header/);
    assert.deepEqual(server.allRows(), []);
  });

  test("when every thread is somebody's conversation, which is left as it was", async (t) => {
    const own = [{ id: 'own', role: 'user', parts: [{ type: 'text', text: 'Keep this' }] }];
    const { usual } = await soundServer(t, { words: 1 });
    const server = await serve(t, { ...usual, load: status(200, own) });

    assertCannotRun(await check(server.api), /does not seem to keep threads apart/);
    assert.deepEqual(
      server.requests.map(({ method }) => method),
      ['GET'],
    );
  });

  test('when the connection is dropped, with no thread to report', async (t) => {
    const server = createServer((socket) => socket.once('data', () => socket.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    const report = await check(`127.0.0.1:${server.address().port}/api/chat`);

    assertCannotRun(report, /connection to http:.* failed.*Is the server running/);
    assert.deepEqual(report.leftoverThreads, []);
  });

  test('when it is redirected, and the other address hears nothing', async (t) => {
    const elsewhere = await soundServer(t);
    const other = ({ response }) => response.writeHead(307, { location: elsewhere.api }).end();
    const report = await check((await serve(t, { other })).api, '-H', 'Authorization: Bearer x');

    assertCannotRun(report, new RegExp(`redirects to ${elsewhere.api}`));
    assert.deepEqual(elsewhere.requests, []);
  });
});

test("a model that fails in the last check is not blamed on the server's turnIds", async (t) => {
  const server = await soundServer(t, { words: 0, chunk: 'Hello' });
  const failure = { type: 'error', errorText: 'Out of credit' };
  server.routes.start = (call) =>
    server.turns.length > 0 ? openStream(call.response, failure).end() : server.usual.start(call);
  const report = await check(server.api, '--saved-by', 'device');

  assertCannotRun(report, /Out of credit/);
  assert.deepEqual(Object.keys(report.of), CHECK_IDS.slice(0, -1));
});

describe('a rate limit ends the run, and is not taken for a fault', SIDE_BY_SIDE, () => {
  for (const route of ['load', 'save', 'deleteRow']) {
    test(`on ${route}`, async (t) => {
      const server = await soundServer(t, { words: 0, chunk: 'Hello' });
      server.routes[route] = status(429);
      const report = await check(server.api);

      assertCannotRun(report, /429.*rate limit/);
      assert.deepEqual([report.checks.filter(({ fix }) => fix), server.allRows()], [[], []]);
    });
  }
});

describe('a server that hangs', SIDE_BY_SIDE, () => {
  const cases = [
    ['on everything', { other: hang }, /did not answer within 2 s.*--timeout/],
    ['before its stream', { start: hang, other: status(404) }, /POST \{api\} did not answer/],
    [
      'mid-reply',
      { start: (call) => openStream(call.response, ...OPENING, WORD) },
      /silent for 2 s/,
    ],
    ['behind pings', { start: (call) => trickle(openStream(call.response), ':\n\n') }, /silent/],
    [
      'in a reply without end',
      { start: (call) => trickle(openStream(call.response, ...OPENING), frame(WORD)) },
      /did not end in 6 s/,
    ],
    ['in a history', { load: (call) => trickle(call.response, ' ') }, /messages did not answer/],
    ['in an error', { start: (call) => trickle(call.response.writeHead(500), ' ') }, /not answer/],
  ];
  for (const [where, routes, message] of cases) {
    test(`${where} ends the run`, async (t) => {
      assertCannotRun(await check((await serve(t, routes)).api, '--timeout', '2'), message);
    });
  }

  test('from some point on ends the run, with the results so far', async (t) => {
    const server = await soundServer(t);
    server.routes.start = (call) => server.turns.length > 0 || server.usual.start(call);
    const report = await check(server.api, '--timeout', '5');

    assertCannotRun(report, /did not answer/);
    assert.deepEqual(Object.keys(report.of), ['read-back']);
    assert.deepEqual(server.allRows(), []);
  });

  test('on stops, appends and deletions fails their checks', async (t) => {
    const server = await soundServer(t);
    Object.assign(server.routes, { stop: hang, save: hang, deleteThread: hang });
    const report = await check(server.api, '--timeout', '5');

    const failures = { append: 'failed', 'regenerate-stop': 'failed' };
    assertStatuses(report, { ...failures, ...skipped('parts', 'late-append') });
    assert.equal(report.leftoverThreads.length, server.threads.size);
  });

  test('after done does not hold the run up', async (t) => {
    const start = ({ response }) => openStream(response, ...OPENING, WORD, { type: 'finish' });
    const report = await check((await serve(t, { start, other: status(405) })).api);

    assertStatuses(report, {}, 'not-applicable');
    assert.match(report.of['turn-id'].seen, /a replay looks like a new reply/);
  });
});

describe('the command', SIDE_BY_SIDE, () => {
  const ESCAPES = '\u001b[2J\u001b]0;title\u0007\u009b31m\u202e\u007f';

  for (const flags of [[], ['--json']]) {
    test(`prints the server's text inertly, given [${flags}]`, async (t) => {
      const server = await soundServer(t, { words: 0, chunk: 'Hello' });
      server.routes.save = status(500, { error: `busy${ESCAPES}` });
      const errorText = `broken${ESCAPES}\npassed   forged`;
      server.routes.start = (call) =>
        server.turns.length > 0
          ? openStream(call.response, { type: 'error', errorText }).end()
          : server.usual.start(call);
      const { stdout, stderr } = await replykeep('check', server.api, ...flags);

      assert.match(stdout, /busy\\u001b/);
      assert.match(stderr, /broken\\u001b/);
      assert.equal(stripVTControlCharacters(stdout + stderr), stdout + stderr);
      assert.doesNotMatch(stdout + stderr, /[^\n -~…]|^passed +forged/m);
      if (flags[0]) assert.ok(JSON.parse(stdout).error.includes(errorText));
    });
  }

  for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    test(`stops its turn and cleans up on ${signal}, even if that comes twice`, async (t) => {
      const server = await soundServer(t, { words: 10_000 });
      const { child, ended } = start('check', server.api, '--json');
      server.hooks.storePrompt = (...row) => {
        server.put(...row);
        child.kill(signal);
      };
      server.routes.stop = (call) => {
        child.kill(signal);
        server.usual.stop(call);
      };
      const run = await ended;

      assert.deepEqual([run.code, JSON.parse(run.stdout).error], [code, 'Interrupted.']);
      assert.deepEqual(
        server.turns.map(({ isStopped }) => isStopped),
        [true],
      );
      assert.deepEqual(server.allRows(), []);
    });
  }

  test('names the thread of a turn that it could not stop on SIGINT', async (t) => {
    const server = await soundServer(t, { words: 10_000 });
    delete server.routes.stop;
    const { child, ended } = start('check', server.api);
    server.hooks.storePrompt = () => child.kill('SIGINT');

    assert.match((await ended).stdout, new RegExp(`remove them:\n +${server.turns[0].thread}\n$`));
  });

  test('cleans up although nobody reads its output any more', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hello' });
    const { child, ended } = start('check', server.api);
    ended.catch(() => {});
    child.stdout.destroy();

    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.deepEqual([server.turns.length > 1, server.allRows()], [true, []]);
  });

  test('explains a failure, and names the options on its last line', async (t) => {
    const server = await soundServer(t, { words: 0, chunk: 'Hello' });
    server.routes.save = status(500, { error: 'The disk is full.' });
    const { stdout, stderr, code } = await replykeep('check', server.api);

    assert.equal(code, 1);
    assert.match(stdout, /^passed +A finished reply/);
    assert.match(stdout, /^FAILED +An ack.*\n +Seen: [\s\S]*full\.\n +Risk: [\s\S]*\n +Fix: /m);
    assert.match(stdout, /^n\/a +A running turn can be resumed\n +The reply was too short/m);
    assert.match(
      stdout,
      /\nUse httpBackend\(\{ api, savedBy: 'server', idempotentTurns: true \}\)\n$/,
    );
    assert.match(stderr, /will call the model[\s\S]*\[4\/14\] append/);
  });

  test('prints its help and its version', async () => {
    const [help, version] = await Promise.all([replykeep('check', '-h'), replykeep('--version')]);

    assert.deepEqual([help.code, version.code], [0, 0]);
    assert.match(help.stdout, /^Usage: replykeep check <api-url>/);
    assert.match(version.stdout, /^\d+\.\d+\.\d+\n$/);
  });

  const mistakes = [
    [() => [], /The command is: replykeep check/],
    [() => ['check'], /Give the URL/],
    [() => ['check', '/api/chat'], /Give the whole URL/],
    [({ host }) => ['check', `ws://${host}`], /must begin with http/],
    [({ host }) => ['check', `http://me:hush@${host}`], /password.*--header/],
    [({ api }) => ['check', api, '--fromat', 'x'], /Unknown option '--fromat'\. See/],
    [({ api }) => ['check', api, '--format', 'openai'], /must be 'ai-sdk' or .*but is 'openai'/],
    [({ api }) => ['check', api, '--saved-by', 'me'], /must be 'device' or/],
    [({ api }) => ['check', api, '-H', 'Bearer hush'], /a name and a value/],
    [({ api }) => ['check', api, '-H', 'Authorization:', 'Bearer', 'hush'], /put quotes/],
    [({ api }) => ['check', api, '-H', 'A: hush\nB: c'], /HTTP forbids/],
    [({ api }) => ['check', api, '-H', "'X-Key:hush'"], /use double quotes/],
    [({ api }) => ['check', api, '--header=“X-Key:hush”'], /Quotes reached/],
    [({ api }) => ['check', api, '--body', '{model:1}'], /JSON object/],
    [({ api }) => ['check', api, '--timeout', '30000'], /in seconds/],
  ];
  for (const [argsFor, message] of mistakes) {
    test(`refuses a mistake before any request: ${message}`, async (t) => {
      const server = await serve(t, {});
      const { stdout, stderr, code } = await replykeep(...argsFor(server));

      assert.deepEqual([code, stdout, server.requests], [2, '', []]);
      assert.match(stderr, message);
      assert.doesNotMatch(stderr, /hush/);
    });
  }
});
