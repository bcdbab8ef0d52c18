import { ChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { type Check, noMethod, noRegenerations, noStore, unless } from './check.js';
import { insist } from './device.js';
import { deaf, firstSavesFail, startAnswerLost } from './faults.js';
import { squeeze, textOf } from './text.js';
import type { Trial } from './trial.js';

const PROMPT = 'Say hello.';
const NEXT_PROMPT = 'Say goodbye.';
const AWKWARD_PROMPT = 'Say "héllo" <b>&amp;</b> 100% \\ 世界 👋🏽\n\ndata: [DONE]';
const IMPATIENT = { silenceMs: 250 };

const ROLES = { user: 'prompts', assistant: 'replies' } as const;

const hasJournal = (): boolean => typeof indexedDB !== 'undefined';
const noClientWrites = ({ facts }: Trial): string | undefined =>
  unless(
    facts.prompts.savedBy === 'client' || facts.replies.savedBy === 'client',
    "The backend does not say savedBy: 'client'.",
  );
const noRecovery = (trial: Trial): string | undefined =>
  unless(trial.outlivesItsStream, 'The server stores no replies, and there is no recoverReply.');

function repeatableRoles({ facts }: Trial): string[] {
  const roles = Object.entries(ROLES).filter(([, keeping]) => facts[keeping].idempotent);
  return roles.map(([role]) => role);
}

function ignoreGone(error: unknown): undefined {
  if (!(error instanceof ChatError && error.code === 'gone')) throw error;
}

export const CHECKS: Check[] = [
  {
    name: 'a new thread is empty',
    async run(trial) {
      const device = await trial.open();
      device.expect(device.messages.length === 0, 'no messages');
    },
  },
  {
    name: 'a reply is stored as it was streamed',
    async run(trial) {
      const device = await trial.open();
      let streamed: string | undefined;
      device.chat.subscribe(() => {
        const reply = device.messages[1];
        if (reply && reply.outcome !== 'streaming') streamed ??= textOf(reply);
      });
      await device.converse(PROMPT);
      const stored = squeeze(textOf(device.messages[1] ?? {}));
      device.expect(stored.includes(squeeze(streamed ?? '')), `the streamed text '${streamed}'`);
      device.expect(device.errors.length === 0, `no errors, but got '${device.errors[0]}'`);
      await trial.expectStored(device);
    },
  },
  {
    name: 'a prompt keeps its quotes, markup and emoji',
    async run(trial) {
      const device = await trial.open();
      await device.converse(AWKWARD_PROMPT);
      await trial.expectStored(device);
    },
  },
  {
    name: 'repeated prompts stay apart, in order and across pages',
    async run(trial) {
      const device = await trial.open();
      await device.converse(PROMPT, PROMPT, NEXT_PROMPT);
      await trial.expectStored(device, { pageSize: 2 });
    },
  },
  {
    name: 'two threads do not mix',
    async run(trial) {
      const first = await trial.open();
      const second = await trial.open({ threadId: await trial.createThread() });
      await Promise.all([first.converse(PROMPT), second.converse(NEXT_PROMPT)]);
      await trial.expectStored(first);
      await trial.expectStored(second);
    },
  },
  {
    name: 'resumeTurn gives null when no turn is running',
    obstacle: (trial) => noMethod(trial, 'resumeTurn'),
    async run({ backend, request }) {
      const reply = await backend.resumeTurn?.(request);
      insist(reply === null, `resumeTurn gave ${JSON.stringify(reply)} for a new thread.`);
    },
  },
  {
    name: 'a reply whose events are all missed is recovered',
    obstacle: noRecovery,
    async run(trial) {
      const device = await trial.open({ fault: deaf(), settings: IMPATIENT });
      await device.converse(PROMPT);
      await trial.expectStored(device);
    },
  },
  {
    name: 'a reload during a turn loses nothing',
    obstacle: (trial) => noRecovery(trial) ?? unless(hasJournal(), 'There is no IndexedDB here.'),
    async run(trial) {
      const before = await trial.open({ fault: deaf(() => before.client.dispose()) });
      await before.chat.sendMessage(PROMPT);
      const after = await trial.open({ settings: IMPATIENT });
      await after.settlesOn(PROMPT);
      await trial.expectStored(after);
    },
  },
  {
    name: 'a start whose answer is lost makes one reply',
    obstacle: (trial) => (trial.facts.idempotentTurns ? undefined : noRecovery(trial)),
    async run(trial) {
      const device = await trial.open({ fault: startAnswerLost, settings: IMPATIENT });
      await device.converse(PROMPT);
      await trial.expectStored(device);
    },
  },
  {
    name: 'a save that fails is made again',
    obstacle: noClientWrites,
    async run(trial) {
      const device = await trial.open({ fault: firstSavesFail('before') });
      await device.converse(PROMPT);
      await trial.expectStored(device);
    },
  },
  {
    name: 'a save whose answer is lost makes one row',
    obstacle: noClientWrites,
    async run(trial) {
      const device = await trial.open({ fault: firstSavesFail('after') });
      await device.converse(PROMPT);
      await trial.expectStored(device);
    },
  },
  {
    name: 'an idempotent save of a stored row adds none',
    obstacle: (trial) =>
      noMethod(trial, 'saveMessage') ??
      unless(repeatableRoles(trial).length > 0, 'The backend does not say idempotentSaves.'),
    async run(trial) {
      const device = await trial.open();
      await device.converse(PROMPT);
      for (const row of await trial.rows()) {
        if (!repeatableRoles(trial).includes(row.role)) continue;
        const message = { ...row, id: String(row.id) } as UIMessage;
        await trial.backend.saveMessage?.({ ...trial.request, message });
      }
      await trial.expectStored(device);
    },
  },
  {
    name: 'a stop causes no error, and the next turn works',
    obstacle: (trial) => noMethod(trial, 'stopTurn'),
    async run(trial) {
      let stops = 1;
      const device = await trial.open({
        fault: (backend) => ({
          async startTurn(request) {
            const reply = await backend.startTurn(request);
            if (stops-- > 0) device.chat.stop();
            return reply;
          },
        }),
      });
      await device.chat.sendMessage(PROMPT);
      device.chat.sendMessage(NEXT_PROMPT);
      await device.until('the next prompt to get a whole reply', ({ status, messages }) => {
        const [prompt = {}, reply] = messages.slice(-2);
        const isKept = reply?.outcome === 'complete' && reply.save.state === 'confirmed';
        return status === 'ready' && textOf(prompt) === NEXT_PROMPT && isKept;
      });
      device.expect(device.errors.length === 0, `no errors, but got '${device.errors[0]}'`);
    },
  },
  {
    name: 'a regenerated reply takes the place of the old one',
    obstacle: noRegenerations,
    async run(trial) {
      const device = await trial.open();
      await device.converse(PROMPT);
      const old = device.messages[1];
      device.chat.regenerate();
      await device.until('a new reply', ({ messages }) => messages[1]?.id !== old?.id);
      await device.settlesOn(PROMPT);
      const stored = (await trial.rows()).map((row) => squeeze(textOf(row))).join('');
      const isStored = stored.includes(squeeze(textOf(device.messages[1] ?? {})));
      device.expect(isStored || !trial.hasStore, 'the new reply to be in the store');
    },
  },
  {
    name: 'deleteMessage removes one row, and may be repeated',
    obstacle: (trial) => noStore(trial) ?? noMethod(trial, 'deleteMessage'),
    async run(trial) {
      await (await trial.open()).converse(PROMPT);
      const ids = async (): Promise<string[]> => (await trial.rows()).map(({ id }) => String(id));
      const kept = await ids();
      const request = { ...trial.request, messageId: kept.pop() as string };
      const remove = async (): Promise<unknown> => trial.backend.deleteMessage?.(request);
      await remove();
      await remove().catch(ignoreGone);
      const left = await ids();
      insist(String(left) === String(kept), `Expected the rows [${kept}], but found [${left}].`);
    },
  },
  {
    name: 'deleteThread removes every row',
    obstacle: (trial) => noStore(trial) ?? noMethod(trial, 'deleteThread'),
    async run(trial) {
      await (await trial.open()).converse(PROMPT);
      await trial.backend.deleteThread?.(trial.request);
      const left = await trial.rows().catch(ignoreGone);
      insist(!left?.length, `The deleted thread still has ${left?.length} rows.`);
    },
  },
];
