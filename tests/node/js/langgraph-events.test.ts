// The server is a double, since the real one cannot be made to send these at will. As `langgraph
// dev` does, it gives every event the millisecond in which it was sent as its id.

import { expect, test } from 'vitest';
import { langGraphBackend } from '../../../js/backends/langgraph/index.ts';
import { readServerSentEvents } from '../../../js/backends/toolkit/streams.ts';

const prompt = { id: 'p1', role: 'user', parts: [{ type: 'text', text: 'Hi' }] };

function eventOf([millisecond, content]) {
  const chunk = { type: 'AIMessageChunk', id: 'r1', content, tool_call_chunks: [] };
  return `event: messages\ndata: ${JSON.stringify([chunk, {}])}\nid: ${millisecond}-0\n\n`;
}

/** The text that `method` makes of these pairs of a millisecond and a word. */
async function textFrom(method, ...words) {
  const run = { run_id: 'run1', status: 'running' };
  const fetch = async (url) => {
    if (url.endsWith('/stream')) return new Response(words.map(eventOf).join(''));
    return Response.json(url.endsWith('/runs') ? [run] : url.endsWith('/run1') ? run : {});
  };
  const backend = langGraphBackend({ baseUrl: '/langgraph', assistantId: 'agent', fetch });
  const { signal } = new AbortController();
  const { stream } = await backend[method]({ threadId: 't1', messages: [prompt], signal });
  const events = await Array.fromAsync(readServerSentEvents(new Response(stream)));
  return events.map(({ data }) => JSON.parse(data).delta ?? '').join('');
}

test.for(['startTurn', 'resumeTurn'])('%s keeps words that share an id', async (method) => {
  expect(await textFrom(method, [1, ''], [1, 'One '], [1, 'two.'])).toBe('One two.');
});

test('a new run keeps equal words that share an id', async () => {
  expect(await textFrom('startTurn', [1, 'ha'], [1, 'ha'])).toBe('haha');
});

test('a replay gives once the words that came while it caught up', async () => {
  const twice = [
    [1, 'two '],
    [2, 'two '],
  ];
  const text = await textFrom('resumeTurn', [1, 'One '], ...twice, ...twice, [2, 'three.']);
  expect(text).toBe('One two two three.');
});
