// A socket to one thread's agent, for one request. It never reconnects: the runtime decides that.

import { ChatError } from '../../core/errors.js';
import { fieldsOf, parsed } from '../../core/history/parts.js';
import { label } from '../http/request.js';

const PREFIX = 'cf_agent_';

export interface Frame {
  /** Without its prefix. */
  type: string;
  /** Of the turn's request. */
  id?: string;
  probeId?: string;
  body?: string;
  error?: boolean;
  done?: boolean;
  replay?: boolean;
  continuation?: boolean;
  outcome?: string;
}

/** Nothing for a message of the app's own, which may share the socket. */
export function toFrame(data: unknown): Frame | undefined {
  const { type, ...rest } = fieldsOf(parsed(data));
  if (typeof type !== 'string' || !type.startsWith(PREFIX)) return undefined;
  return { ...rest, type: type.slice(PREFIX.length) };
}

export class AgentSocket {
  readonly #socket: WebSocket;
  readonly #frames: ReadableStreamDefaultReader<Frame>;
  readonly #listening = new AbortController();

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    const { signal } = this.#listening;
    socket.addEventListener('close', () => this.#listening.abort());
    this.#frames = new ReadableStream<Frame>({
      start(frames) {
        const take = ({ data }: MessageEvent) => {
          const frame = toFrame(data);
          if (frame) frames.enqueue(frame);
        };
        socket.addEventListener('message', take, { signal });
        signal.addEventListener('abort', () => frames.close());
      },
    }).getReader();
  }

  /** `signal` closes it. */
  static async open(url: string, signal: AbortSignal): Promise<AgentSocket> {
    signal.throwIfAborted();
    const socket = new WebSocket(url);
    const opened = new AgentSocket(socket);
    signal.addEventListener('abort', () => opened.close());
    await new Promise((resolve, reject) => {
      // A browser does not say why. Whatever it was, nothing has been sent.
      const problem = `The WebSocket of ${label({ method: 'GET', url })} did not open.`;
      socket.addEventListener('open', resolve);
      socket.addEventListener('error', () => reject(new ChatError('transient', problem)));
    });
    return opened;
  }

  send(type: string, fields: object = {}): void {
    this.#socket.send(JSON.stringify({ ...fields, type: PREFIX + type }));
  }

  /** Passes over other frames, and throws if the socket closes first. */
  async next(isWanted: (frame: Frame) => boolean): Promise<Frame> {
    for (let read = await this.#frames.read(); !read.done; read = await this.#frames.read()) {
      if (isWanted(read.value)) return read.value;
    }
    throw new ChatError('unknown', "The agent's WebSocket closed.");
  }

  /** Ends any wait at once, as a busy agent is slow to answer the closing handshake. */
  close(): void {
    this.#listening.abort();
    this.#socket.close();
  }
}
