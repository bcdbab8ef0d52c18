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
import type { AnyMessage, RegisteredMessage } from '../../core/typed-message.js';
import { type AnyClient, requireProvided, withClient } from '../shared/options.js';
import { clientFor, Holder, isGone, type ProviderOptions } from '../shared/provided-client.js';

export interface ChatProviderProps extends ProviderOptions {
  children?: ReactNode;
  /** Shown in place of the children while there is no account. */
  fallback?: ReactNode;
}

const Context = /* @__PURE__ */ createContext<AnyClient | undefined>(undefined);

/** Makes the account's client for the hooks below it. Another account starts its children afresh. */
export function ChatProvider({ children, fallback, ...options }: ChatProviderProps): ReactNode {
  const provided = clientFor(options);
  const [holder] = useState(() => new Holder());
  // The credentials have changed by now, and this render may be suspended for any length of time.
  holder.releaseUnless(provided);
  const [, renderAgain] = useState({});
  // Unlike the other effects, these are not ended by StrictMode, nor while Suspense hides them.
  useInsertionEffect(() => holder.hold(provided, options));
  useInsertionEffect(() => holder.release, [holder]);
  useEffect(() => {
    if (provided && isGone(provided)) renderAgain({});
  }, [provided]);
  if (!provided) return fallback ?? null;
  return createElement(Context.Provider, { value: provided.client, key: provided.key }, children);
}

/** The client of the `ChatProvider` above. */
export function useChatClient<M extends AnyMessage = RegisteredMessage>(): ChatClient<M> {
  return requireProvided('useChatClient', useContext(Context));
}

export function useWithClient<Options extends { client?: AnyClient | undefined }>(
  options: Options,
): Options & { client: AnyClient } {
  return withClient(options, useContext(Context));
}
