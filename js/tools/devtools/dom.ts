/** Makes an element. Strings among its children are text, never markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | undefined> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value ?? '');
  element.append(...children);
  return element;
}

/** Leaves rows that have not changed alone, so that a selection or a screen reader keeps its place. */
export function setRows(list: HTMLElement, rows: HTMLElement[]): void {
  for (const [index, row] of rows.entries()) {
    const shown = list.children[index];
    if (!shown) list.append(row);
    else if (!shown.isEqualNode(row)) shown.replaceWith(row);
  }
  while (list.children.length > rows.length) list.lastElementChild?.remove();
}
