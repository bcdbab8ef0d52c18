import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { bundle, wasmPath } from '../bundle.ts';
import { CLIENTS, type ClientName } from '../clients.ts';
import type { Case } from './case.ts';

/** The least that an app with no framework imports. */
const IMPORTS: Record<ClientName, string> = {
  floor: `export * from './page/clients/floor.ts'`,
  replykeep: `export { createChatClient, httpBackend } from 'replykeep'`,
  'ai-sdk': `export { AbstractChat, DefaultChatTransport } from 'ai'`,
  tanstack: `export { ChatClient, fetchServerSentEvents } from '@tanstack/ai-client'`,
  'tanstack-idb': `export { ChatClient, fetchServerSentEvents, indexedDBPersistence }
    from '@tanstack/ai-client'`,
  'ag-ui': `export { HttpAgent } from '@ag-ui/client'`,
};

export const size: Case = {
  rows: { size: { title: 'Download, minified and gzipped', unit: 'kB' } },
  clients: CLIENTS,
  maxRounds: 1,
  async measure(_, client) {
    const files: (string | Buffer)[] = [await bundle(IMPORTS[client])];
    if (client === 'replykeep') files.push(await readFile(wasmPath()));
    const bytes = files.reduce((sum, file) => sum + gzipSync(file, { level: 9 }).length, 0);
    return { size: { value: bytes / 1000 } };
  },
};
