// The panel's lines: a job, a message's trail and an event, in words.

import type { ChatEvent } from '../../core/events.js';
import type { Message } from '../../core/snapshot.js';
import type { Job, Step, Wait } from '../../generated/types.js';
import { el } from './dom.js';
import type { Trail } from './recorder.js';

const EXCERPT_LENGTH = 80;

const STEPS: Record<Step, string> = {
  queued: 'Turn queued',
  starting: 'Starting the turn',
  streaming: 'Streaming',
  probing: 'Reconnecting',
  preview: 'Preview',
  due: 'Write due',
  writing: 'Writing',
  looking: 'Reading back',
  unsaved: 'Unsaved',
  confirmed: 'Confirmed',
  read: 'Reading the thread',
  stop: 'Stopping the turn',
  delete: 'Deleting',
  storage: 'Reaching the device’s storage',
};

const WAITS: Record<Wait, string> = {
  network: 'waits for the network',
  auth: 'waits for renewAuth',
  tab: 'another tab has this work',
  wake: 'waits for a reconnect, a reload or a return to the tab',
  user: 'waits for the user',
};

const note = (text: string): HTMLElement => el('p', { class: 'note' }, text);

export function jobRow(job: Job, message: Message | undefined): HTMLElement {
  const { step, failures, due, waitsFor } = job;
  const seconds = Math.max(0, Math.ceil(((due ?? 0) - performance.now()) / 1000));
  const facts = [
    failures > 0 && `${failures} failed ${failures === 1 ? 'attempt' : 'attempts'}`,
    due !== null && `next try in ${seconds} s`,
    waitsFor && WAITS[waitsFor],
  ];
  return el(
    'li',
    {},
    el('p', {}, el('b', { 'data-kind': step }, STEPS[step]), ` ${sentence(facts)}`),
    heading(job.threadId, message),
  );
}

export function trailRow({ job, steps }: Trail, message: Message | undefined): HTMLElement {
  const chips = [...steps].map(([step, { times }]) => {
    const current = step === job.step ? { 'aria-current': 'step', 'data-kind': step } : {};
    return el('li', current, times > 1 ? `${STEPS[step]} ×${times}` : STEPS[step]);
  });
  const facts = message && [
    message.outcome,
    message.save.onDevice ? 'on this device' : 'not on this device',
    message.save.reason,
  ];
  return el(
    'li',
    {},
    heading(job.threadId, message),
    el('ol', { class: 'steps', 'aria-label': 'Steps' }, ...chips),
    note(sentence(facts ?? [])),
  );
}

export function eventRow({ type, subject, error }: ChatEvent, at: number): HTMLElement {
  const time = new Date(performance.timeOrigin + at).toLocaleTimeString();
  const title = el('b', { 'data-kind': type }, subject ? `${type}: ${subject}` : type);
  const cause = error ? [note(`${error.code}: ${error.message}`)] : [];
  return el('li', {}, el('p', { class: 'spread' }, title, el('small', {}, time)), ...cause);
}

function heading(threadId: string, message: Message | undefined): HTMLElement {
  const text = message?.parts.find(({ type }) => type === 'text')?.text ?? '';
  const excerpt = message ? `${message.role}: ${String(text).slice(0, EXCERPT_LENGTH)}` : '';
  const ids = `Thread ${threadId}${message ? `, message ${message.id}` : ''}`;
  const thread = el('small', { title: ids }, `thread ${threadId.slice(0, 8)}`);
  return el('p', { class: 'spread' }, el('span', { dir: 'auto' }, excerpt), thread);
}

function sentence(facts: (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}
