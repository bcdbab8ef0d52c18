import type { ChatEvent } from 'replykeep';
import { shortenIds } from '../chat/text.ts';
import { byId, el } from '../dom.ts';

const KEPT_LINES = 60;

type Tone = 'plain' | 'good' | 'warning' | 'bad';

function addLine(verb: string, subject: string): (result: string, tone: Tone) => void {
  const list = byId('activity');
  const outcome = el('span');
  const line = el('li', {}, el('b', {}, verb), el('span', { title: subject }, subject), outcome);
  list.prepend(line);
  list.children[KEPT_LINES]?.remove();
  return (result, tone) => {
    outcome.textContent = result;
    line.dataset.tone = tone;
  };
}

export function clearActivity(): void {
  byId('activity').replaceChildren();
}

export function logEvent({ type, subject, error }: ChatEvent): void {
  const detail = error ? shortenIds(error.message) : subject;
  const tone = type === 'repaired' || type === 'recovered' ? 'good' : 'warning';
  addLine('event', detail ? `${type}: ${detail}` : type)('', tone);
}

/** A `fetch` for the backend that shows each request and its status. */
export const loggingFetch: typeof fetch = async (input, init) => {
  const settle = addLine(init?.method ?? 'GET', describeRequest(String(input), init?.body));
  try {
    const response = await fetch(input, init);
    settle(String(response.status), response.ok ? 'plain' : 'bad');
    return response;
  } catch (error) {
    settle(init?.signal?.aborted ? 'aborted' : 'lost', init?.signal?.aborted ? 'plain' : 'bad');
    throw error;
  }
};

function describeRequest(url: string, body: unknown): string {
  const { pathname } = new URL(url, location.href);
  if (pathname === '/rpc') return JSON.parse(String(body)).method;
  return shortenIds(pathname.replace(/^\/ocs\/.*\/(?=chat|task)/, '…/'));
}
