import type { Dialect } from './client.ts';

/** A reply of plain text, as the events of an event stream. */
export interface Events {
  /** `run` has the ids that AG-UI's request gave. */
  first(run: object): string;
  delta(text: string, index: number): string;
  last(run: object): string;
}

export interface Content {
  id: string;
  words: string[];
}

const DONE = 'data: [DONE]\n\n';

const plain = (...events: object[]): string =>
  events.map((it) => `data: ${JSON.stringify(it)}\n\n`).join('');

const named = (...events: { type: string; [field: string]: unknown }[]): string =>
  events.map((it) => `event: ${it.type}\n${plain(it)}`).join('');

function aiSdk({ id: messageId }: Content): Events {
  return {
    first: () => plain({ type: 'start', messageId }, { type: 'text-start', id: '0' }),
    delta: (delta) => plain({ type: 'text-delta', id: '0', delta }),
    last: () => plain({ type: 'text-end', id: '0' }, { type: 'finish' }) + DONE,
  };
}

function agUi({ id: messageId }: Content): Events {
  return {
    first: (run) =>
      plain(
        { type: 'RUN_STARTED', ...run },
        { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
      ),
    delta: (delta) => plain({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta }),
    last: (run) => plain({ type: 'TEXT_MESSAGE_END', messageId }, { type: 'RUN_FINISHED', ...run }),
  };
}

function openAiChat({ id }: Content): Events {
  const head = { id, object: 'chat.completion.chunk', created: 1_800_000_000, model: 'model' };
  const chunk = (delta: object, reason: string | null = null): string =>
    plain({ ...head, choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });
  return {
    first: () => chunk({ role: 'assistant', content: '' }),
    delta: (content) => chunk({ content }),
    last: () => chunk({}, 'stop') + DONE,
  };
}

function openAiResponses({ id, words }: Content): Events {
  const place = { item_id: `item-${id}`, output_index: 0, content_index: 0 };
  const part = { type: 'output_text', text: words.join(''), annotations: [] };
  const item = { id: place.item_id, type: 'message', role: 'assistant' };
  const done = { ...item, status: 'completed', content: [part] };
  const numbered = (from: number, ...events: [type: string, fields: object][]): string =>
    events
      .map(([type, it], n) => named({ type: `response.${type}`, sequence_number: from + n, ...it }))
      .join('');
  // It repeats the whole text four times, so it is encoded before the turn.
  const ending = numbered(
    3 + words.length,
    ['output_text.done', { ...place, text: part.text }],
    ['content_part.done', { ...place, part }],
    ['output_item.done', { output_index: 0, item: done }],
    ['completed', { response: { id, status: 'completed', output: [done] } }],
  );
  return {
    first: () =>
      numbered(
        0,
        ['created', { response: { id, status: 'in_progress', output: [] } }],
        ['output_item.added', { output_index: 0, item: { ...item, content: [] } }],
        ['content_part.added', { ...place, part: { ...part, text: '' } }],
      ),
    delta: (delta, n) => numbered(3 + n, ['output_text.delta', { ...place, delta, logprobs: [] }]),
    last: () => ending,
  };
}

function anthropic({ id }: Content): Events {
  return {
    first: () =>
      named(
        { type: 'message_start', message: { id, type: 'message', role: 'assistant', content: [] } },
        { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      ),
    delta: (text) =>
      named({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } }),
    last: () =>
      named(
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
        { type: 'message_stop' },
      ),
  };
}

export const EVENTS: Record<Dialect, (content: Content) => Events> = {
  'ai-sdk': aiSdk,
  'ag-ui': agUi,
  'openai-chat': openAiChat,
  'openai-responses': openAiResponses,
  anthropic,
};
