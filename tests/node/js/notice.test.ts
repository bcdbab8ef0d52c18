// @vitest-environment happy-dom

import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { noticeFor, versionPicker, WORDS } from '../../../js/frameworks/notice/index.ts';
import { reactNotices } from './support/bindings/react.ts';
import { mount, newClient, nextReply } from './support/bindings/stage.ts';
import { svelteNotices } from './support/bindings/svelte.ts';
import { vueNotices } from './support/bindings/vue.ts';

const CONFIRMED = { state: 'confirmed', onDevice: true, actions: [] };
const reply = (fields) => ({ id: 'r', role: 'assistant', save: CONFIRMED, ...fields });
const unsaved = (code, actions = [], onDevice = true) =>
  reply({ save: { state: 'unsaved', code, actions, onDevice } });

describe('noticeFor', () => {
  test.each([
    ['saved', reply({ outcome: 'complete' })],
    ['streaming', reply({ outcome: 'streaming', save: { ...CONFIRMED, state: 'pending' } })],
    ['accepted', reply({ save: { ...CONFIRMED, state: 'accepted' } })],
    ['in a temporary thread', unsaved('temporary')],
    ["the stock hook's own", { id: 'r', role: 'assistant' }],
  ])('says nothing of a message that is %s', (_, message) => {
    expect(noticeFor(message)).toBeUndefined();
  });

  test.each([
    [{ outcome: 'stopped' }, WORDS.stopped],
    [{ outcome: 'interrupted' }, WORDS.interrupted],
    [{ outcome: 'failed' }, WORDS.failed],
    [{ outcome: 'withheld' }, WORDS.withheld],
    [{ outcome: 'complete', finishReason: 'length' }, WORDS.tooLong],
  ])('does not let half a reply look whole: %o', (fields, text) => {
    expect(noticeFor(reply(fields))).toEqual({ tone: 'info', text, actions: [] });
  });

  test('says where the text is, and that the model may lack it', () => {
    expect(noticeFor({ ...unsaved('not-stored'), outcome: 'stopped' }).text).toBe(
      'This reply was stopped. Not saved. It is kept on this device. The assistant may not remember it.',
    );
    expect(
      noticeFor({ ...unsaved('not-sent', [], false), role: 'user', outcome: 'failed' }),
    ).toEqual({
      tone: 'warning',
      text: 'Not sent. It will be lost if you close this page.',
      actions: [],
    });
  });

  test('does not let a prompt that was dismissed look sent', () => {
    const prompt = {
      id: 'p',
      role: 'user',
      outcome: 'failed',
      save: { state: 'accepted', actions: [] },
    };
    expect(noticeFor(prompt)).toEqual({ tone: 'info', text: 'Not sent.', actions: [] });
  });

  test('asks first about each action that removes text, and no other', () => {
    const asks = (code) =>
      noticeFor(unsaved(code, ['retry', 'accept', 'discard'])).actions.map((it) => 'confirm' in it);
    expect(asks('save-failed')).toEqual([false, false, true]);
    expect(asks('mismatch')).toEqual([false, true, true]);
  });

  test('can be translated whole, and an empty sentence is left out', () => {
    const words = {
      notSaved: 'Nicht gespeichert.',
      onDevice: '',
      notRemembered: '',
      retry: 'Erneut',
    };
    expect(noticeFor(unsaved('save-failed', ['retry']), words)).toEqual({
      tone: 'warning',
      text: 'Nicht gespeichert.',
      actions: [{ name: 'retry', label: 'Erneut' }],
    });
  });
});

test('with no framework, an arrow keeps the focus when the picker is disabled', () => {
  const element = document.body.appendChild(document.createElement('span'));
  onTestFinished(() => element.remove());
  const props = { message: reply({ version: { index: 0, count: 2 } }), chat: {} };
  const picker = versionPicker(element, props);
  element.querySelector('[data-step="1"]').focus();
  picker.update({ ...props, disabled: true });
  expect(document.activeElement).toBe(element.querySelector('[data-step="1"][aria-disabled=true]'));
});

describe.each([
  ['React', reactNotices],
  ['Vue', vueNotices],
  ['Svelte', svelteNotices],
])('in %s', (_, driver) => {
  function stage(options) {
    const warnings = vi.spyOn(console, 'error');
    onTestFinished(() => {
      expect(warnings).not.toHaveBeenCalled();
      vi.unstubAllGlobals();
    });
    const { client, server } = newClient({ savedBy: 'client' });
    const page = mount(driver, { client, id: 't1', ...options });
    const find = (selector) => page.element.querySelector(selector);
    async function press(selector) {
      await expect.poll(() => find(selector)).not.toBeNull();
      find(selector).focus();
      find(selector).click();
    }
    return { server, page, find, press };
  }

  async function withUnsavedReply(options) {
    const staged = stage(options);
    const { save } = staged.server.answers;
    staged.server.answers.save = (request) =>
      request.body.role === 'user' ? save(request) : new Response('No', { status: 400 });
    await staged.page.chat.sendMessage('Hi');
    await expect.poll(() => staged.find('[data-notice]')).not.toBeNull();
    staged.server.answers.save = save;
    return staged;
  }

  test('Retry saves the reply, and the focus stays with its message', async () => {
    const { server, find, press } = await withUnsavedReply();
    const region = find('[aria-live=polite] > .note[data-notice=warning]').parentElement;
    await press('[data-action=retry]');
    await expect.poll(() => server.rows()).toHaveLength(2);
    await expect.poll(() => find('[data-notice]')).toBeNull();
    expect(document.activeElement).toBe(region);
  });

  test('Discard asks first', async () => {
    const { page, press } = await withUnsavedReply();
    vi.stubGlobal('confirm', vi.fn().mockReturnValueOnce(false).mockReturnValue(true));
    await press('[data-action=discard]');
    await page.chat.refetch();
    await page.shows('Hi', 'Reply 1');
    await press('[data-action=discard]');
    await page.shows('Hi');
    expect(confirm).toHaveBeenLastCalledWith(WORDS.confirmDiscard);
  });

  test('words stay text', async () => {
    const { find } = await withUnsavedReply({ words: { notSaved: '<img src=x>' } });
    expect([find('img'), find('.note').textContent]).toEqual([
      null,
      expect.stringContaining('<img'),
    ]);
  });

  test('a queued prompt can be cancelled', async () => {
    const { server, page, press } = stage();
    nextReply(server).say('One');
    page.chat.sendMessage('First');
    await page.shows('First', 'One');
    page.chat.sendMessage('Second');
    await press('[data-notice=info] [data-action=discard]');
    await page.shows('First', 'One');
  });

  test('the arrows switch versions, and keep the focus', async () => {
    const { page, find, press } = stage();
    await page.chat.sendMessage('Hi');
    await page.shows('Hi', 'Reply 1');
    expect(find('[data-versions]')).toBeNull();
    await page.chat.regenerate();
    await expect.poll(() => find('[role=group][aria-label="Version 2 of 2"]')).not.toBeNull();
    await press('[aria-label="Previous version"][aria-disabled=false]');
    await page.shows('Hi', 'Reply 1');
    await expect
      .poll(
        () =>
          document.activeElement === find('[aria-label="Previous version"][aria-disabled=true]'),
      )
      .toBe(true);
  });
});
