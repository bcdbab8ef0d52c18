// How to start each real server, and how to read its own store without going through us.

import { cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { startProcess } from './process.ts';

const path = (name) => fileURLToPath(new URL(`../servers/${name}`, import.meta.url));
const get = async (url) => (await fetch(url)).json();
const textsOf = (parts) => parts.filter(({ type }) => type === 'text').map(({ text }) => text);

export const aiSdk = (version) => ({
  start: (MODEL_URL) =>
    startProcess(() => [process.execPath, path('ai-sdk.mjs'), version], { MODEL_URL }),
  stored: async (url, threadId) =>
    (await get(`${url}/api/chats/${threadId}`)).flatMap(({ parts }) => textsOf(parts)),
});

export const cloudflare = {
  start: (MODEL_URL) =>
    startProcess(
      async ({ port, folder }) => {
        await build({
          entryPoints: [path('cloudflare/agent.mjs')],
          outfile: join(folder, 'agent.js'),
          bundle: true,
          format: 'esm',
          conditions: ['workerd', 'worker', 'browser'],
          external: ['cloudflare:workers', 'node:*', 'path'],
          alias: { 'cloudflare:email': path('cloudflare/email.mjs') },
        });
        cpSync(path('cloudflare/config.capnp'), join(folder, 'config.capnp'));
        const workerd = createRequire(path('package.json'))('workerd').default;
        return [workerd, 'serve', 'config.capnp', '--socket-addr', `http=127.0.0.1:${port}`];
      },
      { MODEL_URL },
    ),
  stored: async (url, threadId) =>
    (await get(`${url}/agents/chat-agent/${threadId}/get-messages`)).flatMap(({ parts }) =>
      textsOf(parts),
    ),
};

export const langGraph = {
  start: (MODEL_URL) =>
    startProcess(
      ({ port, folder }) => {
        // It keeps its threads beside its configuration.
        cpSync(path('langgraph'), folder, { recursive: true });
        const flags = '--no-browser --no-reload --host 127.0.0.1 --n-jobs-per-worker 60';
        return ['langgraph', 'dev', ...flags.split(' '), '--port', String(port)];
      },
      {
        MODEL_URL,
        LANGGRAPH_CLI_NO_ANALYTICS: '1',
        LANGGRAPH_NO_VERSION_CHECK: 'true',
        LANGSMITH_TRACING: 'false',
      },
    ),
  async stored(url, threadId) {
    const { values } = await get(`${url}/threads/${threadId}/state`);
    return (values?.messages ?? []).map(({ content }) => content);
  },
};

export const mastra = {
  start: (MODEL_URL) =>
    startProcess(() => [process.execPath, path('mastra.mjs')], {
      MODEL_URL,
      MASTRA_TELEMETRY_DISABLED: '1',
      MASTRA_OFFLINE: '1',
      MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
    }),
  stored: async (url, threadId) =>
    (await get(`${url}/stored/${threadId}`)).flatMap(({ content }) => textsOf(content.parts)),
};

export const pydanticAi = {
  start: (MODEL_URL) =>
    startProcess(() => ['python', path('pydantic_ai_server.py')], { MODEL_URL }),
  async stored(url, threadId) {
    const parts = (await get(`${url}/stored/${threadId}`)).flatMap(({ parts }) => parts);
    return parts.flatMap(({ content }) => content ?? []);
  },
};
