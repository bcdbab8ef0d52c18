// The notice and the version picker for a page with no framework.

import {
  LIVE_REGION,
  type Make,
  type MessageNoticeProps,
  makeNotice,
  makeVersionPicker,
  type VersionPickerProps,
} from './markup.js';

export interface View<Props> {
  update(props: Props): void;
}

/** Keeps a message's notice in this element. */
export function messageNotice(
  element: HTMLElement,
  props: MessageNoticeProps,
): View<MessageNoticeProps> {
  setAttributes(element, LIVE_REGION);
  return show(element, makeNotice, props);
}

/** Keeps the arrows between a message's versions in this element, if it has several. */
export function versionPicker(
  element: HTMLElement,
  props: VersionPickerProps,
): View<VersionPickerProps> {
  return show(element, makeVersionPicker, props);
}

function show<Props extends MessageNoticeProps | VersionPickerProps>(
  element: HTMLElement,
  render: (make: Make<HTMLElement>, props: Props) => HTMLElement[],
  first: Props,
): View<Props> {
  let shown: { props: Props; markup: string } | undefined;
  function update(props: Props): void {
    const children = render(makeElement, props);
    const markup = children.map((child) => child.outerHTML).join('');
    const isForSame =
      shown?.props.chat === props.chat && shown.props.message.id === props.message.id;
    // New elements would be read out again.
    if (isForSame && shown?.markup === markup) return;
    shown = { props, markup };
    const buttons = () => [...element.querySelectorAll('button')];
    const focused = buttons().find((button) => button === document.activeElement);
    element.replaceChildren(...children);
    buttons()
      .find((button) => button.textContent === focused?.textContent)
      ?.focus();
  }
  update(first);
  return { update };
}

const makeElement: Make<HTMLElement> = (tag, { key: _, onClick, ...attributes }, ...children) => {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  if (onClick) element.addEventListener('click', onClick as EventListener);
  element.append(...children);
  return element;
};

function setAttributes(element: HTMLElement, attributes: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined)
      element.setAttribute(name === 'className' ? 'class' : name, `${value}`);
  }
}
