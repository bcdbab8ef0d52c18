import { type Browser, chromium } from 'playwright-core';
import { launchOptions } from '../../tests/browser/chromium.ts';
import { serve } from '../site.ts';
import { type Scenario, timeToRecover } from './scenarios.ts';
import { SETUPS, type Setup } from './setups.ts';
import { Stage } from './stage.ts';
import { ALL_WELL, verdict } from './verdict.ts';

/** Scenarios mostly wait, so this many run side by side, each with all the set-ups. */
const AT_ONCE = 3;

interface Venue {
  browser: Browser;
  origin: string;
  stages: Map<string, Stage>;
}

async function play({ browser, origin, stages }: Venue, scenario: Scenario, setup: Setup) {
  await using device = await browser.newContext();
  device.setDefaultTimeout(120_000);
  const stage = new Stage(device, origin, setup);
  stages.set(stage.id, stage);
  const tab = await scenario.play(stage).catch((cause) => {
    throw new Error(`${setup.label} did not get through '${scenario.title}'.`, { cause });
  });
  await timeToRecover();
  return verdict(scenario, {
    screen: await tab.text(),
    store: JSON.stringify(stage.server.store.load()),
    isTold: await tab.isTold(),
    wasToldBefore: tab.wasToldBefore,
  });
}

/** Plays each scenario with each set-up, and gives the rows of the table. */
export async function failureRows(scenarios: [name: string, Scenario][]): Promise<string[][]> {
  const stages = new Map<string, Stage>();
  using site = await serve({
    scripts: Object.fromEntries(SETUPS.map(({ name, script }) => [name, script])),
    api(request, response) {
      const [, , id = ''] = (request.url ?? '').split(/[/?]/);
      stages.get(id)?.network.handle(request, response);
    },
  });
  await using browser = await chromium.launch(launchOptions);
  const venue = { browser, origin: site.origin, stages };

  const rows: string[][] = [];
  const queue = scenarios.entries();
  async function work(): Promise<void> {
    for (const [index, [name, scenario]] of queue) {
      const cells = await Promise.all(SETUPS.map((setup) => play(venue, scenario, setup)));
      console.error(`${name}: ${cells.join(' | ')}`);
      if (name === 'no-fault' && cells.some((cell) => cell !== ALL_WELL)) {
        throw new Error('A set-up fails with no fault, so the table would be unfair to it.');
      }
      rows[index] = [scenario.title, ...cells];
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return [['Scenario', ...SETUPS.map(({ label }) => label)], ...rows];
}
