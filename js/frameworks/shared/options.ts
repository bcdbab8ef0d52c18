import { aBoolean, anything, checkOptions, isObject, rule } from '../../core/check.js';
import { type ChatClient, THREAD_RULES } from '../../core/client-api.js';
import { ChatError } from '../../core/errors.js';
import type { ThreadOptions } from '../../core/thread-api.js';
import type { AnyMessage } from '../../core/typed-message.js';
import type { UIMessage } from '../../generated/types.js';

// biome-ignore lint/suspicious/noExplicitAny: a component says for itself what its messages hold.
export type AnyClient = ChatClient<any>;

export interface ChatOptions<M extends AnyMessage = UIMessage> extends ThreadOptions<M> {
  client: AnyClient;
  /** The thread. Without one, the component gets a new thread, which a reload does not reopen. */
  id?: string | number | undefined;
  /** The least time between two renders of a growing reply, in milliseconds. */
  throttle?: number | undefined;
  /** The AI SDK's older name for `throttle`. */
  experimental_throttle?: number | undefined;
  /** Accepted for the AI SDK's sake. A running turn is resumed whenever the backend can. */
  resume?: boolean | undefined;
}

/** The client may be left to a provider. */
export type GivenOptions<M extends AnyMessage> = Omit<ChatOptions<M>, 'client'> & ClientOption;

export interface ClientOption {
  /** By default, that of the provider above. */
  client?: AnyClient | undefined;
}

/** Anything but an object stays as it is, for the check that follows to name. */
export function withClient<Options extends ClientOption>(
  options: Options,
  provided: AnyClient | undefined,
): Options & { client: AnyClient } {
  const isLacking = isObject(options) && options.client === undefined;
  return (isLacking ? { ...options, client: provided } : options) as Options & {
    client: AnyClient;
  };
}

export function requireProvided(owner: string, client: AnyClient | undefined): AnyClient {
  if (client) return client;
  throw new ChatError('invalid-option', `${owner}: there is no provider with an account above it.`);
}

const aClient = rule(
  'what createChatClient returns, unless a provider with an account is above',
  (value) => isObject(value) && typeof value.thread === 'function',
);
const aWait = rule('milliseconds, from 0 up', (it) => Number.isFinite(it) && Number(it) >= 0);

const RULES = {
  client: aClient,
  id: anything,
  throttle: aWait,
  experimental_throttle: aWait,
  resume: aBoolean,
  ...THREAD_RULES,
};

/** The AI SDK's options that have another home here. */
const MOVED = {
  transport: 'Give its options to httpBackend, and that to createChatClient as `backend`',
  generateId: 'Give it to createChatClient',
  chat: 'Components that give the same `client` and `id` share a thread',
};

export function checkChatOptions(owner: string, options: ChatOptions, ownRules = {}): void {
  for (const [name, advice] of Object.entries(MOVED)) {
    if (!isObject(options) || !(name in options)) continue;
    throw new ChatError('invalid-option', `${owner}: there is no option '${name}'. ${advice}.`);
  }
  checkOptions(owner, options, { ...RULES, ...ownRules }, ['client']);
}

const KEEP = {
  client: 'Call createChatClient once, outside the component',
  id: "Keep it in the component's state, or in the URL",
};

/** For options that were made twice from the same state. */
export function checkSteady(owner: string, first: ChatOptions, second: ChatOptions): void {
  for (const name of ['client', 'id'] as const) {
    if (first[name] === second[name]) continue;
    const problem = `'${name}' is a new one each time that the options are made`;
    throw new ChatError('invalid-option', `${owner}: ${problem}. ${KEEP[name]}.`);
  }
}

export function checkClient(owner: string, options: { client: AnyClient }): void {
  checkOptions(owner, options, { client: aClient }, ['client']);
}
