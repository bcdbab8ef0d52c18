import type {
  BackendCall,
  Config,
  History,
  Keeping,
  Push,
  Regenerate,
  ReplyEvent,
  SavedBy,
  StreamFormat,
} from '../generated/types.js';
import { aBoolean, aCount, anObject, checkOptions, either, oneOf, type Rule } from './check.js';
import { ChatError } from './errors.js';

type Awaitable<T> = T | PromiseLike<T>;
type PerRole<T> = T | { prompts: T; replies: T };
export type Format = StreamFormat | 'text';
export type Body = Record<string, unknown>;

/** What the user chose for one turn. All but `headers` is fixed and journaled when they send. */
export interface TurnOptions {
  // biome-ignore lint/suspicious/noExplicitAny: with `unknown`, an interface or `object` would not fit.
  body?: Record<string, any>;
  metadata?: unknown;
  headers?: HeadersInit;
}

/** The argument of the backend's method of this name. */
export type BackendRequest<Method extends BackendCall['method']> = {
  threadId: string;
  /** Aborted after a timeout, or when the answer is no longer wanted. */
  signal: AbortSignal;
} & Omit<Extract<BackendCall, { method: Method }>, 'method' | 'options'> &
  (Method extends 'startTurn' ? Omit<TurnOptions, 'body'> & { body?: Body } : unknown);

/** A running turn. With neither `stream` nor `events`, its events are pushed or polled for. */
export interface Reply {
  /** The server's name for the turn, if it has one. */
  turnKey?: string | number;
  events?: ReplyEvent[];
  /** Bytes in the backend's `format`, or events. */
  stream?: ReadableStream<Uint8Array> | ReadableStream<ReplyEvent>;
}

/** Rows are checked when they arrive, so their static type only has to be close. */
export interface Row {
  id: string | number;
  role: string;
  parts?: readonly unknown[];
  metadata?: unknown;
}

/** A row in another library's shape, such as LangChain's. */
type ForeignRow = { role: string } | { type: string };

type RowList = readonly (Row | ForeignRow)[];

export type Rows =
  | RowList
  | { messages: RowList; hasOlder?: boolean; hasMore?: boolean; metadata?: unknown }
  | { data: RowList | { messages: RowList } }
  | { items: RowList }
  | null
  | undefined;

/** Where a backend reports what the server says of its own accord. */
export interface PushSink {
  connected(): void;
  disconnected(): void;
  events(push: Push & { threadId: string }): void;
  /** The thread's rows have changed in the store. */
  changed(threadId: string): void;
}

export interface BackendFacts {
  /** Default `'device'`. */
  savedBy?: PerRole<SavedBy>;
  /** Whether saving the same id twice leaves one row. Default false. */
  idempotentSaves?: PerRole<boolean>;
  /** Whether a read shows every write that came before it, so a repair need not wait. Default false. */
  freshReads?: boolean;
  /** Whether the server changes stored text on purpose, so that its row always wins. Default false. */
  rewritesText?: boolean;
  /** Whether a save puts its row right after `after`, and not always last. Default false. */
  savesInPlace?: boolean;
  /** Whether starting the same `turnId` twice generates once. Default false. */
  idempotentTurns?: boolean;
  /** Whether `startTurn` needs the whole thread or only the prompt. Default `'all'`. */
  history?: History;
  /** Whether the prompt must be saved before its turn starts. Default false. */
  turnNeedsSavedPrompt?: boolean;
  /** Which replies can be generated again, or `'as-edit'` to ask with an edit. Default `'any'`. */
  regenerate?: Regenerate;
  /** Whether `startTurn` takes an edit: a prompt sent again under its old id. Default false. */
  edits?: boolean;
  /** Whether `startTurn` can go on from a reply that was cut short. Default false. */
  continues?: boolean;
  /** Whether to delete a regenerated reply's old row. Default true, if rows can be deleted. */
  deleteReplaced?: boolean;
  /** How often to call `resumeTurn` for a turn that has no stream. */
  pollEveryMs?: number;
  /** The format of byte streams. Default `'ai-sdk'`. */
  format?: Format;
}

/**
 * Translates between the runtime and one kind of server. It holds no retry, timer or merge logic.
 * A method that fails throws a `ChatError`, whose code says what may be done about it.
 */
export interface Backend {
  /** Tells a site's backends apart: a thread that the device holds for another is refused. */
  name?: string;
  facts?: BackendFacts;
  /** Extra fields for every turn, read when the user sends. */
  body?: Body | (() => Body) | undefined;
  startTurn(request: BackendRequest<'startTurn'>): Awaitable<Reply>;
  /** Gives the running turn from its start, or null if none is running. */
  resumeTurn?(request: BackendRequest<'resumeTurn'>): Awaitable<Reply | null>;
  stopTurn?(request: BackendRequest<'stopTurn'>): Awaitable<unknown>;
  /** Gives the newest page, or the one before `before`, oldest row first. */
  loadMessages?(request: BackendRequest<'loadMessages'>): Awaitable<Rows>;
  /** Returns `{ id }` if the store has given the row an id of its own. */
  saveMessage?(request: BackendRequest<'saveMessage'>): Awaitable<unknown>;
  deleteMessage?(request: BackendRequest<'deleteMessage'>): Awaitable<unknown>;
  deleteThread?(request: BackendRequest<'deleteThread'>): Awaitable<unknown>;
  /** Gives a second store's copy of a reply that the main store lacks. Its `id` may be empty. */
  recoverReply?(request: BackendRequest<'recoverReply'>): Awaitable<Row | null>;
  /**
   * Any request that changes nothing, to learn if the server is in reach while the browser says
   * that it is offline. Needed only if there is neither `loadMessages` nor `resumeTurn`.
   */
  ping?(request: BackendRequest<'ping'>): Awaitable<unknown>;
  /** Opens the channel for pushed events, and returns what closes it. */
  connect?(sink: PushSink): () => void;
  /** Called for each open thread after every `connected()`, before the thread is read. */
  watchThread?(request: BackendRequest<'watchThread'>): Awaitable<unknown>;
}

export const aSavedBy = oneOf('device', 'client', 'server', 'both');
export const aHistory = oneOf('all', 'last');
export const aRegenerate = oneOf('any', 'last', 'never', 'as-edit');
export const aFormat = oneOf(
  'ai-sdk',
  'ag-ui',
  'openai-chat',
  'openai-responses',
  'anthropic',
  'text',
);

const FACT_RULES: Record<keyof BackendFacts, Rule> = {
  savedBy: either(aSavedBy, anObject),
  idempotentSaves: either(aBoolean, anObject),
  freshReads: aBoolean,
  rewritesText: aBoolean,
  savesInPlace: aBoolean,
  idempotentTurns: aBoolean,
  history: aHistory,
  turnNeedsSavedPrompt: aBoolean,
  regenerate: aRegenerate,
  edits: aBoolean,
  continues: aBoolean,
  deleteReplaced: aBoolean,
  pollEveryMs: aCount,
  format: aFormat,
};

const STORE_METHODS = ['loadMessages', 'saveMessage', 'deleteMessage', 'deleteThread'] as const;

function perRole<T extends string | boolean>(name: string, value: PerRole<T>, check: Rule) {
  const roles = typeof value === 'object' ? value : { prompts: value, replies: value };
  const rules = { prompts: check, replies: check };
  checkOptions(`backend.facts.${name}`, roles, rules, ['prompts', 'replies']);
  return roles;
}

/** What the machine needs to know of a backend. Throws if its facts and methods do not agree. */
export function describeBackend(backend: Backend, renewAuth: boolean): Omit<Config, 'settings'> {
  const { facts = {} } = backend;
  checkOptions('backend.facts', facts, FACT_RULES);
  const savedBy = perRole('savedBy', facts.savedBy ?? 'device', aSavedBy);
  const idempotent = perRole('idempotentSaves', facts.idempotentSaves ?? false, aBoolean);
  const keeping = (role: 'prompts' | 'replies'): Keeping => ({
    savedBy: savedBy[role],
    idempotent: idempotent[role],
  });
  const has = (method: keyof Backend): boolean => typeof backend[method] === 'function';
  const writers = Object.values(savedBy);
  const needs = (isMet: boolean, problem: string): void => {
    if (!isMet) throw new ChatError('invalid-option', `backend: ${problem}`);
  };
  const isOnDevice = savedBy.replies === 'device';
  needs(has('startTurn'), 'it has no startTurn. Did you mean to pass httpBackend({ api })?');
  needs(isOnDevice === (savedBy.prompts === 'device'), "'device' cannot keep only one role.");
  needs(isOnDevice || has('loadMessages'), `savedBy '${savedBy.replies}' needs loadMessages.`);
  for (const method of STORE_METHODS.filter(has)) {
    needs(!isOnDevice, `${method} needs a savedBy other than 'device', which never calls it.`);
  }
  for (const writer of writers.filter((each) => each === 'client' || each === 'both')) {
    needs(has('saveMessage'), `savedBy '${writer}' needs saveMessage.`);
  }
  return {
    backend: backend.name ?? '',
    facts: {
      prompts: keeping('prompts'),
      replies: keeping('replies'),
      // Plain text reaches the machine as events, and its requests are the AI SDK's.
      format: (facts.format !== 'text' && facts.format) || 'ai-sdk',
      history: facts.history ?? 'all',
      regenerate: facts.regenerate ?? 'any',
      edits: facts.edits ?? false,
      continues: facts.continues ?? false,
      idempotentTurns: facts.idempotentTurns ?? false,
      turnNeedsSavedPrompt: facts.turnNeedsSavedPrompt ?? false,
      deleteReplaced: facts.deleteReplaced ?? true,
      freshReads: facts.freshReads ?? false,
      rewritesText: facts.rewritesText ?? false,
      savesInPlace: facts.savesInPlace ?? false,
      pollEveryMs: facts.pollEveryMs,
    },
    can: {
      connect: has('connect'),
      watchThread: has('watchThread'),
      ping: has('ping'),
      resumeTurn: has('resumeTurn'),
      stopTurn: has('stopTurn'),
      recoverReply: has('recoverReply'),
      saveMessage: has('saveMessage'),
      deleteMessage: has('deleteMessage'),
      deleteThread: has('deleteThread'),
      renewAuth,
    },
  };
}
