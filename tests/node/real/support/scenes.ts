// What every real server is put through. Only its model is a double.
//
// A server's entry has:
//   recipe      the heading of its recipe in docs/agent-servers.md
//   start       given the model's URL, starts it with the tools `clock` and `erase`
//   stored      given its URL and a thread id, the texts in its own store
//   approvals   whether it asks before it runs `erase`
//   goesOn      whether a run outlives its connection
//   unsaved     for each scene that has any, the indexes of the messages that stay unsaved

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, before, describe, test } from 'node:test';
import { openDevice, textOf } from './device.ts';
import { BREAK, call, startModel } from './model.ts';

const FOR_EVER = new Promise(() => {});

/** Words that a model gives with no pause, some of them several times in a row. */
const BURST = Array.from({ length: 300 }, (_, index) => `${Math.floor(index / 3)} `);

const timesIn = (text, words) => text.split(words).length - 1;

/** Each gets the stage, and gives the texts that the thread must then show, unless it checks all itself. */
const SCENES = {
  async 'a plain turn'({ ask }) {
    return [await ask(['Grüße, ', '世界 🍋.']), 'Grüße, 世界 🍋.'];
  },

  async 'words in a burst, which show before the reply is stored'(stage) {
    const { prompt, text, release } = await beginBurst(stage);
    release();
    return [prompt, text];
  },

  async 'a tool turn'({ ask, device }) {
    const prompt = await ask([call('clock')], ['It is noon.']);
    assertCall(device, 'clock', 'Noon');
    return [prompt, 'It is noon.'];
  },

  async 'a tool turn with text before the call'({ ask, device }) {
    const prompt = await ask(['Looking.', call('clock')], ['It is noon.']);
    assertCall(device, 'clock', 'Noon');
    return [prompt, 'Looking.It is noon.', await ask(['Next.']), 'Next.'];
  },

  async 'an approval'(stage) {
    const prompt = await answerApproval(stage, true);
    assertCall(stage.device, 'erase', 'Erased');
    return [prompt, 'May I?Done.'];
  },

  async 'a denial'(stage) {
    const prompt = await answerApproval(stage, false);
    const isDenied = () =>
      /^output-(denied|error)$/.test(stage.device.parts('tool-erase')[0].state);
    await stage.device.until('the call to end as denied', isDenied);
    return [prompt, 'May I?Done.', await stage.ask(['Next.']), 'Next.'];
  },

  'a reload in mid-reply': (stage) => breakOff(stage, stage.device.reload),

  'a cut in mid-reply': (stage) => breakOff(stage, stage.device.cut),

  async 'a stop'({ begin, device }) {
    const { prompt } = await begin();
    await device.chat.stop();
    await device.settles();
    assert.equal(device.last().outcome, 'stopped');
    return [prompt, 'Half '];
  },

  async 'a stop before any text'({ ask, device, model }) {
    const prompt = `Unanswered ${randomUUID()}`;
    model.script(prompt, [FOR_EVER]);
    device.chat.sendMessage(prompt);
    await device.until('the model to be asked', () => model.historyOf(prompt));
    await device.chat.stop();
    return [prompt, await ask(['Next.']), 'Next.'];
  },

  async "a stop in a call's input"({ ask, begin, device }) {
    const { prompt, release } = await begin(call('clock'), FOR_EVER);
    release();
    await device.until('the call', () => device.parts('tool-clock')[0]);
    await device.chat.stop();
    return [prompt, 'Half ', await ask(['Next.']), 'Next.'];
  },

  async 'a stop after an approval'({ ask, device }) {
    const prompt = await ask(['May I?', call('erase')], ['Half ', FOR_EVER]);
    const { id } = device.parts('tool-erase')[0].approval;
    await device.chat.addToolApprovalResponse({ id, approved: true });
    await device.shows('May I?Half ');
    await device.chat.stop();
    return [prompt, 'May I?Half ', await ask(['Next.']), 'Next.'];
  },

  async 'a prompt right after a stop'({ ask, begin, device }) {
    const { prompt } = await begin();
    await device.chat.stop();
    return [prompt, 'Half ', await ask(['Next.']), 'Next.'];
  },

  async 'a reply that fails'({ begin, device }) {
    const { prompt, release } = await begin(BREAK);
    release();
    await device.settles();
    assert.match(device.last().outcome, /failed|interrupted/);
    return [prompt, 'Half '];
  },

  async 'a regeneration'({ ask, device, model }) {
    const [first, prompt] = [await ask(['First.']), await ask(['Old.'])];
    model.script(prompt, ['New.']);
    await device.chat.regenerate();
    assert(!model.historyOf(prompt).join().includes('Old.'), 'The model saw the old reply.');
    return [first, 'First.', prompt, 'New.'];
  },

  async 'a regeneration of a stopped reply'({ begin, device, model }) {
    const { prompt } = await begin();
    await device.chat.stop();
    model.script(prompt, ['New.']);
    await device.chat.regenerate();
    return [prompt, 'New.'];
  },

  async 'a regeneration that fails'({ ask, device, model }) {
    const prompt = await ask(['Old.']);
    await device.settles();
    const { promise, resolve } = Promise.withResolvers();
    model.script(prompt, ['Broken ', promise, BREAK]);
    const regenerated = device.chat.regenerate();
    await device.shows('Broken ');
    resolve();
    await regenerated;
    return [prompt, 'Old.'];
  },

  async 'a regeneration that is stopped'({ ask, device, model }) {
    const prompt = await ask(['Old.']);
    await device.settles();
    model.script(prompt, ['Half ', FOR_EVER]);
    device.chat.regenerate();
    await device.shows('Half ');
    await device.chat.stop();
    return [prompt, 'Old.'];
  },

  async 'an edit'({ ask, device, model }) {
    const [first] = [await ask(['First.']), await ask(['Old.']), await ask(['Later.'])];
    const edited = `Edited ${randomUUID()}`;
    model.script(edited, ['New.']);
    await device.chat.sendMessage({ text: edited, messageId: device.messages().at(-4).id });
    assert.deepEqual(model.historyOf(edited).slice(-3), [first, 'First.', edited]);
    return [first, 'First.', edited, 'New.'];
  },

  async 'twelve turns'({ ask, model }) {
    const texts = [];
    for (let turn = 1; turn <= 12; turn++) texts.push(await ask([`(${turn})`]), `(${turn})`);
    const history = model.historyOf(texts.at(-2)).filter((text) => texts.includes(text));
    // A server may give its model only the last few.
    assert.deepEqual(history, texts.slice(-history.length - 1, -1));
    return texts;
  },

  async 'a second device'({ ask, device, model, open }) {
    const first = await ask(['Looking.', call('clock')], ['It is noon.']);
    await device.settles();
    const [other, prompt] = [await open(), `Elsewhere ${randomUUID()}`];
    await other.shows('Looking.It is noon.');
    assertCall(other, 'clock', 'Noon');
    model.script(prompt, ['From afar.']);
    await other.chat.sendMessage(prompt);
    await other.settles();
    await device.chat.refetch();
    return [first, 'Looking.It is noon.', prompt, 'From afar.'];
  },
};

/** For servers that can be given an earlier version back. */
export const SWITCHING = {
  async 'a switch back from a regeneration'({ ask, device, model }) {
    const prompt = await ask(['Old.'], ['New.']);
    await device.chat.regenerate();
    await device.settles();
    await device.chat.switchVersion(device.last().id, 0);
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [prompt, 'Old.', next]);
    return [prompt, 'Old.', next, 'Next.'];
  },

  async 'a switch back from an edit'({ ask, device, model }) {
    const texts = [await ask(['Old.']), 'Old.', await ask(['Later.']), 'Later.'];
    const edited = `Edited ${randomUUID()}`;
    model.script(edited, ['New.']);
    await device.chat.sendMessage({ text: edited, messageId: device.messages()[0].id });
    await device.settles();
    await device.chat.switchVersion(device.messages()[0].id, 0);
    const next = await ask(['Next.']);
    assert.deepEqual(model.historyOf(next), [...texts, next]);
    return [...texts, next, 'Next.'];
  },
};

/** Starts a reply that waits after a burst of words, until all of them show and it is released. */
export async function beginBurst({ begin, device }, ...rest) {
  const { promise, resolve: release } = Promise.withResolvers();
  const text = `Half ${BURST.join('')}`;
  const { prompt, release: burst } = await begin(...BURST, promise, ...rest);
  burst();
  await device.shows(text);
  return { prompt, text, release };
}

function assertCall(device, name, output) {
  const calls = device.parts(`tool-${name}`).map((it) => [it.state, it.input, it.output]);
  assert.deepEqual(calls, [['output-available', { zone: 'UTC' }, output]], device.describe());
}

async function answerApproval({ ask, device }, approved) {
  const prompt = await ask(['May I?', call('erase')], ['Done.']);
  await device.reload();
  await device.until('the question', () => device.parts('tool-erase')[0]?.approval);
  const { id } = device.parts('tool-erase')[0].approval;
  await device.chat.addToolApprovalResponse({ id, approved });
  await device.shows('May I?Done.');
  return prompt;
}

async function breakOff({ begin, device, server }, how) {
  const { prompt, release } = await begin('and whole.');
  await how();
  if (server.goesOn) {
    release();
    await device.shows('Half and whole.');
    return [prompt, 'Half and whole.'];
  }
  await device.until('the break to show', () => device.last().outcome === 'interrupted');
  return [prompt, 'Half '];
}

async function setStage(context, server, model) {
  const threadId = randomUUID();
  const open = () => openDevice(context, server, threadId);
  const device = await open();
  const script = (answers) => {
    const prompt = `Question ${randomUUID()}`;
    model.script(prompt, ...answers);
    return prompt;
  };
  return {
    server,
    model,
    threadId,
    device,
    open,
    /** Sends a new prompt, which the model answers so, and waits for the turn's end. */
    async ask(...answers) {
      const prompt = script(answers);
      await device.chat.sendMessage(prompt);
      return prompt;
    },
    /** Starts a reply that waits after 'Half ', and goes on with `rest` once it is released. */
    async begin(...rest) {
      const { promise, resolve: release } = Promise.withResolvers();
      const prompt = script([['Half ', promise, ...rest]]);
      device.chat.sendMessage(prompt);
      await device.shows('Half ');
      return { prompt, release };
    },
  };
}

/**
 * Every message shows once, and is confirmed exactly if the server's own store has it. If all are,
 * the store has no others.
 */
async function assertHonest({ server, device, open, threadId }, texts, unsaved = []) {
  const states = texts.map((_, index) => (unsaved.includes(index) ? 'unsaved' : 'confirmed'));
  const expected = JSON.stringify([texts, states]);
  const readStore = async () => JSON.stringify(await server.stored(server.url, threadId));
  const isStored = (stored) => (message) =>
    message.parts.every(({ type, text }) => type !== 'text' || stored.includes(text.trim()));
  await device.until(
    async () => `${expected}, and a store that agrees: ${await readStore()}`,
    async () => {
      if (JSON.stringify([device.texts(), device.states()]) !== expected) return false;
      const has = device.messages().map(isStored(await readStore()));
      return has.every((isHeld, index) => isHeld !== unsaved.includes(index));
    },
  );
  const stored = await readStore();
  for (const { text } of device.messages().flatMap(({ parts }) => parts)) {
    if (text) assert(timesIn(stored, text.trim()) <= 1, `'${text}' is stored twice: ${stored}`);
  }
  await device.reload();
  await device.settles();
  assert.deepEqual(device.messages().map(textOf), texts, device.describe());
  if (unsaved.length > 0) return;
  const other = await open();
  const showsAll = async () => {
    await other.chat.refetch();
    return JSON.stringify(other.texts()) === JSON.stringify(texts);
  };
  await other.until(`a new device to show ${JSON.stringify(texts)}`, showsAll);
}

/** `more` has scenes that are for this server alone. */
export function testServer(name, entry, more = {}) {
  describe(name, { concurrency: true }, () => {
    let [model, running] = [];
    before(async () => {
      model = await startModel();
      running = await entry.start(model.url);
    });
    after(async () => {
      model.stop();
      await running?.stop();
    });
    for (const [title, play] of Object.entries({ ...SCENES, ...more })) {
      if (!entry.approvals && /approval|denial/.test(title)) continue;
      const perform = (isLater) => async (context) => {
        const stage = await setStage(context, { ...entry, url: running.url }, model);
        const earlier = isLater ? [await stage.ask(['Before.']), 'Before.'] : [];
        await stage.device.settles();
        const texts = await play(stage);
        const unsaved = entry.unsaved?.[title]?.map((index) => index + earlier.length);
        if (texts) await assertHonest(stage, [...earlier, ...texts], unsaved);
      };
      test(title, { timeout: 300_000 }, perform(false));
      // By then the runtime has learned things of the server, such as whether it keeps ids.
      if (title in SCENES) test(`${title}, in a later turn`, { timeout: 300_000 }, perform(true));
    }
  });
}
