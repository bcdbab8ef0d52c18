import { fileURLToPath } from 'node:url';
import { DELTAS_BEFORE_FAULT } from '../../../../www/server/faults/switchboard.ts';
import { GatedModel } from '../../../../www/server/models/gated.ts';
import { wordsOf } from '../../../../www/server/models/text-model.ts';
import { startServer } from '../../../../www/server/server.ts';
import { textOf } from './witness.ts';

// No two start alike, so that any part of one tells which it is.
export const REPLY =
  'Warm the pot, add one spoon of leaves for each cup, pour on boiling water and wait four minutes.';
export const OTHER_REPLY =
  'Grind the beans coarsely, cover them with cold water, leave the jar overnight and strain it twice.';

/** How many words get through before a fault strikes, and the text that they make. */
export const CUT = DELTAS_BEFORE_FAULT;
export const startOf = (reply) => wordsOf(reply).slice(0, CUT).join('');

/** The example server on a port of its own, with a gated model in place of a real one. */
export async function startTestServer(site, systems, model?, port?) {
  const gate = new GatedModel();
  const root = fileURLToPath(new URL(`../../../../${site}`, import.meta.url));
  const server = await startServer({ model: model ?? gate.model, site: root, systems, port });
  const scripts = [];
  const writes = [];
  server.store.onChange = (thread) =>
    writes.push({ at: Date.now(), rows: server.store.rows(thread) });
  const hold = (text, ...others) => {
    scripts.push(text);
    return gate.hold(text, ...others);
  };
  return {
    ...server,
    /** Every reply that the model was given to say. */
    scripts,
    /** The thread's rows after each write. */
    writes,
    modelCalls: gate.calls,
    hold,
    say: (text, ...others) => hold(text, ...others)(),
    texts: (thread = 't1') => server.store.rows(thread).map(textOf),
    seed(role, text) {
      if (role === 'assistant') scripts.push(text);
      server.store.save('t1', {
        id: `seed-${writes.length}`,
        role,
        parts: [{ type: 'text', text }],
      });
    },
  };
}
