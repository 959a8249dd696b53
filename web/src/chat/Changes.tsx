import type { Fact } from "../api/types";
import { hasParts, headline, memoryLink, period, sourceLink, topic } from "../memory/wording";
import type { Owner } from "../shell/session";

const MOST_CHAINS = 4;
const MOST_STEPS = 4;
const MOST_OTHERS = 6;
/** These cover unrelated matters, so even a lone value that holds need not follow one that ended. */
const BROAD = ["does", "uses", "has", "is", "likes", "dislikes", "wants", "detail"];

/** Where several values hold at once, as hobbies do, only one that was told with an ending is part of a change. */
function withoutBystanders(values: Fact[]): Fact[] {
  const isBroad = BROAD.includes(values[0]?.relation ?? "");
  if (!isBroad && values.filter(({ status }) => status === "current").length < 2) return values;
  const ends = (fact: Fact) => (old: Fact) =>
    old.ended_by?.includes(fact.text) || (old.invalid_at && old.invalid_at === fact.valid_at);
  return values.filter((fact) => fact.status !== "current" || values.some(ends(fact)));
}

/** For each thing that has changed or is about to: its values, in order. */
function chains(facts: Fact[]): Fact[][] {
  const related = facts.filter(hasParts);
  const start = (fact: Fact) => (fact.valid_at ? Date.parse(fact.valid_at) : fact.status === "planned" ? Infinity : 0);
  return [...Map.groupBy(related, topic).values()]
    .map(withoutBystanders)
    .filter((chain) => chain.some(({ status }) => status === "ended" || (status !== "current" && chain.length > 1)))
    .map((chain) => chain.toSorted((a, b) => start(a) - start(b)).slice(-MOST_STEPS))
    .toSorted((a, b) => b.length - a.length)
    .slice(0, MOST_CHAINS);
}

export function Changes({ person, facts }: { person: Owner; facts: Fact[] }) {
  const changed = chains(facts);
  const others = facts.filter((fact) => fact.status === "current" && !changed.some((chain) => chain.includes(fact)));
  const link = (fact: Fact) => sourceLink(person, fact) ?? memoryLink(person);
  return (
    <>
      <section className="stack">
        <div>
          <h2 className="clip">What changed{person.space && ` in ${person.space}`}</h2>
          <p className="hint">
            {changed.length
              ? "A new fact ends the old one, and both keep their dates."
              : "Nothing yet. When a home or a job changes, the old fact ends and the new one begins here."}
          </p>
        </div>
        {changed.map((chain) => (
          <div className="card chain" key={topic(chain[0]!)}>
            <h3 className="eyebrow">{topic(chain[0]!)}</h3>
            <ol>
              {chain.map((fact) => (
                <li key={fact.id} className={fact.status}>
                  <a href={link(fact)} title={fact.quote}>
                    <strong>{fact.value}</strong>
                    <span className="hint">{period(fact)}</span>
                  </a>
                </li>
              ))}
            </ol>
          </div>
        ))}
        {facts.some(({ status }) => status === "ended") && (
          <a href={memoryLink(person, "changes")}>See what ended what, or undo it →</a>
        )}
      </section>
      {others.length > 0 && (
        <section className="sources">
          <h2>Also true now</h2>
          {others.slice(0, MOST_OTHERS).map((fact) => (
            <a key={fact.id} href={link(fact)} title={fact.quote}>
              {headline(fact)}
            </a>
          ))}
        </section>
      )}
      {facts.length > 0 && <a href={memoryLink(person)}>See all that is remembered →</a>}
    </>
  );
}
