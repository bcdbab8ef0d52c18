/** Who is to hear that a call's answer is arriving, by the signal that the backend was given. */
export const progressListeners = new WeakMap<AbortSignal, () => void>();

const signals = new WeakMap<object, AbortSignal>();

/** Notes which call a response belongs to. Its headers are the first progress. */
export function follow<T>(response: T, signal: AbortSignal | undefined): T {
  if (signal && typeof response === 'object' && response) {
    signals.set(response, signal);
    progressListeners.get(signal)?.();
  }
  return response;
}

/** As `response.text()`, and reports each chunk, so that a long download is not taken for a hang. */
export async function download(response: Response): Promise<string> {
  const signal = signals.get(response);
  const reader = signal && response.body?.getReader?.();
  if (!reader) return response.text();
  const decoder = new TextDecoder();
  let text = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    text += decoder.decode(chunk.value, { stream: true });
    progressListeners.get(signal)?.();
  }
  return text + decoder.decode();
}
