import {
  createContext,
  createElement,
  type ReactNode,
  useContext,
  useEffect,
  useInsertionEffect,
  useState,
} from 'react';
import type { ChatClient } from '../../core/client-api.js';
import type { RegisteredMessage } from '../../core/typed-message.js';
import { type AnyClient, requireProvided, withClient } from '../shared/options.js';
import { ProvidedClient, type ProviderOptions } from '../shared/provided-client.js';

export interface ChatProviderProps extends ProviderOptions {
  children?: ReactNode;
  /** Shown in place of the children while there is no account. */
  fallback?: ReactNode;
}

const Context = /* @__PURE__ */ createContext<AnyClient | undefined>(undefined);

/** Makes the account's client for the hooks below it. Another account starts its children afresh. */
export function ChatProvider({ children, fallback, ...options }: ChatProviderProps): ReactNode {
  const provided = ProvidedClient.for(options);
  const [, renderAgain] = useState({});
  // Unlike the other effects, these are not ended by StrictMode, nor while Suspense hides them.
  useInsertionEffect(() => provided?.hold(), [provided]);
  useInsertionEffect(() => {
    if (provided) provided.options = options;
  });
  useEffect(() => {
    if (provided?.isGone) renderAgain({});
  }, [provided]);
  if (!provided) return fallback ?? null;
  return createElement(Context.Provider, { value: provided.client, key: provided.key }, children);
}

/** The client of the `ChatProvider` above. */
export function useChatClient(): ChatClient<RegisteredMessage> {
  return requireProvided('useChatClient', useContext(Context));
}

export function useWithClient<Options extends { client?: AnyClient | undefined }>(
  options: Options,
): Options & { client: AnyClient } {
  return withClient(options, useContext(Context));
}
