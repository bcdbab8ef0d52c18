// The double against exchanges with Nextcloud Assistant's own code. `REPLYKEEP_CAPTURES` names a
// folder of `nextcloud-NAME.json`. Each request is sent again, and must get the recorded answer.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';

const folder = process.env.REPLYKEEP_CAPTURES;
const names = folder ? readdirSync(folder).filter((name) => /^nextcloud-.*\.json$/.test(name)) : [];

const routeOf = ({ request }) => new URL(request.path, 'http://127.0.0.1');
const isRoute = (name) => (exchange) => routeOf(exchange).pathname.endsWith(`/${name}`);
const bodyOf = (exchange) => exchange?.response.body;

/** The rows that were put in the chat before its first read. A long list has its middle left out. */
function seededRows(exchanges) {
  const listed = bodyOf(exchanges.find(isRoute('messages')));
  if (listed.every((row) => typeof row === 'object')) return listed;
  // That chat is of numbered pairs, so its last row tells all the others.
  const last = listed.at(-1);
  const length = 2 * (Number(last.content.slice(1)) + 1);
  return Array.from({ length }, (_, index) => ({
    id: last.id - length + 1 + index,
    role: index % 2 ? 'assistant' : 'human',
    content: `${index % 2 ? 'a' : 'q'}${Math.floor(index / 2)}`,
  }));
}

/** The recordings share a database, so the double has to count on from the same ids. */
function alignIds({ lastIds }, exchanges) {
  const firstRow = seededRows(exchanges)[0] ?? bodyOf(exchanges.find(isRoute('new_message')));
  lastIds.session = bodyOf(exchanges[0]).session.id - 1;
  // The system prompt's row comes before it.
  lastIds.message = (firstRow.id ?? 2) - 2;
  lastIds.task = (bodyOf(exchanges.find(isRoute('generate')))?.taskId ?? 1) - 1;
}

/** Plays the provider, by taking a task as far as it had come when it was polled. */
function advanceTask({ assistant, faults }, poll, exchanges) {
  const task = assistant.tasks.get(Number(routeOf(poll).searchParams.get('taskId')));
  const { task_status: status, task_output: output, ...row } = bodyOf(poll);
  if (status === 2) Object.assign(task, { status: 'RUNNING', output });
  if (status === 4) task.fail(null);
  if (status === 3) {
    faults.set('lose-reply', 1);
    task.finish(bodyOf(exchanges.find(isRoute(`task/${task.id}`))).ocs.data.task.output);
  }
  if (status === undefined) {
    if (row.sessionAgencyPendingActions) assistant.agent.plan({ name: 'send_email', args: {} });
    task.finish({
      output: row.content,
      reasoning: row.reasoning,
      sources: JSON.parse(row.sources),
    });
  }
}

async function send(url, { method, path, body }) {
  const headers = { 'OCS-APIRequest': 'true', accept: 'application/json' };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const contentType = response.headers.get('content-type');
  const text = await response.text();
  const content = contentType.includes('json') ? { body: JSON.parse(text) } : { text };
  return { status: response.status, contentType, ...content };
}

function comparable(response) {
  return JSON.parse(JSON.stringify(response), (key, value) => {
    if (key === 'timestamp' || key === 'user_id') return typeof value;
    if (key === 'contentType') return value.split(';')[0];
    // The task routes were stand-ins in the recordings too. These are the fields that we read.
    if (key === 'task') return [value.id, value.status, value.input.input, value.output];
    return value;
  });
}

/** Leaves out as many rows as the recording does, at the same place. */
function abridge(rows, recorded) {
  const gap = Array.isArray(recorded) ? recorded.findIndex((row) => typeof row === 'string') : -1;
  if (gap < 0 || !Array.isArray(rows)) return rows;
  const count = rows.length - recorded.length + 1;
  return rows.toSpliced(gap, count, `(${count} rows left out)`);
}

test('there are recorded exchanges of both versions', ({ skip }) => {
  skip(!folder, 'Set REPLYKEEP_CAPTURES to a folder of recorded exchanges.');
  expect(new Set(names.map((name) => name.includes('v3.5')))).toEqual(new Set([true, false]));
});

test.for(names)('the double answers as in %s', async (name) => {
  const { exchanges } = JSON.parse(readFileSync(join(folder, name), 'utf8'));
  const cloud = await startNextcloud({ version: name.includes('v3.5') ? '3.5' : '4.0' });
  onTestFinished(cloud.close);
  const { assistant } = cloud;
  cloud.model.hold();
  alignIds(assistant, exchanges);

  for (const [index, exchange] of exchanges.entries()) {
    const { request, response } = exchange;
    if (isRoute('check_generation')(exchange)) advanceTask(cloud, exchange, exchanges);

    const answer = await send(cloud.url, request);

    const abridged = { ...answer, body: abridge(answer.body, response.body) };
    expect(comparable(abridged), `${index}: ${request.path}`).toEqual(comparable(response));
    for (const { role, content } of index === 0 ? seededRows(exchanges) : []) {
      assistant.insert(assistant.lastIds.session, role, content);
    }
  }
});
