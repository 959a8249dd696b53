import { Waypoints } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import type { Fact, Graph } from "../api/types";
import { counted } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { nameOf, type Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { FactRow } from "./FactRow";
import { GraphDrawing } from "./GraphDrawing";
import { keyOf } from "./graphLayout";
import { momentsOf } from "./moments";
import { hasParts } from "./wording";

export function FactGraph({ person, facts }: { person: Owner; facts: Fact[] }) {
  const related = facts.filter(hasParts);
  const subjects = [...new Set(related.map((fact) => fact.subject))].toSorted(
    (a, b) => Number(b === "user") - Number(a === "user"),
  );
  const [picked, setPicked] = useState("");
  const [chosen, setChosen] = useState<string | null>(null);
  // With no moment, it is now.
  const [moment, setMoment] = useState<string>();
  const as_of = useDebounced(moment, 60);
  const graph = useGet<Graph>("graph", { ...person, as_of, limit: 1000 }, { keepPrevious: true });

  const centre = subjects.includes(picked) ? picked : subjects[0];
  if (!centre)
    return (
      <Empty icon={Waypoints} title="Nothing is linked yet">
        People, places and things appear here once facts tie them together.
      </Empty>
    );

  const moments = momentsOf(related, Date.now());
  const place = moments.findIndex(({ at }) => at === (moments.some(({ at }) => at === moment) ? moment : undefined));
  const shownDate = moments[place]!.label;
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
            max={moments.length - 1}
            value={place}
            onChange={(event) => setMoment(moments[Number(event.target.value)]!.at)}
          />
          <Button disabled={!moment} onClick={() => setMoment(undefined)}>
            Now
          </Button>
          <select
            className="input"
            aria-label="Centre of the graph"
            value={centre}
            onChange={(event) => setPicked(event.target.value)}
          >
            {subjects.map((subject) => (
              <option key={subject} value={subject}>
                Around {subject === "user" ? nameOf(person) : subject}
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
              user={nameOf(person)}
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
          Each step of the slider is a moment at which something began or ended. What didn’t hold then is faint. Choose
          a name for its facts.
        </p>
      )}
    </>
  );
}
