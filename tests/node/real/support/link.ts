// One device's way to a server: a TCP proxy whose connections a test can cut.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function openLink(serverUrl) {
  const sockets = new Set();
  const proxy = createServer((near) => {
    const far = connect(Number(new URL(serverUrl).port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.pipe(to);
      from.on('error', () => to.destroy());
      from.on('close', () => sockets.delete(from));
    }
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${proxy.address().port}`,
    cut,
    close() {
      proxy.close();
      cut();
    },
  };
}
