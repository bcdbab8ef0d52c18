// For each recorded reply, we send back what the vendor's own client would.

import { readdirSync, readFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { toResponseInputItems } from 'openai/lib/responses/ResponseInputItems';
import { describe, expect, test } from 'vitest';
import { PROMPT, replyTo, requestFor } from './support/model-apis.ts';

const FOLDER = process.env.REPLYKEEP_RECORDINGS;

/** Without the fields that say nothing, and those that the client adds for its caller. */
function essence(value) {
  const isSilent = (key, field) =>
    field === null || field?.length === 0 || /^(parsed.*|logprobs|file_id)$/.test(key);
  const read = (key, field) => (key === 'arguments' ? JSON.parse(field) : field);
  const text = JSON.stringify(value, (key, field) =>
    key && isSilent(key, field) ? undefined : read(key, field),
  );
  return JSON.parse(text);
}

/** For each format: the client's blocks, and ours. */
const FORMATS = {
  anthropic: {
    async theirs(options) {
      const request = { model: 'm', max_tokens: 1, messages: [] };
      const { content, stop_reason } = await new Anthropic(options).beta.messages
        .stream(request)
        .finalMessage();
      // The client makes up the end of an input that the token limit cut.
      const isCut = stop_reason === 'max_tokens' && content.at(-1).input;
      if (isCut) delete content.at(-1).input;
      return content.filter(({ text }) => text !== '');
    },
    ours: ({ messages }) => (messages[1].role === 'assistant' ? messages[1].content : []),
  },
  'openai-chat': {
    async theirs(options) {
      const stream = new OpenAI(options).chat.completions.stream({ model: 'm', messages: [] });
      const { content, tool_calls } = await stream.finalMessage();
      // The client cannot join Mistral's lists of content.
      const text = content?.includes('[object Object]') ? undefined : content;
      const calls = tool_calls?.map(({ index, ...call }) => call);
      return [{ content: text, tool_calls: calls }];
    },
    ours: ({ messages }) => [messages[1]],
  },
  'openai-responses': {
    async theirs(options) {
      const stream = new OpenAI(options).responses.stream({ model: 'm', input: [] });
      const { output } = await stream.finalResponse();
      // Only a message needs its status.
      const items = toResponseInputItems(output).map(({ status, ...item }) =>
        item.type === 'message' ? { ...item, status } : item,
      );
      // The server refuses reasoning that nothing follows.
      return items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1);
    },
    ours: ({ input }) =>
      input.slice(1, -1).filter(({ type }) => !/^(function|custom).*_output$/.test(type)),
  },
};

/** The client gives no message for a stream that is cut or fails, or for these. */
const REFUSED_BY_THE_CLIENT =
  /snowflake-no-finish-reason|background-text-resumed|copilot-rotating-ids/;

function recordingsOf(format) {
  const read = (name) => readFileSync(`${FOLDER}/${format}/${name}`, 'utf8');
  const isWhole = (name) => JSON.parse(read(`${name}.expected.json`)).outcome === 'complete';
  return readdirSync(`${FOLDER}/${format}`)
    .flatMap((name) => /^(.*)\.sse$/.exec(name)?.[1] ?? [])
    .filter((name) => isWhole(name) && !REFUSED_BY_THE_CLIENT.test(name))
    .map((name) => [name, read(`${name}.sse`)]);
}

if (!FOLDER) test.skip('the recordings, as REPLYKEEP_RECORDINGS is not set', () => {});

describe.each(FOLDER ? Object.entries(FORMATS) : [])('%s', (format, { theirs, ours }) => {
  test.for(recordingsOf(format))('%s', async ([, body]) => {
    const respond = () => new Response(body, { headers: { 'content-type': 'text/event-stream' } });
    const expected = await theirs({ apiKey: 'none', fetch: async () => respond() });

    const reply = await replyTo(format, respond());
    const sent = ours(await requestFor(format, [PROMPT, reply, PROMPT]));
    expect(essence(sent)).toMatchObject(essence(expected));
  });
});
