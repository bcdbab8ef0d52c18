// The page's own small preferences. It works without them where storage is blocked or full.

export function recall<Value>(key: string, fallback: Value): Value {
  try {
    return JSON.parse(localStorage.getItem(`replykeep-demo ${key}`) ?? 'null') ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(`replykeep-demo ${key}`, JSON.stringify(value));
  } catch {
    // It is forgotten with the page.
  }
}
