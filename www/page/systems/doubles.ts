// Three real chat systems, each played by a test double. An adapter loads only when it is chosen.
// Each has a `name`, since the default has the port in it, which changes with every start.

import type { AutoBotDouble } from '../../doubles/autobot/index.ts';
import type { NextcloudDouble } from '../../doubles/nextcloud/index.ts';
import type { OpenHumanDouble } from '../../doubles/openhuman/index.ts';
import type { ChatSystem } from './system.ts';

type SystemOf<Double extends { faults: { names: readonly string[] } }> = ChatSystem<
  Double['faults']['names'][number]
>;

export const openHuman: SystemOf<OpenHumanDouble> = {
  id: 'openhuman',
  name: 'OpenHuman (double)',
  note: 'A test double, not the real server: JSON-RPC and Socket.IO.',
  async createBackend({ url = '', token = '', fetch }) {
    const { openHumanBackend } = await import('replykeep/openhuman');
    return openHumanBackend({ name: 'openhuman', baseUrl: url, token, fetch });
  },
  faults: [
    { group: 'Store', name: 'reply-append-fails', label: 'Every append of a reply fails' },
    { group: 'Network', name: 'start-response-lost', label: 'The response to a prompt is lost' },
    { group: 'Network', name: 'done-dropped', label: 'The done event is dropped' },
    { group: 'Network', name: 'segment-dropped', label: 'The next segment is dropped', times: 1 },
  ],
  scenarios: [
    {
      title: 'The reply vanishes',
      summary: 'As reported for OpenHuman: the append after the done event fails.',
      guide: 'The append fails under HTTP 200, and the reply stays. Fix the server to see it land.',
      prompt: 'Why do streamed replies vanish?',
      faults: { 'reply-append-fails': true },
    },
  ],
};

export const autoBot: SystemOf<AutoBotDouble> = {
  id: 'autobot',
  name: 'AutoBot (double)',
  note: 'A test double, not the real server: cumulative SSE. Repair is off.',
  async createBackend({ url = '', fetch }) {
    const { autoBotBackend } = await import('replykeep/autobot');
    return autoBotBackend({ name: 'autobot', baseUrl: url, fetch });
  },
  faults: [
    { group: 'Network', name: 'cut-stream', label: 'The connection breaks mid-reply' },
    { group: 'Turns', name: 'crash-stream', label: 'The stream ends on an error' },
  ],
  scenarios: [
    {
      title: 'The reply is never stored',
      summary: 'As reported for AutoBot: only the prompt reaches the store.',
      guide: 'This server never stores a streamed reply. It stays on this device: try a reload.',
      prompt: 'Why do streamed replies vanish?',
      faults: {},
    },
  ],
};

export const nextcloud: SystemOf<NextcloudDouble> = {
  id: 'nextcloud',
  name: 'Nextcloud (double)',
  note: 'A test double of Nextcloud Assistant, not the real server: polling.',
  async createBackend({ url = '', fetch }) {
    const { nextcloudBackend } = await import('replykeep/nextcloud');
    return nextcloudBackend({ name: 'nextcloud', baseUrl: url, fetch, pollEveryMs: 300 });
  },
  faults: [
    { group: 'Store', name: 'lose-reply', label: 'A finished task leaves no row' },
    { group: 'Network', name: 'lose-generate-response', label: 'The response to a start is lost' },
    { group: 'Turns', name: 'fail-task', label: 'The provider fails' },
    { group: 'Turns', name: 'cancel-too-late', label: 'A stop comes just too late' },
  ],
  scenarios: [
    {
      title: 'A regeneration fails',
      summary: 'As reported for Nextcloud Assistant, where this deletes the old reply.',
      guide: 'replykeep generates first and deletes afterwards, so the old row is never touched.',
      prompt: 'Why do streamed replies vanish?',
      faults: { 'fail-task': 1 },
      twist: 'regenerate',
    },
  ],
};
