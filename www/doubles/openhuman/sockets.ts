import type { Server as HttpServer } from 'node:http';
import { Server, type Socket } from 'socket.io';
import { type Faults, isLoopbackOrigin } from '../double.ts';
import type { Fault } from './faults.ts';
import type { Gate } from './gate.ts';
import type { Payload } from './turn.ts';
import type { Has } from './versions.ts';

export interface SocketContext {
  has: Has;
  gate: Gate;
  faults: Faults<Fault>;
  isToken(token: unknown): boolean;
  invoke(method: string, params: unknown): Promise<object>;
}

export interface Sockets {
  publish(payload: Payload): void;
  /** Cuts every transport, as a network does. Clients reconnect with new ids. */
  drop(): void;
  listeners(threadId: string): number;
  close(): void;
}

export function serveSockets(server: HttpServer, context: SocketContext): Sockets {
  const { has, gate } = context;
  const io = new Server(server, {
    serveClient: false,
    cors: { origin: (origin, allow) => allow(null, isLoopbackOrigin(origin ?? '')) },
    allowRequest: (_, allow) => allow(null, !context.faults.strikes('socket-unreachable')),
  });

  function emit(to: { emit(name: string, payload: Payload): unknown }, payload: Payload): void {
    to.emit(payload.event, payload);
    if (has('unaliasedDeltas') && payload.event.endsWith('_delta')) return;
    to.emit(payload.event.replaceAll('_', ':'), payload);
  }

  function isAllowed({ handshake: { headers, auth } }: Socket): boolean {
    return (!headers.origin || isLoopbackOrigin(headers.origin)) && context.isToken(auth.token);
  }

  io.on('connection', (socket) => {
    if (has('socketAuth') && !isAllowed(socket)) {
      socket.disconnect();
      return;
    }
    socket.join('system');
    socket.on('thread:subscribe', (payload, acknowledge) => {
      if (!has('threadRooms')) return;
      const threadId = String(payload?.thread_id ?? '').trim();
      if (threadId) socket.join(`thread:${threadId}`);
      for (const request of gate.replay(threadId, socket.id)) emit(socket, request);
      if (has('acknowledgedJoin') && typeof acknowledge === 'function') {
        acknowledge({ joined: threadId !== '' });
      }
    });
    socket.on('rpc:request', async (request) => {
      const outcome = await context.invoke(request?.method, request?.params);
      socket.emit('error' in outcome ? 'rpc:error' : 'rpc:response', {
        id: request?.id,
        ...outcome,
      });
    });
    socket.emit('ready', { sid: socket.id });
  });

  return {
    publish: (payload) => emit(io.to([payload.client_id, `thread:${payload.thread_id}`]), payload),
    drop() {
      for (const socket of [...io.sockets.sockets.values()]) socket.conn.close(true);
    },
    listeners: (threadId) => io.sockets.adapter.rooms.get(`thread:${threadId}`)?.size ?? 0,
    close: () => void io.engine.close(),
  };
}
