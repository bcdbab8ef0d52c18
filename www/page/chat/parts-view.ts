import type { ChatThread, Message, MessagePart } from 'replykeep';
import { el, setChildren } from '../dom.ts';
import { renderMarkdown } from './markdown.ts';
import { ToolView } from './tool-view.ts';

interface PartView {
  element: HTMLElement;
  update(part: MessagePart): void;
}

const RASTER_IMAGE = /^data:image\/(png|jpeg|gif|webp);/;

/** A view that is drawn anew, inside the same element, whenever its part changes. */
function redrawn(element: HTMLElement, draw: (part: MessagePart) => Node | string): PartView {
  return { element, update: (part) => element.replaceChildren(draw(part)) };
}

function reasoningView(): PartView {
  const { element: text, update } = redrawn(el('p'), (part) => String(part.text));
  const summary = el('summary', {}, 'Reasoning');
  return { element: el('details', { className: 'reasoning', open: true }, summary, text), update };
}

/** Only a web address becomes a link. Its host is shown, since a title can claim anything. */
function drawSource({ url, title }: MessagePart): Node | string {
  const address = URL.parse(String(url));
  const name = String(title ?? url);
  if (!address || !/^https?:$/.test(address.protocol)) return name;
  const link = { href: address.href, target: '_blank', rel: 'noopener noreferrer' };
  return el('a', link, name, ' ', el('small', {}, address.host));
}

/** Only a file whose bytes are in the message is shown or offered. Nothing is fetched. */
function drawFile(part: MessagePart): Node {
  const [url, name] = [String(part.url), String(part.filename ?? part.mediaType)];
  if (RASTER_IMAGE.test(url)) return el('img', { src: url, alt: name });
  if (!url.startsWith('data:')) return el('span', { className: 'file' }, name);
  return el('a', { className: 'file', href: url, download: name }, name);
}

/** A message's parts, in order. Each keeps its element, so an open or focused one stays so. */
export class PartsView {
  readonly element = el('div', { className: 'body' });
  readonly #chat: ChatThread;
  readonly #role: Message['role'];
  #shown: { part: MessagePart; view: PartView | undefined }[] = [];

  constructor(chat: ChatThread, role: Message['role']) {
    this.#chat = chat;
    this.#role = role;
  }

  /** What a screen reader is told: the text, and any question that waits for an answer. */
  get spoken(): string {
    const lines = this.#shown.flatMap(({ part, view }) => {
      if (view instanceof ToolView) return [view.summary];
      return part.type === 'text' ? [view?.element.textContent] : [];
    });
    return lines.join(' ');
  }

  update(parts: readonly MessagePart[]): void {
    this.#shown = parts.map((part, index) => {
      const before = this.#shown[index];
      const view = before?.part.type === part.type ? before.view : this.#viewFor(part);
      if (before?.part !== part) view?.update(part);
      return { part, view };
    });
    setChildren(
      this.element,
      this.#shown.flatMap(({ view }) => view?.element ?? []),
    );
  }

  #viewFor({ type }: MessagePart): PartView | undefined {
    if (type === 'text') {
      const draw = this.#role === 'user' ? String : renderMarkdown;
      return redrawn(el('div', { className: 'text' }), (part) => draw(String(part.text)));
    }
    if (type === 'reasoning') return reasoningView();
    if (type === 'file') return redrawn(el('div', { className: 'attachment' }), drawFile);
    if (type.startsWith('source-')) return redrawn(el('p', { className: 'source' }), drawSource);
    if (type.startsWith('tool-') || type === 'dynamic-tool') return new ToolView(this.#chat);
    return undefined;
  }
}
