// The stored row's text is not the text that was sent or streamed.

import { describe, expect, test } from 'vitest';
import { done, settle } from './support/clock.ts';
import { changing, confirmed, textOf } from './support/messages.ts';
import { fakeServer, STORES } from './support/server.ts';
import { openTab, rescuedTexts } from './support/tab.ts';
import { serverTool } from './support/turn.ts';
import { play, status } from './support/wire.ts';

const ROLES = ['user', 'assistant'];

/** One turn in which the message of `role` says `text`, and the store changes it. */
async function turnWith(role, text, change, habits = {}, options = {}) {
  const [prompt, reply] = role === 'user' ? [text, 'Noted.'] : ['Tell me.', text];
  const server = fakeServer({ keep: changing(role, change), replies: [[reply]], ...habits });
  const tab = await openTab(server.backend(options));
  await tab.send(prompt);
  return { server, tab, index: ROLES.indexOf(role) };
}

describe('a row that is cut short', () => {
  // The first letter puts byte 65,535 in the middle of a character.
  const LONG = `A${Array.from({ length: 40_000 }, (_, n) => String.fromCharCode(0x4e00 + (n % 9973))).join('')}`;
  const inMidCharacter = (text) => Buffer.from(text).subarray(0, 65_535).toString();
  const STORY = 'The ferry leaves at nine 🙂 and the last one comes back at six, so pack a lunch.';

  describe.each(STORES)('under %s', (savedBy) => {
    test.each(ROLES)('in mid-character leaves the whole %s message, unsaved', async (role) => {
      const { server, tab, index } = await turnWith(role, LONG, inMidCharacter, { savedBy });
      expect(tab.texts()[index].length).toBe(LONG.length);
      expect(tab.states()).toEqual(confirmed(2).with(index, 'unsaved'));
      expect(server.got('save')).toHaveLength(savedBy === 'client' ? 2 : 0);

      const later = await tab.reload();
      await settle();
      expect(later.texts()[index] === LONG).toBe(true);
      expect(later.states()).toEqual(confirmed(2).with(index, 'unsaved'));
      expect((await rescuedTexts()).includes(LONG)).toBe(true);
      expect(server.got('save')).toHaveLength(savedBy === 'client' ? 2 : 0);
    });

    test('at an emoji, on every write, is given up on', async () => {
      const atEmoji = (text) => text.split('🙂')[0];
      const { server, tab } = await turnWith('assistant', STORY, atEmoji, { savedBy });
      const saves = server.got('save').length;
      await settle();
      expect(tab.texts()).toEqual(['Tell me.', STORY]);
      expect(tab.states()).toEqual(['confirmed', 'unsaved']);
      expect(server.got('save')).toHaveLength(saves);
      expect(saves).toBeLessThan(10);
    });
  });

  describe.each([
    ['with an ellipsis', (text) => `${text.slice(0, 40)}…`],
    ['with three dots', (text) => `${text.slice(0, 40)}...`],
    ['with a notice', (text) => `${text.slice(0, 40)}\n\n[Message truncated]`],
    [
      'with a long notice',
      (text) => `${text.slice(0, 60)} [The rest of this message was cut off.]`,
    ],
    ['with a question mark for half an emoji', (text) => `${text.split('🙂')[0]}?`],
    ['by its last few words', (text) => `${text.slice(0, -14)}\uFFFD`],
    ['at its start', (text) => text.slice(-30)],
    ['in its middle', (text) => `${text.slice(0, 16)} … ${text.slice(-16)}`],
  ])('%s', (_, cut) => {
    test.each(ROLES)('leaves the whole %s message, and is not written over', async (role) => {
      const { server, tab, index } = await turnWith(role, STORY, cut, { savedBy: 'both' });
      expect(tab.texts()[index]).toBe(STORY);
      expect(tab.states()).toEqual(confirmed(2).with(index, 'unsaved'));
      expect(await tab.unsavedTexts()).toEqual([STORY]);
      expect(server.got('save')).toEqual([]);
    });

    test.each(ROLES)('leaves the whole %s message, once, under ids of its own', async (role) => {
      const { tab, index } = await turnWith(role, STORY, cut, { ownIds: true });
      expect(tab.texts()).toEqual(['Tell me.', 'Noted.'].with(index, STORY));
      expect(tab.states()).toEqual(confirmed(2).with(index, 'unsaved'));
    });
  });

  test.each([
    ['Markdown with no spaces', `好的。\n\n**第1章**${LONG}`, inMidCharacter],
    ['a JSON array', `Here: [${'7,14,21,'.repeat(200)}0]`, (text) => `${text.slice(0, 255)}…`],
    ['a long key', `Your key: ${'a1b2c3'.repeat(99)}`, (text) => `${text.slice(0, 10)}[cut]`],
    [
      'the middle of a text with no spaces',
      LONG.slice(0, 210),
      (text) => `${text.slice(0, 60)}…${text.slice(-110)}`,
    ],
  ])('in %s is not taken for a masked one', async (_, text, cut) => {
    const { tab } = await turnWith('assistant', text, cut);
    expect(tab.texts()[1] === text).toBe(true);
    expect(tab.last().save.state).toBe('unsaved');
  });

  test('in an attachment leaves the whole file, as only here', async () => {
    const file = {
      type: 'file',
      mediaType: 'text/plain',
      url: `data:;base64,${'QUJD'.repeat(99)}`,
    };
    const cut = (part) => (part.url ? { ...part, url: part.url.slice(0, 255) } : part);
    const server = fakeServer({ keep: (row) => ({ ...row, parts: row.parts.map(cut) }) });
    const first = await openTab(server.backend());
    await first.send({ text: 'Read this.', files: [file] });
    const [prompt] = (await first.reload()).messages();
    expect(prompt.parts).toContainEqual(file);
    expect(prompt.save.localOnly).toEqual(['file']);
  });

  test.each([
    ['tool-write', 'input'],
    ['tool-write', 'output'],
    ['reasoning', 'text'],
  ])('in the %s part, at its %s, leaves all of it', async (type, field) => {
    const cut = (part) =>
      part.type === type ? { ...part, [field]: `${STORY.slice(0, 40)}…` } : part;
    const keep = (row) => ({ ...row, parts: row.parts.map(cut) });
    const server = fakeServer({ savedBy: 'client', keep });
    server.on.start = (request) =>
      play(request, [
        { type: 'reasoning-start', id: 'r' },
        { type: 'reasoning-delta', id: 'r', delta: STORY },
        { type: 'reasoning-end', id: 'r' },
        { type: 'tool-input-available', toolCallId: 'c', toolName: 'write', input: STORY },
        { type: 'tool-output-available', toolCallId: 'c', output: STORY },
        { type: 'finish' },
      ]);
    const tab = await openTab(server.backend());
    await tab.send('Write it.');
    expect(tab.last().parts.find((part) => part.type === type)[field]).toBe(STORY);
    expect(tab.last().save).toMatchObject({ state: 'confirmed', localOnly: [type] });
  });

  test('cleanly is repaired, if the store takes the whole text from us', async () => {
    let writes = 0;
    const cutOnce = (text) => (writes++ ? text : text.slice(0, 30));
    const { server, tab } = await turnWith('assistant', STORY, cutOnce, { savedBy: 'both' });
    expect(server.texts()).toEqual(['Tell me.', STORY]);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('takes the place of our text once the user accepts it', async () => {
    const { server, tab } = await turnWith('assistant', STORY, (text) => `${text.slice(0, 20)}…`);
    expect(tab.texts()[1]).toBe(STORY);
    await tab.act('accept', tab.last().id);
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(2));
    expect((await tab.reload()).texts()).toEqual(server.texts());
  });
});

describe('a row that is unrecognisable', () => {
  const REPLY = 'Чайник закипел. Pour it over the leaves, and wait for three minutes.';

  describe.each([
    ['[object Object]', () => '[object Object]'],
    ['undefined', () => 'undefined'],
    ['nothing', () => ''],
    ['question marks', (text) => text.replace(/\S/g, '?')],
    ['base64', (text) => Buffer.from(text).toString('base64')],
    ['another sentence', () => 'An error occurred while this message was being processed by us.'],
  ])('as %s', (_, mangle) => {
    test.each(STORES)('leaves our reply, unsaved, under %s', async (savedBy) => {
      const { tab } = await turnWith('assistant', REPLY, mangle, { savedBy });
      expect(tab.texts()).toEqual(['Tell me.', REPLY]);
      expect(tab.states()).toEqual(['confirmed', 'unsaved']);
      expect((await tab.reload()).texts()).toEqual(['Tell me.', REPLY]);
    });
  });

  test('leaves our reply, unsaved, where the store makes the ids', async () => {
    const { tab } = await turnWith('assistant', REPLY, () => '[object Object]', { ownIds: true });
    expect(tab.states()[tab.texts().indexOf(REPLY)]).toBe('unsaved');
  });

  test('does not show beside our reply, under an id of its own', async () => {
    const { tab } = await turnWith('assistant', REPLY, () => '[object Object]', { ownIds: true });
    expect(tab.texts()).toEqual(['Tell me.', REPLY]);
  });

  test('leaves our prompt, which the next turn carries', async () => {
    const { server, tab } = await turnWith('user', REPLY, () => '[object Object]');
    expect(tab.texts()).toEqual([REPLY, 'Noted.']);
    expect(tab.states()).toEqual(['unsaved', 'confirmed']);
    await tab.send('Go on.');
    expect(server.posted().at(-1)).toEqual([REPLY, 'Noted.', 'Go on.']);
  });

  test('wins if the backend says that its server rewrites text', async () => {
    const translate = () => 'Das Wasser kocht.';
    const { tab } = await turnWith('assistant', REPLY, translate, {}, { rewritesText: true });
    expect(tab.texts()).toEqual(['Tell me.', 'Das Wasser kocht.']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test("wins if it was changed after it was confirmed, as the server's edit", async () => {
    const { server, tab } = await turnWith('assistant', REPLY, (text) => text);
    server.rows()[1].parts = [{ type: 'text', text: 'Removed by a moderator.' }];
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['Tell me.', 'Removed by a moderator.']);
    expect(tab.states()).toEqual(confirmed(2));
  });
});

describe.each([
  ['ids of its own', true],
  ['our ids', false],
])('a store with %s', (_, ownIds) => {
  const escapeHtml = (text) =>
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

  test.each([
    [
      'strips inline reasoning',
      'assistant',
      '<think>They want tea. Green tea needs cooler water than black.</think>Use 80 degrees.',
      (text) => text.replace(/<think>.*<\/think>/s, ''),
    ],
    ['escapes HTML in a reply', 'assistant', 'Write <b>salt & pepper</b> in bold.', escapeHtml],
    ['escapes HTML in a prompt', 'user', 'Is a < b && b > c valid here?', escapeHtml],
    [
      'masks an address',
      'user',
      'Please send the invoice to ada@example.com before Friday.',
      (text) => text.replace(/\S+@\S+/, '[EMAIL]'),
    ],
    [
      'masks a number',
      'assistant',
      'Call the front desk on 555-0142 and ask for a late checkout.',
      (text) => text.replace(/\d{3}-\d{4}/, '***-****'),
    ],
    [
      'curls quotes',
      'assistant',
      `She said "it's ready" and left.`,
      (text) => text.replace(/"(.*)"/, '“$1”').replace("'", '’'),
    ],
    ['decomposes accents', 'user', 'Un café crème, à côté.', (text) => text.normalize('NFD')],
  ])('that %s has the message once, with ours beside it', async (_, role, text, rewrite) => {
    const { server, tab, index } = await turnWith(role, text, rewrite, { ownIds });
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(2));
    expect(tab.messages()[index].received).toBe(text);
    expect(tab.events('rewritten')).toMatchObject([{ messageId: tab.messages()[index].id }]);

    const later = await tab.reload();
    expect(later.messages()[index].received).toBe(text);
    await later.send('Thanks.');
    expect(server.posted().at(-1)).toHaveLength(3);
    expect(later.states()).toEqual(confirmed(4));
  });

  test('that escapes HTML confirms an edit', async () => {
    const { server, tab } = await turnWith('user', 'Tea & toast?', escapeHtml, { ownIds });
    await tab.send({ messageId: tab.messages()[0].id, text: 'Salt & pepper?' });
    expect(tab.texts()).toEqual(['Salt &amp; pepper?', 'Reply 2']);
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(2));
    expect(tab.messages()[0].received).toBe('Salt & pepper?');
  });

  // This cannot be told from a cut, so either text may show.
  test('that masks the end of a prompt has the turn once, and our text can be had', async () => {
    const prompt = 'Please send the invoice to ada@example.com';
    const mask = (text) => text.replace(/\S+@\S+/, '[EMAIL]');
    const { tab } = await turnWith('user', prompt, mask, { ownIds });
    expect(tab.texts().slice(1)).toEqual(['Noted.']);
    expect([tab.texts()[0], tab.messages()[0].received]).toContain(prompt);
  });

  test.each([
    ['puts the time before a prompt', 'user', (text) => `[2026-03-02 09:00] ${text}`],
    ['signs a reply', 'assistant', (text) => `${text}\n\nSent by the help desk.`],
    ['changes line ends', 'assistant', (text) => text.replaceAll('\n', '\r\n')],
    ['trims and joins lines', 'user', (text) => text.trim().replace(/\s+/g, ' ')],
  ])('that %s has the message once', async (_, role, rewrite) => {
    const { server, tab } = await turnWith(role, ' Tea first.\nThen toast.\n', rewrite, { ownIds });
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(2));
    await tab.send('Thanks.');
    expect(server.posted().at(-1)).toHaveLength(3);
  });

  test.each([
    ['one call', ['Let me check. ', serverTool(), 'It is noon.']],
    ['two calls', ['Let me check. ', serverTool(), 'Once more. ', serverTool(), 'It is noon.']],
  ])("that keeps only the text after %s leaves all of the reply's", async (_, script) => {
    const keep = (message) => ({ ...message, parts: message.parts.slice(-1) });
    const whole = script.filter((step) => typeof step === 'string').join('');
    const tab = await openTab(fakeServer({ ownIds, keep, replies: [script] }).backend());
    await tab.send('What time is it?');
    expect(tab.texts()).toEqual(['What time is it?', whole]);
    expect(tab.last().save.state).toBe('confirmed');
    expect(tab.last().save.localOnly).toContain('text');
    expect(await tab.unsavedTexts()).toEqual([whole]);

    const later = await tab.reload();
    await settle();
    expect(textOf(later.last())).toBe(whole);
    expect(later.last().save.localOnly).toContain('text');
  });
});

describe('a reply that the store has cut', () => {
  const REPLY = 'The ferry leaves at nine, and the last one comes back at six.';
  const cut = (text) => (text.length > 30 ? `${text.slice(0, 30)}…` : text);

  test.each([
    ['adds rows', {}],
    ['saves wholesale', { wholesale: true }],
    ['makes the ids', { ownIds: true }],
  ])('stays whole through later turns, on a server that %s', async (_, habits) => {
    const { server, tab } = await turnWith('assistant', REPLY, cut, habits);
    await tab.send('Thanks.', 'Bye.');
    const all = ['Tell me.', REPLY, 'Thanks.', 'Reply 2', 'Bye.', 'Reply 3'];
    expect(tab.texts()).toEqual(all);
    expect(server.posted().at(-1)).toEqual(all.slice(0, -1));
    expect((await tab.reload()).texts()).toEqual(all);
  });

  test('stays whole in a second tab, also once the first has closed', async () => {
    const server = fakeServer({ keep: changing('assistant', cut), replies: [[REPLY]] });
    const [first, second] = [await openTab(server.backend()), await openTab(server.backend())];
    await first.send('Tell me.');
    await first.close();
    await second.act('refetch');
    expect(second.texts()).toEqual(['Tell me.', REPLY]);
    expect(second.states()).toEqual(['confirmed', 'unsaved']);
  });

  test('stays whole if the page is reloaded before it was read back', async () => {
    const server = fakeServer({ keep: changing('assistant', cut), replies: [[REPLY]] });
    const first = await openTab(server.backend());
    server.on.load = (request) => (server.rows()[1] ? status(503) : server.usual.load(request));
    await done(first.chat.sendMessage('Tell me.'));
    await first.close();
    server.on.load = server.usual.load;
    const tab = await openTab(server.backend());
    await settle();
    expect(tab.texts()).toEqual(['Tell me.', REPLY]);
    expect(tab.states()).toEqual(['confirmed', 'unsaved']);
  });

  test('is stored whole by retry, once the column is wider', async () => {
    const { server, tab } = await turnWith('assistant', REPLY, cut, { savedBy: 'both' });
    server.keep = (message) => message;
    await tab.act('retry', tab.last().id);
    expect(server.texts()).toEqual(['Tell me.', REPLY]);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('goes from the store too when it is discarded', async () => {
    const { server, tab } = await turnWith('assistant', REPLY, cut, { ownIds: true });
    await tab.act('discard', tab.message(REPLY).id);
    expect(server.texts()).toEqual(['Tell me.']);
    expect(tab.texts()).toEqual(['Tell me.']);
  });
});

test('a reply that the store never had is kept, and no longer flagged, once accepted', async () => {
  const keep = (message) => (message.role === 'user' ? message : []);
  const tab = await openTab(fakeServer({ keep }).backend());
  await tab.send('One');
  await tab.act('accept', tab.last().id);
  const later = await tab.reload();
  await later.act('refetch');
  expect(later.texts()).toEqual(['One', 'Reply 1']);
  expect(later.states()).toEqual(['confirmed', 'accepted']);
  expect(await later.unsavedTexts()).toEqual(['Reply 1']);
});
