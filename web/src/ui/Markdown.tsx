/**
 * Markdown as React elements. No string is ever handed to the browser as HTML: markup stays text, an image becomes
 * a link that loads nothing, and only web and mail addresses are linked.
 */
import { Lexer, type MarkedToken, type Token } from "marked";
import { Fragment, memo, useState, type ReactNode } from "react";
import { number } from "../lib/format";

// Parsing is not linear on every input, so what is longer than this is shown as plain text.
const MOST_PARSED = 12_000;
const FIRST_SHOWN = 3_000;
const MOST_DEPTH = 12;
const LINKABLE = /^(https?:\/\/|mailto:)/i;

function link(address: string, label: ReactNode): ReactNode {
  if (!LINKABLE.test(address)) return label;
  return (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer nofollow">
      {label}
    </a>
  );
}

function render(token: MarkedToken, depth: number): ReactNode {
  if (depth > MOST_DEPTH) return token.raw;
  const inner = (tokens: Token[]) => renderAll(tokens, depth + 1);
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p dir="auto">{inner(token.tokens)}</p>;
    case "heading":
      return (
        <p dir="auto">
          <strong>{inner(token.tokens)}</strong>
        </p>
      );
    case "text":
      return token.tokens ? inner(token.tokens) : token.raw;
    case "escape":
      return token.text;
    case "strong":
      return <strong>{inner(token.tokens)}</strong>;
    case "em":
      return <em>{inner(token.tokens)}</em>;
    case "del":
      return <del>{inner(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre>{token.text}</pre>;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "blockquote":
      return <blockquote>{inner(token.tokens)}</blockquote>;
    case "link":
      return link(token.href, inner(token.tokens));
    case "image":
      return link(token.href, `[image${token.text ? `: ${token.text}` : ""}]`);
    case "list": {
      const items = token.items.map((item, index) => <li key={index}>{inner(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell, index) => (
                <th key={index}>{inner(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row, line) => (
              <tr key={line}>
                {row.map((cell, index) => (
                  <td key={index}>{inner(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    default:
      return depth ? token.raw : <p>{token.raw.trimEnd()}</p>;
  }
}

function renderAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{render(token as MarkedToken, depth)}</Fragment>);
}

function formatted(text: string): ReactNode {
  try {
    if (text.length <= MOST_PARSED) return renderAll(Lexer.lex(text), 0);
  } catch {
    // Thousands of nested quotes overflow the parser's stack. The text is still worth showing.
  }
  return <p dir="auto">{text}</p>;
}

export const Markdown = memo(function Markdown({ text, whole = false }: { text: string; whole?: boolean }) {
  const [opened, setOpened] = useState(false);
  const cut = !whole && !opened && text.length > FIRST_SHOWN;
  return (
    <div className="markdown">
      {formatted(cut ? `${text.slice(0, FIRST_SHOWN)}…` : text)}
      {cut && (
        <button className="link" onClick={() => setOpened(true)}>
          Show all {number(text.length)} characters
        </button>
      )}
    </div>
  );
});
