import type { Message, Snapshot } from 'replykeep';

export function textOf({ parts }: Message): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}

export function isGenerating({ status }: Snapshot): boolean {
  return status === 'submitted' || status === 'streaming';
}

/** Cuts each UUID or long counter down to four digits, which is enough to tell them apart by eye. */
export function shortenIds(text: string): string {
  return text.replace(
    /([\da-f]{4})[\da-f]{4}(-[\da-f]{4}){3}-[\da-f]{12}|\b\d{9}(\d{4})\b/g,
    '$1$3',
  );
}
