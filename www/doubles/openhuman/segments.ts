const MOST_SEGMENTS = 5;
const MOST_SENTENCE_GROUPS = 3;

const bytes = (text: string): number => Buffer.byteLength(text);

/** Cuts a reply into chat bubbles. No joiner gives the original back. */
export function splitIntoSegments(reply: string): string[] {
  const text = reply.trim();
  if (bytes(text) < 80 || text.includes('```') || isStructured(text)) return [text];
  const paragraphs = attachShort(text.split(/\n\s*\n/).map((part) => part.trim()));
  if (paragraphs.length === 1) return groupSentences(text);
  const overflow = paragraphs.splice(MOST_SEGMENTS - 1);
  return overflow.length > 0 ? [...paragraphs, overflow.join('\n\n')] : paragraphs;
}

function isStructured(text: string): boolean {
  const lines = text.split('\n').filter((line) => line.trim());
  const marked = lines.filter((line) => /^\s*([-*] |\d+\. |#|\|)/.test(line));
  return marked.length > 0.4 * lines.length;
}

function attachShort(parts: string[]): string[] {
  const attached: string[] = [];
  for (const part of parts) {
    const isShort = attached.length > 0 && bytes(part) < 40;
    attached.push(isShort ? `${attached.pop()}\n\n${part}` : part);
  }
  return attached;
}

function groupSentences(text: string): string[] {
  const sentences = text.split(/(?<=[.!?])\s+|(?<=[。！？])\s*/).filter(Boolean);
  const size = Math.ceil(sentences.length / MOST_SENTENCE_GROUPS);
  const groups: string[] = [];
  while (sentences.length > 0) groups.push(sentences.splice(0, size).join(' '));
  return groups;
}
