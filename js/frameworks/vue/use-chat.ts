import {
  type ComputedRef,
  computed,
  isRef,
  type MaybeRefOrGetter,
  shallowRef,
  toValue,
  watch,
} from 'vue';
import type { Body } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import type { Snapshot } from '../../core/snapshot.js';
import type { AnyMessage, NotInferred, RegisteredMessage } from '../../core/typed-message.js';
import type { UIMessage } from '../../generated/types.js';
import type { Binding } from '../shared/binding.js';
import { type ChatFields, FIELDS } from '../shared/fields.js';
import { Follower } from '../shared/follower.js';
import type { ChatMethods } from '../shared/methods.js';
import { type ChatOptions, type GivenOptions, withClient } from '../shared/options.js';
import { useIsLive } from './live.js';
import { injectClient } from './provider.js';

export interface UseChatOptions<M extends AnyMessage = RegisteredMessage>
  extends Omit<GivenOptions<M>, 'id' | 'messages' | 'body'> {
  id?: MaybeRefOrGetter<ChatOptions['id']>;
  messages?: MaybeRefOrGetter<ChatOptions['messages']>;
  body?: MaybeRefOrGetter<Body>;
}

type Refs<Fields> = { readonly [Name in keyof Required<Fields>]: ComputedRef<Fields[Name]> };

export type UseChatHelpers<M extends AnyMessage = RegisteredMessage> = Refs<ChatFields<M>> &
  ChatMethods<M>;

function unwrap(source: MaybeRefOrGetter<UseChatOptions<UIMessage>>): ChatOptions {
  const options = toValue(source);
  if (!isObject(options as unknown)) return options as ChatOptions;
  const { id, messages, body } = options;
  return {
    ...options,
    id: toValue(id),
    messages: toValue(messages),
    body: isRef(body) ? () => toValue(body) : body,
  } as ChatOptions;
}

export function useChat<M extends AnyMessage = RegisteredMessage>(
  options?: MaybeRefOrGetter<UseChatOptions<NotInferred<M>>>,
): UseChatHelpers<M>;
export function useChat(
  options: MaybeRefOrGetter<UseChatOptions<UIMessage>> = {},
): UseChatHelpers<UIMessage> {
  const provided = injectClient();
  const follower = new Follower('useChat', () => withClient(unwrap(options), provided));
  const binding = computed(() => follower.current());
  const isLive = useIsLive();
  const shown = shallowRef<{ binding: Binding; snapshot: Snapshot } | undefined>(undefined);
  watch(
    () => isLive.value && binding.value,
    (binding, _, onCleanup) => {
      if (!binding) return;
      onCleanup(
        binding.mount((snapshot) => {
          shown.value = { binding, snapshot };
        }),
      );
    },
    { immediate: true },
  );

  const snapshot = computed(() => {
    if (shown.value?.binding === binding.value) return shown.value.snapshot;
    return isLive.value ? binding.value.read() : binding.value.initial;
  });
  const fields = FIELDS.map((name) => [name, computed(() => snapshot.value[name])]);
  return {
    ...Object.fromEntries(fields),
    ...follower.methods,
    id: computed(() => binding.value.id),
  };
}
