import { useEffect, useInsertionEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { Binding } from '../bindings/binding.js';
import type { ChatMethods } from '../bindings/methods.js';
import { type ChatOptions, checkChatOptions } from '../bindings/options.js';
import type { Message, Snapshot } from '../snapshot.js';

export type UseChatOptions = ChatOptions;
export type UseChatHelpers = Omit<Snapshot, 'messages'> &
  ChatMethods & { readonly id: string; readonly messages: Message[] };

const neverChanges = () => () => {};

/** False on a server, and while its HTML is hydrated. */
const useIsLive = (): boolean =>
  useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );

export function useChat(options: UseChatOptions): UseChatHelpers {
  checkChatOptions('useChat', options);
  const { client, id } = options;
  const isLive = useIsLive();
  const open = () => {
    const binding = new Binding(options);
    return { client, id, binding, snapshot: isLive ? binding.read() : binding.initial };
  };
  // State, not useSyncExternalStore: each delta would then restart a navigation's render.
  let [state, setState] = useState(open);
  if (state.client !== client || state.id !== id) {
    state = open();
    setState(state);
  }
  const { binding, snapshot } = state;

  // Ahead of all other effects, since a child's may send a message.
  useInsertionEffect(() => binding.update(options));
  useEffect(() => {
    return binding.mount((snapshot) =>
      setState((last) =>
        last.binding === binding && last.snapshot !== snapshot ? { ...last, snapshot } : last,
      ),
    );
  }, [binding]);

  return useMemo(
    () => ({ ...snapshot, ...binding.methods, id: binding.id }) as UseChatHelpers,
    [binding, snapshot],
  );
}
