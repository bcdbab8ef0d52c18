// What assistant-ui's composer gives, as a prompt.

import type { AppendMessage } from '@assistant-ui/react';
import { ChatError } from '../../core/errors.js';
import type { MessagePart } from '../../core/parts.js';
import type { Prompt } from '../../core/prompt.js';

export function toPrompt(message: AppendMessage): Prompt {
  const { role, content, attachments = [], metadata, startRun } = message;
  if (role === 'assistant' || !(startRun ?? role === 'user')) {
    const problem = 'Only a prompt that starts a run can be appended. Use client.importThread.';
    throw new ChatError('unsupported', problem);
  }
  const attached = attachments.flatMap(({ content, contentType, name }) =>
    content.map((part) => toPart(part, contentType, name)),
  );
  const parts = [...attached, ...content.map((part) => toPart(part))];
  const { custom } = metadata;
  return { role, parts, ...(Object.keys(custom).length > 0 && { metadata: { custom } }) };
}

function toPart(
  part: AppendMessage['content'][number],
  contentType?: string,
  name?: string,
): MessagePart {
  switch (part.type) {
    case 'text':
      return { type: 'text', text: part.text };
    case 'image': {
      const mediaType = /^data:([^;,]+)/.exec(part.image)?.[1] ?? contentType ?? 'image/*';
      return toFile(part.image, mediaType, part.filename ?? name);
    }
    case 'file':
      return toFile(part.data, part.mimeType, part.filename ?? name);
    case 'data':
      return { type: `data-${part.name}`, data: part.data };
    default:
      throw new ChatError('unsupported', `A prompt cannot have a part of the type '${part.type}'.`);
  }
}

/** `data` is a URL, which may be relative, or bare base64. */
function toFile(data: string, mediaType: string, filename: string | undefined): MessagePart {
  const isBase64 = data.length % 4 === 0 && !/[^A-Za-z0-9+/=]/.test(data);
  const url = isBase64 ? `data:${mediaType};base64,${data}` : data;
  return { type: 'file', url, mediaType, filename };
}
