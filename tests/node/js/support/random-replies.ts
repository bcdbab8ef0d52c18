// Seeded random replies in the three model APIs' formats. Each is valid by its vendor's types.

import { anthropicEvents, chatEvents, responsesEvents } from './model-apis.ts';

function anthropic({ pick, id, words, some }) {
  const use = (fields = {}) => ({ type: 'tool_use', id: id(), name: 'x', input: {}, ...fields });
  const search = () => {
    return { type: 'server_tool_use', id: id(), name: 'web_search', input: { query: 'q' } };
  };
  const page = { type: 'web_search_result', url: 'u', title: 'T', encrypted_content: 'e' };
  const failure = { type: 'web_search_tool_result_error', error_code: 'unavailable' };
  const found = ({ id }) => {
    return { type: 'web_search_tool_result', tool_use_id: id, content: pick([page], failure) };
  };
  const citation = {
    type: 'page_location',
    cited_text: 'A',
    document_index: 0,
    document_title: 'Doc',
    start_page_number: 1,
    end_page_number: 2,
    file_id: null,
  };
  const blocks = some(
    () => ({ type: 'text', text: words(), citations: pick(undefined, [citation]) }),
    () => ({ type: 'thinking', thinking: words(), signature: id() }),
    () => ({ type: 'redacted_thinking', data: id() }),
    () => ({ type: 'compaction', content: 'So far' }),
    () => ({ type: 'fallback', from: { model: 'a' }, to: { model: 'b' } }),
    () => {
      const calls = pick([search()], [search(), search()]);
      return [...calls, ...calls.map(found)];
    },
  );
  const code = { ...search(), name: 'code_execution' };
  const caller = { type: 'code_execution_20250825', tool_id: code.id };
  const [last, reason, fields] = pick(
    [[{ type: 'text', text: words() }], pick('end_turn', 'max_tokens')],
    [[use(), use()], pick('tool_use', 'tool_use', 'refusal', 'max_tokens')],
    [[code, use({ caller })], 'tool_use', { container: { id: 'box' } }],
    [[search()], 'pause_turn'],
  );
  return anthropicEvents([...blocks, ...last], reason, fields);
}

function chat({ pick, id, words, some }) {
  const call = (index) => {
    const made = { name: 'x', arguments: pick('{"n":1}', '', '{"n":') };
    return { tool_calls: [{ index, id: id(), type: 'function', function: made }] };
  };
  const deltas = some(
    () => ({ content: words() }),
    () => ({ reasoning_content: words() }),
    () => ({ reasoning_details: [{ type: 'reasoning.text', text: words() }] }),
    () => ({ reasoning_details: [{ type: 'reasoning.encrypted', data: id() }] }),
  );
  const [last, reason] = pick(
    [[{ content: words() }], pick('stop', 'length')],
    [[call(0), call(1)], pick('tool_calls', 'tool_calls', 'content_filter', 'length')],
  );
  return chatEvents([...deltas, ...last], reason);
}

function responses({ pick, id, words, some }) {
  const item = (type, fields) => ({ type, id: id(), ...fields });
  const status = 'completed';
  const annotation = { type: 'file_citation', file_id: 'f', filename: 'a', index: 0 };
  const message = () => {
    const content = [{ type: 'output_text', text: words(), annotations: pick([], [annotation]) }];
    return item('message', { role: 'assistant', status, content });
  };
  const call = (fields = {}) =>
    item('function_call', { call_id: id(), name: 'x', arguments: '{}', status, ...fields });
  const shell = (call_id = id()) => [
    item('shell_call', { call_id, action: { commands: ['ls'] }, created_by: 'user' }),
    item('shell_call_output', { call_id, output: [] }),
  ];
  const program = (call_id = id()) => [
    item('program', { call_id, code: 'x()', fingerprint: 'f' }),
    call({ caller: { type: 'program', caller_id: call_id } }),
  ];
  const action = { type: 'search', query: 'q' };
  // A reasoning item's id names the item that follows it, for the rule on their order.
  const afterThought = (made) => {
    const items = [made].flat();
    const summary = pick([], [{ type: 'summary_text', text: words() }]);
    const thought = { type: 'reasoning', id: `before-${items[0].id}`, summary };
    return pick(items, [{ ...thought, encrypted_content: pick(undefined, 'e') }, ...items]);
  };
  const items = some(
    ...[
      message,
      shell,
      () => shell()[0],
      () => item('web_search_call', { status: pick(status, 'failed'), action }),
      () => item('image_generation_call', { status, result: 'AA==' }),
      () => item('compaction', { encrypted_content: 'e' }),
      () => item('mcp_list_tools', { server_label: 's', tools: [] }),
    ].map((make) => () => afterThought(make())),
  );
  const custom = () => item('custom_tool_call', { call_id: id(), name: 'x', input: 'SELECT' });
  const last = afterThought(pick(message, message, () => [call(), custom()], program)());
  const reason = pick('max_output_tokens', 'content_filter');
  const ending = pick({}, {}, {}, { status: 'incomplete', incomplete_details: { reason } });
  return responsesEvents([...items, ...last], { store: pick(true, false), ...ending });
}

export const RANDOM_REPLIES = { anthropic, 'openai-chat': chat, 'openai-responses': responses };
