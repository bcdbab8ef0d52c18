// The notice and the version picker as elements, made by whichever framework is asking.

import type { ChatThread } from '../../core/thread-api.js';
import { type NoticeAction, noticeFor, type ShownMessage } from './notice.js';
import { WORDS, type Words } from './words.js';

/** React's `createElement` and Vue's `h` are of this form. */
export type Make<Made> = (
  tag: string,
  attributes: Record<string, unknown>,
  ...children: (Made | string)[]
) => Made;

interface Props {
  message: ShownMessage;
  words?: Partial<Words> | undefined;
  className?: string | undefined;
}

export interface MessageNoticeProps extends Props {
  /** A thread, or what `useChat` returns. */
  chat: Pick<ChatThread, 'retry' | 'accept' | 'discard'>;
}

export interface VersionPickerProps extends Props {
  /** A thread, or what `useChat` returns. */
  chat: Pick<ChatThread, 'switchVersion'>;
  /** Set it while a reply is being generated, when a switch would be refused. */
  disabled?: boolean | undefined;
}

/** A screen reader hears only changes to a live region that was there before. So this always is. */
export const LIVE_REGION = { 'aria-live': 'polite', tabIndex: -1 };

/** What goes into the live region. */
export function makeNotice<Made>(make: Make<Made>, props: MessageNoticeProps): Made[] {
  const { message, chat, words, className } = props;
  const notice = noticeFor(message, words);
  if (!notice) return [];
  const button = ({ name, label, confirm: question }: NoticeAction): (Made | string)[] => {
    const onClick = ({ currentTarget }: Event): void => {
      if (question && !confirm(question)) return;
      // The button is about to go, and would take the focus with it.
      (currentTarget as Element).closest<HTMLElement>('[aria-live]')?.focus();
      chat[name](message.id);
    };
    return [
      ' ',
      make('button', { type: 'button', key: name, 'data-action': name, onClick }, label),
    ];
  };
  const attributes = { className, 'data-notice': notice.tone };
  return [make('span', attributes, notice.text, ...notice.actions.flatMap(button))];
}

export function makeVersionPicker<Made>(make: Make<Made>, props: VersionPickerProps): Made[] {
  const { message, chat, className, disabled = false } = props;
  const { index, count } = message.version ?? { index: 0, count: 1 };
  if (count < 2) return [];
  const words = { ...WORDS, ...props.words };
  const arrow = (step: number, label: string, face: string): Made => {
    const isDisabled = disabled || index + step < 0 || index + step >= count;
    const onClick = ({ currentTarget }: Event): void => {
      if (isDisabled) return;
      keepFocus(currentTarget as HTMLElement, () => chat.switchVersion(message.id, index + step));
    };
    // An arrow that is really `disabled` would drop the focus on reaching the last version.
    const state = { 'aria-label': label, 'aria-disabled': String(isDisabled) };
    return make('button', { type: 'button', 'data-step': step, ...state, onClick }, face);
  };
  const group = { role: 'group', 'aria-label': words.version(index + 1, count) };
  return [
    make(
      'span',
      { className, 'data-versions': '', ...group },
      arrow(-1, words.previousVersion, '‹'),
      make('span', { 'aria-hidden': 'true' }, ` ${index + 1} / ${count} `),
      arrow(1, words.nextVersion, '›'),
    ),
  ];
}

/** Each version is a message of its own, so the arrow leaves the page, and another takes its place. */
async function keepFocus(arrow: HTMLElement, change: () => Promise<void>): Promise<void> {
  const root = arrow.getRootNode() as ParentNode;
  const arrows = () => [...root.querySelectorAll<HTMLElement>('[data-versions] > button')];
  const place = arrows().indexOf(arrow);
  await change();
  await new Promise(requestAnimationFrame);
  if (document.activeElement === document.body) arrows()[place]?.focus();
}
