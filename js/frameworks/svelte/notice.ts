// Attachments, as a component would need compiling by every app's bundler.

import * as dom from '../notice/dom.js';
import type { MessageNoticeProps, VersionPickerProps } from '../notice/markup.js';

type Attachment = (element: HTMLElement) => void;

/** Svelte attaches anew at each change of the props, and the elements have to outlast that. */
function attachmentOf<Props>(show: (element: HTMLElement, props: Props) => dom.View<Props>) {
  const views = new WeakMap<HTMLElement, dom.View<Props>>();
  return (props: Props): Attachment =>
    (element) => {
      const view = views.get(element);
      if (view) view.update(props);
      else views.set(element, show(element, props));
    };
}

/** Says if a message is not whole or not saved, with the actions that can work. */
export const messageNotice: (props: MessageNoticeProps) => Attachment =
  /* @__PURE__ */ attachmentOf(dom.messageNotice);

/** Arrows between a message's versions, if it has several. */
export const versionPicker: (props: VersionPickerProps) => Attachment =
  /* @__PURE__ */ attachmentOf(dom.versionPicker);
