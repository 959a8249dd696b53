import { number } from "../lib/format";
import type { Owner } from "../shell/session";
import { Loaded, Notice } from "../ui/States";
import { Blocks } from "./Blocks";
import { ChangeList } from "./ChangeList";
import { FactGraph } from "./FactGraph";
import { Facts } from "./Facts";
import { Instructions } from "./Instructions";
import "./memory.css";
import { Timeline } from "./Timeline";
import { MOST_FACTS, useFacts } from "./useFacts";

export const PANELS = {
  facts: "Facts",
  changes: "Changes",
  instructions: "Instructions",
  timeline: "Timeline",
  graph: "Graph",
  blocks: "Core blocks",
};

/** One view of a person's memory, or a space's. */
export function Panel({ name, person }: { name: keyof typeof PANELS; person: Owner }) {
  const facts = useFacts(person);
  if (name === "changes") return <ChangeList person={person} />;
  if (name === "instructions") return <Instructions person={person} />;
  if (name === "blocks") return <Blocks person={person} />;
  const View = { facts: Facts, timeline: Timeline, graph: FactGraph }[name];
  return (
    <Loaded query={facts}>
      {({ items, next }) => (
        <>
          {next && (
            <Notice>These are the {number(MOST_FACTS)} most important facts. Searching finds the others.</Notice>
          )}
          <View person={person} facts={items} />
        </>
      )}
    </Loaded>
  );
}
