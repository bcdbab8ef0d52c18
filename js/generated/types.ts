// Generated from the Rust types by `scripts/test rust`. Do not edit.
import type { MessagePart } from '../core/parts.js';

type Json = unknown;
type Fragment = string;
type Part = MessagePart;

export type Role = "system" | "user" | "assistant";

export type UIMessage = { id: string, role: Role, parts: Array<Part>, metadata?: Json, };

export type Edit = { "append": { index: number, field: string, at: number, text: string, } } | { "put": { index: number, part: Part, } } | { "metadata": Json };

export type Outcome = "streaming" | "complete" | "interrupted" | "stopped" | "failed" | "withheld";

/**
 * What a row says about itself, under `metadata.replykeep`.
 */
export type RowMarks = { 
/**
 * Absent means complete.
 */
outcome?: Outcome, 
/**
 * The server's name for the turn that made this reply.
 */
turnKey?: string, segment?: SegmentMark, 
/**
 * True if the row is shortened here, but whole in the store.
 */
abridged?: boolean, 
/**
 * True if the store has only side rows of this turn, to which a save would add the rest.
 */
partial?: boolean, };

export type SegmentMark = { 
/**
 * The id of the whole reply.
 */
of: string, index: number, total: number, 
/**
 * The same in all segments of one text.
 */
digest?: number, };

export type StreamFormat = "ai-sdk" | "ag-ui" | "openai-chat" | "openai-responses" | "anthropic";

/**
 * One step of a reply.
 */
export type ReplyEvent = { "type": "start", 
/**
 * The id that the store will give the reply. Leave it out if the store makes another.
 */
messageId?: string, } | { "type": "text-delta", id?: string, delta: Fragment, } | { "type": "reasoning-delta", id?: string, delta: Fragment, } | { "type": "part", id?: string, part: { type: string; [field: string]: unknown }, } | { "type": "metadata", metadata: Json, } | { "type": "reset-step", } | { "type": "restart", } | { "type": "segment", index: number, total: number, text: Fragment, } | { "type": "finish" } & Ending | { "type": "error", message: string, } | { "type": "retract", };

/**
 * How the server says that a turn ended.
 */
export type Ending = { 
/**
 * The whole text of the reply. It replaces what was streamed, and so mends missed events.
 */
text?: Fragment, segmentTotal?: number, 
/**
 * `'complete'` unless given.
 */
outcome?: 'complete' | 'interrupted' | 'stopped' | 'failed', };

/**
 * Events that the server sent outside any response.
 */
export type Push = { 
/**
 * The server's name for the turn.
 */
turnKey: string, 
/**
 * Counts a turn's pushes from 0, if the server does. It exposes repeats and gaps.
 */
seq?: number, 
/**
 * Changes whenever the server starts `seq` again, as after a restart.
 */
epoch?: string, 
/**
 * True if the server began this turn by itself, so that it answers no prompt of ours.
 */
unprompted?: boolean, 
/**
 * An empty list is a heartbeat.
 */
events: ReplyEvent[], };

export type Config = { 
/**
 * Tells apart the work of clients that share an account.
 */
backend: string, facts: Facts, can: Abilities, settings: Partial<Settings>, };

export type Facts = { prompts: Keeping, replies: Keeping, format: StreamFormat, history: History, regenerate: Regenerate, edits: boolean, continues: boolean, idempotentTurns: boolean, turnNeedsSavedPrompt: boolean, deleteReplaced: boolean, savesInPlace: boolean, freshReads: boolean, rewritesText: boolean, pollEveryMs?: number, };

export type Keeping = { savedBy: SavedBy, 
/**
 * Whether saving the same id twice leaves one row.
 */
idempotent: boolean, };

/**
 * Who writes messages to the store.
 */
export type SavedBy = "device" | "client" | "server" | "both";

/**
 * Which messages the start of a turn carries.
 */
export type History = "all" | "last";

/**
 * Which replies the server can generate again.
 */
export type Regenerate = "any" | "last" | "never" | "as-edit";

/**
 * Which of its optional methods the backend has.
 */
export type Abilities = { connect: boolean, watchThread: boolean, ping: boolean, resumeTurn: boolean, stopTurn: boolean, recoverReply: boolean, saveMessage: boolean, deleteMessage: boolean, deleteThread: boolean, 
/**
 * Of the host, not the backend.
 */
renewAuth: boolean, };

export type Settings = { 
/**
 * The first wait before a retry. It doubles each time. Default 500.
 */
backoffMinMs: number, 
/**
 * The longest wait before a retry. Default 30,000.
 */
backoffMaxMs: number, 
/**
 * How many failed attempts make a message `unsaved`. Default 5.
 */
maxAttempts: number, 
/**
 * How many reads must lack a row before it counts as absent. Default 3.
 */
absentReads: number, 
/**
 * How long those reads must span. Default 5,000.
 */
absentSpanMs: number, 
/**
 * How far a read may lag behind a write, as a cache or a replica does. Default 90,000.
 */
staleReadMs: number, 
/**
 * How long the server may still be generating or saving a reply. Default 300,000.
 */
longestTurnMs: number, 
/**
 * How long a request may show no progress. A start or a save gets `longestTurnMs` if that is
 * more, and time for its upload. Default 120,000.
 */
requestTimeoutMs: number, 
/**
 * How long a turn may be silent before it is probed. Default 45,000.
 */
silenceMs: number, 
/**
 * How long deltas gather before they are written to the device. Default 200.
 */
journalIntervalMs: number, 
/**
 * How long the device's storage may hang before work goes on without it. Default 3,000.
 */
journalTimeoutMs: number, 
/**
 * How long a tab with work may be silent before another takes over. Default 8,000.
 */
takeoverMs: number, 
/**
 * How many bytes of confirmed messages to keep on the device. Default 50,000,000.
 */
deviceBudgetBytes: number, 
/**
 * How long confirmed messages stay on the device once their thread is left alone. Default: no limit.
 */
maxCopyAgeMs: number, 
/**
 * How old work may be and still be done without asking the user. Default 86,400,000.
 */
maxWorkAgeMs: number, 
/**
 * How many rows to ask for at a time. Default 100.
 */
pageSize: number, 
/**
 * The size of one event. Default 16 MiB, as files travel inside events as data URLs.
 */
maxEventBytes: number, 
/**
 * The size of one reply. Default 64 MiB.
 */
maxReplyBytes: number, 
/**
 * How many pages one read of a history may take. Default 1,000.
 */
maxHistoryPages: number, 
/**
 * The size of those pages in all. Default 256 MiB.
 */
maxHistoryBytes: number, 
/**
 * How deeply a part or metadata may nest. Default 128.
 */
maxJsonDepth: number, 
/**
 * How many parts a reply may have. Default 10,000.
 */
maxParts: number, 
/**
 * How many segments a reply may have. Default 1,000.
 */
maxSegments: number, 
/**
 * How many pushed events are held for turns that are not yet known. Default 10,000.
 */
maxHeldEvents: number, };

export type Command = { "attend": boolean } | { "release": boolean } | { "hooks": Wanted } | { "send": { message: UIMessage, 
/**
 * The prompt of which this is a new version.
 */
edits?: string, turnId: string, replyId: string, options: Json, } } | { "regenerate": { messageId?: string, turnId: string, replyId: string, options: Json, } } | { "continue": { turnId: string, options?: Json, 
/**
 * The options for a reply whose own are not known on this device.
 */
usual?: Json, } } | { "answer": { id: string, fields: object, 
/**
 * For the turn that carries the answer.
 */
options?: Json, } } | { "returned": string } | { "decided": { turnId?: string, usual?: Json, } } | { "switchVersion": { messageId: string, index: number, } } | { "setTitle": string } | { "seedPart": Json } | { "seed": Json } | { "import": Json } | "export" | "stop" | { "retry": string } | { "discard": string } | { "accept": string } | "refetch" | "loadOlder" | { "backfill": { turns: Array<BackfillTurn>, dryRun: boolean, } } | "deleteThread" | "forget" | { "reject": Failure };

/**
 * A call to the backend's method of this name.
 */
export type BackendCall = { "method": "startTurn", 
/**
 * The same on every attempt at this turn.
 */
turnId: string, trigger: Trigger, 
/**
 * Ends with the prompt, or with the reply that is to go on.
 */
messages: Array<UIMessage>, 
/**
 * The prompt that is edited, the reply that goes on, or what `regenerate` named.
 */
messageId?: string, 
/**
 * Set on an edit, unless an earlier attempt at it may have arrived.
 */
truncate?: boolean, options: Json, } | { "method": "resumeTurn", turnKey?: string, } | { "method": "stopTurn", turnId?: string, turnKey?: string, 
/**
 * The prompt's id.
 */
messageId?: string, } | { "method": "recoverReply", turnKey?: string, prompt?: UIMessage, } | { "method": "loadMessages", limit: number, 
/**
 * Asks for the rows before this one, instead of the newest.
 */
before?: string, } | { "method": "saveMessage", message: UIMessage, 
/**
 * The row that it follows.
 */
after?: string, } | { "method": "deleteMessage", messageId: string, } | { "method": "deleteThread" } | { "method": "watchThread" } | { "method": "ping" };

export type Trigger = "submit-message" | "regenerate-message";

export type ErrorCode = "transient" | "auth" | "permanent" | "gone" | "unknown" | "unsupported" | "invalid-option" | "invalid-argument" | "invalid-response" | "generation" | "interrupted" | "limit" | "not-stored" | "storage" | "wasm";

export type Failure = { code: ErrorCode, message: string, retryAfterMs?: number | null, 
/**
 * Names the JavaScript error that this came from, which keeps its `status`, `body` and `cause`.
 */
origin?: number | null, 
/**
 * The HTTP status, if a server answered.
 */
status?: number | null, 
/**
 * True if an edit's `truncate` had worked by the time that its turn failed.
 */
hasTruncated?: boolean | null, 
/**
 * Set on its way to the host.
 */
operation?: Operation | null, };

export type Notice = { type: NoticeKind, 
/**
 * Of a setback or a recovery.
 */
subject: Operation | null, 
/**
 * Empty if it concerns all threads.
 */
threadId: string, messageId: string | null, error: Failure | null, };

export type NoticeKind = "error" | "interrupted" | "retrying" | "unsaved" | "repaired" | "setback" | "recovered" | "vanished" | "rewritten" | "withheld";

/**
 * What was being done. A `command` is a call that was refused.
 */
export type Operation = "turn" | "save" | "read" | "stop" | "delete" | "storage" | "auth" | "connection" | "command";

export type Job = { threadId: string, messageId: string | null, step: Step, failures: number, 
/**
 * The next attempt, on the clock of `performance.now()`, if it is waiting for that.
 */
due: number | null, waitsFor: Wait | null, };

export type Step = "queued" | "starting" | "streaming" | "probing" | "preview" | "due" | "writing" | "looking" | "unsaved" | "confirmed" | "read" | "stop" | "delete" | "storage";

export type Wait = "network" | "auth" | "tab" | "wake" | "user";

/**
 * Which callbacks the host has for a thread.
 */
export type Wanted = { toolCalls: boolean, continuing: boolean, data: boolean, finish: boolean, };

export type Callback = { "toolCall": Part } | { "continue": string } | { "data": MessagePart } | { "finish": { message: UIMessage, outcome: Outcome, 
/**
 * The finish reason and the usage, for a message that is not on screen.
 */
summary: Json | null, } } | "moreRows" | { "error": Failure } | { "exported": { ticket: number, thread: ThreadExport, } } | { "listed": Listing | null } | "allListed";

export type Listing = { 
/**
 * As set by `setTitle`, or else how its first prompt begins.
 */
title: string, 
/**
 * When a turn was last asked for on this device, or else when it was first opened.
 */
updatedAt: number, 
/**
 * Whether it has work under way: a reply, a queued prompt, a save or a deletion.
 */
unsettled: boolean, 
/**
 * Whether it has a message that is not confirmed.
 */
unsaved: boolean, };

/**
 * Every message that the device or the store has of a thread, with all its versions.
 */
export type ThreadExport = { 
/**
 * The version of this format.
 */
replykeep: number, 
/**
 * The thread that it was made from.
 */
threadId?: string, title?: string, 
/**
 * False if the store could not be read, and may have messages that the device lacks.
 */
whole: boolean, messages: Array<ExportedMessage>, };

export type ExportedMessage = { message: UIMessage, 
/**
 * Its place among the versions, its outcome and so on. Only `importThread` should read it.
 */
state: unknown, };

/**
 * Which of its versions a message is, counted from 0, and how many it has.
 */
export type VersionMark = { index: number, count: number, };

export type AccountReport = { unsaved: Array<UnsavedMessage>, 
/**
 * Why the device could not be searched or, after a logout, purged.
 */
error: Failure | null, };

/**
 * A message of which only this device has all.
 */
export type UnsavedMessage = { threadId: string, message: UIMessage, };

export type BackfillTurn = { prompt: string, reply: string, metadata?: Json, };

/**
 * Turns are named by their index in the list that was given.
 */
export type BackfillProgress = { 
/**
 * Written and read back. In a dry run: would be written.
 */
placed: Array<number>, 
/**
 * Still being written.
 */
pending: Array<number>, 
/**
 * Their prompts already have a reply.
 */
present: Array<number>, unplaced: Array<Unplaced>, };

export type Unplaced = { turn: number, reason: Obstacle, };

export type Obstacle = "no-prompt" | "ambiguous" | "empty" | "cannot-insert" | "unsaved";

export type Patch = { threadId: string, state: ThreadState | null, 
/**
 * Applied first: the indexes in `messages` are of the list that it leaves.
 */
splice: Splice | null, messages: Array<MessagePatch>, 
/**
 * All the messages that the store no longer has, if that has changed.
 */
missing?: Array<MissingMessage>, 
/**
 * The machine has let go of the thread. Its next patch is against an empty one.
 */
released?: boolean, };

/**
 * Replaces `remove` messages at `start` with those of `ids`, which may have been among them.
 */
export type Splice = { start: number, remove: number, ids: Array<string>, };

export type MessagePatch = { index: number, content: UIMessage | null, edits: Array<Edit>, status: MessageStatus | null, };

export type MissingMessage = { content: UIMessage, status: MessageStatus, };

export type ThreadState = { 
/**
 * Of generation only: saving never blocks the composer.
 */
status: Status, connection: Connection, 
/**
 * True until the first read of the thread has ended, well or badly.
 */
loading: boolean, 
/**
 * Whether `loadOlder` may find more.
 */
hasOlder: boolean, 
/**
 * As set by `setTitle`.
 */
title?: string, 
/**
 * What the history said about the thread itself.
 */
metadata?: Json, error?: Failure, };

export type Status = "submitted" | "streaming" | "ready" | "error";

export type Connection = "online" | "reconnecting" | "offline";

/**
 * What a snapshot adds to a message. None of it is ever sent to a server.
 */
export type MessageStatus = { 
/**
 * The store's id, once known.
 */
serverId?: string, outcome: Outcome, save: Save, version?: VersionMark, 
/**
 * True of a prompt that waits for its turn. `discard` cancels it.
 */
queued?: boolean, 
/**
 * The text as this device received it, if the store has rewritten that.
 */
received?: string, 
/**
 * The finish reason and the usage. A snapshot has its fields in its place.
 */
summary?: Json, };

export type Save = { state: SaveState, 
/**
 * Whether this device holds a copy that survives a reload.
 */
onDevice: boolean, 
/**
 * Why it is not confirmed. Stable, unlike `reason`.
 */
code?: SaveCode, 
/**
 * The same in a sentence, for developers.
 */
reason?: string, 
/**
 * The ways out of `unsaved` that can work now. Empty in any other state.
 */
actions: Array<SaveAction>, 
/**
 * The types of the parts that were streamed, but which the store has not kept.
 */
localOnly?: Array<string>, };

export type SaveState = "pending" | "retrying" | "confirmed" | "unsaved" | "accepted";

/**
 * Why a message is not confirmed.
 */
export type SaveCode = "not-sent" | "not-stored" | "save-failed" | "mismatch" | "unverified" | "denied" | "missing" | "other-version" | "waiting" | "storage" | "temporary" | "halted";

/**
 * Each is the name of a thread's method.
 */
export type SaveAction = "retry" | "accept" | "discard";
