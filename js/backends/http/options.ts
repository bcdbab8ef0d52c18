import {
  aFormat,
  aHistory,
  aRegenerate,
  aSavedBy,
  type BackendRequest,
  type Body,
  type Format,
  type Rows,
} from '../../core/backend.js';
import {
  aBoolean,
  aFunction,
  anId,
  anObject,
  aString,
  aUrl,
  checkOptions,
  either,
  oneOf,
  type Rule,
} from '../../core/check.js';
import type { History, Regenerate, SavedBy, Trigger, UIMessage } from '../../generated/types.js';
import { type Awaitable, CONNECTION_RULES, type ConnectionOptions } from './request.js';

/** A function in place of a route. It may return its result, or the `Response` of a `fetch`. */
type Route<Request, Result = unknown> = (request: Request) => Awaitable<Result | Response>;

export interface PreparedRequest {
  body: object;
  headers?: HeadersInit;
  credentials?: RequestCredentials;
  api?: string;
}

export interface RequestToPrepare {
  api: string;
  id: string;
  messages: UIMessage[];
  /** The extra fields. Outside `'ai-sdk'` and `'text'`, the whole request with those in it. */
  body: Body;
  headers: Record<string, string>;
  credentials: RequestCredentials | undefined;
  requestMetadata: unknown;
  trigger: Trigger;
  messageId: string | undefined;
  turnId: string;
}

export interface HttpBackendOptions extends ConnectionOptions {
  /** Default `'/api/chat'`. */
  api?: string | URL;
  /** What the device knows this backend by. Default: `api`. Give the old one if the route moves. */
  name?: string;
  /** Default `'device'`, or `'server'` if `loadMessages` is given. */
  savedBy?: SavedBy;
  /** Of both the request and the stream. Default `'ai-sdk'`. */
  format?: Format;
  /** Extra fields for every turn, read when the user sends. */
  body?: Body | (() => Body);
  /** `'last'` posts only the prompt. Default `'all'`. */
  history?: History;
  /** Which replies the server can generate again, or `'as-edit'` to ask with an edit. Default `'any'`. */
  regenerate?: Regenerate;
  /** False if the server cannot replace a prompt. */
  edits?: boolean;
  /** True if a repeated `turnId` starts nothing, and replays that turn. */
  idempotentTurns?: boolean;
  /** True if a save replaces the row with its id. Default false for a `saveMessage` function. */
  idempotentSaves?: boolean;
  /** True if a read shows every write that came before it: there is no cache and no replica. */
  freshReads?: boolean;
  /** True if the server changes the text that it stores on purpose, so that its row always wins. */
  rewritesText?: boolean;
  /** True if a `saveMessage` function puts its row right after `after`. Backfill needs that. */
  savesInPlace?: boolean;
  prepareSendMessagesRequest?: (request: RequestToPrepare) => Awaitable<PreparedRequest>;
  /** Deletes a prompt and all that follows it, for a server that needs that before an edit. */
  truncate?: Route<{ threadId: string; messageId: string; signal: AbortSignal }>;
  loadMessages?: Route<BackendRequest<'loadMessages'>, Rows>;
  saveMessage?: Route<BackendRequest<'saveMessage'>> | false;
  deleteMessage?: Route<BackendRequest<'deleteMessage'>> | false;
  deleteThread?: Route<BackendRequest<'deleteThread'>> | false;
  resumeStream?: Route<BackendRequest<'resumeTurn'>, ReadableStream<Uint8Array> | null> | false;
  stopTurn?: Route<BackendRequest<'stopTurn'>> | false;
}

const aRoute = either(aFunction, oneOf(false));

export const HTTP_RULES: Record<keyof HttpBackendOptions, Rule> = {
  api: either(anId, aUrl),
  name: aString,
  savedBy: aSavedBy,
  format: aFormat,
  body: either(anObject, aFunction),
  history: aHistory,
  regenerate: aRegenerate,
  edits: aBoolean,
  idempotentTurns: aBoolean,
  idempotentSaves: aBoolean,
  freshReads: aBoolean,
  rewritesText: aBoolean,
  savesInPlace: aBoolean,
  ...CONNECTION_RULES,
  prepareSendMessagesRequest: aFunction,
  truncate: aFunction,
  loadMessages: aFunction,
  saveMessage: aRoute,
  deleteMessage: aRoute,
  deleteThread: aRoute,
  resumeStream: aRoute,
  stopTurn: aRoute,
};

export function checkHttpOptions(options: HttpBackendOptions): void {
  checkOptions('httpBackend', options, HTTP_RULES);
}
