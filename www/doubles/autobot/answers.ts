// The envelopes of AutoBot's answers that are not streams.

import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { sendJson } from '../double.ts';
import { toWholeSeconds } from './store.ts';

export function created(response: ServerResponse, id: string, title: string): void {
  const now = toWholeSeconds(Date.now());
  const times = { createdAt: now, createdTime: now, updatedAt: now, lastModified: now };
  const metadata = { owner: 'admin', username: 'admin' };
  const data = {
    id,
    chatId: id,
    title,
    name: title,
    messages: [],
    ...times,
    isActive: true,
    metadata,
  };
  succeed(response, 'Session created successfully', data, 201);
}

export function listed(response: ServerResponse, data: object): void {
  succeed(response, 'Session messages retrieved successfully', data);
}

export function saved(response: ServerResponse): void {
  const message = 'Chat saved successfully';
  sendJson(response, 200, { success: true, data: null, message, request_id: randomUUID() });
}

export function deleted(response: ServerResponse, id: string): void {
  succeed(response, 'Session deleted successfully', {
    session_id: id,
    deleted: true,
    file_handling: { files_handled: false, action_taken: 'delete' },
    terminal_cleanup: { terminal_sessions_closed: 0, pending_approvals_cleared: 0 },
    kb_cleanup: { facts_deleted: 0, facts_preserved: 0, cleanup_error: null },
    transcript_cleanup: { transcript_deleted: true, error: null },
  });
}

export function notFound(response: ServerResponse, id: string): void {
  const error = { code: 'NOT_FOUND', message: `Session ${id} not found` };
  sendJson(response, 404, { success: false, error });
}

/** The routes' own errors never reach their handler, so a refusal looks like a crash. */
export function crashed(response: ServerResponse): void {
  response.writeHead(500, { 'content-type': 'text/plain; charset=utf-8' });
  response.end('Internal Server Error');
}

function succeed(response: ServerResponse, message: string, data: object, status = 200): void {
  const timestamp = new Date().toISOString().replace('Z', '000');
  sendJson(response, status, { success: true, data, message, timestamp, request_id: randomUUID() });
}
