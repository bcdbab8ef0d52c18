import { isObject } from '../../core/check.js';
import { ChatError, type RequestErrorCode } from '../../core/errors.js';
import { classify, exchange, resolveAccess, route } from '../http/request.js';
import { misfit, readJson, refusal } from '../http/response.js';
import { type OpenHumanBackendOptions, resolveToken } from './options.js';

export type Fields = Record<string, unknown>;

/** Calls one of the core's methods on one thread. */
export type Call = (
  method: string,
  request: { threadId: string; signal?: AbortSignal; headers?: HeadersInit | undefined },
  params?: Fields,
) => Promise<Fields>;

/** `onAccepted` hears of each request whose token the core took. */
export function createCall(options: OpenHumanBackendOptions, onAccepted: () => void): Call {
  const url = route(String(options.baseUrl), ['rpc']);
  return async (name, { threadId, signal, headers }, params) => {
    const method = `openhuman.${name}`;
    const json = { jsonrpc: '2.0', id: 1, method, params: { ...params, thread_id: threadId } };
    const access = await resolveAccess(options, headers);
    try {
      access.headers.set('authorization', `Bearer ${await resolveToken(options)}`);
    } catch (error) {
      throw classify(options, error, 'auth', 'The token could not be had: ');
    }
    const response = await exchange(options, { method: 'POST', url, json, signal }, access);
    if (!response.ok) throw await refusal(method, response);
    onAccepted();
    return unwrap(method, response, await readJson(method, response));
  };
}

function unwrap(method: string, response: Response, answer: unknown): Fields {
  const { error, result } = isObject(answer) ? answer : ({} as Fields);
  if (isObject(error)) {
    const details = { status: response.status, body: JSON.stringify(answer) };
    throw new ChatError(codeOfError(error), `${method} failed: ${error.message}`, details);
  }
  // Methods of threads wrap their value in `data`, those of the channel in a second `result`.
  const value = isObject(result) && (result.data ?? result.result);
  if (isObject(value)) return value;
  throw misfit(method, 'a JSON-RPC result', response, JSON.stringify(answer));
}

/** Every failure has the same JSON-RPC code, so only its wording tells them apart. */
function codeOfError({ message, data }: Fields): RequestErrorCode {
  const says = (pattern: RegExp): boolean => pattern.test(String(message));
  if (isObject(data) && data.kind === 'ThreadNotFound') return 'gone';
  if (says(/^thread \S+ (not found|does not exist)$/)) return 'gone';
  if (says(/^unknown method/)) return 'unsupported';
  if (says(/^(invalid|unknown|missing required) param|conflicts with an existing/)) {
    return 'permanent';
  }
  return 'transient';
}

/** For a list that may be missing, as the core leaves out whatever is empty. */
export function objectsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function textIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
