import type { UIMessage } from '../../../generated/types.js';
import { FIXES, keepsOldText } from '../../testing/losses.js';
import { EDITED_PROMPT } from '../../testing/samples.js';
import { textOf } from '../../testing/text.js';
import { type History, holds } from '../history.js';
import { PATIENCE_MS } from '../survey.js';
import { attempt, Trouble } from '../trouble.js';
import {
  type Check,
  clientDeletes,
  type Finding,
  failed,
  type Harm,
  noStoredReplies,
  notApplicable,
  passed,
  warning,
} from './check.js';

const NOT_TAKEN: Harm = {
  risk: 'On another device, and to the model, an edited prompt still has its old text.',
  fix: FIXES.edit,
};

const LEFT_BEHIND: Harm = {
  risk: 'On another device, and to the model, an edit is mixed with the turns that it replaced.',
  fix: FIXES.edit,
};

const LOST: Harm = {
  risk: 'A user who edits a prompt loses messages that the edit did not replace.',
  fix: FIXES.edit,
};

/** Edits the last prompt but one, so that there is a turn after it to be cut. */
export const edit: Check = {
  id: 'edit',
  title: 'An edit replaces its prompt and all that follows',
  obstacle(context) {
    const { server, survey } = context;
    if (server.facts?.edits === false) return 'The backend does not say edits: true.';
    const obstacle = noStoredReplies(context);
    if (obstacle) return obstacle;
    const storesPrompts = !server.needsSavedPrompts && survey.history.prompts.length > 0;
    return storesPrompts ? undefined : 'The server does not store prompts by itself.';
  },
  async run(context) {
    const { conversation, survey } = context;
    const thread = await conversation.reach(2);
    if (conversation.problem) return notApplicable(conversation.problem);
    const earlier = conversation.messages.slice(0, -4);
    const [old, oldReply] = conversation.messages.slice(-4) as [UIMessage, UIMessage];
    // A read may be only a window, so what it lacked before is not the edit's doing.
    const before = await thread.read();
    const kept = earlier.filter((row) => row.role === 'user' && before.turnOf(textOf(row)));

    const { prompt, ...turn } = thread.newTurn(EDITED_PROMPT);
    const edited = { prompt: { ...prompt, id: old.id }, messageId: old.id, truncate: true };
    const reply = await attempt(thread.start({ ...turn, ...edited, earlier }));
    if (reply instanceof Trouble) {
      if (reply.isUnanswered) throw reply;
      return notApplicable(`The server refused an edit: ${reply.message}`);
    }
    const { text } = await reply.finished();

    const objectionTo = (history: History): Finding | undefined => {
      const [stored, stale] = [history.turnOf(EDITED_PROMPT), history.turnOf(textOf(old))];
      if (!stored && stale) return failed('The edited prompt kept its old text.', NOT_TAKEN);
      if (!stored) return failed('The store has neither the old prompt nor the new one.', LOST);
      if (stale) return failed('The store has the old prompt as well as the new one.', LEFT_BEHIND);
      if (kept.some((row) => !history.turnOf(textOf(row)))) {
        return failed('A turn before the edited prompt was gone.', LOST);
      }
      const rest = history.messages.slice(history.messages.indexOf(stored.prompt) + 1);
      const row = rest.findLast((it) => it.role === 'assistant' && holds(it, text));
      if (!row) return failed('The reply to the edited prompt was not stored.', LOST);
      if (keepsOldText(textOf(row), text, textOf(oldReply))) {
        return failed("The new reply's row has the old reply's text too.", LEFT_BEHIND);
      }
      const left = rest.length - survey.history.replies.length;
      if (left <= 0) return undefined;
      const seen = `${left} of the messages that followed the old prompt are still there.`;
      if (!clientDeletes(context)) return failed(seen, LEFT_BEHIND);
      return warning(`${seen} They are left for the client to delete.`, LEFT_BEHIND);
    };
    const waitMs = survey.lagMs + PATIENCE_MS;
    const { history } = await thread.readUntil((read) => !objectionTo(read), waitMs);
    return (
      objectionTo(history) ??
      passed('The store has the new prompt and its reply, and nothing after them.')
    );
  },
};
