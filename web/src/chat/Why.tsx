import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import { textOf } from "../api/content";
import { useSent, type Sent } from "../api/sent";
import type { EarlierContext, Message } from "../api/types";
import { counted, number } from "../lib/format";
import { plainly } from "../lib/plainly";
import type { Owner } from "../shell/session";
import { Meter } from "../ui/Meter";
import { Loaded, Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Sources } from "./Sources";

type Size = Pick<EarlierContext, "tokens" | "budget">;

/** Any caller can write metadata, so its shape is checked. */
function sizeOf(message: Message): Size | null {
  const { tokens, budget } = (message.metadata.context ?? {}) as Partial<Size>;
  return typeof tokens === "number" ? { tokens, budget: typeof budget === "number" ? budget : null } : null;
}

/** The panel opens at the foot of the chat, and grows as its sources arrive. */
function keepInView(panel: HTMLDivElement) {
  const observer = new ResizeObserver(() => panel.scrollIntoView({ block: "nearest" }));
  observer.observe(panel);
  return () => observer.disconnect();
}

/** Under a reply that a flow wrote: what memory put in its prompt. */
export function Why({ person, message }: { person: Owner; message: Message }) {
  const [open, setOpen] = useState(false);
  const size = sizeOf(message);
  if (!size) return null;
  const { tokens, budget } = size;
  return (
    <div className="why">
      <button className="why-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <strong>Why this answer</strong>
        <span>
          {budget ? `${number(tokens)} of ${number(budget)} tokens` : `${counted(tokens, "token")}, no budget`}
        </span>
      </button>
      {open && (
        <div className="card why-body" ref={keepInView}>
          {!!budget && <Meter label="Share of the token budget" fraction={tokens / budget} />}
          <Explanation person={person} message={message} />
        </div>
      )}
    </div>
  );
}

function Explanation({ person, message }: { person: Owner; message: Message }) {
  const [tab, setTab] = useState<"sources" | "prompt">("sources");
  const kept = useGet<EarlierContext>("message/context", { ...person, id: message.id });
  const sent = useSent().get(message.id);
  return (
    <>
      <Tabs
        label="Why this answer"
        tabs={{ sources: "Sources", prompt: "Exact context" }}
        value={tab}
        onChange={setTab}
      />
      {sent?.context.notes.map((note) => (
        <Notice key={note} tone="warn">
          {plainly(note)}
        </Notice>
      ))}
      <div className="why-scroll" role="tabpanel" tabIndex={0}>
        {tab === "prompt" ? (
          <Prompt sent={sent} quoted={!!message.metadata.quoted_from_memory} />
        ) : (
          <Loaded query={kept}>
            {(context) => (
              <Sources
                person={person}
                conversation={message.conversation}
                kept={context}
                live={sent?.context.sources ?? []}
              />
            )}
          </Loaded>
        )}
      </div>
    </>
  );
}

function Prompt({ sent, quoted }: { sent: Sent | undefined; quoted: boolean }) {
  if (!sent) {
    return (
      <p className="muted">
        The exact text is shown only in the tab that asked, until it is reloaded or something is erased. The server
        keeps just the list of sources, so that no copy outlives an erasure.
      </p>
    );
  }
  return (
    <div className="stack">
      {quoted && <p className="hint">No model was called. This is what one would have been sent.</p>}
      {sent.prompt.map(({ role, content }, index) => (
        <div key={index}>
          <p className="eyebrow">{String(role)}</p>
          <pre>{textOf(content as Message["content"])}</pre>
        </div>
      ))}
    </div>
  );
}
