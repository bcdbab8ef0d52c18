// AG-UI's events, for scripts.

export const RUN_STARTED = { type: 'RUN_STARTED', threadId: 't1', runId: 'run' };
export const RUN_FINISHED = { type: 'RUN_FINISHED', threadId: 't1', runId: 'run' };

export const textEvents = (messageId, delta) => [
  { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
  { type: 'TEXT_MESSAGE_CONTENT', messageId, delta },
  { type: 'TEXT_MESSAGE_END', messageId },
];

export const callEvents = (parentMessageId, toolCallId, toolCallName) => [
  { type: 'TOOL_CALL_START', parentMessageId, toolCallId, toolCallName },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: '{}' },
  { type: 'TOOL_CALL_END', toolCallId },
];
