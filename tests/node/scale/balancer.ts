// One address in front of the instances, with no affinity. It never repeats a request, and answers
// 502 for an instance that it cannot reach.

import { request as forward } from 'node:http';
import { pipeline } from 'node:stream';
import { serve } from './serve.ts';

/** `instances` maps names to URLs, and may change. They take turns at each method. */
export async function startBalancer(instances) {
  const streams = new Set();
  const counts = {};
  const cutOffFrom = new Map();

  function choose(method, user) {
    const choices = [...instances].filter(([name]) => name !== cutOffFrom.get(user));
    counts[method] = (counts[method] ?? 0) + 1;
    return choices[counts[method] % choices.length];
  }

  const server = await serve((request, response) => {
    const { method, headers } = request;
    const user = headers['x-user'];
    const [instance, url] = choose(method, user);
    const outgoing = forward(url + request.url, {
      method,
      headers: { ...headers, connection: 'close' },
      agent: false,
    });
    outgoing.on('response', (answer) => {
      const { connection: _, ...headers } = answer.headers;
      response.writeHead(answer.statusCode, headers).flushHeaders();
      if (headers['content-type'] === 'text/event-stream') {
        const stream = { instance, user, response };
        streams.add(stream);
        response.once('close', () => streams.delete(stream));
      }
      pipeline(answer, response, () => {});
    });
    outgoing.on('error', () => {
      if (!response.headersSent) response.writeHead(502).end();
    });
    response.once('close', () => outgoing.destroy());
    request.pipe(outgoing);
  });

  return {
    ...server,
    openStreams: () => [...streams],
    /** Breaks a user's streams from an instance, and sends that user there no more. */
    cutOff(user, instance) {
      cutOffFrom.set(user, instance);
      for (const stream of streams) {
        if (stream.user === user && stream.instance === instance) stream.response.destroy();
      }
    },
  };
}
