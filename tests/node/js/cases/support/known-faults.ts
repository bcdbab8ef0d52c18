import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const list = readFileSync(new URL('../../../../known-faults.txt', import.meta.url), 'utf8');
const known = new Set(list.match(/^[a-z][\w-]*/gm));

/**
 * A test that must fail while tests/known-faults.txt lists `fault`, and pass once it does not.
 * Only a failed `expect` counts, so a slip in the set-up is not taken for the fault.
 */
export function testFault(fault, name, body) {
  if (!known.has(fault)) return test(name, body);
  test(`${name} (known to fail: ${fault})`, async () => {
    const failure = await body().catch((error) => {
      if (error.name !== 'AssertionError') throw error;
      return error;
    });
    expect(failure, `This passes now. Is '${fault}' mended?`).toBeInstanceOf(Error);
  });
}
