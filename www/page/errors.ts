// One line shows the thread's error and the page's own. Neither may wipe out the other.

import { byId, setText } from './dom.ts';

const shown = { thread: '', page: '' };

function show(source: keyof typeof shown, text: string): void {
  shown[source] = text;
  setText(byId('error'), `${shown.thread} ${shown.page}`.trim());
}

export const showThreadError = (text: string): void => show('thread', text);

/** It stays until the user sends, attaches or goes to another thread. */
export const showPageError = (text: string): void => show('page', text);
