import type { ChatThread, MessagePart } from 'replykeep';
import { button, el, setText } from '../dom.ts';

const STATES: Record<string, string> = {
  'input-streaming': 'Preparing',
  'input-available': 'Called',
  'approval-requested': 'Needs your approval',
  'approval-responded': 'Approved',
  'output-available': 'Done',
  'output-denied': 'Denied',
  'output-error': 'Failed',
};

/** One tool call: its input, the question whether it may run, and its result. */
export class ToolView {
  readonly element = el('div', { className: 'tool', role: 'group' });
  readonly #name = el('code');
  readonly #state = el('span', { className: 'tag' });
  readonly #input = el('pre');
  readonly #result = el('pre', { className: 'result' });
  readonly #choice: HTMLElement;
  #approvalId = '';

  constructor(chat: ChatThread) {
    const answer = (approved: boolean) => () =>
      chat.addToolApprovalResponse({ id: this.#approvalId, approved });
    this.#choice = el(
      'div',
      { className: 'choice' },
      button('button primary', answer(true), 'Approve'),
      button('button', answer(false), 'Deny'),
    );
    const heading = el('p', {}, this.#name, this.#state);
    this.element.append(heading, this.#input, this.#result, this.#choice);
  }

  get summary(): string {
    return `${this.element.ariaLabel}: ${this.#state.textContent}.`;
  }

  update(part: MessagePart): void {
    const name = String(part.toolName ?? part.type.slice('tool-'.length));
    const approval = part.approval as { id: string; approved?: boolean } | undefined;
    const state = approval?.approved === false ? 'output-denied' : String(part.state);
    this.#approvalId = approval?.id ?? '';
    this.element.ariaLabel = `Tool ${name}`;
    this.element.dataset.state = state;
    setText(this.#name, name);
    setText(this.#state, STATES[state] ?? state);
    setText(this.#input, JSON.stringify(part.input, null, 2) ?? '');
    setText(this.#result, String(part.errorText ?? JSON.stringify(part.output, null, 2) ?? ''));
    this.#choice.hidden = state !== 'approval-requested';
  }
}
