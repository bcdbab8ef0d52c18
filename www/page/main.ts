import { startApp } from './app.ts';
import { chooseSystem } from './chrome.ts';
import { byId, setText } from './dom.ts';
import { showPageError } from './errors.ts';
import { BackDoor } from './lab/back-door.ts';

// The runtime reports through snapshots. What lands here is the page's own trouble.
addEventListener('unhandledrejection', ({ reason }) => {
  showPageError(reason instanceof Error ? reason.message : String(reason));
});

async function main(): Promise<void> {
  const system = chooseSystem();
  const door = new BackDoor(system.id);
  const info = await door.info();
  setText(byId('model'), info.model ?? 'Scripted model');
  await startApp(system, door, info);
}

main();
