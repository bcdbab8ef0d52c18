import { type AssistantRuntime, SimpleImageAttachmentAdapter } from '@assistant-ui/react';
import {
  type AbstractChat,
  convertToModelMessages,
  lastAssistantMessageIsCompleteWithToolCalls,
  type UIMessage,
} from 'ai';
import type { Message } from 'replykeep';
import { useChatRuntime } from 'replykeep/assistant-ui';
import * as react from 'replykeep/react';
import * as svelte from 'replykeep/svelte';
import * as vue from 'replykeep/vue';
import { expectTypeOf } from 'vitest';
import { ref } from 'vue';
import { type AppMessage, client, history, typedClient } from './app.js';

const options = {
  client,
  messages: history,
  sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
};

export function useMethodsAsPropsTypedByTheAiSdk() {
  type Method = 'sendMessage' | 'regenerate' | 'stop' | 'resumeStream' | 'addToolApprovalResponse';
  const chat = react.useChat<AppMessage>(options);
  chat satisfies Pick<AbstractChat<AppMessage>, Method | 'status'>;
  chat.sendMessage(history[0]);
}

export function useMessagesWithNoTypeArgument() {
  const lists = [
    react.useChat(options).messages,
    vue.useChat(options).messages.value,
    new vue.Chat(options).messages,
    new svelte.Chat(options).messages,
  ];
  lists satisfies UIMessage[][];
  lists satisfies Message[][];
  lists.map((messages) => convertToModelMessages(messages));
  // @ts-expect-error: nothing says that they are the app's.
  lists satisfies AppMessage[][];
}

export function useTheAppsMessages() {
  type Messages = Message<AppMessage>[];
  expectTypeOf(react.useChat<AppMessage>(options).messages).toEqualTypeOf<Messages>();
  expectTypeOf(vue.useChat<AppMessage>(options).messages.value).toEqualTypeOf<Messages>();
  expectTypeOf(new vue.Chat<AppMessage>(options).messages).toEqualTypeOf<Messages>();
  expectTypeOf(new svelte.Chat<AppMessage>(() => options).messages).toEqualTypeOf<Messages>();
}

export function useWhatTheStoreLacks() {
  type Missing = readonly Message<AppMessage>[];
  expectTypeOf(react.useChat<AppMessage>(options).missing).toEqualTypeOf<Missing>();
  expectTypeOf(vue.useChat<AppMessage>(options).missing.value).toEqualTypeOf<Missing>();
  expectTypeOf(new svelte.Chat<AppMessage>(options).missing).toEqualTypeOf<Missing>();
  const { accept, messages } = react.useChat(options);
  expectTypeOf(accept).toEqualTypeOf<(messageId: string) => Promise<boolean>>();
  messages.filter(({ save, received }) => save.state === 'accepted' || received);
}

export function useToolsAsInTheAiSdk() {
  const { addToolOutput } = react.useChat({
    client: typedClient,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      addToolOutput({ tool: toolName, toolCallId, output: 'Paris' });
    },
  });
  const chat: react.UseChatHelpers<AppMessage> = react.useChat<AppMessage>({
    client,
    onToolCall({ toolCall }) {
      if (toolCall.dynamic || toolCall.toolName !== 'weather') return;
      const { toolCallId, input } = toolCall;
      chat.addToolResult({ tool: 'weather', toolCallId, output: { degrees: input.city.length } });
      // @ts-expect-error: this is the other tool's output.
      chat.addToolResult({ tool: 'weather', toolCallId, output: true });
    },
  });
}

export function useRefsInVue() {
  const chat = vue.useChat({ client, id: ref('t1'), messages: () => history, body: ref({ a: 1 }) });
  expectTypeOf(chat.title.value).toEqualTypeOf<string | undefined>();
  // @ts-expect-error: there is no setMessages, under any name.
  chat.messages.value = [];
}

export function useAssistantUi(): AssistantRuntime {
  return useChatRuntime<AppMessage>({
    ...options,
    adapters: { attachments: new SimpleImageAttachmentAdapter() },
    onFinish: ({ message }) => message satisfies AppMessage,
  });
}
