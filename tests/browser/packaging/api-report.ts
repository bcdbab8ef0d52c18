// The public API as one text. scripts/api-report runs this file, which writes that text down.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { checkout, entryPoints, manifest } from './support/project.ts';

export const REPORT_PATH = join(import.meta.dirname, 'replykeep.api.md');

/** Each entry point becomes a namespace of one module, so that a type they share is listed once. */
function allEntryPoints(): string {
  const lines = entryPoints.map((entryPoint) => {
    const name = entryPoint.replace(/\W/g, '_');
    const { default: file } = manifest.exports[entryPoint.replace('replykeep', '.')];
    return `import * as ${name} from '../../${file}';\nexport { ${name} };`;
  });
  return lines.join('\n');
}

function extract(folder: string): string {
  const entry = join(folder, 'all.d.ts');
  writeFileSync(entry, allEntryPoints());
  const compilerOptions = {
    module: 'nodenext',
    target: 'esnext',
    strict: true,
    types: [],
    skipLibCheck: true,
  };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(checkout, 'package.json'),
    configObject: {
      projectFolder: checkout,
      mainEntryPointFilePath: entry,
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      // A type that is not exported is public all the same, if an export mentions it.
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFolder: folder,
        reportTempFolder: folder,
      },
      newlineKind: 'lf',
    },
  });
  const errors: string[] = [];
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback(message) {
      message.handled = true;
      if (message.logLevel === 'error') errors.push(message.text);
    },
  });
  if (errors.length > 0) throw new Error(errors.join('\n'));
  return readFileSync(join(folder, 'replykeep.api.md'), 'utf8');
}

function declarations(): string {
  const folder = mkdtempSync(join(checkout, 'dist/api-'));
  try {
    // Its remarks are about comments, which are no part of the API.
    const remarks = /^ *\/\/ (@public|\(undocumented\)|\(No @package).*\n/gm;
    const report = extract(folder).replace(remarks, '');
    return report.slice(report.indexOf('```ts'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const fenced = (language: string, text: string) => `\`\`\`${language}\n${text.trim()}\n\`\`\``;

export function apiReport(): string {
  const { bin, exports, engines, peerDependencies } = manifest;
  const needsAndPaths = { engines, peerDependencies, exports: Object.keys(exports) };
  const commands = Object.entries(bin).flatMap(([name, file]) => {
    const help = execFileSync(process.execPath, [file, '--help'], { cwd: checkout });
    return [`## The command \`${name}\``, fenced('text', String(help))];
  });
  return [
    '# The public API',
    '`scripts/api-report` writes this file.',
    '## The package',
    fenced('json', JSON.stringify(needsAndPaths, null, 2)),
    ...commands,
    '## Declarations',
    declarations(),
  ].join('\n\n');
}

if (import.meta.main) writeFileSync(REPORT_PATH, apiReport());
