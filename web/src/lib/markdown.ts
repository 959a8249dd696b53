/**
 * Markdown as elements, for the app and the embedded chat. No string is ever handed to the browser as HTML: markup
 * stays text, an image becomes a link that loads nothing, and only web and mail addresses are linked.
 */
import { Lexer, type MarkedToken, type Token } from "marked";

// Parsing is not linear on every input, so what is longer than this is shown as plain text.
const MOST_PARSED = 12_000;
const MOST_DEPTH = 12;
const LINKABLE = /^(https?:\/\/|mailto:)/i;
const AUTO = { dir: "auto" };

type Make<E> = (tag: keyof HTMLElementTagNameMap, attributes: Record<string, string>, ...children: (E | string)[]) => E;

export function markdown<E>(text: string, make: Make<E>): (E | string)[] {
  type Parts = (E | string)[];

  function link(href: string, label: Parts): Parts {
    if (!LINKABLE.test(href)) return label;
    return [make("a", { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" }, ...label)];
  }

  function render(token: MarkedToken, depth: number): E | string | Parts {
    if (depth > MOST_DEPTH) return token.raw;
    const inner = ({ tokens }: { tokens: Token[] }) => renderAll(tokens, depth + 1);
    const row = (tag: "th" | "td", cells: { tokens: Token[] }[]) =>
      make("tr", {}, ...cells.map((cell) => make(tag, {}, ...inner(cell))));
    switch (token.type) {
      case "space":
        return [];
      case "paragraph":
        return make("p", AUTO, ...inner(token));
      case "heading":
        return make("p", AUTO, make("strong", {}, ...inner(token)));
      case "text":
        return token.tokens ? inner({ tokens: token.tokens }) : token.raw;
      case "escape":
        return token.text;
      case "strong":
      case "em":
      case "del":
      case "blockquote":
        return make(token.type, {}, ...inner(token));
      case "codespan":
        return make("code", {}, token.text);
      case "code":
        return make("pre", {}, token.text);
      case "br":
      case "hr":
        return make(token.type, {});
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "link":
        return link(token.href, inner(token));
      case "image":
        return link(token.href, [`[image${token.text ? `: ${token.text}` : ""}]`]);
      case "list": {
        const items = token.items.map((item) => make("li", {}, ...inner(item)));
        return token.ordered ? make("ol", { start: String(token.start || 1) }, ...items) : make("ul", {}, ...items);
      }
      case "table": {
        const body = make("tbody", {}, ...token.rows.map((cells) => row("td", cells)));
        return make("table", {}, make("thead", {}, row("th", token.header)), body);
      }
      default:
        return depth ? token.raw : make("p", {}, token.raw.trimEnd());
    }
  }

  function renderAll(tokens: Token[], depth: number): Parts {
    return tokens.flatMap((token) => render(token as MarkedToken, depth));
  }

  try {
    if (text.length <= MOST_PARSED) return renderAll(Lexer.lex(text), 0);
  } catch {
    // Thousands of nested quotes overflow the parser's stack. The text is still worth showing.
  }
  return [make("p", AUTO, text)];
}
