// Streams in the three model APIs' formats, and the requests that we make of them.

import { expect } from 'vitest';
import { httpBackend } from '../../../../js/index.ts';
import { open, row } from './client.ts';
import { eventStream } from './server.ts';

export const PROMPT = row('p', 'user', 'Hi');

export const file = (filename, mediaType, content) => {
  const url = `data:${mediaType};base64,${Buffer.from(content).toString('base64')}`;
  return { type: 'file', filename, mediaType, url };
};

/** The events of one of Anthropic's blocks. */
export function blockEvents(block, index) {
  const { text, thinking, signature, citations = [], input, content } = block;
  const [empty, deltas] = {
    text: [
      { text: '', citations: undefined },
      [
        ...citations.map((citation) => ({ type: 'citations_delta', citation })),
        { type: 'text_delta', text },
      ],
    ],
    thinking: [
      { thinking: '', signature: '' },
      [
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature },
      ],
    ],
    compaction: [{ content: null }, [{ type: 'compaction_delta', content }]],
    call: [{ input: {} }, [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }]],
  }[input ? 'call' : block.type] ?? [{}, []];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

export const anthropicEvents = (blocks, stop_reason = 'end_turn', fields = {}) => [
  { type: 'message_start', message: { id: crypto.randomUUID(), content: [] } },
  ...blocks.flatMap(blockEvents),
  { type: 'message_delta', delta: { stop_reason, ...fields } },
  { type: 'message_stop' },
];

export const chatEvents = (deltas, finish_reason = 'stop', usage = undefined) => [
  ...deltas.map((delta) => ({ choices: [{ delta }] })),
  { choices: [{ delta: {}, finish_reason }], usage },
];

export function responsesEvents(output, fields = {}) {
  const response = { id: crypto.randomUUID(), ...fields };
  const eventsOf = (item, output_index) => {
    const delta = item.type === 'message' && item.content[0].text;
    return [
      { type: 'response.output_item.added', output_index, item },
      ...(delta ? [{ type: 'response.output_text.delta', output_index, delta }] : []),
      { type: 'response.output_item.done', output_index, item },
    ];
  };
  return [
    { type: 'response.created', response },
    ...output.flatMap(eventsOf),
    { type: `response.${fields.status ?? 'completed'}`, response: { ...response, output } },
  ];
}

/** What is posted for this history. */
export async function requestFor(format, messages, body = {}) {
  let sent = null;
  const fetch = async (_url, init) => {
    sent = JSON.parse(init.body);
    return eventStream([]);
  };
  const turn = { threadId: 't1', turnId: 'turn', trigger: 'submit-message', messages, body };
  await httpBackend({ format, fetch }).startTurn(turn);
  return sent;
}

/** A thread whose turns get the `answers` in order: each a list of events, or a response. */
export function converse(format, answers, options = {}) {
  const requests = [];
  const fetch = async (_url, init) => {
    requests.push(JSON.parse(init.body));
    const answer = answers.shift();
    return Array.isArray(answer) ? eventStream(answer) : answer;
  };
  const backend = httpBackend({ format, fetch, resumeStream: false, stopTurn: false });
  const { client } = open(backend, options);
  const chat = client.thread(crypto.randomUUID());
  const messages = () => structuredClone(chat.getSnapshot().messages);
  const ended = () => expect.poll(() => chat.getSnapshot().status).toMatch(/ready|error/);
  async function send(prompt?) {
    await chat.sendMessage(prompt);
    await ended();
    return messages().at(-1);
  }
  return { client, chat, requests, messages, ended, send };
}

export const replyTo = (format, answer) => converse(format, [answer]).send('Hi');
