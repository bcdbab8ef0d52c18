import type { UIMessage } from 'ai';

export const MODELS = ['quick', 'careful', 'premium'] as const;

export type ChatMessage = UIMessage<
  { createdAt: Date | string; model?: string },
  { title: string }
>;

export const textOf = ({ parts }: Pick<ChatMessage, 'parts'>) =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
