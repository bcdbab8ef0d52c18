// Written against 0.1.0, whose parts may have any field and any state. It must always compile,
// with no change but the changelog's upgrade steps.

import {
  type ChatCallbacks,
  type ChatClient,
  type ChatClientOptions,
  type ChatThread,
  createChatClient,
  httpBackend,
  type Message,
  type MessagePart,
  type Snapshot,
  type UIMessage,
} from 'replykeep';
import { expectTypeOf } from 'vitest';

const parts: MessagePart[] = [
  { type: 'text', text: 'Hi', ownField: 1 },
  { type: 'dynamic-tool', toolCallId: 'c', state: 'own-state' },
  { type: 'custom' },
];
const row: UIMessage = { id: 'm', role: 'user', parts };
const save = { state: 'pending' as const, onDevice: false, actions: [] };
const message: Message = { ...row, outcome: 'complete', save, version: { index: 0, count: 1 } };

export interface Starred extends Message {
  starred: boolean;
}

const callbacks: ChatCallbacks = {
  onToolCall({ toolCall }) {
    const { toolName: tool, toolCallId, input: output } = toolCall;
    expectTypeOf(toolCall.dynamic).toEqualTypeOf<boolean>();
    chat.addToolOutput({ tool, toolCallId, output });
  },
  onData: (part) => expectTypeOf(part.data).toBeUnknown(),
};

const backend = httpBackend({ api: '/api/chat' });
const onFinish = ({ message }: { message: { id: string } }) => message.id;
const client = createChatClient({ account: false, backend, ...callbacks, onFinish });
const chat = client.thread('t1', { messages: [row] });
chat.sendMessage({ parts, metadata: 1 });

export function readsAndReplaces(other: Snapshot) {
  let { messages } = chat.getSnapshot();
  messages[0]?.parts.filter((part) => part.state === 'own-state' || part.ownField);
  messages = other.messages.concat(message);
  const ends = { isAbort: false, isDisconnect: false, isError: false, finishReason: undefined };
  callbacks.onFinish?.({ threadId: 't1', message, messages, ...ends });
  callbacks.onToolCall?.({
    threadId: 't1',
    toolCall: { toolCallId: 'c', toolName: 'any', input: 1, dynamic: Boolean(other.title) },
  });
}

export function makesDoubles(snapshot: Snapshot): typeof createChatClient {
  const thread: ChatThread = { ...chat, getSnapshot: () => snapshot };
  const double: ChatClient = { ...client, thread: () => thread };
  return () => double;
}

expectTypeOf(client).toEqualTypeOf<ChatClient>();
expectTypeOf<ReturnType<typeof createChatClient>>().toEqualTypeOf<ChatClient>();
expectTypeOf<Parameters<typeof createChatClient>>().toEqualTypeOf<[options: ChatClientOptions]>();
