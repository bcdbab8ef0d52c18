import type { ChatThread, Message } from 'replykeep';
import { textOf } from './chat/text.ts';
import { button, byId, el, setText } from './dom.ts';
import type { Lab } from './lab/lab.ts';
import { reloadWithoutWarning } from './leaving.ts';
import { recall, remember } from './memory.ts';
import type { Scenario } from './systems/system.ts';

/** How much of a reply is on screen when a scenario reloads the page. */
const RELOAD_AT_LENGTH = 170;

export function offerScenarios(scenarios: Scenario[], play: (scenario: Scenario) => void): void {
  for (const scenario of scenarios) {
    const { title, summary } = scenario;
    const start = (): void => play(scenario);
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

/** Plays a scenario in an empty thread. */
export async function playScenario(scenario: Scenario, chat: ChatThread, lab: Lab): Promise<void> {
  const { title, guide, prompt, faults, twist } = scenario;
  remember('scenario', { threadId: chat.id, title, guide });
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

const isOnScreen = (chat: ChatThread): boolean =>
  location.hash === `#${encodeURIComponent(chat.id)}`;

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
