import { useMutation } from "@tanstack/react-query";
import { ArrowRight, History, Undo2 } from "lucide-react";
import { useState } from "react";
import { changed, useGet } from "../api/cache";
import { senderOf } from "../api/content";
import { call } from "../api/http";
import type { PageToldChange, ToldChange } from "../api/types";
import { clock, day, number, shortened } from "../lib/format";
import { href } from "../lib/route";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, ErrorNotice, Loaded } from "../ui/States";
import { toast } from "../ui/Toasts";
import { headline } from "./wording";

const AT_A_TIME = 50;
const MOST = 1000;

export function ChangeList({ person }: { person: Owner }) {
  const [limit, setLimit] = useState(AT_A_TIME);
  const changes = useGet<PageToldChange>("changes", { ...person, limit }, { keepPrevious: true });
  return (
    <Loaded query={changes}>
      {({ items, next }) =>
        items.length ? (
          <>
            <p className="muted">
              What ended what, the latest first. Undo one that is wrong, and the fact holds again.
            </p>
            <section className="card category" aria-label="Changes">
              {items.map((change) => (
                <Row key={change.ended.id} person={person} change={change} />
              ))}
            </section>
            {next && limit < MOST && <Button onClick={() => setLimit(Math.min(limit * 4, MOST))}>Show more</Button>}
            {next && limit === MOST && <p className="hint">These are the latest {number(MOST)}.</p>}
          </>
        ) : (
          <Empty icon={History} title="Nothing has changed yet">
            When later words end a fact, both are shown here.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Row({ person, change }: { person: Owner; change: ToldChange }) {
  const { ended, successor, words, source, said_at, role, speaker, author } = change;
  const undo = useMutation({
    mutationFn: () => call("POST", "fact/reopen", { query: { ...person, id: ended.id } }).then(changed),
    onSuccess: () => toast("The change is undone."),
  });
  const who = role
    ? `Said by ${senderOf({ role, speaker, author }, person)}`
    : source
      ? "Its message has expired"
      : "By hand";
  return (
    <article className="fact change" aria-label={headline(ended)}>
      <div className="grow stack tight">
        <div className="row wrap">
          <del className="muted">{headline(ended)}</del>
          <ArrowRight role="img" aria-label="became" />
          <strong>{successor ? headline(successor) : "No longer true"}</strong>
        </div>
        {words && (
          <blockquote className="quote" dir="auto">
            “{shortened(words, 400)}”
          </blockquote>
        )}
        <div className="row wrap hint">
          <span>
            {who} · {day(said_at)} {clock(said_at)}
          </span>
          {source && role && <a href={href("conversations", { ...person, message: source })}>Source</a>}
        </div>
        <ErrorNotice error={undo.error} />
      </div>
      <Button tone="quiet" icon={Undo2} busy={undo.isPending} onClick={() => undo.mutate()}>
        Undo
      </Button>
    </article>
  );
}
