import assert from 'node:assert/strict';
import { call } from './support/model.ts';
import { testServer } from './support/scenes.ts';
import { cloudflare } from './support/servers.ts';

const entry = { ...cloudflare, recipe: 'Cloudflare', approvals: true, goesOn: true };

testServer('Cloudflare', entry, {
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
