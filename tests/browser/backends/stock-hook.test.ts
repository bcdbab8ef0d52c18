// The AI SDK's own hook and transport, on each of its versions. The server is a double.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { build } from 'esbuild';
import { listen } from '../../../www/doubles/double.ts';

const checkout = resolve(import.meta.dirname, '../../..');
const WASM = readFileSync(join(checkout, 'dist/wasm/replykeep_bg.wasm'));
const PAGE = '<!doctype html><div></div><script type="module" src="/page.js"></script>';

async function bundle(version) {
  const hook = join(checkout, `tests/node_modules/ai-react-${version}`);
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'stock-hook-page.tsx')],
    alias: {
      '@ai-sdk/react': hook,
      ai: join(hook, 'node_modules/ai'),
      replykeep: join(checkout, 'dist/index.js'),
      'replykeep/ai-sdk': join(checkout, 'dist/frameworks/ai-sdk/index.js'),
    },
    bundle: true,
    format: 'esm',
    jsx: 'automatic',
    write: false,
  });
  return outputFiles[0].text;
}

/** It stores the posted history and its reply, unless `faults` says otherwise. */
function startServer(script, faults) {
  let [rows, turns] = [[], 0];
  function answer({ messages }, response) {
    if (faults.status) return response.writeHead(faults.status).end('Refused');
    const [messageId, text] = [`r${++turns}`, `Reply ${turns}`];
    const reply = { id: messageId, role: 'assistant', parts: [{ type: 'text', text }] };
    rows = faults.losesReply ? messages : [...messages, reply];
    const prose = ['start', 'delta', 'end'].map((step) => ({ type: `text-${step}`, id: '0' }));
    const events = [{ type: 'start', messageId }, ...prose, { type: 'finish' }];
    Object.assign(prose[1], { delta: text });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  }
  return listen({
    async handle({ method, url: { pathname }, body }, response) {
      const send = (type, body) => response.writeHead(200, { 'content-type': type }).end(body);
      if (method === 'POST') answer(JSON.parse(body), response);
      else if (pathname === '/') send('text/html', PAGE);
      else if (pathname === '/page.js') send('text/javascript', script);
      else if (pathname === '/replykeep.wasm') send('application/wasm', WASM);
      else if (pathname === '/rows') send('application/json', JSON.stringify(rows));
      else response.writeHead(204).end();
    },
  });
}

for (const version of [5, 6, 7]) {
  test(`ai ${version}: a failed save, a reload, an edit and a refusal`, async ({ page }) => {
    const [faults, errors] = [{ losesReply: true }, []];
    const server = await startServer(await bundle(version), faults);
    page.on('pageerror', (error) => errors.push(error.message));
    const click = (name) => page.getByRole('button', { name }).click();
    const [messages, status] = [page.locator('p'), page.locator('output')];
    await page.goto(server.url);

    await click('Send');
    const lost = ['Hi (confirmed, kept)', 'Reply 1 (unsaved, kept)'];
    await expect(messages).toHaveText(lost);
    await page.reload();
    await expect(messages).toHaveText(lost);

    faults.losesReply = false;
    await click('Edit');
    await expect(messages).toHaveText(['Edited (confirmed, kept)', 'Reply 2 (confirmed, kept)']);

    faults.status = 400;
    await click('Send');
    await expect(status).toHaveText('error permanent');
    await click('Clear');
    await expect(status).toHaveText('ready');
    expect(errors).toEqual([]);
    await server.close();
  });
}
