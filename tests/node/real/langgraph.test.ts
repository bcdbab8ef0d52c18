import assert from 'node:assert/strict';
import { BREAK, call } from './support/model.ts';
import { beginBurst, SWITCHING, testServer } from './support/scenes.ts';
import { langGraph } from './support/servers.ts';

const entry = { ...langGraph, recipe: 'LangGraph', approvals: true, goesOn: true };

testServer('LangGraph', entry, {
  ...SWITCHING,

  async 'a prompt after a regeneration that failed in its second step'({ ask, device, model }) {
    const prompt = await ask(['Old.'], ['Looking.', call('clock')], [BREAK]);
    const later = await ask(['Later.']);
    await device.settles();
    await device.chat.regenerate({ messageId: device.messages()[1].id });
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [prompt, 'Old.', later, 'Later.', next]);
    return [prompt, 'Old.', later, 'Later.', next, 'Next.'];
  },

  async 'a model call that the graph does not store'({ ask, device, model }) {
    const prompt = `Route ${crypto.randomUUID()}`;
    model.script(prompt, ['Weather.'], ['Sunny.']);
    await device.chat.sendMessage(prompt);
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [prompt, 'Sunny.', next]);
  },

  async 'a question that is no approval'({ ask, device, model, open }) {
    const prompt = `Ask ${crypto.randomUUID()}`;
    model.script(prompt, ['Sunny.']);
    await device.chat.sendMessage(prompt);
    for (const each of [device, await open()]) {
      await each.until('the question', () => each.parts('data-interrupt')[0]?.data === 'Where?');
    }
    await device.chat.sendMessage('Oslo', { body: { command: { resume: 'Oslo' } } });
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [prompt, 'Sunny.', next]);
  },

  async 'a stop in a second step, seen from a second device'({ ask, device, model, open }) {
    const [first, prompt] = [await ask(['First.']), `Two steps ${crypto.randomUUID()}`];
    model.script(prompt, ['Looking.', call('clock')], ['It is ', new Promise(() => {})]);
    device.chat.sendMessage(prompt);
    await device.shows('Looking.It is ');
    await device.chat.stop();
    await device.until('the repair', () => device.last().save.state === 'confirmed');
    const other = await open();
    await other.shows('Looking.It is ');
    assert.equal(other.last().outcome, 'stopped');
    return [first, 'First.', prompt, 'Looking.It is ', await ask(['Next.']), 'Next.'];
  },

  async 'a second device joins a running reply'({ begin, open }) {
    const { prompt, release } = await begin('and whole.');
    const other = await open();
    await other.shows('Half ');
    release();
    await other.shows('Half and whole.');
    await other.settles();
    assert.deepEqual(other.texts(), [prompt, 'Half and whole.']);
    return other.texts();
  },

  async 'a reload after words in a burst'(stage) {
    const { device } = stage;
    const { prompt, text, release } = await beginBurst(stage, 'End.');
    await device.reload();
    await device.until('the replay', () => device.snapshot().status === 'streaming');
    release();
    await device.shows(`${text}End.`);
    return [prompt, `${text}End.`];
  },

  async 'an approval on a second device'({ ask, device, open }) {
    const prompt = await ask(['May I?', call('clock'), call('erase')], ['Done.']);
    const other = await open();
    await other.until('the question', () => other.parts('tool-erase')[0]?.approval);
    const { id } = other.parts('tool-erase')[0].approval;
    await other.chat.addToolApprovalResponse({ id, approved: true });
    await other.shows('May I?Done.');
    await other.settles();
    await device.chat.refetch();
    return [prompt, 'May I?Done.'];
  },

  async 'a prompt in place of an approval'({ ask }) {
    const prompt = await ask(['May I?', call('erase')]);
    return [prompt, 'May I?', await ask(['Next.']), 'Next.'];
  },

  async 'an edit of the first prompt, twice, far back in the checkpoints'({ ask, device, model }) {
    for (let turn = 0; turn < 6; turn++) await ask([`(${turn})`]);
    const edits = [`One ${crypto.randomUUID()}`, `Two ${crypto.randomUUID()}`];
    for (const text of edits) {
      model.script(text, [`For ${text.slice(0, 3)}.`]);
      await device.chat.sendMessage({ text, messageId: device.messages()[0].id });
      assert.deepEqual(model.historyOf(text), [text]);
    }
    return [edits[1], 'For Two.'];
  },
});
