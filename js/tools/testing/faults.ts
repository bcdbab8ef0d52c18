// Faults that work on any backend, because they sit between it and the client.

import type { Backend, Reply } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';

/** Gives methods to use in place of the backend's own. Those that it lacks stay missing. */
export type Fault = (backend: Required<Backend>) => Partial<Backend>;

const METHODS = [
  'startTurn',
  'resumeTurn',
  'stopTurn',
  'loadMessages',
  'saveMessage',
  'deleteMessage',
  'deleteThread',
  'recoverReply',
  'ping',
  'connect',
  'watchThread',
] as const satisfies (keyof Backend)[];

export function withFault(backend: Backend, fault?: Fault): Backend {
  const overrides = fault?.(backend as Required<Backend>);
  const methods = METHODS.filter((name) => backend[name]).map((name) => [
    name,
    overrides?.[name] ?? backend[name]?.bind(backend),
  ]);
  const { name, facts, body } = backend;
  return { name, facts, body, ...Object.fromEntries(methods) };
}

/** Lets the server finish, as it might not if its stream were cancelled. */
async function drain({ stream }: Reply): Promise<void> {
  await stream?.pipeTo(new WritableStream<unknown>());
}

/** The turn starts, and nothing that it streams or pushes arrives. */
export function deaf(onStarted?: () => void): Fault {
  return (backend) => ({
    connect: (sink) => backend.connect({ ...sink, events: () => {} }),
    async startTurn(request) {
      const reply = await backend.startTurn(request);
      await drain(reply);
      onStarted?.();
      const ended = new ReadableStream({ start: (stream) => stream.close() });
      return { turnKey: reply.turnKey, ...(reply.stream && { stream: ended }) };
    },
  });
}

export const startAnswerLost: Fault = (backend) => {
  let isFirst = true;
  return {
    async startTurn(request) {
      const reply = await backend.startTurn(request);
      if (!isFirst) return reply;
      isFirst = false;
      await drain(reply);
      throw new ChatError('unknown', 'The answer to the start was made to go missing.');
    },
  };
};

/** The first save of each row fails: before the server has it, or after. */
export function firstSavesFail(when: 'before' | 'after'): Fault {
  const seen = new Set<string>();
  return (backend) => ({
    async saveMessage(request) {
      if (seen.has(request.message.id)) return backend.saveMessage(request);
      seen.add(request.message.id);
      if (when === 'before') throw new ChatError('transient', 'The save was made to fail.');
      await backend.saveMessage(request);
      throw new ChatError('unknown', 'The answer to the save was made to go missing.');
    },
  });
}
