import { el, setRows } from './dom.js';
import type { Recorder } from './recorder.js';
import { eventRow, jobRow, trailRow } from './rows.js';
import { STYLES } from './styles.js';

const REDRAW_MS = 100;
const SHOWN_MESSAGES = 50;

export class Panel {
  readonly #recorder: Recorder;
  readonly #host = document.createElement('replykeep-devtools');
  readonly #details = el('details');
  readonly #count = el('span', { class: 'count' });
  readonly #stopped = el('p', { 'data-kind': 'error' });
  readonly #outbox = el('ul', { 'aria-label': 'Outbox' });
  readonly #messages = el('ul', { 'aria-label': 'Recent messages' });
  readonly #events = el('ul', { 'aria-label': 'Events' });
  readonly #status = el('span', { role: 'status', class: 'note' });
  readonly #report = el('textarea', {
    'aria-label': 'Diagnostic report',
    readonly: '',
    hidden: '',
  });
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(recorder: Recorder, report: () => string, isOpen: boolean) {
    this.#recorder = recorder;
    const summary = el('summary', {}, 'Inspector', this.#count);
    const copy = el('button', { type: 'button' }, 'Copy report');
    const body = el(
      'section',
      { 'aria-label': 'replykeep inspector', tabindex: '0' },
      el('p', {}, copy, this.#status),
      this.#report,
      this.#stopped,
      ...[this.#outbox, this.#messages, this.#events].flatMap((list) => [
        el('h2', {}, list.getAttribute('aria-label') ?? ''),
        list,
      ]),
    );
    copy.onclick = () => this.#copy(report());
    this.#details.append(summary, body);
    this.#details.open = isOpen;
    this.#details.ontoggle = () => this.#draw();
    this.#details.onkeydown = (event) => {
      if (event.key !== 'Escape' || !this.#details.open) return;
      // In a chat, Escape often stops the reply.
      event.stopPropagation();
      this.#details.open = false;
      summary.focus();
    };
    // Unlike a <style> element, this passes a strict Content-Security-Policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    const root = this.#host.attachShadow({ mode: 'open' });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#details);
    document.body.append(this.#host);
    recorder.onChange = () => this.#drawSoon();
    this.#draw();
  }

  remove(): void {
    clearTimeout(this.#timer);
    this.#details.ontoggle = null;
    this.#host.remove();
  }

  #drawSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#draw();
    }, REDRAW_MS);
  }

  #draw(): void {
    const recorder = this.#recorder;
    const { outbox, failure } = recorder;
    const isOpen = this.#details.open;
    const rowsOf = <Item>(items: Item[], row: (item: Item) => HTMLElement): HTMLElement[] =>
      isOpen ? items.map(row) : [];
    const trails = recorder.trails.slice(-SHOWN_MESSAGES).reverse();
    this.#count.textContent = outbox.length > 0 ? ` ${outbox.length} to do` : '';
    this.#stopped.textContent = failure && isOpen ? `Stopped. ${failure.message}` : '';
    setRows(
      this.#outbox,
      rowsOf(outbox, (job) => jobRow(job, recorder.messageOf(job))),
    );
    setRows(
      this.#messages,
      rowsOf(trails, (it) => trailRow(it, recorder.messageOf(it.job))),
    );
    setRows(
      this.#events,
      rowsOf(recorder.events.toReversed(), (it) => eventRow(it.event, it.at)),
    );
    // A countdown goes on with no news from the machine.
    if (isOpen && outbox.some(({ due }) => due !== null)) this.#drawSoon();
  }

  async #copy(report: string): Promise<void> {
    this.#status.textContent = '';
    this.#report.hidden = true;
    try {
      await navigator.clipboard.writeText(report);
      this.#status.textContent = 'Copied. It holds no message text, id or token.';
    } catch {
      this.#status.textContent = 'The clipboard is not available. Copy it from here.';
      this.#report.value = report;
      this.#report.hidden = false;
      this.#report.focus();
      this.#report.select();
    }
  }
}
