// The other tests trust the witness to object, so here it is shown things to object to.

import { expect, test } from '@playwright/test';
import { Witness } from './support/witness.ts';

const reply = (id, text, state = 'pending') => ({
  id,
  role: 'assistant',
  parts: [{ type: 'text', text }],
  save: { state },
});

const BREACHES = {
  vanished: [],
  shrank: [reply('a', 'One')],
  'shows twice': [reply('a', 'One two'), reply('b', 'One')],
  'never said': [reply('a', 'One two two')],
  'confirmed before it was stored': [reply('a', 'One two', 'confirmed')],
};

for (const [problem, messages] of Object.entries(BREACHES)) {
  test(`the witness objects: ${problem}`, () => {
    const writes = [{ at: 3, rows: [reply('a', 'One two')] }];
    const witness = new Witness({ scripts: ['One two'], writes }, false);
    witness.see({ at: 1, messages: [reply('a', 'One two')] });
    witness.see({ at: 2, messages });
    expect(witness.problems).toEqual([expect.stringContaining(problem)]);
  });
}
