import { CalendarRange } from "lucide-react";
import { useState } from "react";
import type { Fact } from "../api/types";
import { counted } from "../lib/format";
import { useWidth } from "../lib/hooks";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty } from "../ui/States";
import { FactRow } from "./FactRow";
import { isDated, layOutTimeline } from "./timelineLayout";
import { headline, period } from "./wording";

const LANE = 30;
// The room that the axis needs for a date, and for the word “Today”.
const LABEL = 64;
const TODAY = 44;
const AT_A_TIME = 120;

export function Timeline({ person, facts }: { person: Owner; facts: Fact[] }) {
  const [measure, width] = useWidth();
  const [chosen, setChosen] = useState<string | null>(null);
  const [shown, setShown] = useState(AT_A_TIME);
  const dated = facts.filter(isDated);
  if (!dated.length)
    return (
      <Empty icon={CalendarRange} title="Nothing has a date yet">
        Facts are drawn here from the day that they became true.
      </Empty>
    );

  const { rows, ticks, today } = layOutTimeline(dated.slice(0, shown), width, Date.now());
  return (
    <>
      <div className="row wrap hint legend">
        <span className="grow">Choose a bar to see its quote.</span>
        <span>
          <i className="bar current" /> True now
        </span>
        <span>
          <i className="bar ended" /> Ended
        </span>
        <span>
          <i className="bar planned" /> Planned
        </span>
      </div>
      <div className="card timeline">
        <div className="timeline-row axis" aria-hidden>
          <span />
          <div ref={measure}>
            {ticks
              .filter(({ left }) => left < width - LABEL && Math.abs(left + LABEL / 2 - today) > LABEL / 2 + TODAY / 2)
              .map(({ left, label }) => (
                <span key={label} style={{ left }}>
                  {label}
                </span>
              ))}
            <strong style={{ left: today }}>Today</strong>
          </div>
        </div>
        {width > 0 &&
          rows.map(({ name, marks, lanes }) => {
            const fact = marks.find((mark) => mark.fact.id === chosen)?.fact;
            return (
              <section key={name} className="timeline-row" aria-label={name}>
                <h2>{name}</h2>
                <div style={{ height: lanes * LANE + 8 }}>
                  {ticks.map(({ left }) => (
                    <i key={left} className="rule" style={{ left }} />
                  ))}
                  <i className="rule today" style={{ left: today }} />
                  {marks.map(({ fact, label, left, width, lane, labelAt }) => (
                    <button
                      key={fact.id}
                      className={`bar ${fact.status} ${labelAt} ${fact.category === "events" ? "event" : ""}`}
                      style={{ left, width, top: lane * LANE + 7 }}
                      aria-label={`${headline(fact)}, ${period(fact)}`}
                      aria-expanded={fact.id === chosen}
                      title={period(fact)}
                      onClick={() => setChosen(fact.id === chosen ? null : fact.id)}
                    >
                      <span>{label}</span>
                    </button>
                  ))}
                </div>
                {fact && <FactRow key={fact.id} person={person} fact={fact} />}
              </section>
            );
          })}
      </div>
      {dated.length > shown && <Button onClick={() => setShown(shown + AT_A_TIME)}>Show more</Button>}
      {dated.length < facts.length && (
        <p className="hint">Not drawn: {counted(facts.length - dated.length, "fact")} with no date.</p>
      )}
    </>
  );
}
