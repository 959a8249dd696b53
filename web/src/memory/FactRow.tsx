import { useMutation } from "@tanstack/react-query";
import { CircleOff, Pencil, Pin, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { changed, erased } from "../api/cache";
import { call } from "../api/http";
import type { Fact } from "../api/types";
import { shortened } from "../lib/format";
import { useKept } from "../lib/kept";
import type { Owner } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { ErrorNotice } from "../ui/States";
import { toast } from "../ui/Toasts";
import { CorrectFact, editOf, type Edit } from "./FactForms";
import { headline, keptSources, period, sourceLink } from "./wording";

const MOST_SOURCES = 4;

export function FactRow({ person, fact }: { person: Owner; fact: Fact }) {
  const [forgetting, setForgetting] = useState(false);
  const [edit, setEdit] = useKept<Edit | null>(["correction", person, fact.id], null, person.user);
  const correct = useRef<HTMLButtonElement>(null);
  const query = { ...person, id: fact.id };
  const pin = useMutation({
    mutationFn: () => call("PATCH", "fact", { query, body: { pinned: !fact.pinned } }),
    onSuccess: changed,
  });
  const end = useMutation({
    mutationFn: () => call("POST", "fact/end", { query }).then(changed),
    onSuccess: () => toast("It has ended. Under Changes, this can be undone."),
  });

  async function forget() {
    await call("DELETE", "fact", { query });
    toast("The fact is forgotten.");
    await erased();
  }

  function closeForm() {
    flushSync(() => setEdit(null));
    correct.current?.focus();
  }

  if (edit) return <CorrectFact person={person} fact={fact} edit={edit} onEdit={setEdit} onClose={closeForm} />;
  const isItsQuote = fact.category === "instructions" && [fact.text, `${fact.text}.`].includes(fact.quote);
  const sources = keptSources(fact).slice(0, MOST_SOURCES);
  return (
    <article className={`fact ${fact.status}`} aria-label={headline(fact)}>
      <div className="grow stack tight">
        <div className="row wrap">
          <strong>{headline(fact)}</strong>
          {fact.status !== "current" && (
            <span className={`badge ${fact.status === "ended" ? "" : "warn"}`}>{fact.status}</span>
          )}
          {fact.pinned && <span className="badge good">pinned</span>}
        </div>
        {fact.quote && !isItsQuote && (
          <blockquote className="quote" dir="auto">
            “{shortened(fact.quote, 400)}”
          </blockquote>
        )}
        {fact.ended_by && fact.ended_by !== fact.quote && (
          <p className="hint">
            Ended by “<bdi>{shortened(fact.ended_by, 400)}</bdi>”
          </p>
        )}
        <div className="row wrap hint">
          <span>{period(fact)}</span>
          {person.space && <span>Told by {fact.author ?? "the application"}</span>}
          {sources.map((id, index) => (
            <a key={id} href={sourceLink(person, fact, id)}>
              Source{sources.length > 1 && ` ${index + 1}`}
            </a>
          ))}
          {fact.origin === "manual" && <span>· {fact.corrected ? "Corrected" : "Entered"} by hand</span>}
          {fact.expired_sources.length > 0 && !sources.length && <span>· Its message has expired</span>}
        </div>
        <ErrorNotice error={pin.error ?? end.error} />
      </div>
      <div className="fact-actions">
        {fact.status !== "ended" && fact.category !== "events" && (
          <IconButton
            icon={CircleOff}
            label={fact.category === "instructions" ? "Withdraw" : "No longer true"}
            busy={end.isPending}
            onClick={() => end.mutate()}
          />
        )}
        <IconButton
          icon={Pin}
          label={fact.pinned ? "Unpin" : "Pin"}
          aria-pressed={fact.pinned}
          onClick={() => pin.mutate()}
        />
        <IconButton ref={correct} icon={Pencil} label="Correct" onClick={() => setEdit(editOf(fact))} />
        <IconButton icon={Trash2} label="Forget" onClick={() => setForgetting(true)} />
      </div>
      {forgetting && (
        <Confirm title="Forget this fact?" action="Forget" onSubmit={forget} onClose={() => setForgetting(false)}>
          <p>
            <strong>{headline(fact)}</strong>
          </p>
          <p className="muted">
            It is erased, and won’t be worked out again. Its words are kept out of prompts and summaries. The messages
            that told of it stay in the history until you delete them.
          </p>
        </Confirm>
      )}
    </article>
  );
}
