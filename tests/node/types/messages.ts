import {
  convertToModelMessages,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithToolCalls as theirCondition,
  type UIMessage,
} from 'ai';
import {
  type ChatClient,
  createChatClient,
  type Message,
  lastAssistantMessageIsCompleteWithToolCalls as ourCondition,
  type TypedMessage,
} from 'replykeep';
import { expectTypeOf } from 'vitest';
import type { AppMessage, Data, Metadata, Tools } from './app.js';
import { backend, client, history, typedClient } from './app.js';

type OwnMessage = TypedMessage<Metadata, Data, Tools>;

export function eachPassesForTheOther(
  plain: [TypedMessage, UIMessage],
  own: [OwnMessage, AppMessage],
) {
  plain satisfies [UIMessage, TypedMessage];
  own satisfies [AppMessage, OwnMessage];
  // @ts-expect-error: nothing says that its tools are the app's.
  plain[0] satisfies AppMessage;
}

export function aTypedClientGivesTheAppsMessages() {
  const { messages } = typedClient.thread('t1', { messages: history }).getSnapshot();
  messages satisfies readonly AppMessage[];
  messages satisfies readonly Message[];
  convertToModelMessages([...messages]);
  messages[0]?.parts.filter(isToolUIPart);
  expectTypeOf(messages[0]?.metadata).toEqualTypeOf<Metadata | undefined>();
  expectTypeOf(messages[0]?.save.onDevice).toEqualTypeOf<boolean | undefined>();
}

export function codeForAnyClientTakesATypedOne() {
  typedClient satisfies ChatClient;
}

export function anUntypedClientTakesTheirMessages(message: UIMessage) {
  client.thread('t1', { messages: [message] }).sendMessage({ parts: message.parts });
  client.importThread('t1', history);
}

export function partsNarrow({ parts }: Message<OwnMessage>) {
  for (const part of parts) {
    if (part.type === 'data-progress') expectTypeOf(part.data).toEqualTypeOf<number>();
    if (part.type !== 'tool-weather') continue;
    if (part.state === 'output-available') expectTypeOf(part.output.degrees).toBeNumber();
    if (part.state === 'approval-requested') expectTypeOf(part.approval.id).toBeString();
    if (part.state === 'input-streaming') {
      expectTypeOf(part.input?.city).toEqualTypeOf<string | undefined>();
    }
  }
}

export function callbacksAreTyped() {
  typedClient.thread('t1', { sendAutomaticallyWhen: theirCondition });
  typedClient.thread('t1', { sendAutomaticallyWhen: ourCondition });
  createChatClient<OwnMessage>({
    account: false,
    backend,
    onToolCall({ toolCall }) {
      if (toolCall.dynamic) return expectTypeOf(toolCall.input).toBeUnknown();
      expectTypeOf(toolCall.toolName).toEqualTypeOf<'weather' | 'confirm'>();
      return toolCall.toolName === 'weather' && expectTypeOf(toolCall.input.city).toBeString();
    },
    onData(part) {
      expectTypeOf(part.type).toEqualTypeOf<'data-progress' | 'data-note'>();
      if (part.type === 'data-note') expectTypeOf(part.data.text).toBeString();
    },
    onFinish: ({ message, messages }) => [[message], messages] satisfies AppMessage[][],
  });
}

export function methodsAreTyped(toolCallId: string) {
  const { sendMessage, addToolOutput } = typedClient.thread('t1');
  sendMessage({ text: 'Hi', metadata: { model: 'small' } });
  sendMessage({ parts: [{ type: 'data-progress', data: 1 }] });
  addToolOutput({ tool: 'weather', toolCallId, output: { degrees: 20 } });
  addToolOutput({ tool: 'weather', toolCallId, state: 'output-error', errorText: 'No' });
  addToolOutput({ toolCallId, output: 'of a dynamic tool' });
  // @ts-expect-error: a model is a string.
  sendMessage({ text: 'Hi', metadata: { model: 1 } });
  // @ts-expect-error: progress is a number.
  sendMessage({ parts: [{ type: 'data-progress', data: 'half' }] });
  // @ts-expect-error: this is the other tool's output.
  addToolOutput({ tool: 'weather', toolCallId, output: true });
  // @ts-expect-error: there is no such tool.
  addToolOutput({ tool: 'wether', toolCallId, output: { degrees: 20 } });
}
