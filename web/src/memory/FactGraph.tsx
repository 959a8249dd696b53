import { Waypoints } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import type { Fact, Graph } from "../api/types";
import { DAY, counted, day, isoDay } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import type { Person } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { FactRow } from "./FactRow";
import { GraphDrawing } from "./GraphDrawing";
import { keyOf } from "./graphLayout";
import { datesOf } from "./timelineLayout";

export function FactGraph({ person, facts }: { person: Person; facts: Fact[] }) {
  const related = facts.filter((fact) => fact.relation && fact.value);
  const subjects = [...new Set(related.map((fact) => fact.subject))].toSorted(
    (a, b) => Number(b === "user") - Number(a === "user"),
  );
  const [picked, setPicked] = useState("");
  const [chosen, setChosen] = useState<string | null>(null);
  const today = Math.floor(Date.now() / DAY);
  const [date, setDate] = useState(today);
  const asked = useDebounced(date, 60);
  const as_of = asked === today ? undefined : `${isoDay(asked * DAY)}T23:59:59Z`;
  const graph = useGet<Graph>("graph", { ...person, as_of, limit: 1000 }, { keepPrevious: true });

  const centre = subjects.includes(picked) ? picked : subjects[0];
  if (!centre)
    return (
      <Empty icon={Waypoints} title="Nothing is linked yet">
        People, places and things appear here once facts tie them together.
      </Empty>
    );

  const days = [today, ...datesOf(related).map((time) => Math.floor(time / DAY))];
  const shownDate = day(isoDay(date * DAY));
  const aboutChosen = related.filter((fact) => chosen === keyOf(fact.subject) || chosen === keyOf(fact.value));
  return (
    <>
      <div className="card graph">
        <div className="row wrap graph-tools">
          <p>
            <strong>{shownDate}</strong>
            <span className="hint">{graph.data && `${counted(graph.data.edges.length, "relation")} held`}</span>
          </p>
          <input
            type="range"
            aria-label="Date"
            aria-valuetext={shownDate}
            min={Math.min(...days) - 1}
            max={Math.max(...days)}
            value={date}
            onChange={(event) => setDate(Number(event.target.value))}
          />
          <Button disabled={date === today} onClick={() => setDate(today)}>
            Today
          </Button>
          <select
            className="input"
            aria-label="Centre of the graph"
            value={centre}
            onChange={(event) => setPicked(event.target.value)}
          >
            {subjects.map((subject) => (
              <option key={subject} value={subject}>
                Around {subject === "user" ? person.user : subject}
              </option>
            ))}
          </select>
        </div>
        <Loaded query={graph}>
          {({ edges }) => (
            <GraphDrawing
              key={centre}
              facts={related}
              holding={new Set(edges.map((edge) => edge.fact.id))}
              centre={centre}
              user={person.user}
              chosen={chosen}
              onChoose={setChosen}
            />
          )}
        </Loaded>
      </div>
      {aboutChosen.length ? (
        <section className="card category" aria-label="Facts about the chosen entity">
          {aboutChosen.slice(0, 50).map((fact) => (
            <FactRow key={fact.id} person={person} fact={fact} />
          ))}
        </section>
      ) : (
        <p className="hint">
          Move the slider to see what was true on another day. What didn’t hold then is faint. Choose a name for its
          facts.
        </p>
      )}
    </>
  );
}
