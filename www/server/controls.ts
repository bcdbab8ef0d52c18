import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { z } from 'zod';
import { valid } from './chat/requests.ts';
import { textOf } from './chat/rows.ts';
import type { Store } from './chat/store.ts';
import { FAULT_NAMES, type Switchboard } from './faults/switchboard.ts';
import type { Model } from './models/text-model.ts';

export interface SystemInfo {
  /** The name of the real model, if there is one. */
  model?: string;
  /** Where the system listens, if not on the page's own server. */
  url?: string;
  token?: string;
}

export interface StoredRow {
  id: string;
  role: string;
  text: string;
}

export interface Inspection {
  rows: StoredRow[];
  faults: string[];
}

/** The back door of a chat system, which the demo page uses to look inside it and to break it. */
export interface Controls {
  info: SystemInfo;
  faultNames: readonly string[];
  createThread(): string;
  inspect(thread: string): Inspection | Promise<Inspection>;
  /** Each fault is on, off, or on for so many strikes. */
  setFaults(settings: Record<string, boolean | number | undefined>): void;
}

/** No fault touches these routes. */
export function controlRoutes(controls: Controls): Hono {
  const setting = z.boolean().or(z.int().nonnegative());
  const settings = z.partialRecord(z.enum(controls.faultNames), setting);
  // With this, a page that has outlived a restart learns of the system's new port.
  const { url } = controls.info;
  return new Hono()
    .get('/', (c) => c.json(controls.info))
    .post('/threads', (c) => c.json({ id: controls.createThread(), url }))
    .get('/threads/:thread', async (c) =>
      c.json({ ...(await controls.inspect(c.req.param('thread'))), url }),
    )
    .patch('/faults', valid('json', settings), (c) => {
      controls.setFaults(c.req.valid('json'));
      return c.body(null, 204);
    });
}

export function exampleControls(store: Store, faults: Switchboard, model: Model): Controls {
  return {
    info: model.provider === 'replykeep-demo' ? {} : { model: model.modelId },
    faultNames: FAULT_NAMES,
    createThread: randomUUID,
    async inspect(thread) {
      const rows = await store.read(thread).rows();
      return {
        rows: rows.map((row) => ({ id: row.id, role: row.role, text: textOf(row) })),
        faults: faults.active(),
      };
    },
    setFaults: (settings) => faults.set(settings),
  };
}
