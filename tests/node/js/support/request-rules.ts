// The rules of order that each model API has beyond its types. Each function lists those broken.

const brokenOf = (rules) => Object.keys(rules).filter((rule) => !rules[rule]);
const sameIds = (a, b) => `${a}` === `${b}`;

function anthropic({ messages }) {
  const blocksOf = (message) => (Array.isArray(message?.content) ? message.content : []);
  const idsOf = (message, kind, key) =>
    blocksOf(message).flatMap((block) => (block.type === kind ? block[key] : []));
  const all = messages.flatMap(blocksOf);
  const lastPrompt = messages.findLastIndex(
    (it) => it.role === 'user' && !idsOf(it, 'tool_result', 'type')[0],
  );
  return messages.flatMap((message, index) => {
    const blocks = blocksOf(message);
    const declined = blocks.slice(0, blocks.findLastIndex(({ type }) => type === 'fallback') + 1);
    const comesAfter = (block, id) => all.slice(0, all.indexOf(block)).some((it) => it.id === id);
    const isPrefill = message.role === 'assistant' && index === messages.length - 1;
    return brokenOf({
      'a prompt comes first': index > 0 || message.role === 'user',
      'a message is not blank': !blocks[0] || blocks.some(({ text }) => text?.trim() !== ''),
      'nothing is empty': message.content.length > 0 && blocks.every(({ text }) => text !== ''),
      'thinking does not come last': !/thinking/.test(blocks.at(-1)?.type),
      'the results of its calls come next': sameIds(
        idsOf(message, 'tool_use', 'id'),
        idsOf(messages[index + 1], 'tool_result', 'tool_use_id'),
      ),
      "a server's call has its result before the next prompt":
        index > lastPrompt ||
        idsOf(message, 'server_tool_use', 'id').every((id) =>
          all.some(({ tool_use_id }) => tool_use_id === id),
        ),
      'a block names only an earlier call': blocks.every((block) => {
        const id = block.tool_use_id ?? block.caller?.tool_id;
        return !id || comesAfter(block, id);
      }),
      'no thinking or client call comes before a fallback': declined.every(
        ({ type }) => !/thinking|^tool_use/.test(type),
      ),
      'a prefill does not end in white space': !isPrefill || !/\s$/.test(blocks.at(-1).text),
    });
  });
}

function chat({ messages }) {
  const replies = messages.filter(({ role }) => role === 'assistant');
  const hasField = (message) => 'reasoning_content' in message;
  const order = messages.map(({ role }) => role[0]).join('');
  const calledIds = messages.flatMap((it) => it.tool_calls?.map(({ id }) => id) ?? []);
  const answeredIds = messages.flatMap((it) => it.tool_call_id ?? []);
  return brokenOf({
    'roles alternate, and a prompt or a result comes last': /^u(a(u|t+))*$/.test(order),
    'each call has its result': sameIds(calledIds, answeredIds),
    'results come next': messages.every(
      (it, index) => !it.tool_calls || messages[index + 1]?.tool_call_id === it.tool_calls[0].id,
    ),
    'a reply has text or calls': replies.every((it) => it.content || it.tool_calls?.length),
    'every reply has reasoning_content, or none':
      replies.every(hasField) || !replies.some(hasField),
  });
}

function responses({ input }) {
  const lastPrompt = input.findLastIndex(({ role }) => role === 'user');
  return input.flatMap((item, index) => {
    const { type, id, call_id, caller } = item;
    const [before, after] = [input.slice(0, index), input.slice(index + 1)];
    const isCall = call_id && !type.endsWith('_output');
    const isWaiting = type === 'program' && index > lastPrompt;
    const named = [isCall ? undefined : call_id, caller?.caller_id];
    return brokenOf({
      'reasoning comes just before its item':
        type !== 'reasoning' || id === `before-${after[0]?.id}`,
      'a call has its output': !isCall || isWaiting || after.some((it) => it.call_id === call_id),
      'an item names only an earlier call': named.every(
        (name) => !name || before.some((it) => it.call_id === name),
      ),
      'no id comes twice': !id || before.every((it) => it.id !== id),
      'a message of the model does not come last': item.role !== 'assistant' || after[0],
    });
  });
}

export const BROKEN_RULES = { anthropic, 'openai-chat': chat, 'openai-responses': responses };
