import { describe, expect, test, vi } from 'vitest';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { chatError, loaded, open, row, saved, states, textOf, texts } from './support/client.ts';

const earlier = () => [row('p1', 'user', 'Hi'), row('r1', 'assistant', 'Hello')];

describe('snapshots', () => {
  test('a snapshot is the same object until something changes', async () => {
    const { chat } = open(memoryBackend({ threads: { t1: earlier() } }));
    await loaded(chat);
    await saved(chat);
    await expect.poll(() => chat.getSnapshot().messages[1].save.onDevice).toBe(true);
    const before = chat.getSnapshot();

    await chat.refetch();

    expect(chat.getSnapshot()).toBe(before);
  });

  test('a delta renews only its own message, and leaves older snapshots as they were', async () => {
    const backend = memoryBackend({ threads: { t1: earlier() }, replies: ['one two three'] });
    const { chat } = open(backend);
    backend.hold(1);
    chat.sendMessage('Count');
    await expect.poll(() => texts(chat).at(-1)).toBe('one ');
    const before = chat.getSnapshot();
    const copy = structuredClone(before);

    backend.hold(2);
    await expect.poll(() => texts(chat).at(-1)).toBe('one two ');

    const { messages } = chat.getSnapshot();
    expect(messages[0]).toBe(before.messages[0]);
    expect(messages[1]).toBe(before.messages[1]);
    expect(messages[3].id).toBe(before.messages[3].id);
    expect(before).toEqual(copy);
  });

  test('a reply keeps one id and only grows, and the status goes through its steps', async () => {
    const { chat } = open(memoryBackend({ replies: ['one two three'], wordDelayMs: 2 }));
    const seen = [];
    chat.subscribe(() => seen.push(chat.getSnapshot()));

    await chat.sendMessage({ text: 'Count' });
    await saved(chat);

    const replies = seen.slice(seen.findIndex(({ messages }) => messages[1]));
    const lengths = replies.map(({ messages }) => textOf(messages[1]).length);
    expect(new Set(replies.map(({ messages }) => messages[1].id)).size).toBe(1);
    expect(lengths).toEqual(lengths.toSorted((a, b) => a - b));
    expect([...new Set(seen.map((it) => it.status))]).toEqual(['submitted', 'streaming', 'ready']);
  });

  test('an error is the same object while it lasts', async () => {
    const backend = memoryBackend();
    const { chat } = open(backend);
    backend.fail('start');
    await chat.sendMessage('Hi');
    const { error } = chat.getSnapshot();

    await chat.refetch();

    expect(error).toEqual(chatError('transient'));
    expect(chat.getSnapshot().error).toBe(error);
  });
});

describe('listeners', () => {
  test('one that throws is reported, and the others still run', async () => {
    const reportError = vi.fn();
    vi.stubGlobal('reportError', reportError);
    const { chat } = open(memoryBackend());
    const bug = new Error('A bug in the page');
    let shown = [];
    chat.subscribe(() => {
      throw bug;
    });
    chat.subscribe(() => {
      shown = states(chat);
    });

    await chat.sendMessage('Hi');

    await expect.poll(() => shown).toEqual(['confirmed', 'confirmed']);
    expect(reportError).toHaveBeenCalledWith(bug);
  });

  test('one may stop the turn and send the next prompt', async () => {
    const backend = memoryBackend({ replies: ['one two', 'three'] });
    const { chat } = open(backend);
    backend.hold(1);
    const unsubscribe = chat.subscribe(() => {
      if (texts(chat)[1] !== 'one ') return;
      unsubscribe();
      chat.stop().then(backend.release);
      chat.sendMessage('Next');
    });

    await chat.sendMessage('Count');

    await expect.poll(() => texts(chat).slice(2)).toEqual(['Next', 'three']);
    expect(chat.getSnapshot().messages[1].outcome).toBe('stopped');
  });

  test('the same function may subscribe twice, and unsubscribing ends only its own', async () => {
    const { chat } = open(memoryBackend());
    const [twice, once] = [vi.fn(), vi.fn()];
    const unsubscribe = chat.subscribe(twice);
    chat.subscribe(twice);
    chat.subscribe(once);
    unsubscribe();
    unsubscribe();

    await chat.sendMessage('Hi');

    expect(once).toHaveBeenCalled();
    expect(twice).toHaveBeenCalledTimes(once.mock.calls.length);
  });
});

describe('methods', () => {
  test('need no `this`', async () => {
    const { sendMessage, regenerate, getSnapshot } = open(
      memoryBackend({ replies: ['A', 'B'] }),
    ).chat;

    await sendMessage('Hi');
    await regenerate();

    expect(getSnapshot().messages.map(textOf)).toEqual(['Hi', 'B']);
  });

  test('a failed generation resolves, and keeps its text', async () => {
    const { chat } = open(memoryBackend({ replies: [{ text: 'Half', error: 'Overloaded' }] }));

    await chat.sendMessage('Hi');

    const { status, error, messages } = chat.getSnapshot();
    expect([status, error]).toEqual(['error', chatError('generation', 'Overloaded')]);
    expect([textOf(messages[1]), messages[1].outcome]).toEqual(['Half', 'failed']);
  });

  test('retry sends a refused prompt again', async () => {
    const backend = memoryBackend({ replies: ['Hello'] });
    const { chat } = open(backend);
    backend.fail('start', { times: 1 });
    await chat.sendMessage({ id: 'p1', text: 'Hi' });
    expect(states(chat)).toEqual(['unsaved']);

    await chat.retry('p1');

    await saved(chat);
    expect(backend.rows('t1').map(textOf)).toEqual(['Hi', 'Hello']);
  });

  test('discard removes a message from the screen and the store', async () => {
    const backend = memoryBackend({ threads: { t1: earlier() } });
    const { chat } = open(backend);
    await loaded(chat);

    await chat.discard('r1');

    expect(texts(chat)).toEqual(['Hi']);
    await expect.poll(() => backend.rows('t1').map(textOf)).toEqual(['Hi']);
  });

  test('loadOlder adds the page before', async () => {
    const backend = memoryBackend({ threads: { t1: earlier() } });
    const { chat } = open(backend, { settings: { pageSize: 1 } });
    await loaded(chat);
    expect([texts(chat), chat.getSnapshot().hasOlder]).toEqual([['Hello'], true]);

    await chat.loadOlder();

    expect([texts(chat), chat.getSnapshot().hasOlder]).toEqual([['Hi', 'Hello'], false]);
  });
});

describe('backfill', () => {
  const threads = { t1: [row('p1', 'user', 'One'), ...earlier().with(0, row('p2', 'user', 'Hi'))] };
  const turns = [
    { prompt: 'One', reply: 'Lost' },
    { prompt: 'Hi', reply: 'Hello' },
    { prompt: 'Never asked', reply: 'Stray' },
  ];
  const unplaced = [{ turn: 2, reason: 'no-prompt' }];
  const report = { placed: [0], pending: [], present: [1], unplaced };

  test('puts a lost reply after its prompt, and reports as it goes', async () => {
    const backend = memoryBackend({ threads });
    const pending = [];
    const onProgress = (progress) => pending.push(progress.pending);

    expect(await open(backend).chat.backfill(turns, { onProgress })).toEqual(report);
    expect(pending).toEqual([[0], []]);
    expect(backend.rows('t1').map(textOf)).toEqual(['One', 'Lost', 'Hi', 'Hello']);
  });

  test('writes nothing in a dry run', async () => {
    const backend = memoryBackend({ threads });

    expect(await open(backend).chat.backfill(turns, { dryRun: true })).toEqual(report);
    expect(backend.rows('t1')).toEqual(threads.t1);
  });

  test('reports why it could not begin', async () => {
    const { client, chat } = open(memoryBackend({ threads }));

    const misspelt = await chat.backfill(turns, { dryrun: true });
    client.dispose();
    const late = await chat.backfill(turns);

    expect(misspelt.error).toEqual(chatError('invalid-option', "'dryrun'"));
    expect(late.error).toEqual(chatError('invalid-argument', 'disposed'));
  });
});
