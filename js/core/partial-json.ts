// Reads JSON as it arrives, and each character only once.

/** Takes the next piece, and gives the value so far. That is undefined for text that is not JSON. */
export type PartialReader = (piece: string) => unknown;

/** An open bracket and what has come since. An object's keys and values take turns. */
type Level = unknown[];

const IN_STRING = /^(?:"|[^"\\]+|\\u.{4}|\\[^u])/s;
/** A word is read again until it ends, so its length has a bound. */
const OUTSIDE = /^(?:([^\s"[\]{},:]{1,400})|.)/s;
const MAX_DEPTH = 128;

/** A key without its value is left out. */
function close([bracket, ...items]: Level): unknown {
  if (bracket === '[') return items;
  return Object.fromEntries(items.flatMap((item, at) => (at % 2 ? [[items[at - 1], item]] : [])));
}

/** What the start of a literal or a number stands for, if anything yet. */
function guess(word: string): unknown[] {
  const value = [true, false, null].find((it) => `${it}`[0] === word[0]);
  return [value === undefined ? Number.parseFloat(word) : value].filter((it) => !Number.isNaN(it));
}

/** Each value is new as far as it is open, and shares what is closed with the one before. */
export function partialReader(): PartialReader {
  let levels: Level[] = [['[']];
  let rest = '';
  let isInString = false;
  const read: PartialReader = (piece) => {
    for (rest += piece; ; ) {
      const [token, word] = (isInString ? IN_STRING : OUTSIDE).exec(rest) ?? [];
      if (!token || word === rest) break;
      rest = rest.slice(token.length);
      const level = levels.at(-1) as Level;
      if (token === '"') {
        isInString = !isInString;
        if (isInString) level.push('');
      } else if (isInString) level.push(level.pop() + JSON.parse(`"${token}"`));
      else if (word) level.push(JSON.parse(word));
      else if ('[{'.includes(token)) levels.push([token]);
      else if (']}'.includes(token)) (levels.at(-2) as Level).push(close(levels.pop() as Level));
      if (levels[MAX_DEPTH + 1]) throw new RangeError();
    }
    const [all] = levels.reduceRight((inner, level) => [close(level.concat(inner))], guess(rest));
    return (all as unknown[])[0];
  };
  return (piece) => {
    try {
      return levels[0] && read(piece);
    } catch {
      levels = [];
      return undefined;
    }
  };
}
