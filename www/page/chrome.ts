// The controls around the chat: the backend, who saves, the connection and the panes.

import type { SavedBy, Snapshot } from 'replykeep';
import { byId, setText } from './dom.ts';
import { SYSTEMS } from './systems/index.ts';
import type { ChatSystem } from './systems/system.ts';

const SAVED_BY: Record<SavedBy, string> = {
  both: 'The server writes. The page reads back, and repairs what is missing.',
  server: 'The server writes. The page reads back, and writes only on Retry.',
  client: 'The page writes, then reads back.',
  device: 'IndexedDB is the store. The server keeps nothing.',
};

const CONNECTIONS: Record<Snapshot['connection'], string> = {
  online: 'Online',
  reconnecting: 'Reconnecting',
  offline: 'Offline',
};

/** Gives the system that the address names. Choosing another loads the page anew. */
export function chooseSystem(): ChatSystem {
  const wanted = new URLSearchParams(location.search).get('backend');
  const system = SYSTEMS.find(({ id }) => id === wanted) ?? SYSTEMS[0];
  const select = byId<HTMLSelectElement>('system');
  select.append(...SYSTEMS.map(({ id, name }) => new Option(name, id, false, id === system.id)));
  select.onchange = () => location.assign(`?backend=${select.value}`);
  setText(byId('system-note'), system.note);
  return system;
}

export function offerSavedBy(onChange: (savedBy: SavedBy) => void): void {
  const select = byId<HTMLSelectElement>('saved-by');
  select.append(...Object.keys(SAVED_BY).map((value) => new Option(`'${value}'`, value)));
  select.onchange = () => onChange(select.value as SavedBy);
  byId('saved-by-setting').hidden = false;
}

export function showSavedBy(savedBy: SavedBy): void {
  byId<HTMLSelectElement>('saved-by').value = savedBy;
  setText(byId('saved-by-note'), SAVED_BY[savedBy]);
}

export function showConnection(connection: Snapshot['connection']): void {
  byId('connection').dataset.state = connection;
  setText(byId('connection'), CONNECTIONS[connection]);
}

/** A narrow screen shows one pane at a time. */
export function showPane(name: string): void {
  document.body.dataset.pane = name;
  for (const tab of byId('panes').querySelectorAll('button')) {
    tab.ariaPressed = String(tab.value === name);
    tab.onclick = () => showPane(tab.value);
  }
}
