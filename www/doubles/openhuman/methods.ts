import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MethodError } from './store.ts';
import { Turn, type TurnContext } from './turn.ts';

export interface Core extends TurnContext {
  turns: Turn[];
  dropSockets(): void;
}

export type Method = (params: unknown) => unknown;

const text = z.string().trim().min(1);
const aThread = z.strictObject({ thread_id: text });
const aRow = z.object({
  id: z.string(),
  content: z.string(),
  type: z.string(),
  sender: z.string(),
  createdAt: z.string(),
  extraMetadata: z.record(z.string(), z.unknown()).optional(),
});
const aChat = aThread.extend({
  client_id: text,
  message: text,
  model_override: text.optional(),
  temperature: z.number().optional(),
  profile_id: text.optional(),
  locale: text.optional(),
});

function checked<T>(schema: z.ZodType<T>, run: (params: T) => unknown): Method {
  return (params) => {
    const parsed = schema.safeParse(params);
    if (!parsed.success) throw new MethodError(`invalid params: ${z.prettifyError(parsed.error)}`);
    return run(parsed.data);
  };
}

// The two families of methods wrap their results differently.
const logged = (result: object) => ({ result, logs: ['ok'] });
const enveloped = (data: object) => ({ data, meta: { request_id: randomUUID(), counts: {} } });

export function createMethods(core: Core): Map<string, Method> {
  const { store, faults } = core;
  const waitingForLock: (() => void)[] = [];
  const turnsOf = (threadId: string) => core.turns.filter((turn) => turn.threadId === threadId);
  // The web channel does not know of the turns that the core starts for itself.
  const inFlight = (threadId: string) =>
    turnsOf(threadId).find((turn) => turn.isRunning && turn.clientId !== 'system');

  const methods: Record<string, Method> = {
    channel_web_chat: checked(aChat, async ({ client_id, thread_id, message }) => {
      if (faults.strikes('socket-cut')) core.dropSockets();
      inFlight(thread_id)?.cancel();
      const turn = new Turn(core, client_id, thread_id, message);
      core.turns.push(turn);
      if (faults.strikes('start-response-late')) await turn.ended;
      return logged({ accepted: true, client_id, thread_id, request_id: turn.id });
    }),

    channel_web_cancel: checked(
      aThread.extend({ client_id: text, request_id: text.optional() }),
      ({ client_id, thread_id, request_id }) => {
        const running = inFlight(thread_id);
        const turn = !request_id || running?.id === request_id ? running : undefined;
        turn?.cancel();
        const cancelled = turn !== undefined;
        return logged({ cancelled, client_id, thread_id, request_id: turn?.id ?? null });
      },
    ),

    channel_web_queue_status: checked(aThread, ({ thread_id }) => {
      const request_id = inFlight(thread_id)?.id;
      return logged({ thread_id, active: request_id !== undefined, request_id, total: 0 });
    }),

    threads_create_new: () => enveloped({ id: store.create(), title: 'New chat' }),

    threads_delete: checked(aThread.extend({ deleted_at: text }), ({ thread_id }) =>
      enveloped({ deleted: store.delete(thread_id) }),
    ),

    threads_messages_list: checked(aThread, ({ thread_id }) => {
      const messages = store.list(thread_id);
      for (const proceed of waitingForLock.splice(0)) proceed();
      return enveloped({ messages, count: messages.length });
    }),

    threads_message_append: checked(aThread.extend({ message: aRow }), async (params) => {
      const { thread_id, message } = params;
      if (message.sender === 'agent' && faults.strikes('reply-append-fails')) {
        throw new MethodError('failed to append message: the conversation store is busy');
      }
      if (message.sender === 'agent' && faults.strikes('reply-append-late')) {
        await new Promise<void>((proceed) => waitingForLock.push(proceed));
      }
      const row = store.append(thread_id, message);
      return faults.strikes('append-hangs') ? new Promise(() => {}) : enveloped(row);
    }),

    threads_turn_state_get: checked(aThread, ({ thread_id }) =>
      enveloped({ turnState: turnsOf(thread_id).at(-1)?.snapshot }),
    ),

    threads_turn_state_get_turn: checked(aThread.extend({ request_id: text }), (params) => {
      const turn = turnsOf(params.thread_id).find(({ id }) => id === params.request_id);
      return enveloped({ turnState: turn?.snapshot });
    }),
  };
  const named = Object.entries(methods).map(([name, run]) => [`openhuman.${name}`, run] as const);
  return new Map([...named, ['core.ping', () => ({ ok: true })]]);
}
