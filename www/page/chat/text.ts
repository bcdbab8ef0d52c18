import type { Message, Snapshot } from 'replykeep';

export function textOf({ parts }: Message): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}

export function isGenerating({ status }: Snapshot): boolean {
  return status === 'submitted' || status === 'streaming';
}
