import { once } from 'node:events';
import { createServer } from 'node:http';

/** An HTTP server on loopback. It closes no idle connection, which a request could run into. */
export async function serve(handle) {
  const server = createServer({ keepAliveTimeout: 0 }, handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
