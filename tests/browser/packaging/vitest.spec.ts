import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { run } from './support/programs.ts';
import { installedExamples } from './support/project.ts';

// Vitest leaves a package to Node, unless it is linked or a plugin asks for it, as Svelte's does.
const WAYS = { 'imported by Node': [], 'transformed by Vite': ['replykeep'] };

for (const environment of ['node', 'jsdom', 'happy-dom']) {
  for (const [way, inline] of Object.entries(WAYS)) {
    test(`a user's tests pass in ${environment}, with the package ${way}`, async () => {
      const cwd = join(await installedExamples(), 'vitest');
      const changes = JSON.stringify({ environment, server: { deps: { inline } } });
      writeFileSync(
        join(cwd, 'changed.config.js'),
        `import own from './vitest.config.ts';
        export default { test: { ...own.test, ...${changes} } };`,
      );
      const files = environment === 'node' ? ['thread', 'route'] : ['thread', 'route', 'component'];

      const report = await run({ cwd }, 'npm', 'test', '--', '-c', 'changed.config.js', ...files);

      expect(report).toContain(`Test Files  ${files.length} passed`);
    });
  }
}
