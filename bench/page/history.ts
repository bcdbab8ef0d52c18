import type { Line } from './client.ts';

const MESSAGE_LENGTH = 500;

export function historyOf(length: number): Line[] {
  return Array.from({ length }, (_, n) => ({
    id: `old-${n}`,
    role: n % 2 === 0 ? 'user' : 'assistant',
    text: `Message ${n}.`.padEnd(MESSAGE_LENGTH, ' So and so, and so on.'),
  }));
}

export const textsOf = (lines: Line[]): string[] => lines.map(({ text }) => text);

export function checkTexts(shown: string[], expected: string[]): void {
  if (shown.length !== expected.length) {
    throw new Error(`The thread has ${shown.length} of ${expected.length} messages.`);
  }
  const wrong = shown.findIndex((text, n) => text !== expected[n]);
  if (wrong >= 0) throw new Error(`Message ${wrong} differs.`);
}
