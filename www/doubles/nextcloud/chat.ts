// The routes under /ocs/v2.php/apps/assistant/chat. They answer bare JSON, with no OCS envelope.

import { type Assistant, type Message, STATUS } from './assistant.ts';

export type Answer = [status: number, body: unknown];

/** The query and the JSON body together, as the framework hands them over. */
export type Params = Record<string, unknown>;

/** An error that PHP code does not catch. */
export const CRASH: Answer = [500, null];

interface Call {
  assistant: Assistant;
  /** Whether this is 3.5, and not 4.0. */
  isOld: boolean;
  sessionId: number;
  rows: Message[];
  params: Params;
}

const LONGEST_MESSAGE = 64_000;

const SESSION_ROUTES: Record<string, (call: Call) => Answer> = {
  'GET generate': generate,
  'GET regenerate': (call) => (deleteMessage(call) === CRASH ? CRASH : generate(call)),
  'PUT new_message': newMessage,
  'DELETE delete_message': deleteMessage,
  'GET messages': listMessages,
  'GET check_session': checkSession,
  'GET check_generation': checkGeneration,
};

/** As PHP casts: '7-draft' is 7. */
const int = (value: unknown): number => Number.parseInt(String(value), 10) || 0;

export function answerChat(
  assistant: Assistant,
  route: string,
  params: Params,
): Answer | undefined {
  const isOld = assistant.version === '3.5';
  const sessionId = int(params.sessionId);
  if (isOld && route.startsWith('PUT new_') && params.timestamp == null) return CRASH;
  if (route === 'PUT new_session') return newSession(assistant, isOld, params);
  if (route === 'DELETE delete_session') {
    assistant.sessions.delete(sessionId);
    return [200, []];
  }
  const answer = SESSION_ROUTES[route];
  const rows = assistant.sessions.get(sessionId);
  if (answer && !rows) return [404, { error: 'Session not found' }];
  return rows && answer?.({ assistant, isOld, sessionId, rows, params });
}

function newSession(assistant: Assistant, isOld: boolean, params: Params): Answer {
  const session = {
    id: assistant.createSession(),
    user_id: 'user',
    title: params.title ?? null,
    timestamp: secondsOf(params),
    agency_conversation_token: null,
    agency_pending_actions: null,
    summary: null,
    is_summary_up_to_date: false,
    is_remembered: false,
    assignment_id: isOld ? undefined : null,
  };
  return [200, { session }];
}

function newMessage({ assistant, isOld, sessionId, params }: Call): Answer {
  const content = String(params.content ?? '');
  if (Buffer.byteLength(content) > LONGEST_MESSAGE) {
    return [400, { error: 'The new message is too long' }];
  }
  // To PHP, '0' is empty too.
  const isEmpty = ['', '0'].includes(content.trim());
  if (isEmpty && !assistant.agent.isInstalled && params.attachments == null) {
    return [400, { error: 'Message content is empty' }];
  }
  const fields = {
    timestamp: secondsOf(params),
    attachments: (params.attachments ?? []) as unknown[],
  };
  const message = assistant.insert(sessionId, String(params.role), content, fields);
  return [200, { ...serialize(message, isOld), ocp_task_id: null }];
}

function deleteMessage({ assistant, isOld, sessionId, rows, params }: Call): Answer {
  const messageId = int(params.messageId);
  // 3.5 looks the row up first.
  if (isOld && rows.every(({ id }) => id !== messageId)) return CRASH;
  assistant.remove(sessionId, messageId);
  return [200, []];
}

function listMessages({ isOld, rows, params }: Call): Answer {
  const { limit = 20, cursor = 0, filterByRole } = params;
  const wanted = rows.filter(({ role }) => isOld || !filterByRole || role === filterByRole);
  const page = wanted.toReversed().slice(int(cursor)).slice(0, int(limit)).reverse();
  // 3.5 asks for the first row's role even if there is none.
  if (isOld && page.length === 0) return CRASH;
  if (page[0]?.role === 'system') page.shift();
  return [200, page.map((row) => serialize(row, isOld))];
}

function generate({ assistant, isOld, sessionId, rows, params }: Call): Answer {
  const prompts = rows.filter(({ role }) => role === 'human');
  // The agent's prompt is chosen by timestamp alone, so a tie may go to the older row.
  const prompt = assistant.agent.isInstalled
    ? prompts.toSorted((one, other) => other.timestamp - one.timestamp)[0]
    : prompts.at(-1);
  if (!prompt) return isOld ? CRASH : [404, { error: 'No human message found in this session' }];
  if (assistant.activeTask(sessionId)) return [400, { error: 'session_already_thinking' }];
  const task = assistant.schedule(sessionId, prompt.content, int(params.agencyConfirm));
  return [200, { taskId: task.id }];
}

function checkSession({ assistant, sessionId }: Call): Answer {
  const state = {
    messageTaskId: assistant.activeTask(sessionId)?.id ?? null,
    titleTaskId: null,
    sessionTitle: null,
    is_remembered: false,
    sessionAgencyPendingActions: assistant.agent.pendingActions(sessionId),
  };
  return [200, state];
}

function checkGeneration({ assistant, isOld, sessionId, rows, params }: Call): Answer {
  const task = assistant.tasks.get(int(params.taskId));
  if (!task) return [404, { error: 'task_not_found' }];
  const task_status = STATUS[task.status];
  switch (task.status) {
    case 'SCHEDULED':
      return [417, { task_status, slow_pickup: false }];
    case 'RUNNING': {
      const task_output = isOld ? undefined : task.output;
      return [417, { task_status, slow_pickup: false, task_output }];
    }
    case 'SUCCESSFUL': {
      const row = rows.find(({ ocp_task_id }) => ocp_task_id === task.id);
      if (!row) return [417, { task_status }];
      // The session's, which may be a later task's.
      const sessionAgencyPendingActions = assistant.agent.pendingActions(sessionId);
      return [200, { ...serialize(row, isOld), sessionAgencyPendingActions }];
    }
    default: {
      const userFacingErrorMessage = isOld ? undefined : task.error;
      return [400, { error: 'task_failed_or_canceled', task_status, userFacingErrorMessage }];
    }
  }
}

function serialize(row: Message, isOld: boolean): object {
  return { ...row, reasoning: isOld ? undefined : row.reasoning };
}

function secondsOf({ timestamp }: Params): number {
  const time = int(timestamp ?? Date.now());
  return time > 10_000_000_000 ? Math.floor(time / 1000) : time;
}
