// The conformance suite in Node, against the example server and the three doubles on loopback.

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { autoBotBackend } from '../../../js/backends/autobot/index.ts';
import { nextcloudBackend } from '../../../js/backends/nextcloud/index.ts';
import { openHumanBackend } from '../../../js/backends/openhuman/index.ts';
import { httpBackend } from '../../../js/index.ts';
import { conformanceChecks, memoryBackend } from '../../../js/tools/testing/index.ts';
import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';
import { startOpenHuman } from '../../../www/doubles/openhuman/index.ts';
import { textModel } from '../../../www/server/models/text-model.ts';
import { startServer } from '../../../www/server/server.ts';
import './support/client.ts';

let replies = 0;
const model = textModel('counting', async function* () {
  yield* ['Reply ', 'number ', String(++replies)];
});

/** `skips` matches the checks that a backend does not promise; `lacks`, those it cannot pass. */
const SUBJECTS = {
  memoryBackend: {
    start: () => memoryBackend({ wordDelayMs: 5 }),
    create: (backend) => backend,
    skips: /all missed|a reload|a start whose|tool turn|an edit/,
  },
  httpBackend: {
    start: () => startServer({ model }),
    create: ({ url }) => httpBackend({ api: `${url}/api/chat`, savedBy: 'both' }),
    skips: /^a save|tool turn/,
  },
  openHumanBackend: {
    start: () => startOpenHuman({ mode: 'after-fix' }),
    create: ({ url, token }) => openHumanBackend({ baseUrl: url, token }),
    skips: /idempotent|deleteMessage|tool turn|an edit/,
  },
  'autoBotBackend with repair': {
    start: () => startAutoBot({ mode: 'before-fix' }),
    create: ({ url }) => autoBotBackend({ baseUrl: url, repair: true }),
    skips: /resumeTurn|^a save|idempotent|a stop|regenerated|deleteMessage|tool turn|an edit/,
    // This server keeps no copy of a reply, so one that is never received cannot be recovered.
    lacks: /all missed|a reload|a start whose/,
  },
  nextcloudBackend: {
    start: () => startNextcloud(),
    create: ({ url }) => nextcloudBackend({ baseUrl: url, pollEveryMs: 20 }),
    skips: /idempotent|tool turn|an edit/,
  },
};

describe.for(Object.entries(SUBJECTS))('%s', ([, { start, create, skips, lacks }]) => {
  let server = null;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server.close?.());

  const checks = conformanceChecks({
    createBackend: () => create(server),
    createThread: () => server.createThread?.() ?? crypto.randomUUID(),
  });
  for (const { name, run } of checks.filter((check) => !lacks?.test(check.name))) {
    test(name, async () => expect(await run()).toBe(skips.test(name) ? 'skipped' : 'passed'));
  }
});
