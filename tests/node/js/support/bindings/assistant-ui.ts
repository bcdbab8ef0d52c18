// A chat made of the real assistant-ui's primitives.

import {
  ActionBarPrimitive as Action,
  AssistantRuntimeProvider,
  BranchPickerPrimitive as Branch,
  ErrorPrimitive,
  MessagePrimitive,
  ThreadListItemPrimitive,
  ThreadListPrimitive,
  ThreadPrimitive,
  useAssistantInstructions,
  useAssistantTool,
  useAuiState,
} from '@assistant-ui/react';
import { createElement as h, StrictMode } from 'react';
import {
  MessageNotice,
  useChatRuntime,
  useSaveState,
} from '../../../../../js/frameworks/assistant-ui/index.ts';
import { reactDriver } from './react.ts';

const button = (name, onClick) => h('button', { type: 'button', name, onClick });

function ToolCall({ toolName, status, addResult, respondToApproval }) {
  return h(
    'samp',
    { title: `${toolName} ${status.type}` },
    button('answer', () => addResult('Paris')),
    button('approve', () => respondToApproval({ approved: true })),
    button('deny', () => respondToApproval({ approved: false })),
  );
}

const parts = { Text: ({ text }) => text, tools: { Fallback: ToolCall } };

function Line({ probe }) {
  const message = useAuiState((state) => state.message);
  const save = useSaveState();
  probe.renders.push(message.id);
  return h(
    MessagePrimitive.Root,
    null,
    h('p', null, h(MessagePrimitive.Parts, { components: parts })),
    h('small', null, save?.state),
    h(MessageNotice),
    h('b', null, h(Branch.Number), '/', h(Branch.Count)),
    h(MessagePrimitive.Error, null, h('mark', null, h(ErrorPrimitive.Message))),
    h(Branch.Previous, { name: 'previous' }),
    h(Branch.Next, { name: 'next' }),
    h(Action.Reload, { name: 'reload' }),
    button('retry', save?.retry),
    button('accept', save?.accept),
    button('discard', save?.discard),
  );
}

const Listed = () =>
  h(ThreadListItemPrimitive.Trigger, { name: 'open' }, h(ThreadListItemPrimitive.Title));

function Registered({ tool }) {
  useAssistantTool(tool);
  useAssistantInstructions('Be brief.');
  return null;
}

function Chat({ options: { tool, ...options }, probe }) {
  const runtime = useChatRuntime(options);
  probe.read = () => runtime;
  probe.components ??= { Message: () => h(Line, { probe }), ThreadListItem: Listed };
  const { components } = probe;
  return h(
    AssistantRuntimeProvider,
    { runtime },
    tool && h(Registered, { tool }),
    h(ThreadPrimitive.Messages, { components }),
    h('nav', null, h(ThreadListPrimitive.Items, { components })),
  );
}

export const assistantUi = reactDriver(Chat, (app) => h(StrictMode, null, app));
