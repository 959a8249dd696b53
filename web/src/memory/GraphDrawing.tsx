import type { Fact } from "../api/types";
import { counted, shortened } from "../lib/format";
import { useWidth } from "../lib/hooks";
import { NODE, connector, elbow, keyOf, layOutColumn, layOutGraph } from "./graphLayout";
import { relationName } from "./wording";

// Any smaller, and the names are hard to read.
const LEAST_SCALE = 0.8;

interface Props {
  facts: Fact[];
  /** The ids of the facts that hold on the chosen date. */
  holding: Set<string>;
  centre: string;
  user: string;
  chosen: string | null;
  onChoose: (key: string | null) => void;
}

export function GraphDrawing({ facts, holding, centre, user, chosen, onChoose }: Props) {
  const [measure, room] = useWidth();
  const wide = layOutGraph(facts, centre);
  const fits = !room || wide.width * LEAST_SCALE <= room;
  const { entities, width, viewBox } = fits ? wide : layOutColumn(facts, centre);
  const connect = fits ? connector : elbow;
  const ends = (fact: Fact) => [keyOf(fact.subject), keyOf(fact.value)];
  const drawn = facts.filter((fact) => ends(fact).every((key) => entities.has(key)));
  const present = new Set(drawn.filter((fact) => holding.has(fact.id)).flatMap(ends));
  const links = Map.groupBy(drawn, (fact) => JSON.stringify(ends(fact).toSorted()));
  return (
    <>
      <div className="graph-drawing" ref={measure}>
        <svg viewBox={viewBox} style={{ maxWidth: width }} role="group" aria-label="Graph">
          <marker id="arrow" markerWidth={5} markerHeight={5} refX={5} refY={2.5} orient="auto-start-reverse">
            <path d="M0,0 L5,2.5 L0,5 z" />
          </marker>
          {[...links].map(([key, between]) => {
            const held = between.find((fact) => holding.has(fact.id));
            const fact = held ?? between[0]!;
            const { path, reversed, x, y, anchor } = connect(
              entities.get(keyOf(fact.subject))!,
              entities.get(keyOf(fact.value))!,
            );
            return (
              <g key={key} className={`tie ${held ? "" : "faint"}`} aria-hidden>
                <path d={path} {...{ [reversed ? "markerStart" : "markerEnd"]: "url(#arrow)" }} />
                <text x={x} y={y} textAnchor={anchor}>
                  {shortened(relationName(fact.relation!), 14)}
                </text>
              </g>
            );
          })}
          {[...entities.values()].map(({ key, name, x, y, parent }) => {
            const label = key === "user" ? user : name;
            const holds = present.has(key) || !parent;
            const choose = () => onChoose(key === chosen ? null : key);
            return (
              <g
                key={key}
                className={`entity ${parent ? "" : "centre"} ${holds ? "" : "faint"}`}
                transform={`translate(${x} ${y})`}
                role="button"
                tabIndex={0}
                aria-label={holds ? label : `${label}, not on this date`}
                aria-pressed={key === chosen}
                onClick={choose}
                onKeyDown={(event) => {
                  if (event.key !== "Enter" && event.key !== " ") return;
                  event.preventDefault();
                  choose();
                }}
              >
                <title>{label}</title>
                <rect x={-NODE.width / 2} y={-NODE.height / 2} {...NODE} rx={NODE.height / 2} />
                <text textAnchor="middle" dy="0.35em">
                  {shortened(label, 20)}
                </text>
              </g>
            );
          })}
        </svg>
      </div>
      {drawn.length < facts.length && (
        <p className="hint padded">
          Not drawn: {counted(facts.length - drawn.length, "relation")} further away or less important.
        </p>
      )}
    </>
  );
}
