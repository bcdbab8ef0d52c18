import type { ErrorCode, Failure, Operation } from '../generated/types.js';

/** What a failed request can mean. Each is handled differently: see `docs/api.md`. */
export type RequestErrorCode = Extract<
  ErrorCode,
  'transient' | 'auth' | 'permanent' | 'gone' | 'unknown' | 'unsupported'
>;

export interface ChatErrorDetails {
  status?: number | undefined;
  body?: string | undefined;
  retryAfterMs?: number | undefined;
  cause?: unknown;
}

export class ChatError extends Error {
  override readonly name = 'ChatError';
  /** Stable, unlike the message. */
  readonly code: ErrorCode;
  /** The HTTP status, if a server answered. */
  readonly status: number | undefined;
  /** What the server answered. */
  readonly body: string | undefined;
  /** How long the server asked us to wait. */
  readonly retryAfterMs: number | undefined;
  /** What failed. The runtime sets it on the errors in a snapshot, an event or `onError`. */
  declare operation?: Operation;

  constructor(code: ErrorCode, message: string, details: ChatErrorDetails = {}) {
    super(message, details.cause === undefined ? {} : { cause: details.cause });
    this.code = code;
    this.status = details.status;
    this.body = details.body;
    this.retryAfterMs = details.retryAfterMs;
  }
}

export function messageOf(error: unknown): string {
  const message = (error as Partial<Error> | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}

/** `code` is for an error that does not say what it means. */
export function toChatError(error: unknown, code: ErrorCode): ChatError {
  return error instanceof ChatError
    ? error
    : new ChatError(code, messageOf(error), { cause: error });
}

/** The errors of edits whose `truncate` had worked, and must not be run again. */
export const afterTruncating = new WeakSet<ChatError>();

const REMEMBERED_ERRORS = 64;

/** Keeps the parts of recent errors that cannot cross into WebAssembly and back. */
export class ErrorLedger {
  readonly #errors = new Map<number, ChatError>();
  #count = 0;

  toFailure(error: ChatError): Failure {
    const origin = ++this.#count;
    this.#errors.set(origin, error);
    this.#errors.delete(origin - REMEMBERED_ERRORS);
    const retryAfterMs = Math.round(Math.min(error.retryAfterMs ?? 0, 2 ** 31)) || null;
    const status = Number.isInteger(error.status) ? Math.abs(error.status as number) % 1000 : null;
    const { code, message } = error;
    const hasTruncated = afterTruncating.has(error);
    return { code, message: wellFormed(message), retryAfterMs, origin, status, hasTruncated };
  }

  toError({ code, message, origin, operation }: Failure): ChatError {
    const original = this.#errors.get(origin ?? 0);
    // A backend may throw one error object from several of its functions.
    const isSame =
      original?.code === code &&
      original.message === message &&
      (original.operation ?? operation) === operation;
    const error = isSame ? original : new ChatError(code, message, original);
    if (operation) error.operation = operation;
    return error;
  }
}

/** Cutting an error's text short can leave half a character, which Rust would refuse. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** A listener's failure is its own: it is reported, and the other listeners still run. */
export function callListener<T>(listener: (value: T) => void, value: T): void {
  try {
    listener(value);
  } catch (error) {
    (globalThis.reportError ?? console.error)(error);
  }
}
