import type { Lab } from '../lab.ts';
import type { Settings } from '../page/client.ts';
import type { ReplyShape } from '../page/reply.ts';
import type { Case, Figure } from './case.ts';

const REPLY_KB = 100;
const DELTAS = (REPLY_KB * 1000) / 4;

async function written(lab: Lab, shape: ReplyShape, settings?: Settings): Promise<Figure> {
  await using tab = await lab.open('replykeep', { hasMeters: true });
  const bytes = await tab.page.evaluate(
    async ({ shape, settings }) => {
      await harness.start({ settings });
      harness.stock(0);
      await harness.open('measured');
      meters.storedBytes = 0;
      await harness.turn(shape);
      return meters.storedBytes;
    },
    { shape, settings },
  );
  if (bytes < REPLY_KB * 1000) throw new Error('The turn settled before it was journaled.');
  return { value: bytes / 1000 };
}

export const journal: Case = {
  rows: {
    journal: { title: 'Journaled for a 100 kB reply, one delta to a chunk', unit: 'kB' },
    'journal-paced': { title: 'The same, at 20 deltas to a write', unit: 'kB' },
  },
  clients: ['replykeep'],
  // Now and then the read-back comes so soon that two copies of the text are written as one.
  maxRounds: 5,
  async measure(lab) {
    // These are the writes of 100 deltas a second at the default interval, without the four minutes.
    const paced: ReplyShape = { deltas: DELTAS, perChunk: 20, gap: 'write' };
    return {
      journal: await written(lab, { deltas: DELTAS }),
      'journal-paced': await written(lab, paced, { journalIntervalMs: 1 }),
    };
  },
};
