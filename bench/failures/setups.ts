import type { Model } from './model.ts';
import { aiSdkServer } from './servers/ai-sdk.ts';
import type { ChatServer } from './servers/server.ts';
import { tanstackServer } from './servers/tanstack.ts';

export interface Setup {
  /** Of its page. */
  name: string;
  label: string;
  script: string;
  server(model: Model, api: string): ChatServer;
}

const script = (app: string, option = ''): string =>
  `import { start } from './failures/apps/${app}.ts'; start('${option}');`;

export const SETUPS: Setup[] = [
  { name: 'ai-sdk', label: 'AI SDK', script: script('ai-sdk'), server: aiSdkServer },
  {
    name: 'tanstack',
    label: 'TanStack',
    script: script('tanstack', 'server'),
    server: tanstackServer,
  },
  {
    name: 'tanstack-idb',
    label: 'TanStack + IndexedDB',
    script: script('tanstack', 'device'),
    server: tanstackServer,
  },
  {
    name: 'replykeep',
    label: 'replykeep',
    script: script('replykeep', 'server'),
    server: aiSdkServer,
  },
  {
    name: 'replykeep-both',
    label: 'replykeep + save route',
    script: script('replykeep', 'both'),
    server: aiSdkServer,
  },
];
