import type { Body } from '../../core/backend.js';
import {
  type BuildRequest,
  base64Of,
  contentOf,
  hasOutput,
  isClientCall,
  listOf,
  nameOf,
  type Piece,
  piecesOf,
  plainTextOf,
  resultOf,
  stepsOf,
  textOf,
} from './history.js';

export const anthropic: BuildRequest = ({ messages }, body) => {
  const given = typeof body.system === 'string' ? [toText(body.system)] : listOf(body.system);
  const own = messages.filter(({ role }) => role === 'system');
  const system = [...given, ...own.map((message) => toText(textOf(piecesOf(message))))];
  const turns = messages.flatMap((message): { role: string; content: string | unknown[] }[] => {
    if (message.role === 'system') return [];
    if (message.role === 'user') return [{ role: 'user', content: contentOf(message, toFile) }];
    const isContinued = message === messages.at(-1);
    return stepsOf(message).flatMap((step) => [
      { role: 'assistant', content: toBlocks(step, isContinued) },
      { role: 'user', content: step.filter(isClientCall).map(toResult) },
    ]);
  });
  return {
    // The API has no default.
    max_tokens: 4096,
    ...body,
    stream: true,
    system: own[0] ? system : body.system,
    messages: turns.filter(({ content }) => content.length > 0),
  };
};

const toText = (text: string): Body => ({ type: 'text', text });
/** A call that another provider made may have an id that this one refuses. */
const idOf = (call: Piece): string => call.toolCallId.replace(/[^\w-]/g, '_');

function toFile(file: Piece): Body {
  const [text, data] = [plainTextOf(file), base64Of(file)];
  const inline = text
    ? { type: 'text', media_type: 'text/plain', data: text }
    : { type: 'base64', media_type: file.mediaType, data };
  const source = data ? inline : { type: 'url', url: file.url };
  if (file.mediaType.startsWith('image')) return { type: 'image', source };
  return { type: 'document', source, title: file.filename };
}

function toBlocks(step: Piece[], isContinued: boolean): Body[] {
  const blocks = step.flatMap<Body>((part) => {
    const { signature, redactedData: data } = part.providerMetadata?.anthropic ?? {};
    const made = part.callProviderMetadata?.anthropic?.block as Body | undefined;
    const answer = part.resultProviderMetadata?.anthropic?.block as Body | undefined;
    const call = { ...made, input: part.input ?? {} };
    if (part.type === 'text') return part.text.trim() ? toText(part.text) : [];
    if (signature) return { type: 'thinking', thinking: part.text, signature };
    if (data) return { type: 'redacted_thinking', data };
    if (isClientCall(part)) {
      return { ...call, type: 'tool_use', id: idOf(part), name: nameOf(part) };
    }
    if (made && answer) return [call, { ...answer, content: part.output }];
    // The server runs it once a paused turn is sent back.
    return made && isContinued && part.state === 'input-available' ? call : [];
  });
  // A message may not end in thinking, as one that was stopped early would.
  return blocks.slice(0, blocks.findLastIndex(({ type }) => !/thinking/.test(`${type}`)) + 1);
}

function toResult(call: Piece): Body {
  const is_error = !hasOutput(call) || undefined;
  return { type: 'tool_result', tool_use_id: idOf(call), content: resultOf(call), is_error };
}
