import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Gate } from './gate.ts';
import { checked, type Method } from './params.ts';
import { MethodError } from './store.ts';
import { Turn, type TurnContext } from './turn.ts';

export interface Core extends TurnContext {
  turns: Turn[];
  dropSockets(): void;
}

const text = z.string().trim().min(1);
const aThread = { thread_id: text };
const aRow = z.object({
  id: z.string(),
  content: z.string(),
  type: z.string(),
  sender: z.string(),
  createdAt: z.string(),
  extraMetadata: z.record(z.string(), z.unknown()).optional(),
});
const aChat = {
  ...aThread,
  client_id: text,
  message: text,
  model_override: text.optional(),
  temperature: z.number().optional(),
  profile_id: text.optional(),
  locale: text.optional(),
};

const BLOCKED = 'Your message was blocked by a security policy. Please rephrase.';
const VERDICT = {
  verdict: 'block',
  score: 0.9,
  reasons: [{ code: 'override', message: 'It tries to override instructions.' }],
};

// The two families of methods wrap their results differently.
const logged = (result: object) => ({ result, logs: ['ok'] });
const enveloped = (data: object) => ({ data, meta: { request_id: randomUUID(), counts: {} } });

export function createMethods(core: Core): Map<string, Method> {
  const { has, store, faults, gate } = core;
  const waitingForLock: (() => void)[] = [];
  const turnsOf = (threadId: string) => core.turns.filter((turn) => turn.threadId === threadId);
  // The web channel does not know of the turns that the core starts for itself.
  const inFlight = (threadId: string, clientId?: string) =>
    turnsOf(threadId)
      .filter((turn) => turn.isRunning && turn.clientId !== 'system')
      .find((turn) => has('threadRooms') || turn.clientId === clientId);

  const methods: Record<string, Method> = {
    channel_web_chat: checked(
      aChat,
      async ({ client_id, thread_id, message }) => {
        const accept = (request_id: string) =>
          logged({ accepted: true, client_id, thread_id, request_id });
        if (faults.strikes('prompt-blocked')) {
          const verdict = `GUARDRAIL:${JSON.stringify(VERDICT)}`;
          throw new MethodError(has('guardrailVerdicts') ? verdict : BLOCKED);
        }
        const approvalId = gate.takeTypedAnswer(thread_id, message);
        if (approvalId) return accept(approvalId);
        if (faults.strikes('socket-cut')) core.dropSockets();
        inFlight(thread_id, client_id)?.cancel();
        const turn = new Turn(core, client_id, thread_id, message);
        core.turns.push(turn);
        if (faults.strikes('start-response-late')) await turn.ended;
        return accept(turn.id);
      },
      has('locale') ? [] : ['locale', 'profile_id'],
    ),

    channel_web_cancel: checked(
      { ...aThread, client_id: text, request_id: text.optional() },
      ({ client_id, thread_id, request_id }) => {
        const running = inFlight(thread_id, client_id);
        const turn = !request_id || running?.id === request_id ? running : undefined;
        turn?.cancel();
        const cancelled = turn !== undefined;
        return logged({ cancelled, client_id, thread_id, request_id: turn?.id ?? null });
      },
      has('cancelByRequest') ? [] : ['request_id'],
    ),

    channel_web_queue_status: checked(aThread, ({ thread_id }) => {
      const request_id = inFlight(thread_id)?.id;
      return logged({ thread_id, active: request_id !== undefined, request_id, total: 0 });
    }),

    threads_create_new: () => enveloped({ id: store.create(), title: 'New chat' }),

    threads_delete: checked({ ...aThread, deleted_at: text }, ({ thread_id }) =>
      enveloped({ deleted: store.delete(thread_id) }),
    ),

    threads_messages_list: checked(aThread, ({ thread_id }) => {
      const messages = store.list(thread_id);
      for (const proceed of waitingForLock.splice(0)) proceed();
      return enveloped({ messages, count: messages.length });
    }),

    threads_message_append: checked({ ...aThread, message: aRow }, async (params) => {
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

    threads_turn_state_get_turn: checked({ ...aThread, request_id: text }, (params) => {
      const turn = turnsOf(params.thread_id).find(({ id }) => id === params.request_id);
      return enveloped({ turnState: turn?.snapshot });
    }),
    ...(has('approvals') && approvalMethods(gate)),
  };
  if (!has('queueStatus')) delete methods.channel_web_queue_status;
  if (!has('keptSnapshots')) delete methods.threads_turn_state_get_turn;
  const named = Object.entries(methods).map(([name, run]) => [`openhuman.${name}`, run] as const);
  return new Map([...named, ['core.ping', () => ({ ok: true })]]);
}

function approvalMethods(gate: Gate): Record<string, Method> {
  // A row names no thread.
  const pending = () =>
    gate
      .waiting()
      .filter(({ kind }) => kind === 'approval')
      .map(({ request_id, tool_name, summary, args }) => {
        return { request_id, tool_name, action_summary: summary, args_redacted: args };
      });
  const forTool = z.enum(['approve_once', 'approve_always_for_tool', 'deny']);
  const forPlan = z.enum(['approve', 'reject', 'revise']);
  return {
    approval_list_pending: checked({}, () => logged(pending())),

    approval_decide: checked(
      { request_id: text, decision: forTool },
      ({ request_id, decision }) => {
        const row = pending().find((each) => each.request_id === request_id);
        if (!row) throw new MethodError(`no pending approval found for request_id '${request_id}'`);
        gate.decide('approval', request_id, { decision });
        return logged(row);
      },
    ),

    // Its result has neither wrapper.
    plan_review_decide: checked(
      { request_id: text, decision: forPlan, feedback: z.string().optional() },
      ({ request_id, ...verdict }) => {
        if (verdict.decision === 'revise' && !verdict.feedback?.trim()) {
          throw new MethodError('revise requires non-empty `feedback`');
        }
        return { resolved: gate.decide('plan_review', request_id, verdict) };
      },
    ),
  };
}
