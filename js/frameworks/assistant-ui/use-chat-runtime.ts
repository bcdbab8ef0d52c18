import {
  type AssistantRuntime,
  type ExternalStoreAdapter,
  type ExternalStoreSharedOptions,
  useExternalStoreRuntime,
} from '@assistant-ui/react';
import { useInsertionEffect, useMemo, useState } from 'react';
import { aBoolean, aFunction, anObject, rule } from '../../core/check.js';
import type { Thread } from '../../core/thread.js';
import type { AnyMessage, NotInferred, RegisteredMessage } from '../../core/typed-message.js';
import type { UIMessage } from '../../generated/types.js';
import { useWithClient } from '../react/provider.js';
import { useChat } from '../react/use-chat.js';
import { checkChatOptions, type GivenOptions } from '../shared/options.js';
import { actionsOf } from './actions.js';
import { isRunning, toRepository } from './repository.js';
import { useThreadList } from './thread-list.js';
import { Toolbox } from './tools.js';

export interface UseChatRuntimeOptions<M extends AnyMessage = RegisteredMessage>
  extends GivenOptions<M>,
    Pick<ExternalStoreSharedOptions, 'isDisabled' | 'isSendDisabled' | 'suggestions'> {
  /** assistant-ui's own, for attachments, feedback, speech and so on. */
  adapters?: ExternalStoreAdapter['adapters'];
  /** Called when the user picks a thread in the list, or a new one. Give it back as `id`. */
  onThreadIdChange?: ((id: string) => void) | undefined;
}

const OWN_RULES = {
  adapters: anObject,
  onThreadIdChange: aFunction,
  isDisabled: aBoolean,
  isSendDisabled: aBoolean,
  suggestions: rule('an array', Array.isArray),
};

export function useChatRuntime<M extends AnyMessage = RegisteredMessage>(
  options?: UseChatRuntimeOptions<NotInferred<M>>,
): AssistantRuntime;
export function useChatRuntime(given: UseChatRuntimeOptions<UIMessage> = {}): AssistantRuntime {
  const options = useWithClient(given);
  checkChatOptions('useChatRuntime', options, OWN_RULES);
  const { adapters, onThreadIdChange, isDisabled, isSendDisabled, suggestions, ...forChat } =
    options;
  const { client, onToolCall } = forChat;
  const [toolbox] = useState(() => new Toolbox());
  const chat = useChat<UIMessage>({
    ...forChat,
    async onToolCall(call) {
      const thread = client.thread(call.threadId) as Thread;
      const output = toolbox.run(call.threadId, call.toolCall);
      if (output) return thread.addToolOutput(await output);
      return (onToolCall ?? thread.callbacks.defaults.onToolCall)?.(call);
    },
  });
  const threadList = useThreadList(client, chat.id, onThreadIdChange);
  const { retry, accept, discard } = chat;
  const runtime = useExternalStoreRuntime({
    ...actionsOf(chat, toolbox),
    messageRepository: useMemo(() => toRepository(chat), [chat]),
    isRunning: isRunning(chat),
    isLoading: chat.loading && chat.messages.length === 0,
    hasEarlier: chat.hasOlder,
    extras: useMemo(() => ({ retry, accept, discard }), [retry, accept, discard]),
    adapters: { threadList, ...adapters },
    isDisabled,
    isSendDisabled,
    suggestions,
  });
  useInsertionEffect(() => {
    toolbox.runtime = runtime;
  });
  return runtime;
}
