import assert from 'node:assert/strict';
import { call } from './support/model.ts';
import { testServer } from './support/scenes.ts';
import { langGraph } from './support/servers.ts';

const entry = { ...langGraph, recipe: 'LangGraph', approvals: true, goesOn: true };

testServer('LangGraph', entry, {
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
