import type { ChatThread, SavedBy, Snapshot } from 'replykeep';
import type { SystemInfo } from '../server/controls.ts';
import { Composer } from './chat/composer.ts';
import { offerSuggestions } from './chat/suggestions.ts';
import { isGenerating, shortenIds } from './chat/text.ts';
import { ThreadList } from './chat/thread-list.ts';
import { Transcript } from './chat/transcript.ts';
import { offerSavedBy, showConnection, showPane, showSavedBy } from './chrome.ts';
import { byId, setText } from './dom.ts';
import type { BackDoor } from './lab/back-door.ts';
import { Lab } from './lab/lab.ts';
import { warnBeforeLeaving } from './leaving.ts';
import { recall, remember } from './memory.ts';
import { offerScenarios, playScenario, showGuide } from './scenarios.ts';
import { Session } from './session.ts';
import type { ChatSystem, Scenario } from './systems/system.ts';

const threadInAddress = (): string => decodeURIComponent(location.hash.slice(1));

/** Puts the page together around one chat system. */
export async function startApp(system: ChatSystem, door: BackDoor, info: SystemInfo) {
  let session = await Session.start(system, info, recall<SavedBy>(`savedBy ${system.id}`, 'both'));
  let chat: ChatThread;

  const lab = new Lab(door, system.faults);
  const transcript = new Transcript();
  const threads = new ThreadList({
    rename: (threadId, title) => session.client.thread(threadId).setTitle(title),
    remove: deleteThread,
  });
  const composer = new Composer(system.takesFiles ?? false, {
    send: (prompt) => chat.sendMessage(prompt),
    stop: () => chat.stop(),
  });

  function render(snapshot: Snapshot, thread: ChatThread): void {
    transcript.render(snapshot, thread, session);
    composer.render(isGenerating(snapshot));
    showConnection(snapshot.connection);
    setText(byId('error'), shortenIds(snapshot.error?.message ?? ''));
  }

  function show(threadId: string): void {
    threads.select(threadId);
    chat = session.show(threadId, render);
    lab.watch(chat);
    showGuide(threadId);
    showSavedBy(session.savedBy);
  }

  function enter(threadId: string): void {
    show(threadId);
    showPane('chat');
    // On a touch screen, the focus would raise a keyboard over the chat.
    if (matchMedia('(hover: hover)').matches) composer.focus();
  }

  async function newThread(step: 'pushState' | 'replaceState'): Promise<void> {
    const threadId = await door.createThread();
    history[step](null, '', `#${encodeURIComponent(threadId)}`);
    enter(threadId);
  }

  async function followAddress(): Promise<void> {
    if (threadInAddress()) enter(threadInAddress());
    else await newThread('replaceState');
  }

  async function deleteThread(threadId: string): Promise<void> {
    if (threadId === chat.id) await newThread('replaceState');
    await session.client.deleteThread(threadId);
  }

  async function changeSavedBy(savedBy: SavedBy): Promise<void> {
    if (savedBy === session.savedBy) return;
    const next = await Session.start(system, info, savedBy);
    session.end();
    session = next;
    threads.follow(session.client.threads);
    remember(`savedBy ${system.id}`, savedBy);
  }

  async function play(scenario: Scenario): Promise<void> {
    await changeSavedBy(scenario.savedBy ?? 'both');
    await newThread('pushState');
    await playScenario(scenario, chat, lab);
  }

  async function fixAndRetry(): Promise<void> {
    await lab.setOnly({});
    for (const { id, save } of chat.getSnapshot().messages) {
      if (save.state === 'retrying' || save.state === 'unsaved') chat.retry(id);
    }
    composer.focus();
  }

  if (system.offersSavedBy) offerSavedBy((value) => changeSavedBy(value).then(() => show(chat.id)));
  threads.follow(session.client.threads);
  await followAddress();
  addEventListener('hashchange', followAddress);
  warnBeforeLeaving(() => session.client.isSafeToLeave());
  offerScenarios(system.scenarios, play);
  offerSuggestions(system.suggestions ?? [], (prompt) => chat.sendMessage(prompt));
  byId('new-thread').onclick = () => newThread('pushState');
  byId('guide-heal').onclick = fixAndRetry;
}
