// A prompt's files, for the model APIs, each of which takes only some kinds.

import { ChatError } from '../../core/errors.js';
import { base64Of, type Piece } from './history.js';

export const isPdf = (file: Piece): boolean => file.mediaType === 'application/pdf';
/** No model takes SVG as an image, but each can read it. */
export const isImage = (file: Piece): boolean => /^image(?!.svg)/.test(file.mediaType);

/** What a file says, if its URL holds text. Browsers give many text files no type, or a wrong one. */
export function plainTextOf(file: Piece): string | undefined {
  try {
    const data = base64Of(file);
    if (data === undefined || isPdf(file)) return undefined;
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    return bytes.includes(0) ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** For a file that its format has no place for. One that is not text is refused if it is new. */
export function asText(file: Piece, isNew: boolean): string {
  const { filename = 'file', mediaType, url } = file;
  const text = plainTextOf(file);
  if (text !== undefined) return `${filename}:\n${text}`;
  const proviso = mediaType.startsWith('text/') ? ' unless it is UTF-8' : '';
  const kind = mediaType + (url.startsWith('data:') ? proviso : ' by URL');
  const problem = `The file '${filename}' cannot be sent: this format does not take ${kind}.`;
  if (isNew) throw new ChatError('permanent', problem);
  // A file in an earlier prompt must not fail each later one.
  return problem;
}
