import { getContext, onDestroy, setContext } from 'svelte';
import type { ChatClient } from '../../core/client-api.js';
import type { AnyMessage, RegisteredMessage } from '../../core/typed-message.js';
import { requireProvided } from '../shared/options.js';
import { clientFor, Holder, type ProviderOptions } from '../shared/provided-client.js';

export interface ChatProvider {
  /** Reactive. It is undefined while there is no account. */
  readonly client: ChatClient<RegisteredMessage> | undefined;
}

const KEY = Symbol('replykeep');

/** Makes the account's client for the components below this one. Call it as that is set up. */
export function provideChatClient(readOptions: () => ProviderOptions): ChatProvider {
  const holder = new Holder();
  onDestroy(holder.release);
  const provider = untilDestroyed(() => {
    // A server would make a new one each time.
    if (holder.held && typeof document === 'undefined') return holder.held.client;
    const options = readOptions();
    holder.hold(clientFor(options), options);
    return holder.held?.client;
  });
  return setContext(KEY, provider);
}

/** A late call from a component that has gone must not reach the next account's client. */
function untilDestroyed(read: () => ChatProvider['client']): ChatProvider {
  let [last, isDestroyed]: [ChatProvider['client'], boolean] = [undefined, false];
  onDestroy(() => {
    isDestroyed = true;
  });
  return {
    get client() {
      if (!isDestroyed) last = read();
      return last;
    },
  };
}

/** Nothing outside a component's set-up, where Svelte refuses to look. */
export function findProvider(): ChatProvider | undefined {
  try {
    const provider = getContext<ChatProvider | undefined>(KEY);
    return provider && untilDestroyed(() => provider.client);
  } catch {
    return undefined;
  }
}

/** The client of the provider above. Call it as a component is set up. */
export function getChatClient<M extends AnyMessage = RegisteredMessage>(): ChatClient<M> {
  return requireProvided('getChatClient', findProvider()?.client);
}
