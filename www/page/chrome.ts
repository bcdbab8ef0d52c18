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

/** Gives the system that the address names. Opening another loads the page anew. */
export function chooseSystem(): ChatSystem {
  const wanted = new URLSearchParams(location.search).get('backend');
  const system = SYSTEMS.find(({ id }) => id === wanted) ?? SYSTEMS[0];
  const select = byId<HTMLSelectElement>('system');
  select.append(...SYSTEMS.map(({ id, name }) => new Option(name, id, false, id === system.id)));
  const describe = (): void => {
    const chosen = SYSTEMS[select.selectedIndex] ?? system;
    setText(byId('system-note'), chosen.note);
    byId('open-system').hidden = chosen === system;
  };
  // Each arrow key is a change, so a change must not leave the page.
  select.onchange = describe;
  byId('open-system').onclick = () => location.assign(`?backend=${select.value}`);
  // Back may bring the page back as it was left.
  addEventListener('pageshow', () => {
    select.value = system.id;
    describe();
  });
  describe();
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
  byId('no-store').hidden = savedBy !== 'device';
}

export function showDeleted(isDeleted: boolean): void {
  document.body.classList.toggle('is-deleted', isDeleted);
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
