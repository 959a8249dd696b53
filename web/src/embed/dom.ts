/** Strings become text nodes, so nothing that is shown is ever parsed as HTML. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const ICONS = {
  chat: "M12 3.5c5 0 9 3.5 9 8s-4 8-9 8c-1.1 0-2.2-.2-3.2-.5L4 20.5l1.2-3.8C3.8 15.3 3 13.5 3 11.5c0-4.5 4-8 9-8z",
  close: "M6 6l12 12M18 6L6 18",
  stop: "M7 7h10v10H7z",
  send: "M12 19V5M6 11l6-6 6 6",
};

export function iconButton(icon: keyof typeof ICONS, label: string, className: string): HTMLButtonElement {
  const create = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [create("svg"), create("path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", ICONS[icon]);
  svg.append(path);
  return element("button", { type: "button", class: className, title: label, "aria-label": label }, svg);
}

export const textButton = (label: string, className: string) =>
  element("button", { type: "button", class: `text ${className}` }, label);
