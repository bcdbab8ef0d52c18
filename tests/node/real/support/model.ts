// A double of a model behind OpenAI's chat API. It answers each prompt as a test has scripted.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** A step of an answer: the connection breaks here. */
export const BREAK = Symbol('break');

/** A step of an answer: it calls this tool. The others are words, and promises to wait for. */
export const call = (name) => ({ name });

const textOf = ({ content }) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? '').join('');

export async function startModel() {
  const [answers, histories] = [new Map(), new Map()];
  let count = 0;

  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const prompt = textOf(messages.findLast(({ role }) => role === 'user'));
    const steps = answers.get(prompt)?.shift();
    const problem = steps ? problemWith(messages) : `Nothing is scripted for '${prompt}'.`;
    if (problem)
      return response.writeHead(400).end(JSON.stringify({ error: { message: problem } }));
    histories.set(prompt, messages.map(textOf));
    await stream(response, steps, ++count);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    /** Each request whose last prompt is `prompt` gets the next answer, a list of steps. */
    script: (prompt, ...more) => answers.set(prompt, [...(answers.get(prompt) ?? []), ...more]),
    /** The texts of the messages that came with this prompt, the last time. */
    historyOf: (prompt) => histories.get(prompt),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** As OpenAI does, it refuses a call that has no result. */
function problemWith(messages) {
  const answered = new Set(messages.map((message) => message.tool_call_id));
  const open = messages.flatMap((it) => it.tool_calls ?? []).find(({ id }) => !answered.has(id));
  return open && `The call ${open.id} has no result.`;
}

async function stream(response, steps, number) {
  const base = { id: `chatcmpl-${number}`, object: 'chat.completion.chunk', created: 1 };
  const write = (delta, reason = null) => {
    const choices = [{ index: 0, delta, finish_reason: reason }];
    const event = `data: ${JSON.stringify({ ...base, model: 'scripted', choices })}\n\n`;
    return new Promise((resolve) => response.write(event, resolve));
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  await write({ role: 'assistant', content: '' });
  let calls = 0;
  for (const step of steps) {
    if (step === BREAK) return response.destroy();
    if (typeof step === 'string') await write({ content: step });
    else if (step instanceof Promise) await step;
    else {
      const index = calls++;
      const made = { name: step.name, arguments: '' };
      const id = `call_${number}_${index}`;
      await write({ tool_calls: [{ index, id, type: 'function', function: made }] });
      for (const piece of ['{"zone":', '"UTC"}']) {
        await write({ tool_calls: [{ index, function: { arguments: piece } }] });
      }
    }
  }
  await write({}, calls ? 'tool_calls' : 'stop');
  response.end('data: [DONE]\n\n');
}
