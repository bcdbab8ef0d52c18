// Checks of what a store makes of the less ordinary turns. A client keeps what it received, and so
// hides a loss: each of these judges by what a client with an empty device shows.

import type { Message } from '../../core/snapshot.js';
import { type Check, noRegenerations, noStore, unless } from './check.js';
import { insist } from './device.js';
import {
  callsIn,
  FIXES,
  keepsOldText,
  LOOKS_THE_SAME,
  lossOfText,
  lossOfToolTurn,
} from './losses.js';
import { EDITED_PROMPT, LONG_PROMPT, numberedPrompt, TURNS_OF_A_LONG_THREAD } from './samples.js';
import { squeeze, textOf } from './text.js';

const SMALL_PAGE = 4;

const textsOf = (messages: readonly Message[], role: Message['role']): string[] =>
  messages.filter((message) => message.role === role).map(textOf);

const partsOfReplies = (messages: readonly Message[]): Message['parts'] =>
  messages.flatMap(({ role, parts }) => (role === 'assistant' ? parts : []));

export const STORE_CHECKS: Check[] = [
  {
    name: 'a tool turn is stored with its calls and their results',
    obstacle: (trial) =>
      noStore(trial) ?? unless(trial.options.toolPrompt, 'No toolPrompt was given.'),
    async run(trial) {
      const device = await trial.open();
      const { parts } = await device.replyTo(() =>
        device.chat.sendMessage(trial.options.toolPrompt),
      );
      if (callsIn(parts).length === 0) return { skipped: 'The model called no tool.' };
      await trial.storeSettles(
        (stored) => lossOfToolTurn(parts, partsOfReplies(stored)),
        FIXES.toolTurn,
      );
      await device.until(
        'one prompt and one reply, both confirmed',
        ({ messages }) =>
          messages.length === 2 && messages.every(({ save }) => save.state === 'confirmed'),
      );
    },
  },
  {
    name: 'long and non-ASCII text is stored whole',
    obstacle: noStore,
    async run(trial) {
      const device = await trial.open();
      const reply = textOf(await device.replyTo(() => device.chat.sendMessage(LONG_PROMPT)));
      await trial.storeSettles((stored) => {
        const ofPrompt = lossOfText(LONG_PROMPT, textsOf(stored, 'user').join(''));
        if (ofPrompt) return `The stored prompt ${ofPrompt}.`;
        const ofReply = lossOfText(reply, textsOf(stored, 'assistant').join(''));
        return ofReply && `The stored reply ${ofReply}.`;
      }, FIXES.text);
      await device.settlesOn(LONG_PROMPT);
    },
  },
  {
    name: 'a thread longer than a page is read to its start',
    obstacle: noStore,
    async run(trial) {
      const device = await trial.open();
      const prompts = Array.from({ length: TURNS_OF_A_LONG_THREAD }, (_, at) =>
        numberedPrompt(at + 1),
      );
      await device.converse(...prompts);
      const { length } = device.messages;
      // With the usual page size too: a store's own limit may lie between the two.
      for (const settings of [{}, { pageSize: SMALL_PAGE }]) {
        const stored = await trial.stored(settings);
        const problem = `A second client reached ${stored.length} of the ${length} messages.`;
        insist(stored.length >= length, `${problem} ${FIXES.paging}`);
      }
      await trial.expectStored(device, { pageSize: SMALL_PAGE });
    },
  },
  {
    name: 'an edit replaces its prompt and all that follows',
    obstacle: (trial) =>
      unless(trial.facts.edits, 'The backend does not say edits: true.') ?? noStore(trial),
    async run(trial) {
      const device = await trial.open();
      await device.converse(numberedPrompt(1), numberedPrompt(2));
      const [first, old] = device.messages as [Message, Message];
      const edit = { text: EDITED_PROMPT, messageId: first.id };
      const reply = textOf(await device.replyTo(() => device.chat.sendMessage(edit)));
      await trial.storeSettles((stored) => {
        const [prompts, replies] = [textsOf(stored, 'user'), textsOf(stored, 'assistant')];
        if (squeeze(prompts.join()) !== squeeze(EDITED_PROMPT)) {
          return `After an edit of the first prompt, the store has the prompts ${JSON.stringify(prompts)}.`;
        }
        const [only = '', other] = replies;
        const isNew = !lossOfText(reply, only) && !keepsOldText(only, reply, textOf(old));
        return unless(
          isNew && other === undefined,
          `After an edit, the store has the replies ${JSON.stringify(replies)}.`,
        );
      }, FIXES.edit);
      await device.settlesOn(EDITED_PROMPT);
    },
  },
  {
    name: 'a regenerated row has only the new text',
    obstacle: (trial) => noRegenerations(trial) ?? noStore(trial),
    async run(trial) {
      const device = await trial.open();
      await device.converse(numberedPrompt(1));
      const old = textOf(device.messages[1] ?? {});
      const [before] = (await trial.stored()).slice(-1);
      const fresh = textOf(await device.replyTo(() => device.chat.regenerate()));
      let row: Message | undefined;
      const problemOf = (stored: readonly Message[]): string | undefined => {
        row = stored.findLast((it) => it.role === 'assistant' && !lossOfText(fresh, textOf(it)));
        if (!row) return 'The store lacks the new reply.';
        const problem = "The new reply's row has the old reply's text too.";
        return unless(!keepsOldText(textOf(row), fresh, old), problem);
      };
      await trial.storeSettles(problemOf, FIXES.regeneration);
      if (squeeze(fresh) === squeeze(old)) {
        // That look may have been at the old row, and the client may never be sure either.
        await device.settlesOn(numberedPrompt(1)).catch(() => {});
        await trial.storeSettles(problemOf, FIXES.regeneration);
        if (row?.serverId === before?.serverId) return { skipped: LOOKS_THE_SAME };
      }
      await device.settlesOn(numberedPrompt(1));
    },
  },
];
