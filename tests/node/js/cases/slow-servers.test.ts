// A healthy server that is slow or silent. No timer may cost its reply.

import { describe, expect, test } from 'vitest';
import { MINUTE, pass, SECOND, settle, sleep } from './support/clock.ts';
import { confirmed, conversation, textsOf } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { serverTool } from './support/turn.ts';
import { HANG, pause, play, status } from './support/wire.ts';

const aborted = (server, route) => server.got(route).filter(({ wasAborted }) => wasAborted).length;

const outcomesOf = (tab) =>
  tab.snapshots.flatMap(({ messages }) => messages.map(({ outcome }) => outcome));

describe.each([
  ['always answers 204', () => status(204)],
  ['is not there', () => status(404)],
  ['fails', () => status(500)],
])('where the resume route %s', (_, resume) => {
  describe.each(EVERY_SAVED_BY)('under %s', (savedBy) => {
    test.each([60, 240])('a tool may take %i s, with a prompt queued', async (seconds) => {
      const replies = [['Let me check. ', serverTool(seconds * SECOND), 'It is noon.']];
      const server = fakeServer({ savedBy, replies });
      server.on.resume = resume;
      const tab = await openTab(server.backend());
      tab.chat.sendMessage('One');
      tab.chat.sendMessage('Two');
      await pass((seconds - 1) * SECOND);
      expect(aborted(server, 'start')).toBe(0);
      expect(server.got('start')).toHaveLength(1);
      expect(outcomesOf(tab)).not.toContain('interrupted');
      await settle();
      expect(tab.texts()).toEqual(['One', 'Let me check. It is noon.', 'Two', 'Reply 2']);
      expect(tab.states()).toEqual(confirmed(4));
      expect(tab.finishes).toMatchObject([{ isDisconnect: false }, { isDisconnect: false }]);
    });
  });

  test('a model may think for two minutes before its first word', async () => {
    const server = fakeServer({ savedBy: 'device', replies: [[pause(2 * MINUTE), 'Forty-two.']] });
    server.on.resume = resume;
    const tab = await openTab(server.backend());
    await tab.send('Why?');
    expect(tab.texts()).toEqual(['Why?', 'Forty-two.']);
    expect(tab.events('error')).toEqual([]);
    expect(tab.finishes).toHaveLength(1);
  });
});

describe.each(EVERY_SAVED_BY)('under %s, an open stream that is silent', (savedBy) => {
  test.each([
    ['6 minutes, with no resume route', 6, { resumeStream: false }],
    ['6 minutes, with one that answers 204', 6, {}],
    ['12 minutes', 12, { resumeStream: false }],
  ])('for %s gives its whole reply', async (_, minutes, options) => {
    const replies = [['First half, ', pause(minutes * MINUTE), 'second half.']];
    const server = fakeServer({ savedBy, replies });
    server.on.resume = () => status(204);
    const tab = await openTab(server.backend(options));
    tab.chat.sendMessage('One');
    await pass(minutes * MINUTE - SECOND);
    expect(aborted(server, 'start')).toBe(0);
    expect(tab.last().outcome).toBe('interrupted');
    await settle();
    expect(tab.texts()).toEqual(['One', 'First half, second half.']);
    expect(tab.last().outcome).toBe('complete');
    expect(tab.states()).toEqual(confirmed(2));
    if (savedBy !== 'device') expect(server.texts()).toEqual(tab.texts());
  });

  test('for 6 minutes before its first word gives its whole reply', async () => {
    const server = fakeServer({ savedBy, replies: [[pause(6 * MINUTE), 'At last.']] });
    const tab = await openTab(server.backend({ resumeStream: false }));
    await tab.send('One');
    expect(aborted(server, 'start')).toBe(0);
    expect(tab.texts()).toEqual(['One', 'At last.']);
    expect(tab.snapshot()).toMatchObject({ status: 'ready' });
  });

  test('for 6 minutes holds back a queued prompt', async () => {
    const replies = [['First half, ', pause(6 * MINUTE), 'second half.']];
    const server = fakeServer({ savedBy, replies });
    const tab = await openTab(server.backend({ resumeStream: false }));
    tab.chat.sendMessage('One');
    await tab.send('Two');
    expect(server.posted()).toEqual([['One'], ['One', 'First half, second half.', 'Two']]);
  });
});

test('a store that only inserts gets no half of a reply whose stream is still open', async () => {
  const replies = [['First half, ', pause(6 * MINUTE), 'second half.']];
  const server = fakeServer({ savedBy: 'client', replies });
  server.on.save = ({ body }) => void server.rows().push(body);
  const { loadMessages, saveMessage } = server;
  const tab = await openTab(server.backend({ loadMessages, saveMessage, resumeStream: false }));
  await tab.send('One');
  expect(server.texts()).toEqual(['One', 'First half, second half.']);
});

describe('a request that takes long is not aborted', () => {
  const url = `data:image/jpeg;base64,${'A'.repeat(700_000)}`;
  const PHOTO = { text: 'One', files: [{ type: 'file', mediaType: 'image/jpeg', url }] };

  /** The server sees a request only once all of it has arrived, which it never does if aborted. */
  function delay(server, route, msFor) {
    server.on[route] = async (request) => {
      await sleep(msFor(request));
      return request.wasAborted ? undefined : server.usual[route](request);
    };
  }

  describe.each(['server', 'device'])('under %s', (savedBy) => {
    test.each([35, 120])('if headers come after %i s', async (seconds) => {
      const server = fakeServer({ savedBy });
      server.on.resume = () => status(204);
      delay(server, 'start', () => seconds * SECOND);
      const tab = await openTab(server.backend());
      await tab.send('One');
      expect(aborted(server, 'start')).toBe(0);
      expect(tab.texts()).toEqual(['One', 'Reply 1']);
      expect(tab.events('error')).toEqual([]);
      expect(server.got('start')).toHaveLength(1);
    });
  });

  test.each(['server', 'client'])('if a photo takes 35 s to upload, under %s', async (savedBy) => {
    const server = fakeServer({ savedBy });
    for (const route of ['start', 'save']) {
      delay(server, route, ({ body }) => (JSON.stringify(body).length / 20_000) * SECOND);
    }
    const tab = await openTab(server.backend());
    await tab.send(PHOTO);
    expect(aborted(server, 'start') + aborted(server, 'save')).toBe(0);
    expect(server.texts()).toEqual(['One', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test.each([
    [35, 'the route'],
    [120, 'the route'],
    [35, 'a loader'],
  ])('if a history takes %i s to download from %s', async (seconds, source) => {
    const server = fakeServer({ rows: conversation(40) });
    server.on.load = (request) => {
      const json = JSON.stringify(server.usual.load(request));
      const pieces = json.match(new RegExp(`.{1,${Math.ceil(json.length / 10)}}`, 'g'));
      const script = pieces.flatMap((piece) => [pause((seconds * SECOND) / 10), piece]);
      return play(request, script, 'application/json');
    };
    const options = source === 'a loader' ? { loadMessages: server.loadMessages } : {};
    const tab = await openTab(server.backend(options));
    await settle();
    expect(tab.texts()).toEqual(server.texts());
    expect(aborted(server, 'load')).toBe(0);
  });

  test.each(['server', 'device'])(
    'if thirty threads share six connections, under %s',
    async (savedBy) => {
      const replies = Array(30).fill(['Slowly, ', pause(20 * SECOND), 'surely.']);
      const server = fakeServer({ savedBy, replies });
      shareConnections(server, 6);
      const { client } = await openTab(server.backend());
      const chats = replies.map((_, n) => client.thread(`thread-${n}`));
      for (const chat of chats) chat.sendMessage('Go.');
      await settle();
      const shown = chats.map((chat) => chat.getSnapshot().messages);
      expect(shown.map(textsOf)).toEqual(Array(30).fill(['Go.', 'Slowly, surely.']));
      expect(shown.flat().map(({ save }) => save.state)).toEqual(confirmed(60));
      expect(aborted(server, 'start')).toBe(0);
      expect(server.got('start')).toHaveLength(30);
    },
  );

  /** As a browser does over HTTP/1.1: every request waits in one line, and a stream keeps its place. */
  function shareConnections(server, count) {
    const waiting = [];
    let free = count;
    const release = () => (waiting.length > 0 ? waiting.shift()() : free++);
    for (const [route, answer] of Object.entries(server.usual)) {
      server.on[route] = async (request) => {
        if (free > 0) free--;
        else await new Promise((resolve) => waiting.push(resolve));
        const response = request.wasAborted ? undefined : answer(request);
        if (response?.body) request.onEnd = release;
        else release();
        return response;
      };
    }
  }
});

describe('patience with a connection that is really dead blocks nothing', () => {
  test('a stream gives way to its finished row', async () => {
    const server = fakeServer();
    const tab = await openTab(server.backend({ resumeStream: false }));
    server.once('start', (request) => {
      server.usual.start({ body: request.body });
      const opening = [
        { type: 'start', messageId: 'r1' },
        { type: 'text-start', id: 'text' },
        { type: 'text-delta', id: 'text', delta: 'Rep' },
      ];
      return play(request, [...opening, HANG]);
    });
    tab.chat.sendMessage('One');
    tab.chat.sendMessage('Two');
    await pass(2 * MINUTE);
    expect(tab.texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2']);
    expect(tab.states()).toEqual(confirmed(4));
  });

  test.each(EVERY_SAVED_BY)('a stream can be stopped, under %s', async (savedBy) => {
    const server = fakeServer({ savedBy, replies: [['Half, ', HANG]] });
    const tab = await openTab(server.backend({ resumeStream: false }));
    await tab.send('One');
    await tab.act('stop');
    await tab.send('Two');
    expect(tab.texts()).toEqual(['One', 'Half, ', 'Two', 'Reply 2']);
  });

  test('a start that is never answered is reported, and not sent again', async () => {
    const server = fakeServer();
    const tab = await openTab(server.backend());
    server.once('start', () => sleep(Number.POSITIVE_INFINITY));
    await tab.send('One');
    expect(tab.snapshot().error).toBeDefined();
    expect(tab.texts()).toEqual(['One']);
    expect(server.got('start')).toHaveLength(1);
  });

  test.each([
    ['is never answered', () => sleep(Number.POSITIVE_INFINITY)],
    ['stalls in its body', (request) => play(request, ['[', HANG], 'application/json')],
  ])('a read that %s is made again', async (_, answer) => {
    const server = fakeServer({ rows: conversation(2) });
    server.once('load', answer);
    const tab = await openTab(server.backend());
    await settle();
    expect(tab.texts()).toEqual(server.texts());
  });
});
