import type { UnsavedMessage } from '../generated/types.js';
import { Engine, type EngineOptions } from './engine.js';
import type { ChatError } from './errors.js';

export interface LogoutReport {
  /** What only this device had. */
  unsaved: UnsavedMessage[];
  /** Why the device could not be purged. */
  error?: ChatError;
}

const underWay = new Set<Promise<LogoutReport>>();

/** A client that started during a logout would be ended by it, so it waits for this. */
export const logoutsEnded = (): Promise<unknown> => Promise.all(underWay);

export const isLoggingOut = (): boolean => underWay.size > 0;

export function logOut(engine: Engine, options: EngineOptions): Promise<LogoutReport> {
  const report = purge(engine, options).finally(() => underWay.delete(report));
  underWay.add(report);
  return report;
}

const askToPurge = (engine: Engine) =>
  engine.report((runtime, ticket) => runtime.takeStock(true, ticket));

/** A client is often disposed first, by a component that unmounts. It can log out all the same. */
async function purge(engine: Engine, options: EngineOptions): Promise<LogoutReport> {
  let [purger, report] = [engine, await askToPurge(engine)];
  if (!report) {
    // It has the name of no backend, so that it takes up nobody's work.
    const config = { ...options.config, backend: '\0' };
    const backend = { startTurn: options.backend.startTurn };
    purger = new Engine({ ...options, config, backend, onFailure() {} });
    report = await askToPurge(purger);
  }
  const error = report ? report.error && purger.errors.toError(report.error) : purger.failure;
  return { unsaved: report?.unsaved ?? [], ...(error && { error }) };
}
