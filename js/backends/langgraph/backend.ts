import type { Backend, BackendRequest, Reply, Row } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import { fieldsOf, listOf } from '../../core/history/parts.js';
import { toRows } from '../../core/history/rows.js';
import { bareUrl } from '../http/request.js';
import { toAiSdkStream } from '../toolkit/streams.js';
import { type State, ThreadApi } from './api.js';
import { approvalsIn, otherQuestionsIn } from './interrupts.js';
import { lackingSteps, withMarks } from './messages.js';
import { checkLangGraphOptions, type LangGraphBackendOptions } from './options.js';
import { planRun } from './plan.js';
import { chunksOf, type RunStream } from './stream.js';

/** A backend for a LangGraph server whose graph keeps its chat in `messages`. */
export function langGraphBackend(options: LangGraphBackendOptions): Backend {
  checkLangGraphOptions(options);
  const apiFor = (request: ThreadApi['request']) => new ThreadApi(options, request);
  return {
    name: options.name ?? bareUrl(options.baseUrl),
    facts: {
      savedBy: { prompts: 'server', replies: 'both' },
      idempotentSaves: true,
      freshReads: true,
      edits: true,
      deleteReplaced: false,
    },
    body: options.body,
    startTurn: (request) => startTurn(apiFor(request), request),

    async resumeTurn(request) {
      const api = apiFor(request);
      const runs = await api.runningRuns();
      const run = runs.find(({ run_id: id }) => id === (request.turnKey ?? id));
      if (!run) return null;
      const events = await api.replayRun(run.run_id);
      return toReply(api, { events, runId: run.run_id, continues: !!run.metadata?.continues });
    },

    async stopTurn(request) {
      const api = apiFor(request);
      const ours = async () =>
        (await api.runningRuns()).find((run) => run.metadata?.turnId === request.turnId)?.run_id;
      const runId = request.turnKey ?? (await ours());
      if (runId) await api.cancelRun(runId);
    },

    loadMessages: async (request) => ({
      messages: rowsOf(await apiFor(request).state()),
      hasOlder: false,
    }),
    saveMessage: (request) => saveReply(apiFor(request), request),
    deleteThread: (request) => apiFor(request).delete(),
  };
}

async function startTurn(api: ThreadApi, request: BackendRequest<'startTurn'>): Promise<Reply> {
  const { messages, turnId, body = {} } = request;
  const continues = messages.at(-1)?.role === 'assistant';
  const start = await planRun(api, request).catch((error: ChatError) => {
    // These were only reads, so the run has certainly not started.
    if (error.code !== 'unknown') throw error;
    throw new ChatError('transient', error.message, { cause: error });
  });
  const run = await api.startRun({
    ...body,
    assistant_id: api.options.assistantId,
    if_not_exists: 'create',
    metadata: { ...fieldsOf(body.metadata), turnId, continues },
    stream_mode: ['messages-tuple'],
    stream_resumable: true,
    on_disconnect: 'continue',
    input: undefined,
    ...start,
  });
  return toReply(api, { ...run, continues });
}

function toReply(api: ThreadApi, run: RunStream): Reply {
  return { turnKey: run.runId, stream: toAiSdkStream(chunksOf(api, run)) };
}

/** An interrupt is not among the messages, so it is added to the step that waits for it. */
function rowsOf(state: State): Row[] {
  const rows = toRows(state.messages.map(withMarks)) as Row[];
  const [last, questions] = [rows.at(-1), otherQuestionsIn(state)];
  if (last?.role !== 'assistant') {
    const [first] = questions;
    return first ? [...rows, { id: String(first.id), role: 'assistant', parts: questions }] : rows;
  }
  const approvals = approvalsIn(state);
  const parts = listOf(last.parts).map((part) => {
    const asked = approvals.find(({ toolCallId }) => toolCallId === part.toolCallId);
    if (!asked) return part;
    const { approvalId: id, isAutomatic } = asked;
    return isAutomatic
      ? { ...part, state: 'approval-responded', approval: { id, isAutomatic, approved: true } }
      : { ...part, state: 'approval-requested', approval: { id } };
  });
  return rows.with(-1, { ...last, parts: [...parts, ...questions] });
}

/** Adds the steps that a stopped or failed run did not store. It changes no stored message. */
async function saveReply(api: ThreadApi, request: BackendRequest<'saveMessage'>): Promise<void> {
  const state = await api.state();
  const promptAt = state.messages.findLastIndex(({ type }) => type === 'human');
  const isLast = promptAt >= 0 && state.messages[promptAt]?.id === request.after;
  const steps = isLast ? lackingSteps(state.messages.slice(promptAt + 1), request.message) : [];
  if (!steps[0]) {
    throw new ChatError('permanent', 'LangGraph can only add to the end of a thread.');
  }
  await api.addMessages(steps, state.next).catch((error: ChatError) => {
    // The thread is busy with a run.
    if (error.status !== 409) throw error;
    throw new ChatError('transient', error.message, { cause: error, status: 409 });
  });
}
