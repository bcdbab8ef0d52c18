// The package is built with the newest TypeScript, whose declarations may name what older ones lack.

import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '@playwright/test';
import { run } from './support/programs.ts';
import { checkout, emptyFolder, entryPoints, installedExamples } from './support/project.ts';

const TSC = join(checkout, 'tests/node_modules/typescript-4/lib/tsc.js');
// These need whichever TypeScript their framework's own types do.
const BINDINGS = /\/(react|vue|svelte|assistant-ui|ai-sdk)$/;

const APP = `
  import { createChatClient, httpBackend, type TypedMessage } from 'replykeep';

  const backend = httpBackend();
  const loose = createChatClient({ account: false, backend, onFinish: ({ message }) => message.id });
  loose.thread('t1').sendMessage({ parts: [{ type: 'text', text: 'Hi', ownField: 1 }] });

  createChatClient<TypedMessage<{ model: string }>>({
    account: false,
    backend,
    onFinish({ message }) {
      message.metadata?.model.length;
      // @ts-expect-error
      message.metadata?.other;
    },
  });
`;

for (const [module, resolution] of [
  ['node16', 'node16'],
  ['esnext', 'node'],
]) {
  test(`TypeScript 4.7 reads the types, with moduleResolution '${resolution}'`, async () => {
    const cwd = emptyFolder();
    symlinkSync(join(await installedExamples(), 'node_modules'), join(cwd, 'node_modules'));
    const imports = entryPoints
      .filter((name) => !BINDINGS.test(name))
      .map((name, index) => `export * as entry${index} from '${name}';`);
    writeFileSync(join(cwd, 'app.mts'), [APP, ...imports].join('\n'));
    const compilerOptions = {
      module,
      moduleResolution: resolution,
      target: 'es2022',
      types: [],
      strict: true,
      noEmit: true,
    };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));

    await run({ cwd }, 'node', TSC);
  });
}
