// Making rows, and reading what messages say.

export const row = (id, role, text) => ({ id, role, parts: [{ type: 'text', text }] });

export const textOf = ({ parts }) =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

export const textsOf = (messages) => messages.map(textOf);

/** 'Question 1', 'Answer 1', 'Question 2' and so on. */
export function conversation(rows) {
  return Array.from({ length: rows }, (_, index) => {
    const turn = Math.floor(index / 2) + 1;
    return index % 2
      ? row(`a${turn}`, 'assistant', `Answer ${turn}`)
      : row(`q${turn}`, 'user', `Question ${turn}`);
  });
}

/** For a server's `keep`: changes the text of the rows of one role. */
export function changing(role, change) {
  const changePart = (part) => (part.type === 'text' ? { ...part, text: change(part.text) } : part);
  return (given) =>
    given.role === role ? { ...given, parts: given.parts.map(changePart) } : given;
}

export const confirmed = (count) => Array(count).fill('confirmed');

export const timesIn = (text, words) => text.split(words).length - 1;
