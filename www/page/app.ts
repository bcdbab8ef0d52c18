import type { ChatThread, Snapshot } from 'replykeep';
import type { SystemInfo } from '../server/controls.ts';
import { addressOf, threadInAddress } from './address.ts';
import { Composer } from './chat/composer.ts';
import { DeletedThreads } from './chat/deleted-threads.ts';
import { Drafts, NO_DRAFT } from './chat/drafts.ts';
import { offerSuggestions } from './chat/suggestions.ts';
import { isGenerating, shortenIds } from './chat/text.ts';
import { ThreadList } from './chat/thread-list.ts';
import { Transcript } from './chat/transcript.ts';
import { offerSavedBy, showConnection, showDeleted, showPane, showSavedBy } from './chrome.ts';
import { byId, oneAtATime } from './dom.ts';
import { showPageError, showThreadError } from './errors.ts';
import type { BackDoor } from './lab/back-door.ts';
import { Lab } from './lab/lab.ts';
import { warnBeforeLeaving } from './leaving.ts';
import { chooseSavedBy, pinSavedBy, savedByIn } from './saved-by.ts';
import { endLeftScenario, offerScenarios, playScenario, showGuide } from './scenarios.ts';
import { Session } from './session.ts';
import type { ChatSystem, Scenario } from './systems/system.ts';

/** Puts the page together around one chat system. */
export async function startApp(system: ChatSystem, door: BackDoor, firstInfo: SystemInfo) {
  let info = firstInfo;
  let session = await Session.start(system, info, savedByIn(system.id, threadInAddress() ?? ''));
  let chat: ChatThread;

  const lab = new Lab(door, system.faults, followSystem);
  const transcript = new Transcript();
  const drafts = new Drafts(system.id);
  const deleted = new DeletedThreads(system.id, () => chat && showDeleted(deleted.has(chat)));
  const threads = new ThreadList({
    enter,
    rename: (threadId, title) => session.client.thread(threadId).setTitle(title),
    remove: deleteThread,
  });
  const composer = new Composer(system.takesFiles ?? false, {
    send: (prompt) => chat.sendMessage(prompt),
    stop: () => chat.stop(),
    keep: (draft) => drafts.set(chat.id, draft),
  });

  function render(snapshot: Snapshot, thread: ChatThread): void {
    transcript.render(snapshot, thread, session);
    composer.render(isGenerating(snapshot));
    showDeleted(deleted.has(thread));
    showConnection(snapshot.connection);
    showThreadError(shortenIds(snapshot.error?.message ?? ''));
  }

  /** A backend is fixed for a client's life, so another `savedBy` or port takes another client. */
  async function prepareSession(threadId: string): Promise<void> {
    const savedBy = savedByIn(system.id, threadId);
    if (savedBy === session.savedBy && info.url === session.info.url) return;
    const next = await Session.start(system, info, savedBy);
    session.end();
    session = next;
    threads.follow(session.client);
  }

  async function show(threadId: string): Promise<void> {
    await prepareSession(threadId);
    // What was typed before the first thread was ready is its draft.
    if (chat || !composer.hasText) composer.restore(drafts.get(threadId));
    threads.select(threadId);
    chat = session.show(threadId, render);
    lab.watch(chat);
    showGuide(threadId);
    showSavedBy(session.savedBy);
    showPageError('');
  }

  async function enter(threadId: string): Promise<void> {
    if (threadId !== chat?.id) await show(threadId);
    showPane('chat');
    // On a touch screen, the focus would raise a keyboard over the chat.
    if (matchMedia('(hover: hover)').matches) composer.focus();
    endLeftScenario(threadId, lab);
  }

  async function newThread(step: 'pushState' | 'replaceState', scenario?: Scenario): Promise<void> {
    const thread = await door.createThread();
    if (thread.url !== info.url) info = await door.info();
    if (scenario) pinSavedBy(system.id, thread.id, scenario.savedBy ?? 'both');
    history[step](null, '', addressOf(thread.id));
    await enter(thread.id);
  }

  function followAddress(): Promise<void> {
    const threadId = threadInAddress();
    return threadId ? enter(threadId) : newThread('replaceState');
  }

  /** A double gets another port whenever the demo's server starts. */
  async function followSystem(url: string | undefined): Promise<void> {
    if (url === info.url) return;
    info = await door.info();
    await show(threadInAddress() ?? chat.id);
  }

  async function deleteThread(threadId: string): Promise<void> {
    if (threadId === chat.id) await newThread('replaceState');
    deleted.add(threadId);
    drafts.set(threadId, NO_DRAFT);
    await session.client.deleteThread(threadId);
  }

  async function play(scenario: Scenario): Promise<void> {
    await newThread('pushState', scenario);
    // It goes on for as long as its reply does, and another may be started meanwhile.
    playScenario(scenario, chat, lab);
  }

  async function fixAndRetry(): Promise<void> {
    await lab.setOnly({});
    for (const { id, save } of chat.getSnapshot().messages) {
      if (save.state === 'retrying' || save.actions.includes('retry')) chat.retry(id);
    }
    composer.focus();
  }

  if (system.offersSavedBy) {
    offerSavedBy((savedBy) => {
      chooseSavedBy(system.id, chat.id, savedBy);
      show(chat.id);
    });
  }
  threads.follow(session.client);
  addEventListener('hashchange', followAddress);
  await followAddress();
  warnBeforeLeaving(() => session.client.isSafeToLeave() && !drafts.hasFiles);
  offerScenarios(system.scenarios, play);
  offerSuggestions(system.suggestions ?? [], (prompt) => chat.sendMessage(prompt));
  byId('new-thread').onclick = oneAtATime(() => newThread('pushState'));
  byId('leave-deleted').onclick = byId('new-thread').onclick;
  byId('guide-heal').onclick = fixAndRetry;
}
