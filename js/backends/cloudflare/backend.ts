import type { Backend, BackendRequest, Row } from '../../core/backend.js';
import { bareUrl, label, type Outgoing, send } from '../http/request.js';
import { readJson } from '../http/response.js';
import {
  type CloudflareBackendOptions,
  checkCloudflareOptions,
  socketUrlOf,
  urlOf,
} from './options.js';
import { AgentSocket } from './socket.js';
import { resumeTurn, startTurn } from './turns.js';
import { Watcher } from './watcher.js';

type Request = Pick<BackendRequest<'ping'>, 'threadId' | 'signal'>;

/** A backend for Cloudflare's `AIChatAgent`. */
export function cloudflareBackend(options: CloudflareBackendOptions): Backend {
  checkCloudflareOptions(options);
  const watcher = new Watcher((threadId) => socketUrlOf(options, threadId));
  const open = async ({ threadId, signal }: Request) =>
    AgentSocket.open(await socketUrlOf(options, threadId), signal);

  async function read({ threadId, signal }: Request): Promise<Row[]> {
    const url = await urlOf(options, [threadId, 'get-messages']);
    const outgoing: Outgoing = { method: 'GET', url, signal };
    return (await readJson(label(outgoing), await send(options, outgoing))) as Row[];
  }

  /** The agent answers none of these frames, so a question follows that it does answer. */
  async function tell(request: Request, type: string, fields?: object): Promise<void> {
    const socket = await open(request);
    socket.send(type, fields);
    socket.send('stream_resume_request', { probeId: type });
    await socket.next(({ probeId }) => probeId === type);
    socket.close();
  }

  /** The agent passes the list on to its other clients, which show it as the whole thread. */
  function write(request: Request, stored: Row[], row: Row): Promise<void> {
    const rows = new Map([...stored, row].map((each) => [each.id, each]));
    return tell(request, 'chat_messages', { messages: [...rows.values()] });
  }

  return {
    name: options.name ?? bareUrl(options.baseUrl),
    facts: { savedBy: 'both', idempotentSaves: true, freshReads: true, edits: true },
    body: options.body,
    connect: (sink) => watcher.connect(sink),
    startTurn: async (request) => startTurn(await open(request), request),
    resumeTurn: async (request) => resumeTurn(await open(request), request),
    stopTurn: (request) =>
      tell(request, 'chat_request_cancel', { id: request.turnKey ?? request.turnId }),

    async loadMessages(request) {
      const messages = (await read(request)).filter(({ parts }) => parts?.length !== 0);
      watcher.watch(request.threadId);
      return { messages, hasOlder: false };
    },

    saveMessage: async (request) => write(request, await read(request), request.message),

    // The agent deletes rows only as it starts a turn. An empty reply is not given to the model.
    async deleteMessage(request) {
      const [rows, id] = [await read(request), request.messageId];
      const empty = { id, role: 'assistant', parts: [] };
      if (rows.some((row) => row.id === id)) await write(request, rows, empty);
    },

    deleteThread: (request) => tell(request, 'chat_clear'),
  };
}
