// Response bodies that take virtual time, and break when they are told to.

import { sleep } from './clock.ts';

/** Steps that any script may have among its events. */
export const pause = (ms) => ({ pause: ms });
export const HANG = pause(Number.POSITIVE_INFINITY);
/** The connection breaks. */
export const CUT = Symbol('cut');
/** The body ends cleanly, as when a proxy gives up. */
export const CLOSE = Symbol('close');

export const frame = (event) => `data: ${JSON.stringify(event)}\n\n`;

export const status = (code, error = 'Refused') =>
  code === 204 ? new Response(null, { status: 204 }) : Response.json({ error }, { status: code });

/** The answer to `request`, which notes whether the client hung up on it, and when it ended. */
export function connection(request, type = 'text/event-stream') {
  let controller: ReadableStreamDefaultController;
  let isOpen = true;
  const end = (how) => {
    if (!isOpen) return;
    isOpen = false;
    how();
    request.onEnd?.();
  };
  const hangUp = () =>
    end(() => {
      request.wasAborted = true;
      controller.error(new DOMException('The request was aborted.', 'AbortError'));
    });
  const start = (given) => {
    controller = given;
  };
  const body = new ReadableStream({ start, cancel: hangUp });
  request.signal?.addEventListener('abort', hangUp);
  return {
    response: new Response(body, { headers: { 'content-type': type } }),
    isOpen: () => isOpen,
    write: (text) => isOpen && controller.enqueue(new TextEncoder().encode(text)),
    close: () => end(() => controller.close()),
    cut: () => end(() => controller.error(new TypeError('The connection was lost.'))),
  };
}

/** Plays events of any format. A string goes out as it is, and a function is called. */
export function play(request, script, type = undefined) {
  const line = connection(request, type);
  (async () => {
    for (const step of script) {
      // A broken stream drops what has not been read.
      if (step === CUT) await sleep(10).then(line.cut);
      else if (step.pause) await sleep(step.pause);
      else if (typeof step === 'function') step();
      else line.write(typeof step === 'string' ? step : frame(step));
    }
    line.close();
  })();
  return line.response;
}

/** A stream that says nothing but that it is alive, for ever. */
export function heartbeats(request, everyMs) {
  const line = connection(request);
  (async () => {
    for (; line.isOpen(); await sleep(everyMs)) line.write(': ping\n\n');
  })();
  return line.response;
}
