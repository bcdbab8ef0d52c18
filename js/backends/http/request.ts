import { aFunction, anObject, either, oneOf, type Rule, rule } from '../../core/check.js';
import { ChatError, messageOf, type RequestErrorCode } from '../../core/errors.js';
import { follow } from '../../core/progress.js';
import { codeOfStatus, refusal } from './response.js';

export type Awaitable<T> = T | PromiseLike<T>;
type Resolvable<T> = T | (() => Awaitable<T>);

/** How requests reach a server. Every backend that speaks HTTP takes these options. */
export interface ConnectionOptions {
  /** A function is called for each attempt. Headers are never stored. */
  headers?: Resolvable<HeadersInit>;
  credentials?: Resolvable<RequestCredentials>;
  fetch?: typeof fetch;
  /** Says what an error means that `fetch` or a route's function threw. */
  classifyError?: (error: unknown) => RequestErrorCode | undefined;
}

export const CONNECTION_RULES: Record<keyof ConnectionOptions, Rule> = {
  headers: either(anObject, aFunction, rule('an array of pairs', Array.isArray)),
  credentials: either(oneOf('omit', 'same-origin', 'include'), aFunction),
  fetch: aFunction,
  classifyError: aFunction,
};

export interface Outgoing {
  method: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'DELETE';
  url: string;
  json?: unknown;
  signal?: AbortSignal | undefined;
  headers?: HeadersInit | undefined;
  /** Unless the host has set that header. */
  accept?: string | false;
}

export interface Access {
  headers: Headers;
  credentials: RequestCredentials | undefined;
}

/** Where HTTP libraries put the status of a refusal. A thrown `Response` fits too. */
interface Thrown {
  message?: unknown;
  status?: unknown;
  statusCode?: unknown;
  response?: { status?: unknown };
}

const CODES = ['transient', 'auth', 'permanent', 'gone', 'unknown', 'unsupported'];

/** Puts `segments` after the path of `base`, and keeps any query that `base` has. */
export function route(
  base: string,
  segments: (string | number)[],
  query: Record<string, string | number | undefined> = {},
): string {
  const [, path = '', ownQuery = ''] = /^([^?#]*)\??([^#]*)/.exec(base) ?? [];
  const escaped = segments.map((segment) => {
    // URLs resolve these away however they are escaped, so the request would go elsewhere.
    if (segment === '.' || segment === '..') {
      throw new ChatError('invalid-argument', `The id '${segment}' cannot be part of a URL.`);
    }
    return `/${encodeURIComponent(segment)}`;
  });
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = [ownQuery, new URLSearchParams(pairs as string[][]).toString()].filter(Boolean);
  return (
    path.replace(/\/+$/, '') + escaped.join('') + (search.length ? `?${search.join('&')}` : '')
  );
}

/** Without its query, which may hold a token, or a trailing slash. A backend is named by this. */
export function bareUrl(url: string | URL): string {
  return String(url).replace(/\/*([?#].*)?$/s, '');
}

/** As `new Headers`, which would send an unset value as 'undefined', and quote a bad one. */
export function toHeaders(given: HeadersInit | undefined): Headers {
  const source: unknown = given ?? {};
  if (typeof source !== 'object') {
    throw new ChatError('invalid-option', `\`headers\` must be an object, not a ${typeof source}.`);
  }
  const isPairs = Symbol.iterator in (source as object);
  const pairs = isPairs ? (source as Iterable<[string, string]>) : Object.entries(source as object);
  const headers = new Headers();
  for (const [name, value] of pairs) {
    try {
      if (value !== undefined && value !== null) headers.append(name, value);
    } catch {
      throw new ChatError(
        'invalid-option',
        `The header '${name}' has a character that HTTP forbids.`,
      );
    }
  }
  return headers;
}

/** The options' headers and credentials as they are now, with `extra` headers on top. */
export async function resolveAccess(
  options: ConnectionOptions,
  extra?: HeadersInit,
): Promise<Access> {
  const resolve = <T>(value: Resolvable<T>) =>
    typeof value === 'function' ? (value as () => Awaitable<T>)() : value;
  try {
    const headers = toHeaders(await resolve(options.headers));
    for (const [name, value] of toHeaders(extra)) headers.set(name, value);
    return { headers, credentials: await resolve(options.credentials) };
  } catch (error) {
    // Nothing has been sent, so this is not a case of `unknown`.
    throw classify(options, error, 'transient');
  }
}

/** Makes one request, and returns the response whatever its status. */
export async function exchange(
  options: ConnectionOptions,
  { method, url, json, signal, headers: extra, accept }: Outgoing,
  access?: Access,
): Promise<Response> {
  const { headers, credentials } = access ?? (await resolveAccess(options, extra));
  const body = json === undefined ? undefined : JSON.stringify(json);
  if (body && !headers.has('content-type')) headers.set('content-type', 'application/json');
  if (accept && !headers.has('accept')) headers.set('accept', accept);
  // A read that a cache answers would confirm nothing.
  const cache = method === 'GET' || method === 'HEAD' ? 'no-store' : undefined;
  // Wrappers around fetch often spread `headers`, which loses those of a Headers object.
  const init = { method, headers: Object.fromEntries(headers), body, credentials, signal, cache };
  try {
    return follow(await (options.fetch ?? fetch)(url, init as RequestInit), signal);
  } catch (error) {
    throw classify(options, error, 'unknown', `${label({ method, url })} failed: `);
  }
}

/** Makes one request, and throws unless it succeeds. */
export async function send(
  options: ConnectionOptions,
  outgoing: Outgoing,
  access?: Access,
): Promise<Response> {
  const response = await exchange(options, outgoing, access);
  if (!response.ok) throw await refusal(label(outgoing), response);
  return response;
}

/** Leaves out the query, which may hold a token: errors are shown, logged and journaled. */
export function label({ method, url }: Pick<Outgoing, 'method' | 'url'>): string {
  return `${method} ${url.replace(/[?#].*/s, '')}`;
}

/** The status of the refusal that the host's code threw, if it was one. */
export function statusOf(error: unknown): number | undefined {
  const thrown: Thrown = error ?? {};
  return [thrown.status, thrown.statusCode, thrown.response?.status]
    .map(Number)
    .find((each) => each >= 400 && each < 600);
}

/** Gives meaning to an error that the host's code threw. */
export function classify(
  options: ConnectionOptions,
  error: unknown,
  fallback: RequestErrorCode,
  prefix = '',
): ChatError {
  const chosen = options.classifyError?.(error);
  const isChosen = chosen !== undefined && CODES.includes(chosen);
  if (!isChosen && error instanceof ChatError) return error;
  const thrown: Thrown = error ?? {};
  const status = statusOf(error);
  const code = isChosen ? chosen : status ? codeOfStatus(status) : fallback;
  const message = status && !thrown.message ? `The server answered ${status}.` : messageOf(error);
  return new ChatError(code, prefix + message, { cause: error, status });
}
