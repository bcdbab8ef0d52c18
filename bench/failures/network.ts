import type { RequestListener, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';

/** What lies between a page and its server's routes. */
export class Network {
  isDown = false;
  readonly #responses = new Set<ServerResponse>();
  readonly #bodies: TransformStreamDefaultController[] = [];
  readonly #listener: RequestListener;

  constructor(answer: (request: Request) => Response | Promise<Response>) {
    const relay = async (request: Request): Promise<Response> => {
      const response = await answer(request);
      const body = new TransformStream({ start: (it) => void this.#bodies.push(it) });
      return new Response(response.body?.pipeThrough(body), response);
    };
    this.#listener = getRequestListener(relay, { overrideGlobalObjects: false });
  }

  handle: RequestListener = (request, response) => {
    if (this.isDown) return void response.destroy();
    this.#responses.add(response);
    response.on('close', () => this.#responses.delete(response));
    this.#listener(request, response);
  };

  /** Breaks the connection of each open response. */
  cut(): void {
    for (const response of this.#responses) response.destroy();
  }

  /** Ends each open response as if it were whole, as a proxy's timeout can. */
  endEarly(): void {
    for (const body of this.#bodies.splice(0)) body.terminate();
  }
}
