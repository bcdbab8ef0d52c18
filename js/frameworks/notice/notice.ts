// What to tell the reader of a message, with no framework and no DOM.

import type { Message } from '../../core/snapshot.js';
import type { Outcome, SaveAction, SaveCode } from '../../generated/types.js';
import { type Phrase, WORDS, type Words } from './words.js';

/** All but `id` and `role` are optional, so that a prop with the app's own message type fits. */
export type ShownMessage = Pick<Message, 'id' | 'role'> &
  Partial<Pick<Message, 'save' | 'outcome' | 'queued' | 'version' | 'finishReason'>>;

export interface NoticeAction {
  /** The thread's method to call with the message's id. */
  name: SaveAction;
  label: string;
  /** What to ask first, if it can remove text. */
  confirm?: string;
}

export interface Notice {
  /** A warning means that the message may not be in the store. */
  tone: 'info' | 'warning';
  text: string;
  actions: NoticeAction[];
}

const ENDINGS: Partial<Record<Outcome, Phrase>> = {
  stopped: 'stopped',
  interrupted: 'interrupted',
  failed: 'failed',
  withheld: 'withheld',
};

const REASONS: Record<Exclude<SaveCode, 'temporary'>, Phrase> = {
  'not-sent': 'notSent',
  'not-stored': 'notSaved',
  'save-failed': 'notSaved',
  mismatch: 'mismatch',
  unverified: 'unverified',
  denied: 'denied',
  missing: 'missing',
  'other-version': 'otherVersion',
  waiting: 'notSaved',
  storage: 'notSaved',
  halted: 'notSaved',
};

/** A server that takes the history from its store then gives the model less than the user sees. */
const ABSENT_FROM_STORE: readonly SaveCode[] = ['not-stored', 'save-failed'];

/** Nothing for a message that is whole, and saved or on its way. `words` replace the English ones. */
export function noticeFor(message: ShownMessage, words?: Partial<Words>): Notice | undefined {
  const say = (phrase: Phrase): string => words?.[phrase] ?? WORDS[phrase];
  if (message.queued) {
    const cancel: NoticeAction = { name: 'discard', label: say('cancel') };
    return { tone: 'info', text: say('queued'), actions: [cancel] };
  }
  const phrases = [...endingOf(message), ...troubleOf(message)];
  const text = phrases.map(say).filter(Boolean).join(' ');
  const actions = (message.save?.actions ?? []).map((name): NoticeAction => {
    const [label, question] = wordingOf(name, message);
    return { name, label: say(label), ...(question && { confirm: say(question) }) };
  });
  if (!text && actions.length === 0) return undefined;
  const isAtRisk = message.save?.state === 'unsaved' && message.save.code !== 'temporary';
  return { tone: isAtRisk ? 'warning' : 'info', text, actions };
}

function endingOf({ role, outcome = 'complete', finishReason }: ShownMessage): Phrase[] {
  const isAtLimit = outcome === 'complete' && finishReason === 'length';
  const phrase = isAtLimit ? 'tooLong' : ENDINGS[outcome];
  return phrase && role === 'assistant' ? [phrase] : [];
}

function troubleOf({ role, save, outcome = 'complete' }: ShownMessage): Phrase[] {
  if (save?.state === 'retrying') return ['retrying'];
  // Dismissing a prompt does not send it.
  if (save?.state === 'accepted' && role !== 'assistant' && outcome !== 'complete')
    return ['notSent'];
  if (save?.state !== 'unsaved') return [];
  const { code = 'not-stored', onDevice } = save;
  if (code === 'temporary') return [];
  const phrases: Phrase[] = [REASONS[code], onDevice ? 'onDevice' : 'onlyInPage'];
  if (role === 'assistant' && ABSENT_FROM_STORE.includes(code)) phrases.push('notRemembered');
  return phrases;
}

function wordingOf(action: SaveAction, { role, save, version }: ShownMessage): [Phrase, Phrase?] {
  switch (action) {
    case 'retry':
      return [save?.code === 'missing' ? 'restore' : 'retry'];
    case 'accept':
      return save?.code === 'mismatch' ? ['useSaved', 'confirmUseSaved'] : ['accept'];
    case 'discard': {
      const isEdit = role === 'user' && (version?.count ?? 1) > 1;
      return ['discard', isEdit ? 'confirmDiscardEdit' : 'confirmDiscard'];
    }
  }
}
