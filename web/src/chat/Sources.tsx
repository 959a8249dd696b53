import { senderOf, textOf } from "../api/content";
import type { EarlierContext, Fact, Message, Passage, Source } from "../api/types";
import { counted, day, shortened } from "../lib/format";
import { href } from "../lib/route";
import { useFacts } from "../memory/useFacts";
import { headline, memoryLink, period, sourceLink } from "../memory/wording";
import type { Owner } from "../shell/session";

interface Item {
  text: string;
  aside: string;
  link: string;
  status?: string;
}
interface Props {
  person: Owner;
  conversation: string;
  kept: EarlierContext;
  live: Source[];
}

export function Sources({ person, conversation, kept, live }: Props) {
  const facts = kept.facts.map((fact) => factItem(fact, person));
  const itemFor = (message: Message) => ({
    text: `${senderOf(message, person)}: ${shortened(textOf(message.content), 160)}`,
    aside: day(message.at),
    link: href("conversations", { ...person, message: message.id }),
  });
  const quoted = kept.quoted.filter(({ id }) => id !== kept.passage?.message.id).map(itemFor);
  const recalled = kept.recalled.map(itemFor);
  const others = live.flatMap((source) => (source.space ? [] : describe(source, person)));
  const bySpace = Map.groupBy(
    live.filter(({ space }) => space),
    ({ space }) => space!,
  );
  if (kept.recent) {
    const link = href("conversations", { ...person, conversation });
    others.push({ text: `${counted(kept.recent, "message")} from this conversation`, aside: "Recent", link });
  }
  return (
    <div className="stack">
      {kept.passage && <Lead person={person} passage={kept.passage} />}
      <Group title={kept.passage ? "Also quoted" : "Quoted in the answer"} items={quoted} />
      <Group title={counted(facts.length, "fact")} items={facts} />
      <Group title={counted(recalled.length, "recalled message")} items={recalled} />
      {[...bySpace].map(([space, sources]) => (
        <FromSpace key={space} owner={{ ...person, space }} sources={sources} />
      ))}
      {!!kept.shared && !bySpace.size && <p className="hint">From spaces: {counted(kept.shared, "source")}.</p>}
      <Group title="Also" items={others} />
      {kept.gone > 0 && <p className="hint">Erased since: {counted(kept.gone, "source")}.</p>}
      {quoted.length + facts.length + recalled.length + others.length + kept.gone + (kept.shared ?? 0) === 0 &&
        !kept.passage && <p className="muted">Nothing from this memory was used.</p>}
    </div>
  );
}

const factItem = (fact: Fact, owner: Owner): Item => ({
  text: headline(fact),
  aside: fact.author ? `${fact.author} · ${period(fact)}` : period(fact),
  status: fact.status,
  link: sourceLink(owner, fact) ?? memoryLink(owner),
});

function FromSpace({ owner, sources }: { owner: Owner; sources: Source[] }) {
  const facts = useFacts(owner).data?.items.filter(({ id }) => sources.some((source) => source.id === id)) ?? [];
  const recalled = sources.filter(({ kind }) => kind === "recalled");
  const items = [
    ...facts.map((fact) => factItem(fact, owner)),
    ...recalled.map(({ id }, index) => ({
      text: `Message ${index + 1}`,
      aside: "Recalled",
      link: href("conversations", { ...owner, message: id }),
    })),
    ...sources.flatMap((source) => (source.kind === "block" ? describe(source, owner) : [])),
  ];
  return <Group title={`From the space ${owner.space}`} items={items} />;
}

function Lead({ person, passage: { text, message, quoted } }: { person: Owner; passage: Passage }) {
  return (
    <figure className="passage">
      <h2 className="eyebrow">{quoted ? "The answer quotes" : "Closest to the answer"}</h2>
      <blockquote dir="auto">“{shortened(text, 400)}”</blockquote>
      <figcaption className="hint">
        {senderOf(message, person)} · {message.space && `in ${message.space} · `}
        {day(message.at)} ·{" "}
        <a href={href("conversations", { ...person, space: message.space ?? undefined, message: message.id })}>
          Read it in its conversation
        </a>
      </figcaption>
    </figure>
  );
}

function describe({ kind, id, conversation }: Source, person: Owner): Item[] {
  if (kind === "block") return [{ text: id, aside: "Core block", link: memoryLink(person, "blocks") }];
  if (kind !== "summary") return [];
  return conversation
    ? [{ text: "This conversation", aside: "Summary", link: href("conversations", { ...person, conversation }) }]
    : [{ text: "All conversations", aside: "Summary", link: memoryLink(person) }];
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
