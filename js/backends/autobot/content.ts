// What AutoBot's messages say, as parts. Streamed frames and stored rows must come out alike.

import { isObject } from '../../core/check.js';
import type { MessagePart } from '../../core/parts.js';

export type Fields = Record<string, unknown>;

export interface Passage {
  type: 'text' | 'reasoning';
  text: string;
}

const REPLY_TYPES = ['response', 'llm_response', 'llm_response_chunk', 'default'];
const THINKING_TYPES = ['thought', 'planning'];
/** Answers that are not streamed. A frame names its kind in its metadata, and a row may in its type. */
const WHOLE_KINDS = ['respond_tool', 'slash_command', 'exit_acknowledgment'];
const PROSE_KINDS = [...REPLY_TYPES, ...THINKING_TYPES, ...WHOLE_KINDS];

const TOOL_CALL = /<TOOL_\s*CALL(?:\s.*?(?:<\/\s*TOOL_?\s*CALL\s*>|$)|$)/gis;
const THINKING_TAG = /\[(\/?)(?:THOUGHT|PLANNING)\]/i;
const TAGS = ['[THOUGHT]', '[/THOUGHT]', '[PLANNING]', '[/PLANNING]', '<TOOL_CALL', '<TOOL_ CALL'];

/** A frame or a row. Which field holds what depends on who wrote it. */
export class Entry {
  readonly sender: unknown;
  readonly type: string;
  /** Finer than `type`: status lines and readings of a command's output are a `response` too. */
  readonly kind: string;
  readonly text: string;
  readonly metadata: Fields;

  constructor(readonly fields: Fields) {
    this.sender = fields.sender ?? fields.role ?? 'assistant';
    this.type = String(fields.messageType ?? fields.type ?? 'default');
    this.text = stringIn(fields.text) || stringIn(fields.content);
    this.metadata = isObject(fields.metadata) ? fields.metadata : {};
    this.kind = stringIn(this.metadata.message_type) || this.type;
  }

  /** Whether these words answer the prompt, as opposed to telling what a tool is doing. */
  get isProse(): boolean {
    const isReply = PROSE_KINDS.includes(this.type) && PROSE_KINDS.includes(this.kind);
    return this.sender === 'assistant' && (isReply || this.isThinking);
  }

  get isThinking(): boolean {
    return THINKING_TYPES.includes(this.type);
  }

  /** Whether it is an answer that is sent whole, which every version stores. */
  get isWholeAnswer(): boolean {
    return this.isProse && WHOLE_KINDS.includes(this.kind);
  }

  get model(): string | undefined {
    return stringIn(this.metadata.model) || undefined;
  }

  /** Splits prose at its thinking tags, less its tool calls. Some passages may be empty. */
  passages(text = this.text): Passage[] {
    const pieces = text.replace(TOOL_CALL, '').split(THINKING_TAG);
    const passages: Passage[] = [];
    // Between each two pieces is the slash of a closing tag, or '' for an opening one.
    for (let index = 0; index < pieces.length; index += 2) {
      const isThinking = index ? !pieces[index - 1] : this.isThinking;
      passages.push({ type: isThinking ? 'reasoning' : 'text', text: pieces[index]?.trim() ?? '' });
    }
    return passages;
  }

  /** Knowledge-base citations. Entries for training data and tool steps name no document. */
  sources(): (MessagePart & { sourceId: string })[] {
    const stored = documentsIn(this.fields.sources);
    return (stored.length > 0 ? stored : documentsIn(this.metadata.citations)).map((source) => {
      const filename = stringIn(source.path ?? source.source);
      const title = stringIn(source.title) || filename;
      const sourceId = String(source.chunk_id || source.id || title);
      return { type: 'source-document', sourceId, mediaType: 'text/plain', title, filename };
    });
  }

  /** Never a text part, so that a tool's output cannot pass for the reply. */
  toDataPart(): MessagePart {
    const { type, text, metadata } = this;
    return { type: 'data-autobot', data: { type, text, metadata } };
  }
}

/** Leaves off an ending that the next frame may turn into a tag. */
export function withoutHalfTag(text: string): string {
  const start = Math.max(text.lastIndexOf('['), text.lastIndexOf('<'));
  const ending = text.slice(start).toUpperCase();
  const isHalf = start >= 0 && TAGS.some((tag) => tag !== ending && tag.startsWith(ending));
  return isHalf ? text.slice(0, start) : text;
}

export function textsOf(parts: readonly MessagePart[]): string[] {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : []));
}

export function stringIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function withoutWhitespace(texts: Iterable<string>): string {
  return [...texts].join('').replace(/\s+/g, '');
}

/** Versions that store only documents give them no type. */
function documentsIn(sources: unknown): Fields[] {
  const all = Array.isArray(sources) ? sources.filter(isObject) : [];
  return all.filter(({ type = 'knowledge_base' }) => type === 'knowledge_base');
}
