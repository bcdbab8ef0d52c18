import { startOpenHuman } from '../../../www/doubles/openhuman/index.ts';
import { test as base, expect, POLLING } from './harness.ts';

export { expect };

/** The versions that have rooms for threads. The one before them has tests of its own. */
export const VERSIONS = ['before-fix', 'after-fix', 'later'];
export const PROMPT = 'Plan my day';
export const REPLY = 'Start with email, then take a walk.';

/** Long enough to be sent in segments by a core from before the fix. */
export const PARAGRAPHS = [
  'First, answer the email that came in overnight.',
  'Second, take a long walk along the river bank.',
  'Third, write up the notes from the last meeting.',
];
export const LONG_REPLY = PARAGRAPHS.join('\n\n');

export const until = (read) => expect.poll(read, POLLING);

/** `openHumanBackend`, with what it returns kept as `window.backend`. */
const KEEPING_MODULE = `data:text/javascript,
  import { openHumanBackend } from 'replykeep/openhuman';
  export const create = (options) => (window.backend = openHumanBackend(options));`;

export function connect(app, core, { settings, account, ...options } = {}) {
  const socketOptions = { reconnectionDelay: 20, reconnectionDelayMax: 50 };
  const all = { baseUrl: core.url, token: core.token, socketOptions, ...options };
  return app.start(KEEPING_MODULE, 'create', all, { settings, account });
}

/** Reads the thread as a device that has never seen it. */
export async function openElsewhere(app, core, chat) {
  await connect(app, core, { account: 'elsewhere' });
  await app.open(chat.id);
}

export const replyOf = async (chat) => (await chat.snapshot()).messages.at(-1);

/** The last message's parts of one type. */
export const partsOf = async (chat, type) =>
  (await replyOf(chat))?.parts.filter((part) => part.type === type);

/** `core` is the double, and `chat` a new thread on it, opened with replykeep. */
export const test = base.extend({
  coreOptions: [{}, { option: true }],
  settings: [{}, { option: true }],
  core: async ({ coreOptions }, use) => {
    const core = await startOpenHuman(coreOptions);
    await use({
      __proto__: core,
      setToken: (token) => Object.assign(core, { token }),
      texts: (chat) => core.rows(chat.id).map(({ text }) => text),
      count: (method) => core.calls.filter((call) => call.method.endsWith(method)).length,
    });
    await core.close();
  },
  chat: async ({ app, core, coreOptions, settings }, use) => {
    await connect(app, core, { settings });
    const chat = await app.open(core.createThread());
    if (coreOptions.version === 'v0.53.20') await chat.reaches({ connection: 'online' });
    else await until(() => core.listeners(chat.id)).toBe(1);
    await use(chat);
  },
});

/** Sends the prompt, and leaves the model waiting after the first two words of the reply. */
export async function beginReply(core, chat) {
  core.model.script(REPLY);
  core.model.hold(2);
  await chat.send(PROMPT);
  await chat.shows([PROMPT, 'Start with ']);
}

export async function cutSocket(core, chat) {
  core.faults.set('socket-unreachable');
  core.dropSockets();
  await chat.reaches({ connection: 'reconnecting' });
}

/** Lets the turn end while no socket is there to hear of it. */
export async function finishUnheard(core, chat) {
  await cutSocket(core, chat);
  core.model.release();
  await core.idle();
  core.faults.clear('socket-unreachable');
}

export async function expectKept(core, chat, texts) {
  await chat.keeps(texts);
  await chat.reaches({ status: 'ready' });
  expect(core.texts(chat)).toEqual(texts);
}
