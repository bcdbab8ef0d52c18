// The request that each format makes of a thread. The servers are doubles; AG-UI's schema is real.

import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { describe, expect, test } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { loaded, open, openHttp, row, saved, texts } from './support/client.ts';
import { eventStream } from './support/server.ts';

/** What is posted for this thread. */
async function requestFor(format, messages, body = {}, options = {}) {
  let sent = null;
  const fetch = async (_url, init) => {
    sent = JSON.parse(init.body);
    return eventStream([]);
  };
  const turn = { threadId: 't1', turnId: 'turn', trigger: 'submit-message', messages, body };
  await httpBackend({ format, fetch, ...options }).startTurn(turn);
  if (format === 'ag-ui') expect(RunAgentInputSchema.parse(sent)).toEqual(sent);
  return sent;
}

/** The reply that these events give, as the runtime would send it back after a reload. */
async function replyOf(format, events) {
  const { server, chat, client } = openHttp({ format });
  server.once('start', () => eventStream(events));
  await chat.sendMessage({ text: 'Hi' });
  await saved(chat);
  client.dispose();
  const reloaded = openHttp({ format }).chat;
  await loaded(reloaded);
  return structuredClone(reloaded.getSnapshot().messages[1]);
}

function answer(reply, fields) {
  const call = reply.parts.findLast((part) => part.toolCallId);
  Object.assign(call, fields);
  return reply;
}

const file = (mediaType, url) => ({ type: 'file', mediaType, url, filename: 'f' });
const call = (toolCallId, state, fields) => {
  return { type: 'tool-x', toolCallId, state, input: { n: 1 }, ...fields };
};
const [PNG, PDF] = ['data:image/png;base64,AA==', 'data:application/pdf;base64,BB=='];
const ARGUMENTS = '{"n":1}';
const prompt = row('p', 'user', 'Hi');
const done = { state: 'output-available', output: 'Noon' };

/** Ends in a reply whose last calls are answered, so its request is a continuation. */
const THREAD = [
  row('s', 'system', 'Be brief'),
  {
    id: 'p',
    role: 'user',
    metadata: { private: true },
    parts: [
      file('image/png', PNG),
      file('application/pdf', PDF),
      file('text/csv', 'data:text/csv,é%2C1'),
      file('image/jpeg', '/a.jpg'),
      { type: 'text', text: 'See' },
    ],
  },
  {
    id: 'r',
    role: 'assistant',
    parts: [
      { type: 'step-start' },
      { type: 'reasoning', text: 'Unsigned' },
      { type: 'text', text: 'Wait' },
      { type: 'source-url', sourceId: 'u', url: 'u' },
      call('a', 'output-available', { type: 'dynamic-tool', toolName: 'x', output: { ok: 1 } }),
      { type: 'step-start' },
      call('b', 'output-error', { errorText: 'Broke' }),
      call('c', 'output-denied'),
      call('d', 'input-available'),
    ],
  },
];
const RESULTS = {
  a: '{"ok":1}',
  b: 'Broke',
  c: 'The user denied this call.',
  d: 'The call has no result.',
};
const toolCall = (id) => ({ id, type: 'function', function: { name: 'x', arguments: ARGUMENTS } });

describe('openai-chat', () => {
  const delta = (delta) => ({ choices: [{ delta }] });

  test('a thread becomes its messages', async () => {
    const first = { role: 'developer', content: 'First' };
    const result = (id) => ({ role: 'tool', tool_call_id: id, content: RESULTS[id] });
    expect(await requestFor('openai-chat', THREAD, { model: 'm', messages: [first] })).toEqual({
      model: 'm',
      stream: true,
      stream_options: { include_usage: true },
      messages: [
        first,
        { role: 'system', content: 'Be brief' },
        {
          role: 'user',
          content: [
            { type: 'image_url', image_url: { url: PNG } },
            { type: 'file', file: { filename: 'f', file_data: PDF } },
            { type: 'text', text: 'f:\né,1' },
            { type: 'image_url', image_url: { url: '/a.jpg' } },
            { type: 'text', text: 'See' },
          ],
        },
        { role: 'assistant', content: 'Wait', tool_calls: [toolCall('a')] },
        result('a'),
        { role: 'assistant', content: null, tool_calls: ['b', 'c', 'd'].map(toolCall) },
        ...['b', 'c', 'd'].map(result),
      ],
    });
  });

  test('a reply that was stored without its steps still has its result before its answer', async () => {
    const parts = [call('a', 'output-available', done), { type: 'text', text: 'It is noon' }];
    const { messages } = await requestFor('openai-chat', [
      { id: 'r', role: 'assistant', parts },
      prompt,
    ]);
    expect(messages.map(({ content }) => content)).toEqual([null, 'Noon', 'It is noon', 'Hi']);
  });

  test('reasoning and signatures go back as they came', async () => {
    const signed = { type: 'reasoning.text', signature: 'sig', index: 0 };
    const sealed = { type: 'reasoning.encrypted', data: 'xx' };
    const made = { ...toolCall('a'), extra_content: { google: { thought_signature: 'g' } } };
    const reply = await replyOf('openai-chat', [
      delta({ reasoning_content: 'Hm', reasoning_details: [{ type: signed.type, text: 'Hm' }] }),
      delta({ reasoning_details: [signed] }),
      delta({ tool_calls: [made], reasoning_details: [sealed] }),
      { choices: [{ finish_reason: 'tool_calls' }] },
    ]);

    const { messages } = await requestFor('openai-chat', [prompt, answer(reply, done)]);
    expect(messages[1]).toEqual({
      role: 'assistant',
      content: null,
      reasoning_content: 'Hm',
      reasoning_details: [{ ...signed, text: 'Hm' }, sealed],
      tool_calls: [made],
    });
  });

  test('the host can leave out stream_options, and change the whole request', async () => {
    const prepareSendMessagesRequest = ({ body, id }) => ({ body: { ...body, user: id } });
    const options = { prepareSendMessagesRequest };
    expect(await requestFor('openai-chat', [prompt], { stream_options: null }, options)).toEqual({
      stream: true,
      messages: [{ role: 'user', content: 'Hi' }],
      user: 't1',
    });
  });

  test('usage and the finish reason survive a refetch and a reload, and are never sent', async () => {
    const options = { format: 'openai-chat', savedBy: 'client' };
    const { server, chat, client } = openHttp(options);
    server.answers.start = () =>
      eventStream([
        { choices: [{ delta: { content: 'Yes' }, finish_reason: 'length' }] },
        { choices: [], usage: { prompt_tokens: 1, completion_tokens: 2 } },
      ]);
    await chat.sendMessage({ text: 'Hi' });
    await saved(chat);
    await chat.refetch();
    const usage = { inputTokens: 1, outputTokens: 2, totalTokens: 3 };
    const summary = { finishReason: 'length', rawFinishReason: 'length', usage };
    expect(chat.getSnapshot().messages[1]).toMatchObject(summary);
    client.dispose();

    const reloaded = open(httpBackend({ ...options, fetch: server.fetch })).chat;
    await loaded(reloaded);
    expect(reloaded.getSnapshot().messages[1]).toMatchObject(summary);
    await reloaded.sendMessage({ text: 'More' });
    expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toMatch(/length|Tokens/);
  });
});

describe('anthropic', () => {
  test('a thread becomes its messages', async () => {
    const use = (id) => ({ type: 'tool_use', id, name: 'x', input: { n: 1 } });
    const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: RESULTS[id] });
    const base64 = (media_type, data) => ({ type: 'base64', media_type, data });
    const text = (text) => ({ type: 'text', text });
    const plain = { type: 'text', media_type: 'text/plain', data: 'é,1' };
    expect(await requestFor('anthropic', THREAD, { model: 'm', system: 'First' })).toEqual({
      model: 'm',
      max_tokens: 4096,
      stream: true,
      system: [text('First'), text('Be brief')],
      messages: [
        {
          role: 'user',
          content: [
            { type: 'image', source: base64('image/png', 'AA==') },
            { type: 'document', source: base64('application/pdf', 'BB=='), title: 'f' },
            { type: 'document', source: plain, title: 'f' },
            { type: 'image', source: { type: 'url', url: '/a.jpg' } },
            text('See'),
          ],
        },
        { role: 'assistant', content: [text('Wait'), use('a')] },
        { role: 'user', content: [result('a')] },
        { role: 'assistant', content: ['b', 'c', 'd'].map(use) },
        { role: 'user', content: ['b', 'c', 'd'].map((id) => ({ ...result(id), is_error: true })) },
      ],
    });
  });

  const streamOf = (blocks, stop_reason) => [
    ...blocks.flatMap((content_block, index) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason } },
    { type: 'message_stop' },
  ];
  const thinking = { type: 'thinking', thinking: 'Hm ', signature: 'sig' };
  const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'q' } };

  test('every block goes back as it came', async () => {
    const blocks = [
      thinking,
      { type: 'redacted_thinking', data: 'xx' },
      search,
      { type: 'web_search_tool_result', tool_use_id: 's', content: [{ encrypted_content: 'e' }] },
      { type: 'text', text: 'Wait' },
      { type: 'tool_use', id: 'c', name: 'now', input: {}, caller: { type: 'direct' } },
    ];
    const reply = answer(await replyOf('anthropic', streamOf(blocks, 'tool_use')), done);

    expect((await requestFor('anthropic', [prompt, reply])).messages.slice(1)).toEqual([
      { role: 'assistant', content: blocks },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: 'Noon' }] },
    ]);
  });

  test('a paused search goes back only to be continued', async () => {
    const reply = await replyOf('anthropic', streamOf([thinking, search], 'pause_turn'));

    const continued = await requestFor('anthropic', [prompt, reply]);
    expect(continued.messages[1].content).toEqual([thinking, search]);
    const { messages } = await requestFor('anthropic', [prompt, reply, prompt]);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'user']);
  });
});

describe('openai-responses', () => {
  const streamOf = (items) => [
    ...items.map((item, output_index) => ({
      type: 'response.output_item.done',
      output_index,
      item,
    })),
    { type: 'response.completed' },
  ];

  test('a thread becomes its items', async () => {
    const made = (id) => ({ type: 'function_call', call_id: id, name: 'x', arguments: ARGUMENTS });
    const result = (id) => ({ type: 'function_call_output', call_id: id, output: RESULTS[id] });
    expect(await requestFor('openai-responses', THREAD, { model: 'm' })).toEqual({
      model: 'm',
      stream: true,
      input: [
        { role: 'system', content: 'Be brief' },
        {
          role: 'user',
          content: [
            { type: 'input_image', image_url: PNG, detail: 'auto' },
            { type: 'input_file', filename: 'f', file_data: PDF },
            { type: 'input_text', text: 'f:\né,1' },
            { type: 'input_image', image_url: '/a.jpg', detail: 'auto' },
            { type: 'input_text', text: 'See' },
          ],
        },
        { role: 'assistant', content: 'Wait' },
        made('a'),
        result('a'),
        ...['b', 'c', 'd'].map(made),
        ...['b', 'c', 'd'].map(result),
      ],
    });
  });

  const summary = ['A', 'B'].map((text) => ({ type: 'summary_text', text }));
  const content = [{ type: 'output_text', text: 'Wait', annotations: [] }];
  const message = { type: 'message', id: 'm', role: 'assistant', status: 'completed', content };

  test('every item goes back as it came', async () => {
    const items = [
      { type: 'reasoning', id: 'r1', summary, encrypted_content: 'e' },
      { type: 'web_search_call', id: 'ws', status: 'completed', action: { type: 'search' } },
      {
        type: 'reasoning',
        id: 'r2',
        summary: [],
        content: [{ type: 'reasoning_text', text: 'C' }],
      },
      { ...message, phase: 'commentary' },
      { type: 'mcp_approval_request', id: 'p', name: 'buy', server_label: 's', arguments: '{}' },
      { type: 'custom_tool_call', id: 'ct', call_id: 'b', name: 'sql', input: 'SELECT' },
      { type: 'function_call', id: 'fc', call_id: 'c', name: 'x', arguments: ARGUMENTS },
    ];
    const reply = answer(await replyOf('openai-responses', streamOf(items)), done);
    reply.parts.find(({ approval }) => approval).approval.approved = true;

    expect((await requestFor('openai-responses', [prompt, reply])).input.slice(1)).toEqual([
      ...items,
      { type: 'mcp_approval_response', approval_request_id: 'p', approve: true },
      { type: 'custom_tool_call_output', call_id: 'b', output: RESULTS.d },
      { type: 'function_call_output', call_id: 'c', output: 'Noon' },
    ]);
  });

  test('reasoning that the server would refuse is left out', async () => {
    const thought = (id) => ({ type: 'reasoning', id, summary });
    const reply = await replyOf(
      'openai-responses',
      streamOf([thought('a'), message, thought('b')]),
    );

    const ids = async (body) =>
      (await requestFor('openai-responses', [reply, prompt], body)).input
        .slice(0, -1)
        .map(({ id }) => id);
    expect([await ids({}), await ids({ store: false })]).toEqual([['a', 'm'], ['m']]);
  });

  const delta = (delta) => ({ type: 'response.output_text.delta', output_index: 0, delta });

  /** A response that is still running, whose replay is finished. */
  async function running(background) {
    const begun = [
      { type: 'response.created', response: { id: 'resp/1', background } },
      delta('A'),
    ];
    const requests = [];
    const fetch = async (url, { method }) => {
      requests.push(`${method} ${url}`);
      if (url === '/v1/responses/') return eventStream(begun, { staysOpen: true });
      if (!url.endsWith('stream=true')) return new Response(null, { status: 404 });
      return eventStream([...begun, delta('B'), { type: 'response.completed' }]);
    };
    const backend = httpBackend({ api: '/v1/responses/', format: 'openai-responses', fetch });
    const { chat, client } = open(backend);
    chat.sendMessage({ text: 'Hi' });
    await expect.poll(() => chat.getSnapshot().messages[1]?.save.onDevice).toBe(true);
    return { backend, chat, client, requests };
  }

  test.each([
    [true, 'AB', 'complete', 'GET /v1/responses/resp%2F1?stream=true'],
    [false, 'A', 'interrupted', 'GET /v1/responses/t1/stream'],
  ])('with background %s, a reload gives %s', async (background, text, outcome, request) => {
    const { backend, client, requests } = await running(background);
    client.dispose();
    requests.length = 0;

    const { chat } = open(backend);
    await loaded(chat);
    await expect.poll(() => chat.getSnapshot().messages[1].outcome).toBe(outcome);
    expect([texts(chat), requests[0]]).toEqual([['Hi', text], request]);
  });

  test('stop cancels a response in the background', async () => {
    const { chat, requests } = await running(true);
    chat.stop();
    await expect.poll(() => requests).toContain('POST /v1/responses/resp%2F1/cancel');
  });
});

describe('ag-ui', () => {
  test('a thread becomes a run input', async () => {
    const data = (type, value, mimeType) => ({ type, source: { type: 'data', value, mimeType } });
    const result = (toolCallId, step) => {
      const content = RESULTS[toolCallId];
      const error = toolCallId === 'a' ? undefined : content;
      return { id: `r-${step}-${toolCallId}`, role: 'tool', toolCallId, content, error };
    };
    const tools = [{ name: 'x', description: 'X', parameters: {} }];
    expect(await requestFor('ag-ui', THREAD, { model: 'm', tools })).toEqual({
      threadId: 't1',
      runId: 'turn',
      protocolVersion: '1.0',
      state: {},
      tools,
      context: [],
      forwardedProps: { model: 'm' },
      messages: [
        { id: 's', role: 'system', content: 'Be brief' },
        {
          id: 'p',
          role: 'user',
          content: [
            data('image', 'AA==', 'image/png'),
            data('document', 'BB==', 'application/pdf'),
            data('document', 'w6ksMQ==', 'text/csv'),
            { type: 'image', source: { type: 'url', value: '/a.jpg', mimeType: 'image/jpeg' } },
            { type: 'text', text: 'See' },
          ],
        },
        { id: 'r', role: 'assistant', content: 'Wait', toolCalls: [toolCall('a')] },
        result('a', 1),
        { id: 'r-2', role: 'assistant', toolCalls: ['b', 'c', 'd'].map(toolCall) },
        ...['b', 'c', 'd'].map((id) => result(id, 2)),
      ],
    });
  });

  test('a history that is a bare array with numeric ids makes a valid run input', async () => {
    const { server, chat } = openHttp({ format: 'ag-ui', savedBy: 'server' });
    server.answers.load = () => Response.json([row(1, 'user', 'Hi'), row(2, 'assistant', 'Yes')]);
    server.answers.start = () => eventStream([{ type: 'RUN_FINISHED' }]);

    await chat.sendMessage({ id: 'p', text: 'More' });

    const { messages } = RunAgentInputSchema.parse(server.got('start')[0].body);
    expect(messages.map(({ id }) => id)).toEqual(['1', '2', 'p']);
  });

  const made = (toolCallId, parentMessageId) => {
    const fields = { toolCallId, parentMessageId, toolCallName: 'x', delta: ARGUMENTS };
    return { type: 'TOOL_CALL_CHUNK', ...fields };
  };
  const seal = (subtype, entityId) => {
    return { type: 'REASONING_ENCRYPTED_VALUE', subtype, entityId, encryptedValue: `${entityId}!` };
  };

  test('messages go back with the ids and encrypted values that they came with', async () => {
    const reply = await replyOf('ag-ui', [
      { type: 'REASONING_MESSAGE_CHUNK', messageId: 'think', delta: 'Hm' },
      seal('message', 'think'),
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'one', delta: 'Wait' },
      made('c', 'one'),
      seal('tool-call', 'c'),
      { type: 'TOOL_CALL_RESULT', messageId: 'result', toolCallId: 'c', content: 'Noon' },
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'two', delta: 'It is noon' },
      { type: 'RUN_FINISHED' },
    ]);

    const toolCalls = [{ ...toolCall('c'), encryptedValue: 'c!' }];
    expect((await requestFor('ag-ui', [reply])).messages).toEqual([
      { id: 'think', role: 'reasoning', content: 'Hm', encryptedValue: 'think!' },
      { id: 'one', role: 'assistant', content: 'Wait', toolCalls },
      { id: 'result', role: 'tool', toolCallId: 'c', content: 'Noon' },
      { id: 'two', role: 'assistant', content: 'It is noon' },
    ]);
  });

  test('the next run answers every open interrupt, and no older one', async () => {
    const interrupts = [{ id: 'ask', toolCallId: 'c' }, { id: 'form' }];
    const outcome = { type: 'interrupt', interrupts };
    const reply = await replyOf('ag-ui', [made('c', ''), { type: 'RUN_FINISHED', outcome }]);
    const cancelled = (interruptId) => ({ interruptId, status: 'cancelled' });
    const ignored = await requestFor('ag-ui', [prompt, reply, prompt]);
    expect(ignored.resume).toEqual(['ask', 'form'].map(cancelled));

    const payload = { approved: false, reason: 'No' };
    answer(reply, { state: 'approval-responded', approval: { id: 'ask', ...payload } });
    const { resume, messages } = await requestFor('ag-ui', [prompt, reply]);
    expect(resume).toEqual([
      { interruptId: 'ask', status: 'resolved', payload },
      cancelled('form'),
    ]);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant']);

    reply.parts.push({ type: 'step-start' }, { type: 'text', text: 'Very well' });
    const later = await requestFor('ag-ui', [prompt, reply, prompt]);
    expect(later.resume).toBeUndefined();
    expect(later.messages[2].content).toBe('The user denied this call. No');
  });
});
