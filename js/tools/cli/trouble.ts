import { type ChatError, messageOf } from '../../core/errors.js';

const LONGEST_MESSAGE = 400;

/**
 * - `absent`: there is no such route.
 * - `denied`: the credentials were refused.
 * - `unreachable`: the connection failed.
 * - `late`: the time ran out.
 * - `bad`: the answer was an error, or not what the contract asks for.
 */
type Kind = 'absent' | 'denied' | 'unreachable' | 'late' | 'bad';

/** A request or a reply that went wrong. One that no check can account for ends the run. */
export class Trouble extends Error {
  constructor(
    readonly kind: Kind,
    message: string,
    readonly status?: number,
    /** Whether the backend itself ruled the request out, with no word from the server. */
    readonly isDeclined = false,
  ) {
    const cut =
      message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
    super(/[.!?…]$/.test(cut) ? cut : `${cut}.`);
  }

  get isUnanswered(): boolean {
    return this.kind === 'unreachable' || this.kind === 'late';
  }

  get isRateLimit(): boolean {
    return this.status === 429;
  }

  static from(error: unknown): Trouble {
    if (error instanceof Trouble) return error;
    // A module may have another copy of the package, and so another class.
    if ((error as Error | null)?.name !== 'ChatError') {
      return brokenConnection(error, messageOf(error)) ?? new Trouble('bad', messageOf(error));
    }
    const { code, status, message, cause } = error as ChatError;
    if (cause instanceof Trouble) return cause;
    const broken = status === undefined && brokenConnection(cause, message);
    if (broken) return broken;
    if (code === 'auth') return new Trouble('denied', message, status);
    const isAbsent = code === 'unsupported' || status === 404;
    const isDeclined = status === undefined && (code === 'unsupported' || code === 'permanent');
    return new Trouble(isAbsent ? 'absent' : 'bad', message, status, isDeclined);
  }
}

/** Node's `fetch` says only this much, and keeps the reason in the cause. */
function brokenConnection(error: unknown, message: string): Trouble | undefined {
  const { name, cause } = (error ?? {}) as Partial<Error>;
  if (name === 'ChatError') return brokenConnection(cause, message);
  if (!/^(fetch failed|terminated)$/.test(messageOf(error))) return undefined;
  const reason = cause && (messageOf(cause) || (cause as { code?: string }).code);
  return new Trouble('unreachable', reason ? `${message} (${reason})` : message);
}

/**
 * Gives the trouble as a value, for a route that is itself on trial. A 401 or a rate limit still ends
 * the run. A 403 does not: the same credentials have started a turn, so this route is closed.
 */
export async function attempt<T>(action: Promise<T>): Promise<T | Trouble> {
  try {
    return await action;
  } catch (error) {
    if (!(error instanceof Trouble) || error.status === 401 || error.isRateLimit) throw error;
    return error.kind === 'denied' ? new Trouble('absent', error.message, error.status) : error;
  }
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))} s`;
}

export function declined({ message }: Trouble): string {
  return `The backend declined: ${message}`;
}
