import { senderOf, textOf } from "../api/content";
import type { EarlierContext, Passage, Source } from "../api/types";
import { counted, day, shortened } from "../lib/format";
import { href } from "../lib/route";
import { headline, period, sourceLink } from "../memory/wording";
import type { Person } from "../shell/session";

interface Item {
  text: string;
  aside: string;
  link: string;
  status?: string;
}
interface Props {
  person: Person;
  conversation: string;
  kept: EarlierContext;
  live: Source[];
}

export function Sources({ person, conversation, kept, live }: Props) {
  const facts = kept.facts.map((fact) => ({
    text: headline(fact),
    aside: period(fact),
    status: fact.status,
    link: sourceLink(person, fact) ?? href("memory", person),
  }));
  const recalled = kept.recalled.map((message) => ({
    text: `${senderOf(message, person.user)}: ${shortened(textOf(message.content), 160)}`,
    aside: day(message.at),
    link: href("conversations", { ...person, message: message.id }),
  }));
  const others = live.flatMap((source) => describe(source, person));
  if (kept.recent) {
    const link = href("conversations", { ...person, conversation });
    others.push({ text: `${counted(kept.recent, "message")} from this conversation`, aside: "Recent", link });
  }
  return (
    <div className="stack">
      {kept.passage && <Lead person={person} passage={kept.passage} />}
      <Group title={counted(facts.length, "fact")} items={facts} />
      <Group title={counted(recalled.length, "recalled message")} items={recalled} />
      <Group title="Also" items={others} />
      {kept.gone > 0 && <p className="hint">Erased since: {counted(kept.gone, "source")}.</p>}
      {facts.length + recalled.length + others.length + kept.gone === 0 && !kept.passage && (
        <p className="muted">Nothing from this memory was used.</p>
      )}
    </div>
  );
}

function Lead({ person, passage: { text, message, quoted } }: { person: Person; passage: Passage }) {
  return (
    <figure className="passage">
      <h2 className="eyebrow">{quoted ? "The answer quotes" : "Closest to the answer"}</h2>
      <blockquote dir="auto">“{shortened(text, 400)}”</blockquote>
      <figcaption className="hint">
        {senderOf(message, person.user)} · {day(message.at)} ·{" "}
        <a href={href("conversations", { ...person, message: message.id })}>Read it in its conversation</a>
      </figcaption>
    </figure>
  );
}

function describe({ kind, id, conversation }: Source, person: Person): Item[] {
  if (kind === "block") return [{ text: id, aside: "Core block", link: href("memory", { ...person, tab: "blocks" }) }];
  if (kind !== "summary") return [];
  return conversation
    ? [{ text: "This conversation", aside: "Summary", link: href("conversations", { ...person, conversation }) }]
    : [{ text: "All conversations", aside: "Summary", link: href("memory", person) }];
}

function Group({ title, items }: { title: string; items: Item[] }) {
  if (!items.length) return null;
  return (
    <section className="sources">
      <h2 className="eyebrow">{title}</h2>
      {items.map(({ text, aside, link, status }, index) => (
        <a key={index} href={link} className={status}>
          <span>{text}</span>
          <span className="hint">{aside}</span>
        </a>
      ))}
    </section>
  );
}
