import type { Backend } from '../../core/backend.js';
import { aCount, checkOptions, describe, either, isObject, oneOf, rule } from '../../core/check.js';
import { ChatError, type RequestErrorCode } from '../../core/errors.js';
import { randomUuid } from '../../core/prompt.js';
import type { ReplyEvent, UIMessage } from '../../generated/types.js';
import { Gate, TurnLog } from './memory-turn.js';
import { textOf } from './text.js';

/** With `error`, generation fails after `text`. */
type ScriptedReply = string | { text: string; error: string };

const FAULTS = ['start', 'stream', 'save', 'load'] as const;
type Fault = (typeof FAULTS)[number];

export interface MemoryBackendOptions {
  /** One for each turn, in order. When they run out, a reply repeats its prompt. */
  replies?: ScriptedReply[];
  /** What the store holds at first, by thread id. */
  threads?: Record<string, UIMessage[]>;
  /** The wait before each word. None by default, which also suits fake timers. */
  wordDelayMs?: number;
}

export interface MemoryBackend extends Backend {
  /** What the store holds. */
  rows(threadId: string): UIMessage[];
  /** Makes replies wait after this many words, until `release`. */
  hold(afterWords?: number): void;
  release(): void;
  /**
   * Refuses turns (`'start'`), writes (`'save'`) or reads (`'load'`), or loses turns halfway
   * through (`'stream'`): until `mend`, or `times` times.
   */
  fail(fault: Fault, options?: { code?: RequestErrorCode; times?: number }): void;
  mend(): void;
}

const isReply = (reply: unknown): boolean =>
  typeof (isObject(reply) ? reply.text : reply) === 'string';

const RULES = {
  replies: rule(
    'an array of texts or { text, error }',
    (it) => Array.isArray(it) && it.every(isReply),
  ),
  threads: rule(
    'arrays of messages by thread id',
    (it) => isObject(it) && Object.values(it).every(Array.isArray),
  ),
  wordDelayMs: either(oneOf(0), aCount),
};

/** A backend with its model and its store in memory, for testing a UI without a server. */
export function memoryBackend(options: MemoryBackendOptions = {}): MemoryBackend {
  checkOptions('memoryBackend', options, RULES);
  const replies = [...(options.replies ?? [])];
  const threads = new Map(Object.entries(structuredClone(options.threads ?? {})));
  const running = new Map<string, TurnLog>();
  const faults = new Map<Fault, { code: RequestErrorCode; times: number }>();
  const gate = new Gate();

  function strikes(fault: Fault): boolean {
    const armed = faults.get(fault);
    return armed !== undefined && armed.times-- > 0;
  }

  function refuseIf(fault: Fault): void {
    const code = faults.get(fault)?.code;
    if (code && strikes(fault)) throw new ChatError(code, `The ${fault} was made to fail.`);
  }

  const rows = (threadId: string): UIMessage[] => structuredClone(threads.get(threadId) ?? []);

  function put(threadId: string, row: UIMessage, after?: string): void {
    const list = rows(threadId);
    const own = list.findIndex(({ id }) => id === row.id);
    const next = list.findIndex(({ id }) => id === after) + 1 || list.length;
    list.splice(own < 0 ? next : own, own < 0 ? 0 : 1, row);
    threads.set(threadId, list);
  }

  function end(threadId: string, event?: ReplyEvent): void {
    if (event) running.get(threadId)?.add(event);
    running.get(threadId)?.hangUp();
    running.delete(threadId);
  }

  async function generate(threadId: string, log: TurnLog, prompt: UIMessage): Promise<void> {
    const reply = replies.shift() ?? `You said: ${textOf(prompt)}`;
    const { text, error } = typeof reply === 'string' ? { text: reply, error: undefined } : reply;
    const words = text.match(/\s*\S+\s*/g) ?? [];
    const isLost = strikes('stream');
    const count = isLost ? Math.ceil(words.length / 2) : words.length;
    const id = randomUuid();
    log.add({ type: 'start', messageId: id });
    for (let spoken = 0; spoken <= count; spoken++) {
      if (options.wordDelayMs) await new Promise((done) => setTimeout(done, options.wordDelayMs));
      await gate.pass(spoken);
      if (running.get(threadId) !== log) return;
      if (spoken < count) log.add({ type: 'text-delta', delta: words[spoken] as string });
    }
    if (isLost) return end(threadId);
    if (error !== undefined) return end(threadId, { type: 'error', message: error });
    if (!strikes('save')) put(threadId, { id, role: 'assistant', parts: [{ type: 'text', text }] });
    end(threadId, { type: 'finish' });
  }

  return {
    name: 'memory',
    facts: {
      savedBy: 'client',
      idempotentSaves: true,
      savesInPlace: true,
      freshReads: true,
      history: 'last',
      turnNeedsSavedPrompt: true,
    },
    startTurn({ threadId, messages }) {
      refuseIf('start');
      end(threadId, { type: 'finish', outcome: 'stopped' });
      const log = new TurnLog();
      const stream = log.read();
      running.set(threadId, log);
      generate(threadId, log, messages.at(-1) as UIMessage);
      return { stream };
    },
    resumeTurn({ threadId }) {
      const log = running.get(threadId);
      return log ? { stream: log.read() } : null;
    },
    stopTurn: ({ threadId }) => end(threadId, { type: 'finish', outcome: 'stopped' }),
    loadMessages({ threadId, limit, before }) {
      refuseIf('load');
      const list = rows(threadId);
      const index = list.findIndex(({ id }) => id === before);
      const older = index < 0 ? list : list.slice(0, index);
      return { messages: older.slice(-limit), hasOlder: older.length > limit };
    },
    saveMessage({ threadId, message, after }) {
      refuseIf('save');
      put(threadId, message, after);
    },
    deleteMessage({ threadId, messageId }) {
      const kept = rows(threadId).filter(({ id }) => id !== messageId);
      threads.set(threadId, kept);
    },
    deleteThread: ({ threadId }) => threads.delete(threadId),

    rows,
    hold: (afterWords = 0) => gate.set(afterWords),
    release: () => gate.set(Number.POSITIVE_INFINITY),
    fail(fault, { code = 'transient', times = Number.POSITIVE_INFINITY } = {}) {
      const expected = oneOf(...FAULTS)(fault);
      if (expected) {
        throw new ChatError('invalid-argument', `fail takes ${expected}, not ${describe(fault)}.`);
      }
      faults.set(fault, { code, times });
    },
    mend: () => faults.clear(),
  };
}
