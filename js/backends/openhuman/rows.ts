// Between the runtime's messages and the rows of the core's conversation store.

import type { Row } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import type { MessagePart } from '../../core/parts.js';
import type { UIMessage } from '../../generated/types.js';
import { type ArtifactPart, artifactInRow, isArtifactRow } from './artifacts.js';
import { type Fields, objectsIn, textIn } from './rpc.js';

const ROLES = new Map<unknown, string>([
  ['user', 'user'],
  ['agent', 'assistant'],
]);

/** A fixed core stores its reply under this id too, and keeps only the first of the two rows. */
export function replyId(requestId: string): string {
  return `agent:${requestId}`;
}

/** A segment's row has its index after the reply's id. */
function requestIdIn(rowId: unknown): string | undefined {
  return /^agent:(.+?)(:\d+)?$/.exec(textIn(rowId))?.[1];
}

export function turnKeyOf({ id, sender, extraMetadata }: Fields): string | undefined {
  if (sender !== 'agent') return undefined;
  return (isObject(extraMetadata) && textIn(extraMetadata.requestId)) || requestIdIn(id);
}

export function textOf({ parts }: UIMessage): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function toSource(citation: Fields): MessagePart {
  return {
    type: 'source-document',
    sourceId: textIn(citation.id),
    mediaType: 'text/plain',
    title: textIn(citation.key),
    providerMetadata: { openhuman: citation },
  };
}

function citationIn({ providerMetadata }: MessagePart): unknown {
  return isObject(providerMetadata) ? providerMetadata.openhuman : undefined;
}

export function toStored(message: UIMessage): Fields {
  const { id, role, parts, metadata } = message;
  const others = parts.filter((part) => part.type !== 'text' && !citationIn(part));
  if (role === 'system' || (role === 'user' && others.length > 0)) {
    throw new ChatError('permanent', "OpenHuman takes only a user's text as a prompt.");
  }
  const citations = parts.map(citationIn).filter(Boolean);
  return {
    id,
    // The core trims its own copy, and later ones refuse the same id with any other content.
    content: textOf(message).trim(),
    type: 'text',
    sender: role === 'user' ? 'user' : 'agent',
    createdAt: new Date().toISOString(),
    extraMetadata: {
      requestId: requestIdIn(id),
      ...(citations.length > 0 && { citations }),
      // What a row has no field for.
      replykeep: { metadata, ...(others.length > 0 && { parts: others }) },
    },
  };
}

export function fromStored(stored: Fields[]): Row[] {
  const artifacts = new Map<Fields | undefined, ArtifactPart[]>();
  for (const row of stored.filter(isArtifactRow)) {
    const reply = replyWith(row, stored);
    artifacts.set(reply, [...(artifacts.get(reply) ?? []), artifactInRow(row)]);
  }
  return stored.filter((row) => !isArtifactRow(row)).map((row) => toRow(row, artifacts.get(row)));
}

/** The row of the artifact's turn, which may not be stored yet. With no turn, the nearest reply. */
function replyWith(artifact: Fields, stored: Fields[]): Fields | undefined {
  const isReply = (row: Fields): boolean => row.sender === 'agent' && !isArtifactRow(row);
  const turnKey = turnKeyOf(artifact);
  if (turnKey) return stored.find((row) => isReply(row) && turnKeyOf(row) === turnKey);
  const earlier = stored.slice(0, stored.indexOf(artifact)).reverse();
  return earlier.find(isReply) ?? stored.find(isReply);
}

function toRow(row: Fields, artifacts: ArtifactPart[] = []): Row {
  const { citations, replykeep, ...extra } = isObject(row.extraMetadata) ? row.extraMetadata : {};
  const { parts, metadata }: Fields = isObject(replykeep) ? replykeep : { metadata: extra };
  // A reply that we stored may have the artifact already, as its turn last told of it.
  const isOutdated = (part: Fields): boolean =>
    artifacts.some(({ type, id }) => part.type === type && part.id === id);
  const others = [...objectsIn(parts).filter((part) => !isOutdated(part)), ...artifacts];
  const text = { type: 'text', text: row.content };
  return {
    id: row.id as string,
    role: ROLES.get(row.sender) ?? 'system',
    parts: [...others, text, ...objectsIn(citations).map(toSource)],
    metadata: withTurnKey(metadata, turnKeyOf(row)),
  };
}

function withTurnKey(metadata: unknown, turnKey: string | undefined): unknown {
  if (!turnKey) return metadata;
  const fields = isObject(metadata) ? metadata : {};
  return { ...fields, replykeep: { ...(fields.replykeep as object), turnKey } };
}
