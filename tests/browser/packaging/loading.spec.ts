import { expect, expectChatToWork, test } from './support/fixtures.ts';

const PLAIN = 'node serve.js plain.html';

/** Has the browser get other headers with the files that match. */
function addHeaders(page, pattern: string, headers: Record<string, string>) {
  return page.route(pattern, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), ...headers } });
  });
}

test('a file with the wrong MIME type loads', async ({ page, model, startExample }) => {
  const headers = { 'content-type': 'text/plain', 'x-content-type-options': 'nosniff' };
  await addHeaders(page, '**/*.wasm', headers);

  await page.goto(await startExample('vanilla', PLAIN));

  await expectChatToWork(page, model);
});

for (const [name, status, cause] of [
  ['a 404', 404, 'the server answered 404'],
  ['a fallback page', 200, 'the answer is text/html, not WebAssembly'],
] as const) {
  test(`${name} says which file to serve`, async ({ page, startExample }) => {
    const answer = { status, contentType: 'text/html', body: '<!doctype html>' };
    await page.route('**/*.wasm', (route) => route.fulfill(answer));

    await page.goto(await startExample('vanilla', PLAIN));

    await expect(page.getByRole('alert')).toContainText(
      `/replykeep_bg.wasm: ${cause}. Serve the file 'replykeep/replykeep.wasm'`,
    );
  });
}

test('a bundle that has lost track of the file asks for `wasm`', async ({ page, startExample }) => {
  const command =
    'npx --no -- esbuild main.js --bundle --outdir=dist && node serve.js bundled.html';

  await page.goto(await startExample('vanilla', command));

  await expect(page.getByRole('alert')).toHaveText(/could not be found.*give its URL.*`wasm`/);
});

test('a CSP that forbids WebAssembly is named, and the advice mends it', async ({
  page,
  model,
  startExample,
}) => {
  const url = await startExample('vanilla', 'npm run esbuild');
  const policy = "default-src 'self'; script-src 'self'";

  await addHeaders(page, url, { 'content-security-policy': policy });
  await page.goto(url);
  await expect(page.getByRole('alert')).toContainText("Add 'wasm-unsafe-eval' to script-src");

  await addHeaders(page, url, { 'content-security-policy': `${policy} 'wasm-unsafe-eval'` });
  await page.reload();
  await expectChatToWork(page, model);
});

test('a CDN that does not allow the origin is named', async ({ page, startExample }) => {
  await addHeaders(page, '**/*.wasm', { 'access-control-allow-origin': 'http://127.0.0.1:1' });

  await page.goto(await startExample('vanilla', 'node serve.js cdn.html'));

  await expect(page.getByRole('alert')).toHaveText(/from http:\/\/localhost:.*Failed to fetch/);
});
