import { isObject } from '../../core/check.js';
import { ChatError, messageOf, type RequestErrorCode } from '../../core/errors.js';
import { download } from '../../core/progress.js';

const EXCERPT_LENGTH = 200;

export function codeOfStatus(status: number): RequestErrorCode {
  if (status === 401 || status === 403) return 'auth';
  if (status === 410) return 'gone';
  if (status === 405 || status === 501) return 'unsupported';
  // A gateway gave up, and the server behind it may have done the work all the same.
  if (status === 502 || status === 504 || (status >= 520 && status <= 524)) return 'unknown';
  return status >= 500 || [408, 425, 429].includes(status) ? 'transient' : 'permanent';
}

export function isHtml(response: Response): boolean {
  return /html/i.test(response.headers.get('content-type') ?? '');
}

/** The error for a response whose status is not 2xx. */
export async function refusal(what: string, response: Response): Promise<ChatError> {
  const { status } = response;
  const body = await response.text().catch(() => '');
  const retryAfterMs = parseRetryAfter(response.headers.get('retry-after'));
  const gist = gistOf(body);
  const message = `${what} answered ${status}${gist ? `: ${gist}` : '.'}`;
  return new ChatError(codeOfStatus(status), message, { status, body, retryAfterMs });
}

/** The error for a 2xx response that is not what its route should give. */
export function misfit(
  what: string,
  expected: string,
  response: Response,
  body: string,
): ChatError {
  const got = isHtml(response) ? 'an HTML page' : body.trim() ? 'something else' : 'nothing';
  const gist = gistOf(body);
  const message = `${what} should answer with ${expected}, but gave ${got}${gist ? `: ${gist}` : '.'}`;
  return new ChatError('invalid-response', message, { status: response.status, body });
}

export async function readJson(what: string, response: Response): Promise<unknown> {
  const body = await download(response);
  try {
    return JSON.parse(body, /"id"\s*:\s*\d{16}/.test(body) ? keepLongIds : undefined);
  } catch (cause) {
    if (isHtml(response) || !body.trim()) throw misfit(what, 'JSON', response, body);
    const message = `${what} answered with malformed JSON: ${messageOf(cause)}`;
    throw new ChatError('invalid-response', message, { status: response.status, body, cause });
  }
}

/** A 64-bit id would be rounded. Where the browser gives no source text, it still is. */
function keepLongIds(
  this: unknown,
  key: string,
  value: unknown,
  json?: { source?: string },
): unknown {
  const isRowId = key === 'id' && isObject(this) && 'role' in this;
  const isRounded = typeof value === 'number' && !Number.isSafeInteger(value);
  return isRowId && isRounded ? (json?.source ?? value) : value;
}

function parseRetryAfter(header: string | null): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(header)
    ? Number(header) * 1000
    : Date.parse(header) - Date.now();
  return wait > 0 ? wait : undefined;
}

/** The sentence in an error body, be that JSON, a page or plain text. */
function gistOf(body: string): string {
  let gist = body;
  if (/^\s*</.test(body)) {
    gist = /<(?:title|message|h1)[^<>]*>([^<]*)/i.exec(body)?.[1] ?? '';
  } else {
    try {
      gist = sentenceIn(JSON.parse(body)) ?? body;
    } catch {
      // Plain text speaks for itself.
    }
  }
  return gist.slice(0, EXCERPT_LENGTH).replace(/\s+/g, ' ').trim();
}

function sentenceIn(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return isObject(value) ? sentenceIn(value.message ?? value.error ?? value.detail) : undefined;
}
