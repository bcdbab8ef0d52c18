// The page's own small records. Where storage is blocked or full, they last as long as the page.

const PREFIX = 'replykeep-demo ';
const unwritten = new Map<string, unknown>();

export function recall<Value>(key: string, fallback: Value): Value {
  if (unwritten.has(key)) return (unwritten.get(key) as Value | undefined) ?? fallback;
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? 'null') ?? fallback;
  } catch {
    return fallback;
  }
}

/** `undefined` removes the record. */
export function remember(key: string, value: unknown): void {
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
    unwritten.delete(key);
  } catch {
    unwritten.set(key, value);
  }
}
