// A double of an OpenAI-compatible server. Its replies go on until the test lets them end, so a
// fault strikes them in flight however slow the machine is.

import { json } from 'node:stream/consumers';
import { serve } from './serve.ts';

/** Replies take turns at this one pace, which a busy machine slows instead of falling behind. */
const WORD_MS = 4;

/** An instance is given `${url}/${its name}`, so that each call says where its turn runs. */
export async function startModel() {
  const calls = [];
  const waiting = [];
  const pace = setInterval(() => waiting.shift()?.(), WORD_MS);
  let mayEnd = false;

  const server = await serve(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const prompt = body.messages.at(-1).content;
    const call = { prompt, instance: request.url.split('/')[1], said: '', isWhole: false };
    calls.push(call);
    const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    const say = (content) => {
      call.said += content;
      send({ delta: { content } });
    };

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    // No two replies begin alike, and each has text that PostgreSQL would refuse as it is.
    say(`On "${prompt}" \0🍵`);
    for (let word = 1; !mayEnd; word++) {
      await new Promise((resolve) => waiting.push(resolve));
      if (response.destroyed) return;
      say(` ${word}`);
    }
    say(' The end.');
    send({ delta: {}, finish_reason: 'stop' });
    response.end('data: [DONE]\n\n');
    call.isWhole = true;
  });

  return {
    url: server.url,
    calls,
    callFor: (prompt) => calls.find((call) => call.prompt === prompt),
    keepTalking() {
      mayEnd = false;
    },
    letRepliesEnd() {
      mayEnd = true;
    },
    stop() {
      clearInterval(pace);
      server.stop();
    },
  };
}
