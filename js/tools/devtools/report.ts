// The report is built up field by field, never copied and then cleaned. Each value is a number,
// a boolean or a word that the machine or this file has chosen.

import { SETTING_RULES } from '../../core/client-api.js';
import type { ChatError } from '../../core/errors.js';
import type { Config, ErrorCode, Job, Settings } from '../../generated/types.js';
import type { Recorder } from './recorder.js';

/** A host's own `ChatError` can have anything for its code. */
const CODES: Record<ErrorCode, true> = {
  transient: true,
  auth: true,
  permanent: true,
  gone: true,
  unknown: true,
  unsupported: true,
  'invalid-option': true,
  'invalid-argument': true,
  'invalid-response': true,
  generation: true,
  interrupted: true,
  limit: true,
  'not-stored': true,
  storage: true,
  wasm: true,
};

export function diagnosticReport(recorder: Recorder) {
  const now = performance.now();
  const [thread, message] = [numbering(), numbering()];
  const place = (of: { threadId?: string; messageId?: string | null }) => ({
    thread: thread(of.threadId),
    message: message(of.messageId && `${of.threadId}\0${of.messageId}`),
  });
  const describeJob = (job: Job) => ({
    ...place(job),
    step: job.step,
    failures: job.failures,
    dueInMs: job.due === null ? undefined : Math.round(job.due - now),
    waitsFor: job.waitsFor ?? undefined,
  });
  return {
    browser: /(Firefox|Chrome|Version)\/\d{1,4}/.exec(globalThis.navigator?.userAgent)?.[0],
    ...describeConfig(recorder.config),
    stopped: describeError(recorder.failure),
    threads: recorder.snapshots.map(
      ([id, { status, connection, loading, messages, missing, error }]) => ({
        thread: thread(id),
        status,
        connection,
        loading,
        messages: messages.length,
        missing: missing.length,
        error: describeError(error),
      }),
    ),
    messages: recorder.trails.map(({ job, steps }) => {
      const shown = recorder.messageOf(job);
      return {
        ...place(job),
        role: shown?.role,
        outcome: shown?.outcome,
        save: shown?.save.state,
        onDevice: shown?.save.onDevice,
        steps: [...steps].map(([step, { times, at }]) => ({
          step,
          times,
          msAgo: Math.round(now - at),
        })),
      };
    }),
    outbox: recorder.outbox.map(describeJob),
    events: recorder.events.map(({ event, at }) => ({
      msAgo: Math.round(now - at),
      type: event.type,
      subject: event.subject,
      ...place(event),
      error: describeError(event.error),
    })),
  };
}

/** An id may be a slug of a title, or a link's secret, so each is replaced by a number. */
function numbering(): (id: string | null | undefined) => number | undefined {
  const numbers = new Map<string, number>();
  return (id) => {
    if (!id) return undefined;
    if (!numbers.has(id)) numbers.set(id, numbers.size + 1);
    return numbers.get(id);
  };
}

/** `createChatClient` has checked each of these against its choices. */
function describeConfig({ facts, can, settings }: Config) {
  const names = Object.keys(SETTING_RULES) as (keyof Settings)[];
  return {
    savedBy: { prompts: facts.prompts.savedBy, replies: facts.replies.savedBy },
    format: facts.format,
    history: facts.history,
    idempotentTurns: facts.idempotentTurns,
    freshReads: facts.freshReads,
    rewritesText: facts.rewritesText,
    can: Object.entries(can).flatMap(([name, isAble]) => (isAble ? [name] : [])),
    settings: Object.fromEntries(names.map((name) => [name, wholeNumber(settings[name])])),
  };
}

function describeError(error: ChatError | undefined) {
  if (!error) return undefined;
  const code = Object.keys(CODES).find((known) => known === error.code);
  return { code, status: wholeNumber(error.status), retryAfterMs: wholeNumber(error.retryAfterMs) };
}

function wholeNumber(value: unknown): number | undefined {
  return typeof value === 'number' ? Math.round(value) : undefined;
}
