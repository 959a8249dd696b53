import { createElement, Fragment, memo, useState, type ReactElement } from "react";
import { number } from "../lib/format";
import { markdown } from "../lib/markdown";

const FIRST_SHOWN = 3_000;

export const Markdown = memo(function Markdown({ text, whole = false }: { text: string; whole?: boolean }) {
  const [opened, setOpened] = useState(false);
  const cut = !whole && !opened && text.length > FIRST_SHOWN;
  const parts = markdown<ReactElement>(cut ? `${text.slice(0, FIRST_SHOWN)}…` : text, createElement);
  return (
    <div className="markdown">
      {createElement(Fragment, null, ...parts)}
      {cut && (
        <button className="link" onClick={() => setOpened(true)}>
          Show all {number(text.length)} characters
        </button>
      )}
    </div>
  );
});
