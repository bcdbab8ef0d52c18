import type { UIMessage } from '../generated/types.js';
import { ChatError } from './errors.js';
import type { FilePart, MessagePart } from './parts.js';

export type Attachments = FileList | readonly (File | FilePart)[];

/** `String.fromCharCode` takes its bytes as arguments, of which there cannot be too many. */
const BYTES_PER_CALL = 0x2000;

/** A file is read in pieces, between which the page can run. Base64 takes three bytes at a time. */
const BYTES_PER_PIECE = 3 << 18;

/** A file is copied several times on its way, and travels in every request that has its prompt. */
const MAX_MIB = 32;

/** A part's file, until it has been read. */
const unread = new WeakMap<object, Blob>();

const isBlob = (file: unknown): file is File =>
  typeof (file as Partial<Blob> | null)?.arrayBuffer === 'function';

/** A `blob:` URL means nothing to a server, nor to the next page. */
const isUnread = (part: MessagePart): boolean =>
  unread.has(part) || (part?.type === 'file' && String(part.url).startsWith('blob:'));

/** Gives nothing if these are not files. A `FileList` is copied, as its input may be reset. */
export function toFileParts(files: unknown): unknown[] | undefined {
  if (typeof files !== 'object' || files === null || !('length' in files)) return undefined;
  const parts = Array.from(files as ArrayLike<File | FilePart>, (file) => {
    if (!isBlob(file)) return file;
    const mediaType = file.type || 'application/octet-stream';
    const part: FilePart = { type: 'file', mediaType, filename: file.name, url: '' };
    unread.set(part, file);
    return part;
  });
  return parts.every((part) => part?.type === 'file') ? parts : undefined;
}

export function hasUnreadFiles(message: UIMessage): boolean {
  return message.parts.some(isUnread);
}

/** Puts each file into its part as a data URL, so that it is journaled with the prompt. */
export async function readFiles(message: UIMessage): Promise<UIMessage> {
  let room = MAX_MIB << 20;
  const read = async (part: MessagePart): Promise<MessagePart> => {
    if (!isUnread(part)) return part;
    const { url, mediaType, filename = url } = part as FilePart;
    try {
      const file = unread.get(part) ?? (await (await fetch(url)).blob());
      room -= file.size;
      if (room >= 0) return { ...part, url: `data:${mediaType};base64,${await toBase64(file)}` };
    } catch (cause) {
      throw new Error(`The attachment '${filename}' could not be read.`, { cause });
    }
    const problem = `The attachment '${filename}' is past the limit of ${MAX_MIB} MiB for a prompt. Upload it, and give its URL.`;
    throw new ChatError('limit', problem);
  };
  return { ...message, parts: await Promise.all(message.parts.map(read)) };
}

async function toBase64(file: Blob): Promise<string> {
  let base64 = '';
  for (let piece = 0; piece < file.size; piece += BYTES_PER_PIECE) {
    const bytes = new Uint8Array(await file.slice(piece, piece + BYTES_PER_PIECE).arrayBuffer());
    let text = '';
    for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
      text += String.fromCharCode(...bytes.subarray(start, start + BYTES_PER_CALL));
    }
    base64 += btoa(text);
  }
  return base64;
}
