// The routes under /ocs/v2.php/apps/assistant/chat. They answer bare JSON, with no OCS envelope.

import { type Assistant, type Message, STATUS } from './assistant.ts';

export type Answer = [status: number, body: unknown];

/** The query and the JSON body together, as the framework hands them over. */
export type Params = Record<string, unknown>;

type SessionRoute = (sessionId: number, rows: Message[], params: Params) => Answer;

const LONGEST_MESSAGE = 64_000;

/** As PHP casts: '7-draft' is 7. */
const int = (value: unknown): number => Number.parseInt(String(value), 10) || 0;

export function answerChat(
  assistant: Assistant,
  route: string,
  params: Params,
): Answer | undefined {
  const generate: SessionRoute = (sessionId, rows) => {
    const prompt = rows.findLast(({ role }) => role === 'human');
    if (!prompt) return [404, { error: 'This session has no message from the user' }];
    if (assistant.activeTask(sessionId)) return [400, { error: 'session_already_thinking' }];
    return [200, { taskId: assistant.schedule(sessionId, prompt.content).id }];
  };

  const routes: Record<string, SessionRoute> = {
    'GET generate': generate,
    'GET regenerate': (sessionId, rows) => {
      assistant.remove(sessionId, int(params.messageId));
      return generate(sessionId, rows, params);
    },
    'PUT new_message': (sessionId) => {
      const content = String(params.content ?? '');
      if (Buffer.byteLength(content) > LONGEST_MESSAGE) {
        return [400, { error: 'The new message is too long' }];
      }
      if (!content.trim()) return [400, { error: 'Message content is empty' }];
      const message = assistant.insert(sessionId, String(params.role), content);
      return [200, { ...message, ocp_task_id: null }];
    },
    'DELETE delete_message': (sessionId) => {
      assistant.remove(sessionId, int(params.messageId));
      return [200, []];
    },
    'GET messages': (_, rows) => [200, pageOf(rows, params)],
    'GET check_session': (sessionId) => {
      const messageTaskId = assistant.activeTask(sessionId)?.id ?? null;
      return [200, { messageTaskId, titleTaskId: null, sessionAgencyPendingActions: null }];
    },
    'GET check_generation': (_, rows) => checkGeneration(assistant, rows, int(params.taskId)),
  };

  const sessionId = int(params.sessionId);
  if (route === 'PUT new_session') return [200, { session: { id: assistant.createSession() } }];
  if (route === 'DELETE delete_session') {
    assistant.sessions.delete(sessionId);
    return [200, []];
  }
  const rows = assistant.sessions.get(sessionId);
  if (!rows && routes[route]) return [404, { error: 'Session not found' }];
  return rows && routes[route]?.(sessionId, rows, params);
}

function pageOf(rows: Message[], { limit = 20, cursor = 0, filterByRole }: Params): Message[] {
  const newestFirst = rows.filter(({ role }) => !filterByRole || role === filterByRole).reverse();
  const end = int(limit) > 0 ? int(cursor) + int(limit) : undefined;
  const page = newestFirst.slice(int(cursor), end).reverse();
  return page[0]?.role === 'system' ? page.slice(1) : page;
}

function checkGeneration(assistant: Assistant, rows: Message[], taskId: number): Answer {
  const task = assistant.tasks.get(taskId);
  if (!task) return [404, { error: 'task_not_found' }];
  const task_status = STATUS[task.status];
  switch (task.status) {
    case 'SCHEDULED':
      return [417, { task_status, slow_pickup: false }];
    case 'RUNNING':
      return [417, { task_status, slow_pickup: false, task_output: task.output }];
    case 'SUCCESSFUL': {
      const row = rows.find(({ ocp_task_id }) => ocp_task_id === taskId);
      return row ? [200, { ...row, sessionAgencyPendingActions: null }] : [417, { task_status }];
    }
    default: {
      const userFacingErrorMessage = task.error;
      return [400, { error: 'task_failed_or_canceled', task_status, userFacingErrorMessage }];
    }
  }
}
