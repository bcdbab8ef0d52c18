import { isObject } from '../../core/check.js';
import { ChatError, type RequestErrorCode } from '../../core/errors.js';
import { classify, exchange, resolveAccess, route } from '../http/request.js';
import { misfit, readJson, refusal } from '../http/response.js';
import { type OpenHumanBackendOptions, resolveToken } from './options.js';

export type Fields = Record<string, unknown>;

type Context = { signal?: AbortSignal; headers?: HeadersInit | undefined };

/** Calls one of the core's methods, and gives its value. */
export type Invoke = (method: string, params: Fields) => Promise<unknown>;

/** Calls one of the core's methods on one thread. */
export type Call = (
  method: string,
  request: Context & { threadId: string },
  params?: Fields,
) => Promise<Fields>;

/** `onAccepted` hears of each request whose token the core took. */
export function createRpc(
  options: OpenHumanBackendOptions,
  onAccepted: () => void,
): { invoke: Invoke; call: Call } {
  const url = route(String(options.baseUrl), ['rpc']);

  async function send(name: string, params: Fields, { signal, headers }: Context = {}) {
    const method = `openhuman.${name}`;
    const json = { jsonrpc: '2.0', id: 1, method, params };
    const access = await resolveAccess(options, headers);
    try {
      access.headers.set('authorization', `Bearer ${await resolveToken(options)}`);
    } catch (error) {
      throw classify(options, error, 'auth', 'The token could not be had: ');
    }
    const response = await exchange(options, { method: 'POST', url, json, signal }, access);
    if (!response.ok) throw await refusal(method, response);
    onAccepted();
    const answer = await readJson(method, response);
    const notResult = () => misfit(method, 'a JSON-RPC result', response, JSON.stringify(answer));
    if (!isObject(answer)) throw notResult();
    if (isObject(answer.error)) {
      const details = { status: response.status, body: JSON.stringify(answer) };
      const problem = guardrailProblem(answer.error) ?? `${method} failed: ${answer.error.message}`;
      throw new ChatError(codeOfError(answer.error), problem, details);
    }
    if (answer.result === undefined) throw notResult();
    // Methods of threads wrap their value in `data`, and any that has logs in a second `result`.
    const wrapped = isObject(answer.result) ? (answer.result.data ?? answer.result.result) : null;
    return { result: answer.result, wrapped, notResult };
  }

  return {
    async invoke(name, params) {
      const { result, wrapped } = await send(name, params);
      return wrapped ?? result;
    },
    async call(name, request, params) {
      const onThread = { ...params, thread_id: request.threadId };
      const { wrapped, notResult } = await send(name, onThread, request);
      if (isObject(wrapped)) return wrapped;
      throw notResult();
    },
  };
}

/** Later cores give the guardrail's verdict as JSON, in place of a sentence. */
function guardrailProblem({ message }: Fields): string | undefined {
  const verdict = /^GUARDRAIL:(.*)/s.exec(textIn(message))?.[1];
  if (verdict === undefined) return undefined;
  const problem = "The core's guardrail refused this message.";
  try {
    const reasons = objectsIn(JSON.parse(verdict).reasons).map((reason) => textIn(reason.message));
    return [problem, ...reasons].join(' ');
  } catch {
    return problem;
  }
}

/** Every failure has the same JSON-RPC code, so only its wording tells them apart. */
function codeOfError({ message, data }: Fields): RequestErrorCode {
  const says = (pattern: RegExp): boolean => pattern.test(String(message));
  if (isObject(data) && data.kind === 'ThreadNotFound') return 'gone';
  if (says(/^thread \S+ (not found|does not exist)$/)) return 'gone';
  if (says(/^unknown method/)) return 'unsupported';
  if (says(/^GUARDRAIL:|^Your message was (blocked by a|flagged for) security/)) return 'permanent';
  if (says(/^(invalid|unknown|missing required) param|conflicts with an existing/)) {
    return 'permanent';
  }
  return 'transient';
}

/** Gives nothing if this core lacks the method. */
export async function unlessUnsupported<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ChatError && error.code === 'unsupported') return undefined;
    throw error;
  }
}

/** For a list that may be missing, as the core leaves out whatever is empty. */
export function objectsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function textIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
