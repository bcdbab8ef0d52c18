type Tags = HTMLElementTagNameMap;

/** Makes an element. Strings among its children are text, never markup. */
export function el<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

type OnClick = (event: MouseEvent) => unknown;

export function button(className: string, onclick: OnClick, ...children: (Node | string)[]) {
  return el('button', { type: 'button', className, onclick }, ...children);
}

/** Ignores the second half of a double click, and any click while the work is under way. */
export function oneAtATime(work: () => unknown): OnClick {
  let isBusy = false;
  return async ({ detail: clicks }) => {
    if (isBusy || clicks > 1) return;
    isBusy = true;
    try {
      await work();
    } finally {
      isBusy = false;
    }
  };
}

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element as Type;
}

/** Leaves the same text alone, so that a live region does not repeat itself. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Like `replaceChildren`, but children that stay are not detached, and so keep the focus. */
export function setChildren(parent: HTMLElement, children: HTMLElement[]): void {
  const wanted = new Set<Element>(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  for (const [index, child] of children.entries()) {
    const present = parent.children[index] ?? null;
    if (present !== child) parent.insertBefore(child, present);
  }
}

/** Tells a screen reader. */
export function announce(text: string): void {
  const announcer = byId('announcer');
  announcer.append(el('span', {}, `${text} `));
  if (announcer.children.length > 4) announcer.firstChild?.remove();
}

/** A button whose face is a symbol, or too short to say what it acts on. */
export function labelled(label: string, control: HTMLButtonElement): HTMLButtonElement {
  return Object.assign(control, { ariaLabel: label, title: label });
}

/** Enter submits. With Shift it adds a line, and in an input method it picks a candidate. */
export const isSubmitKey = (event: KeyboardEvent): boolean =>
  event.key === 'Enter' && !event.shiftKey && !event.isComposing;
