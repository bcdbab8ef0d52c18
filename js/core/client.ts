import type { ThreadExport, UIMessage, UnsavedMessage } from '../generated/types.js';
import { type Backend, describeBackend } from './backend.js';
import { checkId, checkListener, checkOptions } from './check.js';
import {
  accountKey,
  type ChatClient,
  type ChatClientOptions,
  OPTION_RULES,
  SETTING_RULES,
  THREAD_RULES,
} from './client-api.js';
import { Engine, type EngineOptions } from './engine.js';
import { ChatError } from './errors.js';
import { type ChatEvent, EVENT_TYPES, toEvent } from './events.js';
import { giveHints } from './hints.js';
import { INTERNALS, type Internals } from './inspection.js';
import { Listeners } from './listeners.js';
import { isLoggingOut, logOut, logoutsEnded } from './logout.js';
import { MemoryJournal } from './memory-journal.js';
import { randomUuid } from './prompt.js';
import { Thread } from './thread.js';
import { Catalog } from './thread-list.js';
import { ThreadRegistry } from './thread-registry.js';
import type { AnyMessage, NotInferred } from './typed-message.js';

declare const process: { env: { NODE_ENV?: string } };

/** `M` is the host's word for what its messages hold. Nothing checks it at run time. */
export function createChatClient<M extends AnyMessage = UIMessage>(
  options: ChatClientOptions<NotInferred<M>>,
): ChatClient<M>;
// Last, so that `ReturnType` and `Parameters` see the default.
export function createChatClient(options: ChatClientOptions): ChatClient;
export function createChatClient(options: ChatClientOptions): ChatClient {
  checkOptions('createChatClient', options, OPTION_RULES, ['backend']);
  const account = accountKey(options.account);
  const { backend, wasm, renewAuth } = options;
  const { generateId = randomUuid, settings = {} } = options;
  checkOptions('settings', settings, SETTING_RULES);

  const threads = new ThreadRegistry();
  const catalog = new Catalog(() => engine.start());
  const listeners = new Listeners<ChatEvent>();
  const emit = (event: ChatEvent): void => listeners.notify(event);
  let isPurged = false;
  const engineOptions: EngineOptions = {
    backend,
    config: { ...describeBackend(backend, renewAuth !== undefined), settings },
    account,
    wasm,
    memory: new MemoryJournal(),
    after: logoutsEnded(),
    renewAuth,
    viewOf: (id) => threadOf(id),
    onNotice: (notice) => emit(toEvent(notice, engine.errors)),
    onCallback: (threadId, callback) => {
      if (isPurged) return;
      if (callback === 'allListed') catalog.finish();
      else if (callback === 'moreRows') threadOf(threadId).longSeed.goOn();
      else if ('listed' in callback) catalog.set(threadId, callback.listed);
      else if ('error' in callback)
        threadOf(threadId).callbacks.fail(engine.errors.toError(callback.error));
      else threadOf(threadId).callbacks.run(callback);
    },
    onFailure: (error) => {
      for (const thread of threads.values()) engine.touch(thread);
      catalog.finish();
      emit({ type: 'error', error });
    },
    onLogout: () => {
      isPurged = true;
      for (const thread of threads.values()) thread.clear();
      catalog.clear();
      // A listener may well leave the page, which must not cut the purge short.
      logoutsEnded().then(() => emit({ type: 'logout' }));
    },
  };
  const engine = new Engine(engineOptions);

  function makeThread(id: string, isTemporary = false): Thread {
    const newId = (): string => checkId('The result of generateId', generateId());
    const thread = new Thread(id, isTemporary, {
      engine,
      generateId: newId,
      body: backend.body,
      callbacks: options,
      onUsed: () => keep(thread),
      onReleased: () => threads.letGo(thread),
    });
    return thread;
  }

  /** The machine may be at work on a thread that the host has not opened. */
  function threadOf(id: string): Thread {
    return keep(threads.get(id) ?? makeThread(id));
  }

  function keep(thread: Thread): Thread {
    if (threads.keep(thread)) thread.callbacks.announce();
    return thread;
  }

  function openThread(givenId: unknown, isTemporary = false): Thread {
    const id = checkId('A thread id', givenId);
    const known = threads.get(id);
    if (isTemporary) checkTemporary(known, backend);
    const thread = known ?? makeThread(id, isTemporary);
    if (!known) engine.open(id, thread, isTemporary);
    thread.setReleased(false);
    return keep(thread);
  }

  /** Asked only while the machine is not there to say. */
  function isKept(thread: Thread): boolean {
    if (thread.isTemporary) return true;
    if (engine.hasWaitingChange(thread.id)) return false;
    return thread
      .getSnapshot()
      .messages.every(({ save }) => save.onDevice || save.state === 'confirmed');
  }

  /** An empty list must never mean that the device could not be searched. */
  async function search(ask: Parameters<Engine['report']>[0]): Promise<UnsavedMessage[]> {
    const report = await engine.report(ask);
    if (!report) throw engine.failure;
    if (report.error) throw engine.errors.toError(report.error);
    return report.unsaved;
  }

  if (typeof document !== 'undefined') engine.start();
  const internals: Internals = { engine, config: engineOptions.config, threads };
  try {
    // Bundlers replace this very expression, and so leave the hints out of a production build.
    if (process.env.NODE_ENV === 'development') giveHints(internals, listeners);
  } catch {
    // With no bundler, a browser has no `process`.
  }
  const client: ChatClient = {
    get ready() {
      return engine.start();
    },
    thread(id, threadOptions) {
      checkOptions('thread', threadOptions ?? {}, THREAD_RULES);
      const isNew = !threads.getOpen(checkId('A thread id', id));
      const thread = openThread(id, threadOptions?.temporary);
      if (threadOptions?.messages) thread.seed(threadOptions.messages, isNew);
      thread.callbacks.replace(threadOptions ?? {});
      thread.body = threadOptions?.body ?? thread.body;
      return thread;
    },
    release: (id) => threads.getOpen(checkId('A thread id', id))?.setReleased(true),
    threads: catalog,
    async exportThread(id) {
      let exported: ThreadExport | undefined;
      await openThread(id).run(() => 'export', {
        onExport: (thread) => {
          exported = thread;
        },
      });
      if (!exported) throw engine.failure;
      return exported;
    },
    importThread: (id, data) => openThread(id).run(() => ({ import: data })),
    deleteThread: (id) => openThread(id).run(() => 'deleteThread'),
    forget: (id) => openThread(id).run(() => 'forget'),
    async forgetAll() {
      // The list leaves out a thread with only missing messages, or whose copies were dropped.
      const unsaved = (await client.listUnsaved()).map(({ threadId }) => ({ id: threadId }));
      const shown = [...threads.values()].filter(
        (it) => !it.isTemporary && it.getSnapshot().messages[0],
      );
      const all = [...shown, ...unsaved, ...catalog.getSnapshot().threads];
      let failure: ChatError | undefined;
      for (const id of new Set(all.map(({ id }) => id))) {
        await client.forget(id);
        failure ??= openThread(id).getSnapshot().error;
        client.release(id);
      }
      if (failure) throw failure;
    },
    listUnsaved: () => search((runtime, ticket) => runtime.takeStock(false, ticket)),
    async dropCopies(...ids) {
      // An id that is undefined by mistake must not mean every thread.
      const id = ids.length > 0 ? checkId('A thread id', ids[0]) : '';
      await search((runtime, ticket) => runtime.dropCopies(id, ticket));
    },
    async logout() {
      if (isPurged && !isLoggingOut()) return { unsaved: [] };
      const report = await logOut(engine, engineOptions);
      isPurged = !report.error;
      return report;
    },
    isSafeToLeave: () =>
      !isLoggingOut() &&
      ![...threads.values()].some((thread) => thread.hasUnsentInput) &&
      (engine.isSafeToLeave() ?? [...threads.values()].every(isKept)),
    persist: async () => globalThis.navigator?.storage?.persist?.().catch(() => false) ?? false,
    on(type, listener) {
      if (!EVENT_TYPES.includes(type)) {
        const problem = `There is no event '${type}'. The events are ${EVENT_TYPES.join(', ')}.`;
        throw new ChatError('invalid-argument', problem);
      }
      checkListener(listener);
      const remove = listeners.add((event) => {
        if (type === event.type || type === '*') listener(event as never);
      });
      return () => void remove();
    },
    dispose() {
      for (const thread of threads.values()) thread.longSeed.finish();
      engine.dispose();
      // These prompts never reached the machine, so no later client will find them.
      for (const thread of threads.values()) if (thread.hasQueuedPrompts) engine.touch(thread);
    },
  };
  return Object.assign(client, { [INTERNALS]: internals });
}

/** Quietly keeping a thread that the host believes to be temporary would be the worse failure. */
function checkTemporary(known: Thread | undefined, backend: Backend): void {
  const refuse = (problem: string): never => {
    throw new ChatError('invalid-option', `thread: it cannot be temporary, as ${problem}.`);
  };
  if (known && !known.isTemporary) refuse(`'${known.id}' is already open as a kept thread`);
  if (backend.facts?.turnNeedsSavedPrompt) refuse('this server answers only saved prompts');
}
