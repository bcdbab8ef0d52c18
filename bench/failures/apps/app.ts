import { createElement, useEffect } from 'react';
import { createRoot } from 'react-dom/client';

/** What a scenario can see and do in a page. */
export interface Screen {
  text: string;
  isBusy: boolean;
  /** Whether the hook's state has an error, or marks a message as unsaved or incomplete. */
  hasWarning: boolean;
  send(text: string): unknown;
  regenerate(): unknown;
}

declare global {
  var shown: Screen | undefined;
  /** Whether this page has had a warning or a call of `onError` since it loaded. */
  var wasTold: boolean | undefined;
}

export const API = `/api/${location.hash.slice(1)}`;
export const THREAD = 'thread';

export function tell(): void {
  globalThis.wasTold = true;
}

export const isBusy = (status: string): boolean => ['submitted', 'streaming'].includes(status);

function App({ useScreen }: { useScreen: () => Screen }): string {
  const screen = useScreen();
  useEffect(() => {
    globalThis.shown = screen;
    if (screen.hasWarning) tell();
  });
  return screen.text;
}

export function mount(useScreen: () => Screen): void {
  createRoot(document.body).render(createElement(App, { useScreen }));
}
