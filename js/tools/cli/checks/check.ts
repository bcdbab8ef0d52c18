import type { Message } from '../../../core/snapshot.js';
import type { Settings } from '../arguments.js';
import type { Conversation } from '../conversation.js';
import type { Server } from '../server.js';
import { SHORTEST_STREAM_MS, type Survey } from '../survey.js';
import type { Thread } from '../thread.js';
import { seconds } from '../trouble.js';

/** A reply that takes this long, and then comes in one piece, may have been buffered. */
const HELD_BACK_MS = 1000;

export interface Finding {
  status: 'passed' | 'warning' | 'failed' | 'not-applicable';
  /** What was observed, or why nothing could be. */
  seen: string;
  /** What the user stands to lose. A warning and a failure have it. */
  risk?: string;
  /** How to mend the server. A warning and a failure have it. */
  fix?: string;
}

export type Harm = Required<Pick<Finding, 'risk' | 'fix'>>;

/** What the checks have found out, for later checks and for the advice. */
export interface Learned {
  /** What the append of a reply does, if it is stored at all. */
  appends?: 'once' | 'each-time';
  /** Why the backend would not append a reply, if it said. */
  declinedAppend?: string;
  /** A regeneration that was stored, with the text that it streamed. */
  regenerated?: { thread: Thread; old: Message; text: string };
  deletesBeforeRegenerating?: boolean;
  resumesWrongly?: boolean;
  replaysTurns?: boolean;
}

export interface Context {
  server: Server;
  survey: Survey;
  learned: Learned;
  conversation: Conversation;
  newThread(): Promise<Thread>;
}

export interface Check {
  id: string;
  title: string;
  /** Why it does not apply, if that is known beforehand. */
  obstacle(context: Context): string | undefined;
  run(context: Context): Promise<Finding>;
}

export const passed = (seen: string): Finding => ({ status: 'passed', seen });
export const notApplicable = (seen: string): Finding => ({ status: 'not-applicable', seen });
export const warning = (seen: string, harm: Harm): Finding => ({
  status: 'warning',
  seen,
  ...harm,
});
export const failed = (seen: string, harm: Harm): Finding => ({ status: 'failed', seen, ...harm });

export const CLIENT_SAVES = 'The server leaves saving to the client.';
export const TOO_SHORT = 'The reply was too short to interrupt. Ask for more with --prompt.';

export const KEEP_GENERATING =
  "Read the model's stream to its end and keep it, whoever is listening. With the ai package, " +
  "call consumeStream(), and do not pass the request's signal as abortSignal.";

export function tooShort({ survey }: Context): string | undefined {
  if (survey.reply.streamedMs >= SHORTEST_STREAM_MS) return undefined;
  if (survey.turnMs < HELD_BACK_MS) return TOO_SHORT;
  const doubt = 'If the route streams, compression or a proxy may be holding its text back.';
  return `${TOO_SHORT} It came all at once, after ${seconds(survey.turnMs)}. ${doubt}`;
}

export function noIds({ format }: Settings): string | undefined {
  if (['ai-sdk', 'ag-ui', 'text'].includes(format)) return undefined;
  return `A request in the format '${format}' names neither its thread nor its turn.`;
}

export function noStore({ server, survey }: Context): string | undefined {
  if (server.settings.savedBy === 'device') return "With savedBy 'device' there is no store.";
  if (server.lacks('loadMessages')) return server.absenceOf('loadMessages');
  return survey.readTrouble && 'The history cannot be read.';
}

/** For the checks of what the server stores by itself, which need it to store an ordinary reply. */
export function noStoredReplies(context: Context): string | undefined {
  const { survey } = context;
  const obstacle = noStore(context);
  if (obstacle) return obstacle;
  if (survey.leavesSavingToClient) return CLIENT_SAVES;
  return survey.row ? undefined : 'The server did not store even an undisturbed reply.';
}

export function noAppends(context: Context): string | undefined {
  const { server, learned } = context;
  if (learned.appends) return undefined;
  const obstacle = noStore(context) ?? learned.declinedAppend;
  if (obstacle) return obstacle;
  if (!server.takesAppends('assistant')) return 'The backend leaves saving replies to the server.';
  return server.lacks('saveMessage')
    ? server.absenceOf('saveMessage')
    : 'An append was not stored.';
}

export function noRegenerations(context: Context): string | undefined {
  if (context.server.facts?.regenerate === 'never') return "The backend says regenerate: 'never'.";
  return noStoredReplies(context);
}

/** Whether the runtime would delete the rows that an edit or a regeneration has left behind. */
export function clientDeletes({ server, learned }: Context): boolean {
  const isAllowed = server.facts ? server.facts.deleteReplaced : learned.appends !== undefined;
  return isAllowed && !server.lacks('deleteMessage');
}
