import { BookUser, Plus, Search } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import type { Fact, PageFact } from "../api/types";
import { SummaryCard } from "../conversations/SummaryCard";
import { capitalised } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { useKept } from "../lib/kept";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Check } from "../ui/Field";
import { SearchBox } from "../ui/SearchBox";
import { Empty, Loaded } from "../ui/States";
import { AddFact, CATEGORIES } from "./FactForms";
import { FactRow } from "./FactRow";

const AT_A_TIME = 25;

export function Facts({ person, facts }: { person: Owner; facts: Fact[] }) {
  const [typed, setTyped] = useKept(["fact search"], "");
  const [withEnded, setWithEnded] = useState(true);
  const [adding, setAdding] = useState(false);
  const query = useDebounced(typed.trim());
  const found = useGet<PageFact>(
    "facts",
    { ...person, query, history: true },
    { enabled: !!query, keepPrevious: true },
  );
  const list = (all: Fact[]) => (
    <Categories
      person={person}
      facts={all.filter((fact) => withEnded || fact.status !== "ended")}
      searching={!!query}
    />
  );
  return (
    <>
      <div className="row wrap fact-tools">
        <SearchBox label="Search facts" value={typed} onChange={setTyped} />
        <Check label="Show what has ended" checked={withEnded} onChange={setWithEnded} />
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a fact
        </Button>
      </div>

      {query ? <Loaded query={found}>{({ items }) => list(items)}</Loaded> : list(facts)}
      {!query && <SummaryCard person={person} />}
      {adding && <AddFact person={person} onClose={() => setAdding(false)} />}
    </>
  );
}

function Categories({ person, facts, searching }: { person: Owner; facts: Fact[]; searching: boolean }) {
  if (!facts.length) {
    return searching ? (
      <Empty icon={Search} title="No fact matches" />
    ) : (
      <Empty icon={BookUser} title="No facts yet">
        {person.space
          ? "A fact is something that a member shares, such as “Our office is in Leeds”."
          : "A fact is something that a person tells about their life, such as “I live in Ghent”."}
      </Empty>
    );
  }
  const groups = Map.groupBy(facts, (fact) => fact.category);
  const names = [...new Set([...CATEGORIES, ...groups.keys()])].filter((name) => groups.has(name));
  return (
    <div className="categories">
      {names.map((name) => (
        <Category key={name} name={name} person={person} facts={groups.get(name)!} />
      ))}
    </div>
  );
}

function Category({ name, person, facts }: { name: string; person: Owner; facts: Fact[] }) {
  const [shown, setShown] = useState(AT_A_TIME);
  const endedLast = facts.toSorted((a, b) => Number(a.status === "ended") - Number(b.status === "ended"));
  return (
    <section className="card category" aria-label={capitalised(name)}>
      <h2 className="row">
        {capitalised(name)} <span className="badge">{facts.length}</span>
      </h2>
      {endedLast.slice(0, shown).map((fact) => (
        <FactRow key={fact.id} person={person} fact={fact} />
      ))}
      {facts.length > shown && (
        <Button tone="quiet" onClick={() => setShown(shown + 4 * AT_A_TIME)}>
          Show more
        </Button>
      )}
    </section>
  );
}
