// After each recorded reply, we post all that the vendor's real client would.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AbstractChat, DefaultChatTransport } from 'ai';
import { describe, expect, test } from 'vitest';
import { nextRunOf } from './support/ag-ui-client.ts';
import { scripted } from './support/script.ts';

const folder = process.env.REPLYKEEP_RECORDINGS;

function recordings(format) {
  const names = folder ? readdirSync(join(folder, format)) : [];
  const read = (name) => [name, readFileSync(join(folder, format, name))];
  return names.filter((name) => name.endsWith('.sse')).map(read);
}

async function oursAfter(format, body) {
  const { server, chat, play } = scripted({ format, resumeStream: false });
  server.once('start', () => new Response(body));
  await chat.sendMessage('Hi');
  return (await play([])).body;
}

async function sdksAfter(body) {
  let posted = null;
  const fetch = async (_url, init) => {
    posted = JSON.parse(init.body);
    return new Response(body);
  };
  const state = {
    status: 'ready',
    messages: [],
    pushMessage: (message) => state.messages.push(message),
    replaceMessage: (index, message) => state.messages.splice(index, 1, message),
    snapshot: (value) => structuredClone(value),
  };
  const chat = new AbstractChat({ state, transport: new DefaultChatTransport({ fetch }) });
  await chat.sendMessage({ text: 'Hi' });
  await chat.sendMessage({ text: 'Hi' });
  return posted;
}

describe.skipIf(!folder)('the recordings, if REPLYKEEP_RECORDINGS names their folder', () => {
  test.each(recordings('ai-sdk'))('ai-sdk/%s', async (_name, body) => {
    const [, ours] = (await oursAfter('ai-sdk', body)).messages;
    const [, theirs] = (await sdksAfter(body)).messages;
    // We close what was left open, and leave out the id of reasoning.
    const blocks = theirs.parts.map(({ state, id, ...block }) =>
      block.type === 'reasoning' || !id ? block : { id, ...block },
    );
    expect(ours.parts).toMatchObject(blocks);
    expect(ours.metadata).toEqual(theirs.metadata);
  });

  test.each(recordings('ag-ui'))('ag-ui/%s', async (_name, body) => {
    const [ours, theirs] = [await oursAfter('ag-ui', body), await nextRunOf(body)];
    const blocksOf = ({ messages }) =>
      messages.flatMap(({ toolCalls = [], ...message }) => [
        ...(message.content && message.role !== 'user' ? [message] : []),
        ...toolCalls.map(({ function: { name, arguments: text }, ...call }) => {
          return { ...call, name, input: JSON.parse(text) };
        }),
      ]);
    expect(blocksOf(theirs)).not.toEqual([]);
    expect(blocksOf(ours)).toEqual(expect.arrayContaining(blocksOf(theirs)));
    expect(ours.state).toEqual(theirs.state);
    // The official client leaves each answer to the app.
    const answered = ({ resume = [] }) => resume.map(({ interruptId }) => interruptId);
    expect(answered(ours)).toEqual(answered(theirs));
  });
});
