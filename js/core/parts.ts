/** The runtime carries fields that it does not know, and gives them back unchanged. */
interface OtherFields {
  [field: string]: unknown;
}

interface ProsePart<Type> {
  type: Type;
  text: string;
  state?: 'streaming' | 'done';
}

interface ToolPart {
  type: `tool-${string}` | 'dynamic-tool';
  toolCallId: string;
  toolName?: string;
  state: string;
  input?: unknown;
  output?: unknown;
  errorText?: string;
}

export interface FilePart {
  type: 'file';
  url: string;
  mediaType: string;
  filename?: string;
}

/** One part of a message, in the AI SDK's shape. */
export type MessagePart = OtherFields &
  (
    | ProsePart<'text'>
    | ProsePart<'reasoning'>
    | ToolPart
    | FilePart
    | { type: 'source-url'; sourceId: string; url: string; title?: string }
    | { type: 'source-document'; sourceId: string; mediaType: string; title: string }
    | { type: `data-${string}`; id?: string; data: unknown }
    | { type: 'step-start' | 'reasoning-file' | 'custom' | 'steering-message' }
  );
