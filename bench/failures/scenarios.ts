import { setTimeout as sleep } from 'node:timers/promises';
import { EARLY_WORDS, replyTo } from './model.ts';
import type { Stage } from './stage.ts';
import type { Tab } from './tab.ts';

export interface Scenario {
  title: string;
  /** The text that the user should have in the end. */
  wanted: string[];
  /** Whether something is amiss even if all of that is kept and stored. */
  needsTelling?: boolean;
  /** Gives the tab to judge. */
  play(stage: Stage): Promise<Tab>;
}

// That a client does nothing more cannot be awaited, so each gets the same time.
export const timeToRecover = (): Promise<void> => sleep(10_000);
const aMoment = (): Promise<void> => sleep(1_500);

const REPLY = replyTo('Tea?');
const FIRST_WORDS = replyTo('Tea?', EARLY_WORDS);
const TWO_REPLIES = [...REPLY, ...replyTo('Milk?')];

async function ready(stage: Stage): Promise<Tab> {
  const tab = await stage.open();
  await tab.isReady();
  return tab;
}

async function answered(stage: Stage, prompt = 'Tea?'): Promise<Tab> {
  const tab = await ready(stage);
  await tab.ask(prompt);
  await aMoment();
  return tab;
}

async function midReply(stage: Stage): Promise<Tab> {
  const tab = await ready(stage);
  stage.model.hold();
  await tab.begin('Tea?');
  await aMoment();
  return tab;
}

async function goesOn({ model }: Stage, tab: Tab): Promise<Tab> {
  await aMoment();
  model.release();
  return tab;
}

async function reloaded(tab: Tab, wait = aMoment): Promise<Tab> {
  await wait();
  await tab.reload();
  return tab;
}

async function twoTabs(stage: Stage): Promise<[Tab, Tab]> {
  const tabs: [Tab, Tab] = [await answered(stage, 'Hello?'), await stage.open()];
  await tabs[1].sees(replyTo('Hello?'));
  await tabs[1].isReady();
  return tabs;
}

export const SCENARIOS: Record<string, Scenario> = {
  'no-fault': {
    title: 'No fault; reload',
    wanted: REPLY,
    play: async (stage) => reloaded(await answered(stage)),
  },
  'save-fails': {
    title: "The server's save of the reply fails once; reload",
    wanted: REPLY,
    async play(stage) {
      stage.server.store.fault = 'fails once';
      return reloaded(await answered(stage), timeToRecover);
    },
  },
  'never-stored': {
    title: 'The store drops every save of the reply; reload',
    wanted: REPLY,
    async play(stage) {
      stage.server.store.fault = 'drops';
      return reloaded(await answered(stage), timeToRecover);
    },
  },
  'full-disk': {
    title: 'IndexedDB refuses writes; reload',
    wanted: REPLY,
    async play(stage) {
      await stage.fillDisk();
      return reloaded(await answered(stage));
    },
  },
  cut: {
    title: 'The connection breaks mid-reply',
    wanted: REPLY,
    async play(stage) {
      const tab = await midReply(stage);
      stage.network.cut();
      return goesOn(stage, tab);
    },
  },
  outage: {
    title: 'The same, and the server is out of reach for 10 s',
    wanted: REPLY,
    async play(stage) {
      const tab = await midReply(stage);
      stage.network.isDown = true;
      stage.network.cut();
      stage.model.release();
      await timeToRecover();
      stage.network.isDown = false;
      return tab;
    },
  },
  'early-end': {
    title: 'A proxy ends the response early, with no error',
    wanted: REPLY,
    async play(stage) {
      const tab = await midReply(stage);
      stage.network.endEarly();
      return goesOn(stage, tab);
    },
  },
  'no-finish': {
    title: 'The model stops short, with no finish; reload',
    wanted: FIRST_WORDS,
    needsTelling: true,
    async play(stage) {
      stage.model.fault = 'stops short';
      return reloaded(await midReply(stage));
    },
  },
  reload: {
    title: 'Reload mid-reply',
    wanted: REPLY,
    play: async (stage) => goesOn(stage, await reloaded(await midReply(stage))),
  },
  'lost-run': {
    title: 'The same, and the server has lost the run',
    wanted: FIRST_WORDS,
    needsTelling: true,
    async play(stage) {
      const tab = await midReply(stage);
      await tab.reload(stage.server.restart);
      return tab;
    },
  },
  'reload-in-outage': {
    title: 'Reload mid-reply with the server out of reach, and again once it is back',
    wanted: REPLY,
    async play(stage) {
      const tab = await midReply(stage);
      stage.network.isDown = true;
      await goesOn(stage, await reloaded(tab));
      await aMoment();
      stage.network.isDown = false;
      return reloaded(tab);
    },
  },
  regenerate: {
    title: 'Regenerating fails; reload (the old reply)',
    wanted: REPLY,
    needsTelling: true,
    async play(stage) {
      const tab = await answered(stage);
      stage.model.fault = 'fails';
      await tab.regenerate();
      return reloaded(tab, timeToRecover);
    },
  },
  offline: {
    title: 'Send while offline; reload; back online (the prompt)',
    wanted: ['Lunch?'],
    async play(stage) {
      const tab = await ready(stage);
      await stage.goOffline();
      await tab.send('Lunch?');
      await reloaded(tab);
      await aMoment();
      await stage.goOnline();
      return tab;
    },
  },
  'late-tab': {
    title: 'A second tab opens mid-reply',
    wanted: REPLY,
    async play(stage) {
      await midReply(stage);
      return goesOn(stage, await stage.open());
    },
  },
  'stale-tab': {
    title: 'Two tabs send in turn; reload',
    wanted: TWO_REPLIES,
    async play(stage) {
      const [first, second] = await twoTabs(stage);
      await first.ask('Tea?');
      await aMoment();
      await second.ask('Milk?');
      return reloaded(second);
    },
  },
  'racing-tabs': {
    title: 'Two tabs send at once; reload',
    wanted: TWO_REPLIES,
    async play(stage) {
      const [first, second] = await twoTabs(stage);
      stage.model.hold();
      await first.begin('Tea?');
      await second.send('Milk?');
      await goesOn(stage, second);
      await second.sees(replyTo('Milk?'));
      return reloaded(second);
    },
  },
};
