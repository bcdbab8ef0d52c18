// What the cases share that use `viewer`.

import type { Lab, Tab, TabOptions } from '../lab.ts';
import type { Setup } from '../page/client.ts';
import { checkTexts } from '../page/history.ts';

/** Opens a page of replykeep that talks to the lab's server. */
export async function openViewer(lab: Lab, options: TabOptions = {}, setup?: Setup): Promise<Tab> {
  const tab = await lab.open('replykeep', options);
  await tab.page.evaluate((setup) => harness.start({ ...setup, isRemote: true }), setup);
  return tab;
}

export async function checkShown({ page }: Tab, expected: string[]): Promise<void> {
  // Playwright takes seconds to pass on a long array.
  checkTexts(JSON.parse(await page.evaluate(() => JSON.stringify(viewer.texts))), expected);
}
