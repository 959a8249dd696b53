import { Trash2 } from "lucide-react";
import { useState } from "react";
import { erased } from "../api/cache";
import { senderOf, textOf } from "../api/content";
import { call } from "../api/http";
import type { Message } from "../api/types";
import { Why } from "../chat/Why";
import { clock, shortened } from "../lib/format";
import { amend } from "../lib/route";
import type { Owner } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Markdown } from "../ui/Markdown";
import { toast } from "../ui/Toasts";

// What nearly every message is tagged with says nothing.
const UNREMARKABLE = ["other", "neutral", "casual"];
const TONES: Record<string, string> = { positive: "good", negative: "bad" };

export function MessageView({ person, message, marked }: { person: Owner; message: Message; marked: boolean }) {
  const [deleting, setDeleting] = useState(false);
  const text = textOf(message.content);

  async function remove() {
    await call("DELETE", "message", { query: { ...person, id: message.id } });
    toast("The message is deleted.");
    if (marked) amend({ message: undefined, conversation: message.conversation });
    await erased();
  }

  return (
    <article
      className={`message ${message.role === "user" ? "own" : ""} ${marked ? "marked" : ""}`}
      aria-current={marked || undefined}
    >
      <header className="row">
        <strong className="clip">{senderOf(message, person)}</strong>
        <time className="hint nowrap" title={message.at ?? undefined}>
          {clock(message.at)}
        </time>
        <span className="row grow tags">
          {Object.entries(message.tags)
            .filter(([, value]) => !UNREMARKABLE.includes(value))
            .map(([name, value]) => (
              <span key={name} className={`badge ${name === "sentiment" ? TONES[value] : ""}`} title={name}>
                {value}
              </span>
            ))}
        </span>
        <IconButton icon={Trash2} label="Delete the message" onClick={() => setDeleting(true)} />
      </header>
      <Markdown text={text} />
      {message.tool_calls && (
        <details>
          <summary className="hint">Tool calls</summary>
          <pre>{JSON.stringify(message.tool_calls, null, 2)}</pre>
        </details>
      )}
      <Why person={person} message={message} />
      {deleting && (
        <Confirm title="Delete this message?" action="Delete" onSubmit={remove} onClose={() => setDeleting(false)}>
          <blockquote className="quote">“{shortened(text, 200)}”</blockquote>
          <p className="muted">It is erased, with the facts and summaries that came from it. It can’t be undone.</p>
        </Confirm>
      )}
    </article>
  );
}
