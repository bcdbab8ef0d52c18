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

const clients = new Map<string, ProvidedClient>();

export class ProvidedClient {
  readonly client: ChatClient<RegisteredMessage>;
  /** Those of the latest render, whose callbacks are the ones to call. */
  options: ProviderOptions;
  #holders = 0;

  /** Nothing if there is no account. It is safe to call in any render. */
  static for(options: ProviderOptions): ProvidedClient | undefined {
    const { account, backend } = options;
    if (account === undefined || account === null) return undefined;
    const key = JSON.stringify([account && String(account), isObject(backend) && backend.name]);
    const provided = clients.get(key) ?? new ProvidedClient(key, options);
    // A server's client does nothing, and must not outlive its request.
    if (typeof document !== 'undefined') clients.set(key, provided);
    return provided;
  }

  private constructor(
    readonly key: string,
    options: ProviderOptions,
  ) {
    this.options = options;
    const entries = Object.entries(options).map(([name, first]) => {
      const latest = (...args: unknown[]) => (Reflect.get(this.options, name) ?? first)(...args);
      return [name, typeof first === 'function' ? latest : first];
    });
    this.client = createChatClient<RegisteredMessage>(Object.fromEntries(entries));
  }

  /** True if it was disposed of between the render that asked for it and that render's commit. */
  get isGone(): boolean {
    return clients.get(this.key) !== this;
  }

  /** Returns what lets go of it. */
  hold(): () => void {
    this.#holders++;
    ProvidedClient.#disposeUnheldSoon();
    return () => {
      this.#holders--;
      ProvidedClient.#disposeUnheldSoon();
    };
  }

  /** Not at once, as one provider may be taking another's place. */
  static #disposeUnheldSoon(): void {
    queueMicrotask(() => {
      for (const [key, provided] of clients) {
        if (provided.#holders > 0) continue;
        clients.delete(key);
        provided.client.dispose();
      }
    });
  }
}
