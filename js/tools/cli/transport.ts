import { label, type Outgoing } from '../../backends/http/request.js';
import { isHtml } from '../../backends/http/response.js';
import { messageOf } from '../../core/errors.js';
import { Trouble } from './trouble.js';

const LARGEST_BODY_MIB = 32;

/** A `fetch` that stays at the address it is given, and takes a page or a redirect for no route. */
export async function confinedFetch(input: unknown, init: RequestInit = {}): Promise<Response> {
  const url = String(input);
  const what = label({ method: init.method as Outgoing['method'], url });
  let response = await request(url, init);
  const target = redirectOf(response, url);
  const keepsMethod = init.method === 'GET' || response.status >= 307;
  if (target && keepsMethod && withoutSlash(target.href) === withoutSlash(url)) {
    response = await request(target.href, init);
  }
  const elsewhere = redirectOf(response, url);
  if (elsewhere) {
    const place = elsewhere.href.replace(/[?#].*/s, '');
    const problem = `${what} redirects to ${place}, and the checker follows no redirect.`;
    throw new Trouble('absent', problem, response.status);
  }
  if (!response.body) return response;
  const { status, headers } = response;
  response = new Response(response.body.pipeThrough(limitSize(what)), { status, headers });
  // Express calls a plain 'ok' HTML too, so the type alone does not make a page.
  if (response.ok && isHtml(response) && /^\s*</.test(await response.clone().text())) {
    throw new Trouble('absent', `${what} answered with an HTML page.`, status);
  }
  return response;
}

export function withoutSlash(url: string): string {
  return url.replace(/^([^?]*?)\/+(\?|$)/, '$1$2');
}

async function request(url: string, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, { ...init, redirect: 'manual' });
  } catch (error) {
    // Node says only 'fetch failed', and keeps the reason in the cause.
    const cause = ((error as Error).cause ?? error) as { code?: string; reason?: string };
    const reason = cause.reason ?? (messageOf(cause) || cause.code);
    throw new Trouble('unreachable', `The connection to ${new URL(url).origin} failed: ${reason}`);
  }
}

function redirectOf({ status, headers }: Response, url: string): URL | undefined {
  const location = status >= 300 && status < 400 && headers.get('location');
  return location && URL.canParse(location, url) ? new URL(location, url) : undefined;
}

function limitSize(what: string): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes <= LARGEST_BODY_MIB * 2 ** 20) return controller.enqueue(chunk);
      throw new Trouble('bad', `${what} answered with more than ${LARGEST_BODY_MIB} MiB.`);
    },
  });
}
