import assert from 'node:assert/strict';
import { BREAK, call } from './support/model.ts';
import { SWITCHING, testServer } from './support/scenes.ts';
import { cloudflare } from './support/servers.ts';

const entry = { ...cloudflare, recipe: 'Cloudflare', approvals: true, goesOn: true };

testServer('Cloudflare', entry, {
  ...SWITCHING,

  async 'a regeneration of an earlier turn that fails in its second step'({ ask, device }) {
    const prompt = await ask(['Old.'], ['Looking.', call('clock')], [BREAK]);
    const later = await ask(['Later.']);
    await device.settles();
    await device.chat.regenerate({ messageId: device.messages()[1].id });
    return [prompt, 'Old.', later, 'Later.'];
  },

  async 'an approval that a second device watches'({ ask, device, open }) {
    const [other, gate] = [await open(), Promise.withResolvers()];
    const prompt = await ask(['May I?', call('erase')], ['Do', gate.promise, 'ne.']);
    await other.shows('May I?');
    const { id } = device.parts('tool-erase')[0].approval;
    await device.chat.addToolApprovalResponse({ id, approved: true });
    await device.shows('May I?Do');
    await other.chat.refetch();
    gate.resolve();
    await other.shows('May I?Done.');
    await other.settles();
    assert.deepEqual(other.texts(), [prompt, 'May I?Done.']);
    return other.texts();
  },

  async 'a discarded turn'({ ask, device, model, server, threadId }) {
    const [first] = [await ask(['First.']), await ask(['Gone.'])];
    await device.settles();
    for (const { id } of device.messages().slice(2)) await device.chat.discard(id);
    const isGone = async () => (await server.stored(server.url, threadId)).length === 2;
    await device.until('the rows to go', isGone);
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [first, 'First.', next]);
    return [first, 'First.', next, 'Next.'];
  },

  async 'a reply shows live on a second device, turn after turn'({ device, model, open }) {
    const [other, texts] = [await open(), []];
    for (const word of ['One', 'Two']) {
      const [prompt, gate] = [`${word} ${crypto.randomUUID()}`, Promise.withResolvers()];
      model.script(prompt, [`${word} begins`, gate.promise, ' and ends.']);
      const sent = device.chat.sendMessage(prompt);
      await other.shows(`${word} begins`);
      gate.resolve();
      await Promise.all([sent, other.shows(`${word} begins and ends.`)]);
      texts.push(prompt, `${word} begins and ends.`);
    }
    await other.settles();
    assert.deepEqual(other.texts(), texts);
    return texts;
  },

  async 'a second device hears of a turn after its connection broke'({ ask, open }) {
    const other = await open();
    await other.settles();
    other.cut();
    const prompt = await ask(['Heard.']);
    await other.shows('Heard.');
    return [prompt, 'Heard.'];
  },

  async 'a tool that the page answers'({ ask, device }) {
    const prompt = await ask(['Where?', call('locate')], ['Noted.']);
    const [{ toolCallId }] = device.parts('tool-locate');
    await device.chat.addToolOutput({ tool: 'locate', toolCallId, output: 'Here' });
    await device.chat.sendMessage();
    return [prompt, 'Where?Noted.', await ask(['Next.']), 'Next.'];
  },

  async 'a deleted thread'({ ask, device, server, threadId }) {
    await ask(['Gone.']);
    await device.client.deleteThread(threadId);
    const isEmpty = async () => (await server.stored(server.url, threadId)).length === 0;
    await device.until('an empty store', isEmpty);
    return [];
  },
});
