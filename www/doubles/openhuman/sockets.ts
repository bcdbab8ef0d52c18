import type { Server as HttpServer } from 'node:http';
import { Server } from 'socket.io';
import { type Faults, isLoopbackOrigin, type Mode } from '../double.ts';
import type { Fault } from './faults.ts';
import type { Payload } from './turn.ts';

export interface SocketContext {
  mode: Mode;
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
  const io = new Server(server, {
    serveClient: false,
    cors: { origin: (origin, allow) => allow(null, isLoopbackOrigin(origin ?? '')) },
    allowRequest: (_, allow) => allow(null, !context.faults.strikes('socket-unreachable')),
  });

  io.on('connection', (socket) => {
    const { headers, auth } = socket.handshake;
    if ((headers.origin && !isLoopbackOrigin(headers.origin)) || !context.isToken(auth.token)) {
      socket.disconnect();
      return;
    }
    socket.join('system');
    socket.on('thread:subscribe', (payload, acknowledge) => {
      const threadId = String(payload?.thread_id ?? '').trim();
      if (threadId) socket.join(`thread:${threadId}`);
      if (context.mode === 'after-fix' && typeof acknowledge === 'function') {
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
    publish(payload) {
      const rooms = io.to([payload.client_id, `thread:${payload.thread_id}`]);
      rooms.emit(payload.event, payload);
      rooms.emit(payload.event.replaceAll('_', ':'), payload);
    },
    drop() {
      for (const socket of [...io.sockets.sockets.values()]) socket.conn.close(true);
    },
    listeners: (threadId) => io.sockets.adapter.rooms.get(`thread:${threadId}`)?.size ?? 0,
    close: () => void io.engine.close(),
  };
}
