import { useEffect, useInsertionEffect, useMemo, useState, useSyncExternalStore } from 'react';
import type { AnyMessage, NotInferred, RegisteredMessage } from '../../core/typed-message.js';
import { Binding } from '../shared/binding.js';
import type { ChatFields } from '../shared/fields.js';
import type { ChatMethods } from '../shared/methods.js';
import {
  type ChatOptions,
  checkChatOptions,
  checkSteady,
  type GivenOptions,
} from '../shared/options.js';
import { useWithClient } from './provider.js';

export type UseChatOptions<M extends AnyMessage = RegisteredMessage> = GivenOptions<M>;
export type UseChatHelpers<M extends AnyMessage = RegisteredMessage> = ChatFields<M> &
  ChatMethods<M>;

/** How often one render may switch thread. React gives up at 25, and does not say why. */
const MAX_SWITCHES = 10;

const committed = new WeakSet<Binding>();

const neverChanges = () => () => {};

/** False on a server, and while its HTML is hydrated. */
const useIsLive = (): boolean =>
  useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );

export function useChat<M extends AnyMessage = RegisteredMessage>(
  options?: UseChatOptions<NotInferred<M>>,
): UseChatHelpers<M>;
export function useChat(given: Partial<ChatOptions> = {}): ChatFields & ChatMethods {
  const options = useWithClient(given);
  checkChatOptions('useChat', options);
  const isLive = useIsLive();
  const open = (previous?: Binding, switches = 0) => {
    const binding = new Binding(options, previous);
    return { binding, switches, snapshot: isLive ? binding.read() : binding.initial };
  };
  // State, not useSyncExternalStore: each delta would then restart a navigation's render.
  let [state, setState] = useState(open);
  if (!state.binding.isFor(options)) {
    const switches = committed.has(state.binding) ? 1 : state.switches + 1;
    if (switches > MAX_SWITCHES) checkSteady('useChat', state.binding.options, options);
    state = open(state.binding, switches);
    setState(state);
  }
  const { binding, snapshot } = state;

  // Ahead of all other effects, since a child's may send a message.
  useInsertionEffect(() => {
    committed.add(binding);
    binding.update(options);
  });
  useEffect(() => {
    return binding.mount((snapshot) =>
      setState((last) =>
        last.binding === binding && last.snapshot !== snapshot ? { ...last, snapshot } : last,
      ),
    );
  }, [binding]);

  return useMemo(
    () => ({ ...snapshot, ...binding.methods, id: binding.id }) as ChatFields & ChatMethods,
    [binding, snapshot],
  );
}
