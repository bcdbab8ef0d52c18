// Reading AutoBot's recorded exchanges, and making them comparable with the double's.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const folder = process.env.REPLYKEEP_CAPTURES;

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const HALF_TAG = /\[\/?(THOUGHT|PLANNING)$/;
const CLOCK_FIELDS = ['timestamp', 'createdAt', 'createdTime', 'updatedAt', 'lastModified'];

export const exchangesOf = (name) =>
  JSON.parse(readFileSync(join(folder, `autobot-${name}.json`), 'utf8')).exchanges;
export const isTurn = ({ request }) => request.path.endsWith('/message');
export const rowsOf = ({ response }) => response.body?.data?.messages ?? [];
export const lastRowsOf = (name) => rowsOf(exchangesOf(name).at(-1));

/** Makes a request, and gives its answer in the shape of a recorded one. */
export async function play(url, { method, path, body }) {
  const response = await fetch(url + path, { method, body: JSON.stringify(body) });
  const contentType = response.headers.get('content-type');
  const [answer, text] = [{ status: response.status, contentType }, await response.text()];
  if (contentType.includes('json')) return { ...answer, body: JSON.parse(text) };
  if (!contentType.includes('event-stream')) return { ...answer, text };
  const lines = text.split('\n\n').filter(Boolean);
  return { ...answer, frames: lines.map((line) => JSON.parse(line.slice('data: '.length))) };
}

/** How the model's output was cut into pieces is chance, so only a message's last frame counts. */
function lastFrames(frames) {
  return [...new Map(frames.map((frame) => [frame.id ?? frame.type, frame])).values()];
}

/** What the model must have written, to cause these frames: a reply for each draft. */
export function scriptOf(frames) {
  const drafts = [];
  let previous = '';
  for (const { type, content, metadata } of lastFrames(frames)) {
    if (metadata?.streaming) {
      if (!previous || (previous === 'response' && type === 'response')) drafts.push({ text: '' });
      const [text, tag] = [content.replace(HALF_TAG, ''), type.toUpperCase()];
      drafts.at(-1).text += type === 'response' ? text : `[${tag}]${text}[/${tag}]`;
      previous = type;
    } else if (metadata?.message_type === 'respond_tool') {
      const [narration] = drafts.pop().text.split('<TOOL_CALL');
      drafts.push({ text: '', tool: { name: 'respond', input: {}, output: content, narration } });
    } else if (type === 'error') {
      drafts.push({ text: '', ...drafts.pop(), error: content });
    }
  }
  return drafts;
}

/** Takes out of one side's answers what differs from run to run. Ids are numbered as they appear. */
export class Normaliser {
  #ids = [];

  of({ frames, ...answer }) {
    return this.#value({ ...answer, frames: frames && lastFrames(frames) });
  }

  /** The request with the ids that the other side has in place of this one's. */
  translate(request, other) {
    const toOther = (id) => other.#ids[this.#ids.indexOf(id)];
    return JSON.parse(JSON.stringify(request).replace(UUID, toOther));
  }

  #value(value) {
    if (typeof value === 'string') return value.replace(UUID, (id) => this.#number(id));
    if (Array.isArray(value)) return value.map((each) => this.#value(each));
    if (typeof value !== 'object' || value === null) return value;
    const keys = Object.keys(value).sort();
    return Object.fromEntries(keys.map((key) => [key, this.#value(steady(value, key))]));
  }

  #number(id) {
    if (!this.#ids.includes(id)) this.#ids.push(id);
    return `#${this.#ids.indexOf(id)}`;
  }
}

/** A row's timestamp is compared exactly, since the server sorts by it. */
function steady(fields, key) {
  const value = fields[key];
  const isHelp = (fields.messageType ?? fields.metadata?.message_type) === 'slash_command';
  if (key === 'model' || key === 'version' || (isHelp && ['text', 'content'].includes(key))) {
    return typeof value;
  }
  if (CLOCK_FIELDS.includes(key) && !fields.messageType) return value.replace(/\d/g, '0');
  if (key !== 'content') return value;
  return value.replace(HALF_TAG, '').replace(/(<TOOL_CALL name="\w+").*/, '$1');
}
