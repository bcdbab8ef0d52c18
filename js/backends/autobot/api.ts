// AutoBot's chat routes.

import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { type ConnectionOptions, exchange, label, type Outgoing, route } from '../http/request.js';
import { misfit, readJson, refusal } from '../http/response.js';
import type { Fields } from './content.js';

export interface Connection extends ConnectionOptions {
  /** The root of the AutoBot backend, under which `/api` is. */
  baseUrl: string | URL;
}

export interface Page {
  rows: Fields[];
  total: number;
}

const LARGEST_PAGE = 100;

/** One chat on the server. */
export class Chat {
  readonly #connection: Connection;
  readonly #id: string;
  readonly #signal: AbortSignal;

  constructor(connection: Connection, request: { threadId: string; signal: AbortSignal }) {
    this.#connection = connection;
    this.#id = request.threadId;
    this.#signal = request.signal;
  }

  async stream(json: Fields, headers?: HeadersInit): Promise<ReadableStream<Uint8Array>> {
    const url = this.#url(['chats', this.#id, 'message']);
    const outgoing: Outgoing = { method: 'POST', url, json, headers };
    const response = await this.#send(outgoing);
    const isStream = /event-stream/i.test(response.headers.get('content-type') ?? '');
    if (isStream && response.body) return response.body;
    throw misfit(label(outgoing), 'an event stream', response, await response.text());
  }

  newestRows(): Promise<Page> {
    const url = this.#url(['chat', 'sessions', this.#id], { page: 1, per_page: LARGEST_PAGE });
    return this.#ask({ method: 'GET', url }, "a chat's messages", (body) => {
      const { messages, total_count: total } =
        isObject(body) && isObject(body.data) ? body.data : {};
      return isRows(messages) && typeof total === 'number' ? { rows: messages, total } : undefined;
    });
  }

  /** Most versions ignore `page`, so only the export reaches past the newest rows. */
  async allRows(): Promise<Fields[]> {
    const { rows, total } = await this.newestRows();
    if (rows.length >= total) return rows;
    const problem = `Only the newest ${rows.length} of this chat's ${total} rows can be read.`;
    const url = this.#url(['chat', 'sessions', this.#id, 'export'], { format: 'json' });
    return this.#ask({ method: 'GET', url }, 'every message', (body) =>
      isRows(body) && body.length >= total ? body : undefined,
    ).catch((error) => {
      if (!(error instanceof ChatError)) throw error;
      throw new ChatError(error.code, `${problem} ${error.message}`, error);
    });
  }

  async save(messages: Fields[]): Promise<void> {
    const url = this.#url(['chats', this.#id, 'save']);
    await this.#ask({ method: 'POST', url, json: { data: { messages } } }, 'success', receipt);
  }

  async delete(): Promise<void> {
    const url = this.#url(['chat', 'sessions', this.#id]);
    try {
      await this.#ask({ method: 'DELETE', url }, 'success', receipt);
    } catch (error) {
      // Early versions answer a bare 500 for a chat that is not there, as for any other fault.
      const mayBeGone = error instanceof ChatError && error.status === 500;
      if (!mayBeGone || (await this.newestRows()).total > 0) throw error;
    }
  }

  #url(path: string[], query?: Record<string, string | number>): string {
    return route(String(this.#connection.baseUrl), ['api', ...path], query);
  }

  async #ask<T>(outgoing: Outgoing, expected: string, read: (body: unknown) => T | undefined) {
    const response = await this.#send(outgoing);
    const body = await readJson(label(outgoing), response);
    const value = read(body);
    if (value !== undefined) return value;
    throw misfit(label(outgoing), expected, response, JSON.stringify(body));
  }

  async #send(outgoing: Outgoing): Promise<Response> {
    const response = await exchange(this.#connection, { ...outgoing, signal: this.#signal });
    if (response.ok) return response;
    const error = await refusal(label(outgoing), response);
    // A 404 that does not name the chat is about the route.
    const isGone = error.status === 404 && error.body?.includes(`Session ${this.#id} not found`);
    throw isGone ? new ChatError('gone', error.message, error) : error;
  }
}

function isRows(value: unknown): value is Fields[] {
  return Array.isArray(value) && value.every(isObject);
}

function receipt(body: unknown): true | undefined {
  return (isObject(body) && body.success === true) || undefined;
}
