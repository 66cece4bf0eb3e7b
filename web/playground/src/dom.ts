// Every element is made here, and a string only ever becomes a text node.

export type Child = Node | string | false | undefined;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function button(className: string, action: () => void, ...children: Child[]): HTMLElement {
  const element = h("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

export const element = (id: string): HTMLElement => byId(id, HTMLElement);

/** What stands in a pane that has nothing to show. */
export const placeholder = (...children: Child[]): HTMLElement => h("div", "empty", ...children);

/** A large module has tens of thousands of rows, and laying them all out would freeze the page. */
const PAGE = 200;

/** Puts the first items into `list`, and gives the button that adds more. */
export function paged<T>(list: Element, items: readonly T[], make: (item: T) => Node): HTMLElement {
  const showMore = () => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + PAGE).map(make));
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${left} left)`;
    more.hidden = left === 0;
  };
  const more = button("more", showMore);
  showMore();
  return more;
}
