import type { Backend, BackendRequest, Format, Reply, Rows } from '../../core/backend.js';
import { afterTruncating, ChatError } from '../../core/errors.js';
import { follow } from '../../core/progress.js';
import { agUi } from './ag-ui.js';
import { forAiSdk } from './ai-sdk.js';
import { anthropic } from './anthropic.js';
import type { BuildRequest } from './history.js';
import { openAiChat } from './openai-chat.js';
import { openAiResponses } from './openai-responses.js';
import { checkHttpOptions, type HttpBackendOptions, type PreparedRequest } from './options.js';
import {
  type Awaitable,
  bareUrl,
  classify,
  exchange,
  label,
  type Outgoing,
  resolveAccess,
  route,
  send,
  statusOf,
  toHeaders,
} from './request.js';
import { isHtml, misfit, readJson, refusal } from './response.js';

/** What a route or its function gave, and what to call that in an error. */
interface Result {
  what: string;
  value: unknown;
}

const BUILDERS: Partial<Record<Format, BuildRequest>> = {
  'ag-ui': agUi,
  'openai-chat': openAiChat,
  'openai-responses': openAiResponses,
  anthropic,
};

/** AG-UI's encoder answers a request that accepts anything in protobuf. */
const acceptOf = ({ format }: HttpBackendOptions) => format === 'ag-ui' && 'text/event-stream';

/** A backend for a chat route, and for the rest of `docs/http.md` if the server has it. */
export function httpBackend(options: HttpBackendOptions = {}): Backend {
  checkHttpOptions(options);
  const api = String(options.api ?? '/api/chat').trim();
  const savedBy = options.savedBy ?? (options.loadMessages ? 'server' : 'device');
  const hasStore = savedBy !== 'device';
  // A history of the host's own shape says that the contract's other routes are not there.
  const hasWritingRoutes = hasStore && !options.loadMessages;
  // Such a response has routes of its own, under the id that is its turn's key.
  const isInBackground = (turnKey?: string): turnKey is string =>
    options.format === 'openai-responses' && Boolean(turnKey);

  /** One method: the host's function if it gave one, else the contract's route if that is on. */
  function method<Request extends { threadId: string; signal: AbortSignal }, T>(
    name: keyof HttpBackendOptions,
    isOn: boolean,
    toOutgoing: (request: Request, thread: string) => Outgoing,
    read: (result: Result) => Promise<T>,
  ): ((request: Request) => Promise<T>) | undefined {
    const custom = options[name] as ((request: Request) => Awaitable<unknown>) | false | undefined;
    if (custom === false || !(custom || isOn)) return undefined;
    const classifyError = (error: unknown) =>
      options.classifyError?.(error) ?? (saysNoRoute(name, error) ? 'unsupported' : undefined);
    const own = { ...options, classifyError };
    return async (request) => {
      if (custom) {
        const value = await attempt(own, () => custom(request));
        return read({ what: name, value: follow(value, request.signal) });
      }
      const outgoing = toOutgoing(request, route(api, [request.threadId]));
      const value = await exchange(own, { ...outgoing, signal: request.signal });
      return read({ what: label(outgoing), value });
    };
  }

  return {
    name: options.name ?? bareUrl(api),
    facts: {
      savedBy,
      format: options.format,
      history: options.history,
      regenerate: options.regenerate,
      edits: options.edits ?? true,
      // Given half a reply, OpenAI's models begin it again.
      continues: !options.format?.startsWith('openai'),
      idempotentTurns: options.idempotentTurns,
      idempotentSaves: options.idempotentSaves ?? !options.saveMessage,
      freshReads: options.freshReads,
      rewritesText: options.rewritesText,
      savesInPlace: options.savesInPlace ?? !options.saveMessage,
      deleteReplaced: savedBy !== 'server' || Boolean(options.deleteMessage),
    },
    body: options.body,
    startTurn: (request) => startTurn(options, api, request),
    ping: ({ signal }) => send(options, { method: 'HEAD', url: api, signal }),
    resumeTurn: method(
      'resumeStream',
      true,
      ({ turnKey }, thread) => ({
        method: 'GET',
        url: isInBackground(turnKey)
          ? route(api, [turnKey], { stream: 'true' })
          : route(thread, ['stream']),
        accept: acceptOf(options),
      }),
      readResumed,
    ),
    stopTurn: method(
      'stopTurn',
      true,
      ({ messageId, turnId, turnKey }, thread) =>
        isInBackground(turnKey)
          ? { method: 'POST', url: route(api, [turnKey, 'cancel']) }
          : { method: 'POST', url: route(thread, ['stop']), json: { messageId, turnId } },
      (result) => readReceipt(requireRoute(result)),
    ),
    loadMessages: method(
      'loadMessages',
      hasStore,
      ({ limit, before }, thread) => ({
        method: 'GET',
        url: route(thread, ['messages'], { limit, before }),
      }),
      readRows,
    ),
    saveMessage: method(
      'saveMessage',
      hasWritingRoutes,
      ({ message, after }, thread) => ({
        method: 'PUT',
        url: route(thread, ['messages', message.id], { after }),
        json: message,
      }),
      readReceipt,
    ),
    deleteMessage: method(
      'deleteMessage',
      hasWritingRoutes,
      ({ messageId }, thread) => ({
        method: 'DELETE',
        url: route(thread, ['messages', messageId]),
      }),
      readReceipt,
    ),
    deleteThread: method(
      'deleteThread',
      hasWritingRoutes,
      (_, thread) => ({ method: 'DELETE', url: thread }),
      readReceipt,
    ),
  };
}

async function attempt<T>(
  options: HttpBackendOptions,
  action: () => Awaitable<T>,
  fallback: 'unknown' | 'permanent' = 'unknown',
): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw classify(options, error, fallback);
  }
}

async function startTurn(
  options: HttpBackendOptions,
  api: string,
  request: BackendRequest<'startTurn'>,
): Promise<Reply> {
  const { threadId: id, messages, trigger, messageId, turnId, body = {}, signal } = request;
  const { headers, credentials } = await resolveAccess(options, request.headers);
  const build = BUILDERS[options.format as Format];
  const turn = {
    id,
    messages: build ? messages : messages.map(forAiSdk),
    trigger,
    messageId,
    turnId,
  };
  const context = { api, credentials, requestMetadata: request.metadata };
  const prepare = async (): Promise<PreparedRequest> => {
    const built = build?.(turn, body);
    const given = { body: built ?? body, headers: Object.fromEntries(headers) };
    const prepared = await options.prepareSendMessagesRequest?.({ ...turn, ...context, ...given });
    const checked = checkPrepared(prepared);
    return { ...checked, body: checked?.body ?? built ?? { ...body, ...turn } };
  };
  const prepared = await attempt(options, prepare, 'permanent');
  const truncates = request.truncate && messageId !== undefined;
  if (truncates) await truncate(options, { threadId: id, messageId, signal });
  const json = prepared.body;
  const outgoing: Outgoing = {
    method: 'POST',
    url: prepared.api ?? api,
    json,
    signal,
    accept: acceptOf(options),
  };
  const response = await send(options, outgoing, {
    headers: prepared.headers ? toHeaders(prepared.headers) : headers,
    credentials: prepared.credentials ?? credentials,
  }).catch((error: ChatError) => {
    if (truncates) afterTruncating.add(error);
    throw error;
  });
  // Any other format tells it by its first line. This one would show it as the reply.
  if (options.format === 'text' && response.headers.has('x-vercel-ai-data-stream')) {
    response.body?.cancel().catch(() => {});
    throw new ChatError('invalid-response', 'The response is an AI SDK 4 data stream.');
  }
  if (response.body && !isHtml(response)) return { stream: response.body };
  throw misfit(label(outgoing), 'an event stream', response, await response.text());
}

async function truncate(
  options: HttpBackendOptions,
  request: Parameters<NonNullable<HttpBackendOptions['truncate']>>[0],
): Promise<void> {
  const call = async () =>
    readReceipt({ what: 'truncate', value: await options.truncate?.(request) });
  await attempt(options, call).catch((error: ChatError) => {
    // An earlier attempt may have deleted the prompt already.
    if (error.code === 'gone' || error.status === 404) return;
    // However it failed, the turn has certainly not started.
    if (error.code !== 'unknown') throw error;
    throw new ChatError('transient', error.message, { cause: error });
  });
}

function checkPrepared(prepared: PreparedRequest | undefined): PreparedRequest | undefined {
  if (!prepared) return undefined;
  const { body, api, headers, credentials, ...rest } = prepared;
  if (body === undefined ? Object.keys(rest).length > 0 : typeof body !== 'object') {
    const problem = 'prepareSendMessagesRequest must return { body }, where `body` is an object.';
    throw new ChatError('invalid-option', problem);
  }
  // A copy, so that a body which is not JSON fails here, where nothing can have been sent.
  return { ...prepared, body: body && JSON.parse(JSON.stringify(body)) };
}

/** `instanceof` would miss the responses of another realm or of a polyfill. */
function isResponse(value: unknown): value is Response {
  return typeof (value as Partial<Response> | null | undefined)?.arrayBuffer === 'function';
}

/** Resume and stop are optional routes. A site with no such route says so in these ways. */
function requireRoute(result: Result): Result {
  const { what, value } = result;
  if (isResponse(value) && (value.status === 404 || (value.ok && isHtml(value)))) {
    value.body?.cancel().catch(() => {});
    throw new ChatError('unsupported', `${what} is not a route.`, { status: value.status });
  }
  return result;
}

/** The same, as it reaches us through a `fetch` that throws on a refusal. */
function saysNoRoute(name: keyof HttpBackendOptions, error: unknown): boolean {
  // A SyntaxError means that it read an error page as JSON, which has lost us the status.
  const isNotFound = statusOf(error) === 404 || (error as Error | null)?.name === 'SyntaxError';
  return isNotFound && (name === 'resumeStream' || name === 'stopTurn');
}

async function readResumed(result: Result): Promise<Reply | null> {
  const { what, value } = requireRoute(result);
  if (isResponse(value) && !value.ok) throw await refusal(what, value);
  const stream = isResponse(value) ? value.status !== 204 && value.body : value;
  return stream ? { stream: stream as ReadableStream<Uint8Array> } : null;
}

async function readRows({ what, value }: Result): Promise<Rows> {
  if (!isResponse(value)) return value as Rows;
  if (!value.ok) throw await refusal(what, value);
  return value.status === 204 ? null : ((await readJson(what, value)) as Rows);
}

/** The body of a response proves nothing, so it is not looked at. */
async function readReceipt({ what, value }: Result): Promise<unknown> {
  if (!isResponse(value)) return value;
  if (!value.ok) throw await refusal(what, value);
  // Reading it to the end frees the connection for the next request.
  value.arrayBuffer().catch(() => {});
}
