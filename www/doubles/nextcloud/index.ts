// A stand-in for Nextcloud Assistant 3.5.0 or 4.0.0, whose /regenerate deletes the old reply first.
// There is no upstream fix, so both modes are alike.

import type { ServerResponse } from 'node:http';
import {
  type Double,
  type DoubleOptions,
  Faults,
  type Incoming,
  listen,
  Model,
  type StoredRow,
  sendJson,
} from '../double.ts';
import { Assistant, FAULTS, type Fault, type Message, type Version } from './assistant.ts';
import { type Answer, answerChat, CRASH } from './chat.ts';

export interface NextcloudOptions extends DoubleOptions {
  /** The bearer token to ask for, if any. */
  token?: string;
  /** Default `'4.0'`. */
  version?: Version;
}

export interface NextcloudDouble extends Double<Fault> {
  readonly assistant: Assistant;
  /** Each chat route that was served, as in `'GET generate'`. */
  readonly requests: string[];
}

const CHAT = '/ocs/v2.php/apps/assistant/chat/';
const TASK = /^GET \/ocs\/v2\.php\/taskprocessing\/task\/(\d+)$/;
const CANCEL = /^POST \/ocs\/v2\.php\/taskprocessing\/tasks\/(\d+)\/cancel$/;

const LOST_RESPONSES: Record<string, Fault> = {
  'GET generate': 'lose-generate-response',
  'PUT new_message': 'lose-message-response',
};

export async function startNextcloud(options: NextcloudOptions = {}): Promise<NextcloudDouble> {
  const { mode = 'before-fix', model = new Model(), port, token, version = '4.0' } = options;
  const faults = new Faults(FAULTS);
  const assistant = new Assistant(version, model, faults);
  const requests: string[] = [];

  function answerTasks(route: string): Answer {
    const [, taskId] = TASK.exec(route) ?? CANCEL.exec(route) ?? [];
    const task = assistant.tasks.get(Number(taskId));
    if (!task) return [404, { message: 'Not found' }];
    if (CANCEL.test(route)) {
      if (faults.strikes('cancel-too-late')) task.finish();
      task.cancel();
    }
    const { id, status, input, output } = task;
    return [200, { task: { id, status: `STATUS_${status}`, input, output } }];
  }

  function handle(request: Incoming, response: ServerResponse): unknown {
    const { method, url, headers, body } = request;
    if (token && headers.authorization !== `Bearer ${token}`) {
      return sendOcs(request, response, [401, { message: 'Not logged in' }]);
    }
    if (headers['ocs-apirequest'] !== 'true') {
      return sendJson(response, 412, { message: 'CSRF check failed' });
    }
    const route = `${method} ${url.pathname.replace(CHAT, '')}`;
    const params = { ...Object.fromEntries(url.searchParams), ...JSON.parse(body || '{}') };
    // Since Nextcloud 34, the framework checks any `limit` before a controller sees it.
    if ('limit' in params && !(params.limit >= 1 && params.limit <= 500)) {
      const data = { message: 'Parameter limit must be between 1 and 500' };
      return sendOcs(request, response, [400, data], '');
    }
    const answer = answerChat(assistant, route, params);
    if (!answer) return sendOcs(request, response, answerTasks(route));
    requests.push(route);
    const fault = LOST_RESPONSES[route];
    if (fault && faults.strikes(fault)) return response.destroy();
    if (answer === CRASH) return response.writeHead(500, { 'content-type': 'text/html' }).end();
    return sendJson(response, ...answer);
  }

  const { url, force, close } = await listen({ handle }, port);
  return {
    url,
    force,
    close,
    mode,
    model,
    faults,
    assistant,
    requests,
    createThread: () => String(assistant.createSession()),
    deleteThread: (id) => void assistant.sessions.delete(Number(id)),
    rows: (id) => (assistant.sessions.get(Number(id)) ?? []).slice(1).map(toStoredRow),
  };
}

/** The framework's envelope, in XML unless JSON is asked for. */
function sendOcs(
  request: Incoming,
  response: ServerResponse,
  [status, data]: Answer,
  message = (data as { message?: string }).message ?? 'OK',
): void {
  const meta = { status: status === 200 ? 'ok' : 'failure', statuscode: status, message };
  if (request.headers.accept?.includes('application/json')) {
    sendJson(response, status, { ocs: { meta, data } });
    return;
  }
  const fields = Object.entries(meta).map(([name, value]) => `<${name}>${value}</${name}>`);
  const xml = `<?xml version="1.0"?><ocs><meta>${fields.join('')}</meta><data/></ocs>`;
  response.writeHead(status, { 'content-type': 'application/xml' }).end(xml);
}

function toStoredRow({ id, role, content }: Message): StoredRow {
  return { id: String(id), role: role === 'human' ? 'user' : 'assistant', text: content };
}
