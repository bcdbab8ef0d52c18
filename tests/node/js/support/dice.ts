/** Chance that depends only on `seed`. */
export function dice(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  let count = 0;
  const roll = (sides) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 12) % sides;
  };
  const pick = (...choices) => choices[roll(choices.length)];
  return {
    roll,
    pick,
    id: () => `id${++count}`,
    words: () => pick('Yes', 'One, ', '\n\n', '"é" 🍋'),
    /** What up to four of these make, in one list. */
    some: (...makers) => Array.from({ length: roll(5) }, () => pick(...makers)()).flat(),
  };
}

/** `count` seeds from 0, unless the environment gives another count or another first. */
export function seeds(count) {
  const length = Number(process.env.REPLYKEEP_THREAD_SEEDS ?? count);
  const first = Number(process.env.REPLYKEEP_FIRST_THREAD_SEED ?? 0);
  return Array.from({ length }, (_, index) => first + index);
}
