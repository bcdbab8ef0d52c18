import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from '@playwright/test';

/** A double of an OpenAI-compatible server, whose replies a test writes piece by piece. */
export async function startModel() {
  const calls = [];
  const server = createServer((request, response) => {
    request.resume();
    calls.push(response.writeHead(200, { 'content-type': 'text/event-stream' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;
  let answered = 0;

  async function say(content: string) {
    await expect.poll(() => calls.length, 'the model is asked').toBeGreaterThan(answered);
    calls[answered].write(event({ delta: { content } }));
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** One for each time that the model was asked. */
    calls,
    /** Adds to the reply, once there is a call to answer. */
    say,
    async finish(content: string) {
      await say(content);
      calls[answered++].end(event({ delta: {}, finish_reason: 'stop' }));
    },
    close: () => server.close().closeAllConnections(),
  };
}
