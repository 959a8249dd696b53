import { ListChecks, Plus } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import type { PageFact } from "../api/types";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { AddFact } from "./FactForms";
import { FactRow } from "./FactRow";
import { MOST_FACTS } from "./useFacts";

const ABOUT = "An instruction is a standing wish about how to answer, such as “Always answer in Dutch”.";

export function Instructions({ person }: { person: Owner }) {
  const found = useGet<PageFact>("facts", { ...person, category: "instructions", history: true, limit: MOST_FACTS });
  const [adding, setAdding] = useState(false);
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add an instruction
    </Button>
  );
  return (
    <>
      <Loaded query={found}>
        {({ items }) =>
          items.length ? (
            <>
              <div className="row wrap">
                <p className="grow muted about">{ABOUT}</p>
                {add}
              </div>
              {[...Map.groupBy(items, (fact) => (fact.status === "ended" ? "Withdrawn" : "In force"))]
                .toSorted()
                .map(([name, facts]) => (
                  <section key={name} className="card category" aria-label={name}>
                    <h2>{name}</h2>
                    {facts.map((fact) => (
                      <FactRow key={fact.id} person={person} fact={fact} />
                    ))}
                  </section>
                ))}
            </>
          ) : (
            <Empty icon={ListChecks} title="No instructions" actions={add}>
              {ABOUT}
            </Empty>
          )
        }
      </Loaded>
      {adding && <AddFact person={person} instruction onClose={() => setAdding(false)} />}
    </>
  );
}
