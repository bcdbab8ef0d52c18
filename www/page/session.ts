import {
  type BackendFacts,
  type ChatClient,
  type ChatThread,
  createChatClient,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type SavedBy,
  type Snapshot,
} from 'replykeep';
import { type Devtools, mountDevtools } from 'replykeep/devtools';
import type { SystemInfo } from '../server/controls.ts';
import { logEvent, loggingFetch } from './lab/activity.ts';
import type { ChatSystem } from './systems/system.ts';

/** Shorter than the defaults, so that each recovery plays out while someone is watching. */
const SETTINGS = {
  absentSpanMs: 1500,
  backoffMaxMs: 3000,
  silenceMs: 5000,
  longestTurnMs: 30_000,
};

/** The page's use of replykeep: one client, and the thread that is on screen. */
export class Session {
  readonly client: ChatClient;
  readonly info: SystemInfo;
  readonly facts: BackendFacts;
  readonly savedBy: SavedBy;
  readonly #devtools: Devtools;
  #unsubscribe = (): void => {};

  static async start(system: ChatSystem, info: SystemInfo, savedBy: SavedBy): Promise<Session> {
    const backend = await system.createBackend({ ...info, savedBy, fetch: loggingFetch });
    const client = createChatClient({
      account: false,
      backend,
      settings: SETTINGS,
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    });
    client.on('*', logEvent);
    return new Session(client, info, savedBy, backend.facts ?? {});
  }

  private constructor(client: ChatClient, info: SystemInfo, savedBy: SavedBy, facts: BackendFacts) {
    this.client = client;
    this.info = info;
    this.savedBy = savedBy;
    this.facts = facts;
    this.#devtools = mountDevtools(client);
  }

  /** Renders this thread from now on, in place of the last one. */
  show(threadId: string, render: (snapshot: Snapshot, chat: ChatThread) => void): ChatThread {
    this.#unsubscribe();
    const chat = this.client.thread(threadId);
    this.#unsubscribe = chat.subscribe(() => render(chat.getSnapshot(), chat));
    render(chat.getSnapshot(), chat);
    return chat;
  }

  end(): void {
    this.#unsubscribe();
    this.#devtools.unmount();
    this.client.dispose();
  }
}
