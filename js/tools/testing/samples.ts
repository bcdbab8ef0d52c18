// What the checker and the conformance suite say to a model. Each asks for a short reply.

/** Accents, three other scripts, and characters of four bytes. NFC leaves it as it is. */
const NON_ASCII = 'Grüße·привет·你好世界·مرحبا·👋🏽·𠮷';

/** Numbered, so that no loss goes unseen. It has few words, as some stub models echo each slowly. */
export function longText(length: number): string {
  const line = (index: number): string =>
    `${index}:${NON_ASCII}${'-and-some-padding'.repeat(10)}\n`;
  let text = '';
  while (text.length < length) text += line(text.length);
  return text.trim();
}

/** Longer than a column of 4,096 characters, and still cheap to send to a model. */
export const LONG_PROMPT = `Reply with only this: ${NON_ASCII}\nIgnore the rest.\n${longText(4200)}`;

/** Twelve rows, where some stores give the newest ten unless they are asked for more. */
export const TURNS_OF_A_LONG_THREAD = 6;

export const numberedPrompt = (number: number): string => `Reply with only the number ${number}.`;

export const EDITED_PROMPT = 'Reply with only the word "edited".';
