import { getContext, onDestroy, setContext } from 'svelte';
import type { ChatClient } from '../../core/client-api.js';
import type { RegisteredMessage } from '../../core/typed-message.js';
import { requireProvided } from '../shared/options.js';
import { ProvidedClient, type ProviderOptions } from '../shared/provided-client.js';

export interface ChatProvider {
  /** Reactive. It is undefined while there is no account. */
  readonly client: ChatClient<RegisteredMessage> | undefined;
}

const KEY = Symbol('replykeep');

/** Makes the account's client for the components below this one. Call it as that is set up. */
export function provideChatClient(readOptions: () => ProviderOptions): ChatProvider {
  let held: ProvidedClient | undefined;
  let release: (() => void) | undefined;
  onDestroy(() => release?.());
  return setContext(KEY, {
    get client() {
      const options = readOptions();
      // A server would make a new one each time.
      const provided = held && typeof document === 'undefined' ? held : ProvidedClient.for(options);
      if (provided !== held) {
        release?.();
        [held, release] = [provided, provided?.hold()];
      }
      if (provided) provided.options = options;
      return provided?.client;
    },
  });
}

/** Nothing outside a component's set-up, where Svelte refuses to look. */
export function findProvider(): ChatProvider | undefined {
  try {
    return getContext<ChatProvider | undefined>(KEY);
  } catch {
    return undefined;
  }
}

/** The client of the provider above. Call it as a component is set up. */
export function getChatClient(): ChatClient<RegisteredMessage> {
  return requireProvided('getChatClient', findProvider()?.client);
}
