import type { Message } from 'replykeep';
import type { StoredRow } from '../../server/controls.ts';
import { shortenIds, textOf } from '../chat/text.ts';
import { byId, el, setText } from '../dom.ts';

let drawn = '';

/** Shows the store's rows, and after them the messages that it ought to have and has not. */
export function renderStore(rows: StoredRow[], messages: readonly Message[]): void {
  const isMissing = ({ id, serverId = id, save }: Message): boolean =>
    (save.state === 'retrying' || save.state === 'unsaved') &&
    !rows.some((row) => row.id === serverId);
  const gaps = messages.filter(isMissing).map((it) => ({ role: it.role, text: textOf(it) }));
  setText(byId('row-count'), `${rows.length} ${rows.length === 1 ? 'row' : 'rows'} · live`);
  const content = JSON.stringify([rows, gaps]);
  if (content === drawn) return;
  drawn = content;
  const list = byId('rows');
  list.replaceChildren(
    ...rows.map(({ role, id, text }) => item('row', role, `id ${shortenIds(id)}`, text)),
    ...gaps.map(({ role, text }) => item('gap', role, 'missing from the store', text)),
  );
  list.scrollTop = list.scrollHeight;
}

function item(className: string, role: string, label: string, text: string): HTMLElement {
  return el('li', { className }, el('b', {}, role), el('code', {}, label), el('p', {}, text));
}
