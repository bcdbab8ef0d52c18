import { once } from 'node:events';
import { chromium } from '@playwright/test';

/** Starts Chromium on a profile. `kill` ends all of its processes at once, with no warning. */
export async function launchKillable(profile, launchOptions) {
  // A killed browser leaves its temporary files, so they go with the profile.
  const env = { ...process.env, TMPDIR: profile };
  const context = await chromium.launchPersistentContext(profile, { ...launchOptions, env });
  const session = await context.browser().newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const { id } = processInfo.find(({ type }) => type === 'browser');
  const closed = once(context, 'close');
  let isKilled = false;
  return {
    page: context.pages()[0],
    async kill() {
      // Playwright starts a browser as the leader of a new process group.
      if (!isKilled) process.kill(-id, 'SIGKILL');
      isKilled = true;
      await closed;
    },
  };
}

/**
 * Runs in the page, and reports through `window.report` how much of the newest reply is shown.
 *
 * Each report has two times. `at` is the wall clock's. `own` counts only the time that the runtime
 * could have used: it stops while the browser is busy with a write, or gives the page no turn.
 */
export function reportWhatIsShown(tickMs) {
  let [own, lastTick, openWrites] = [0, performance.now(), 0];
  const advance = () => {
    const now = performance.now();
    if (openWrites === 0) own += Math.min(now - lastTick, 2 * tickMs);
    lastTick = now;
  };
  const countWrite = (change) => {
    advance();
    openWrites += change;
  };
  const { transaction } = IDBDatabase.prototype;
  IDBDatabase.prototype.transaction = function (...args) {
    const begun = transaction.apply(this, args);
    if (begun.mode === 'readwrite') {
      countWrite(1);
      for (const end of ['complete', 'abort']) begun.addEventListener(end, () => countWrite(-1));
    }
    return begun;
  };
  const earlier = window.chat.getSnapshot().messages.length;
  const report = () => {
    advance();
    const [, reply] = window.chat.getSnapshot().messages.slice(earlier);
    const text = reply?.parts.map((part) => part.text ?? '').join('') ?? '';
    window.report({ length: text.length, at: Date.now(), own });
  };
  window.chat.subscribe(report);
  setInterval(report, tickMs);
}
