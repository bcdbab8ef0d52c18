import type { ChatThread, Message } from 'replykeep';
import { threadInAddress } from './address.ts';
import { textOf } from './chat/text.ts';
import { button, byId, el, oneAtATime, setText } from './dom.ts';
import type { FaultSettings } from './lab/back-door.ts';
import type { Lab } from './lab/lab.ts';
import { reloadWithoutWarning } from './leaving.ts';
import { recall, remember } from './memory.ts';
import type { Scenario } from './systems/system.ts';

/** How much of a reply is on screen when a scenario reloads the page. */
const RELOAD_AT_LENGTH = 170;

export function offerScenarios(
  scenarios: Scenario[],
  play: (scenario: Scenario) => Promise<void>,
): void {
  for (const scenario of scenarios) {
    const { title, summary } = scenario;
    const start = oneAtATime(() => play(scenario));
    const card = button('card', start, el('b', {}, title), el('span', {}, summary));
    byId('scenario-cards').append(el('li', {}, card));
    byId('scenario-list').append(el('li', {}, button('', start, title)));
  }
}

/** Explains the scenario that was last played, as long as its thread is the one on screen. */
export function showGuide(threadId: string): void {
  const last = recall('scenario', { threadId: '', title: '', guide: '' });
  byId('guide').hidden = last.threadId !== threadId;
  setText(byId('guide-title'), last.title);
  setText(byId('guide-text'), last.guide);
}

/** Switches off the faults that were meant for another thread alone. */
export async function endLeftScenario(threadId: string, lab: Lab): Promise<void> {
  const own = recall<{ threadId: string; faults: FaultSettings } | null>('own faults', null);
  if (!own || own.threadId === threadId || !lab.hasAll(own.faults)) return;
  remember('own faults', undefined);
  await lab.switchOff(own.faults);
}

/** Plays a scenario in an empty thread. */
export async function playScenario(scenario: Scenario, chat: ChatThread, lab: Lab): Promise<void> {
  const { title, guide, prompt, faults, twist } = scenario;
  remember('scenario', { threadId: chat.id, title, guide });
  if (scenario.endsWithThread) remember('own faults', { threadId: chat.id, faults });
  showGuide(chat.id);
  await lab.setOnly(twist === 'regenerate' ? {} : faults);
  chat.sendMessage({ text: prompt });
  if (twist === 'reload') {
    await replyOf(chat, (reply) => textOf(reply).length > RELOAD_AT_LENGTH);
    if (isOnScreen(chat)) reloadWithoutWarning();
  }
  if (twist === 'regenerate') {
    await replyOf(chat, (reply) => reply.save.state === 'confirmed');
    if (!isOnScreen(chat)) return;
    await lab.setOnly(faults);
    chat.regenerate();
  }
}

const isOnScreen = (chat: ChatThread): boolean => threadInAddress() === chat.id;

/** Resolves once the thread's first reply passes the test. */
function replyOf(chat: ChatThread, test: (reply: Message) => boolean): Promise<void> {
  return new Promise((resolve) => {
    const unsubscribe = chat.subscribe(() => {
      const { messages } = chat.getSnapshot();
      if (messages.length !== 2 || !test(messages[1] as Message)) return;
      unsubscribe();
      resolve();
    });
  });
}
