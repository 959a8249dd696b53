/** The Markdown that chat replies use: lists, code, bold, italics and links. An image is shown as a link. */
import { element } from "./dom";

// Every repeat is bounded, so the time stays linear in the text's length.
const INLINE =
  /`([^`\n]{1,500})`|\*\*([^*\n]{1,500})\*\*|\*([^*\s][^*\n]{0,500})\*|!?\[([^[\]\n]{1,200})\]\((https?:\/\/[^\s()]{1,2000})\)/g;
const ITEM = /^ {0,8}(?:[-*+]|(\d{1,6})[.)]) +/;
const HEADING = /^#{1,6} +/;

function inline(text: string): DocumentFragment {
  const parts = new DocumentFragment();
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, code, bold, italic, label, href] = match;
    const made = href
      ? element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" }, label!)
      : element(code ? "code" : bold ? "strong" : "em", {}, (code ?? bold ?? italic)!);
    parts.append(text.slice(end, match.index), made);
    end = match.index + whole.length;
  }
  parts.append(text.slice(end));
  return parts;
}

export function markdown(text: string): DocumentFragment {
  const blocks = new DocumentFragment();
  const open = (block: HTMLElement) => blocks.appendChild(block);
  let code: HTMLElement | null = null;
  for (const line of text.split("\n")) {
    const item = ITEM.exec(line);
    if (line.trimStart().startsWith("```")) code = code ? null : open(element("pre"));
    else if (code) code.append(`${line}\n`);
    else if (item) {
      const tag = item[1] ? "ol" : "ul";
      const list =
        blocks.lastElementChild?.localName === tag
          ? blocks.lastElementChild
          : open(element(tag, item[1] ? { start: item[1] } : {}));
      list.append(element("li", {}, inline(line.slice(item[0].length))));
    } else if (HEADING.test(line)) open(element("p", {}, element("strong", {}, inline(line.replace(HEADING, "")))));
    else if (line.trim()) open(element("p", {}, inline(line)));
  }
  return blocks;
}
