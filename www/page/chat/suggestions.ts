import { button, byId, el, oneAtATime } from '../dom.ts';
import type { Suggestion } from '../systems/system.ts';

export function offerSuggestions(
  suggestions: Suggestion[],
  send: (prompt: Suggestion['prompts'][number]) => void,
): void {
  for (const { label, prompts } of suggestions) {
    const play = (): void => {
      for (const prompt of prompts) send(prompt);
    };
    byId('suggestions').append(el('li', {}, button('', oneAtATime(play), label)));
  }
}
