// The clients that providers make: one for each account and backend, while a provider holds it.
//
// They are kept here and not in components, since React may throw a render's state away, and a
// client that nobody disposed of would go on sending with the next user's credentials.

import { isObject } from '../../core/check.js';
import { createChatClient } from '../../core/client.js';
import type { ChatClient, ChatClientOptions } from '../../core/client-api.js';
import type { AnyMessage, RegisteredMessage } from '../../core/typed-message.js';

export interface ProviderOptions<M extends AnyMessage = RegisteredMessage>
  extends Omit<ChatClientOptions<M>, 'account'> {
  /** As for `createChatClient`, or nothing while the session loads or nobody is logged in. */
  account: ChatClientOptions['account'] | null | undefined;
}

export interface ProvidedClient {
  readonly key: string;
  readonly client: ChatClient<RegisteredMessage>;
  readonly holders: Set<Holder>;
  /** Those of the latest render, whose callbacks are the ones to call. */
  options: ProviderOptions;
}

const clients = new Map<string, ProvidedClient>();

/** Nothing depends on whether these are given, so a later render may bring them. */
const LISTENERS = { onFinish() {}, onError() {}, onData() {} };

/** Nothing if there is no account. It is safe to call in any render. */
export function clientFor(options: ProviderOptions): ProvidedClient | undefined {
  const { account, backend } = options;
  if (account === undefined || account === null) return undefined;
  const key = JSON.stringify([account && String(account), isObject(backend) && backend.name]);
  const provided = clients.get(key) ?? create(key, options);
  // A server's client does nothing, and must not outlive its request.
  if (typeof document !== 'undefined') clients.set(key, provided);
  return provided;
}

/** True if it was disposed of between the render that asked for it and that render's commit. */
export function isGone(provided: ProvidedClient): boolean {
  return clients.get(provided.key) !== provided;
}

function create(key: string, options: ProviderOptions): ProvidedClient {
  const entries = Object.entries({ ...options, ...LISTENERS }).map(([name, first]) => {
    const latest = (...args: unknown[]) => (Reflect.get(provided.options, name) ?? first)(...args);
    return [name, typeof first === 'function' ? latest : first];
  });
  const client = createChatClient<RegisteredMessage>(Object.fromEntries(entries));
  const provided: ProvidedClient = { key, client, holders: new Set(), options };
  return provided;
}

/** Not at once, as one provider may be taking another's place. */
function disposeSoonIfUnheld(provided: ProvidedClient): void {
  queueMicrotask(() => {
    if (provided.holders.size > 0 || isGone(provided)) return;
    clients.delete(provided.key);
    provided.client.dispose();
  });
}

/** One provider's hold on its client. */
export class Holder {
  #held: ProvidedClient | undefined;

  get held(): ProvidedClient | undefined {
    return this.#held;
  }

  /** It also clears away the clients of renders that were never committed. */
  hold(provided: ProvidedClient | undefined, options: ProviderOptions): void {
    this.releaseUnless(provided);
    this.#held = provided;
    provided?.holders.add(this);
    if (provided) provided.options = options;
    for (const other of clients.values()) if (other !== provided) disposeSoonIfUnheld(other);
  }

  releaseUnless(provided: ProvidedClient | undefined): void {
    if (this.#held !== provided) this.release();
  }

  release = (): void => {
    if (!this.#held) return;
    this.#held.holders.delete(this);
    disposeSoonIfUnheld(this.#held);
    this.#held = undefined;
  };
}
