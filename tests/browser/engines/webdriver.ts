// As much of a W3C WebDriver client as the tests in Firefox and WebKit need.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from '@playwright/test';

const ENGINES = {
  firefox: {
    program: process.env.GECKODRIVER,
    alwaysMatch: { 'moz:firefoxOptions': { binary: process.env.FIREFOX, args: ['-headless'] } },
  },
  webkit: { program: process.env.WEBKITDRIVER, alwaysMatch: {} },
};

/** WebKitWebDriver cannot choose a port and say which. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts the driver, and gives `use` a browser. WebKit needs a display. */
export async function withBrowser(engine, use) {
  const { program, alwaysMatch } = ENGINES[engine];
  const port = await freePort();
  const options = { detached: true, stdio: 'ignore' };
  const driver = spawn(program, ['--host=127.0.0.1', `--port=${port}`], options);
  await once(driver, 'spawn');

  async function call(method, path, body?) {
    const headers = { 'content-type': 'application/json' };
    const request = { method, headers, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, request);
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${value.error}. ${value.message}`);
    return value;
  }

  try {
    await expect(() => call('GET', '/status')).toPass({ timeout: 30_000 });
    const { sessionId } = await call('POST', '/session', { capabilities: { alwaysMatch } });
    const post = (path, body) => call('POST', `/session/${sessionId}/${path}`, body);
    await use({
      goto: (url) => post('url', { url }),
      reload: () => post('refresh', {}),
      /** Opens a tab and turns to it. Gives a function that closes the earlier one. */
      async newTab() {
        const earlier = await call('GET', `/session/${sessionId}/window`);
        const { handle } = await post('window/new', { type: 'window' });
        await post('window', { handle });
        return async () => {
          await post('window', { handle: earlier });
          await call('DELETE', `/session/${sessionId}/window`);
          await post('window', { handle });
        };
      },
      evaluate: (run, ...args) =>
        post('execute/sync', { script: `return (${run})(...arguments)`, args }),
    });
    await call('DELETE', `/session/${sessionId}`);
  } finally {
    // The whole group, so that a browser does not outlive a failed session.
    process.kill(-driver.pid);
  }
}
