// As much of a W3C WebDriver client as the WebKit test needs.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from '@playwright/test';

/** WebKitWebDriver cannot choose a port and say which. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts the driver, and gives `use` a browser. It needs a display. */
export async function withWebKit(use) {
  const port = await freePort();
  const options = { detached: true, stdio: 'ignore' };
  const driver = spawn(process.env.WEBKITDRIVER, ['--host=127.0.0.1', `--port=${port}`], options);
  await once(driver, 'spawn');

  async function call(method, path, body?) {
    const request = { method, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, request);
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${value.error}. ${value.message}`);
    return value;
  }

  try {
    await expect(() => call('GET', '/status')).toPass({ timeout: 30_000 });
    const { sessionId } = await call('POST', '/session', { capabilities: {} });
    const post = (path, body) => call('POST', `/session/${sessionId}/${path}`, body);
    await use({
      goto: (url) => post('url', { url }),
      reload: () => post('refresh', {}),
      evaluate: (run, ...args) =>
        post('execute/sync', { script: `return (${run})(...arguments)`, args }),
    });
    await call('DELETE', `/session/${sessionId}`);
  } finally {
    // The whole group, so that a browser does not outlive a failed session.
    process.kill(-driver.pid);
  }
}
