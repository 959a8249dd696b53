import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { senderOf, textOf } from "../api/content";
import { call, get } from "../api/http";
import type { Hit, Page } from "../api/types";
import { day } from "../lib/format";
import { href, useRoute } from "../lib/route";
import type { Scope } from "../shell/session";
import { Empty, Loaded, Notice } from "../ui/States";
import { periodOf, tagsOf } from "./filters";

// Each person has an index of their own, so a search of everyone is one search each.
const MOST_PEOPLE = 25;
const MOST_HITS = 30;
const EXCERPT = 170;

async function search(scope: Scope, user: string | undefined, body: object, signal: AbortSignal) {
  const people = user
    ? { items: [user], next: null }
    : await get<Page<string>>("users", { ...scope, limit: MOST_PEOPLE }, signal);
  const found = await Promise.all(
    people.items.map(async (user) => {
      const { items, notes } = await call<{ items: Hit[]; notes: string[] }>("POST", "search", {
        query: { ...scope, user },
        body,
        signal,
      });
      return { hits: items.map((hit) => ({ ...hit, user })), notes };
    }),
  );
  const notes = [...new Set(found.flatMap((result) => result.notes))];
  if (people.next)
    notes.push(`The messages of the first ${MOST_PEOPLE} people were searched. Choose a person to search theirs.`);
  return {
    hits: found
      .flatMap((result) => result.hits)
      .toSorted((a, b) => b.score - a.score)
      .slice(0, MOST_HITS),
    notes,
  };
}

export function MessageHits({ scope, user, query }: { scope: Scope; user?: string; query: string }) {
  const { params } = useRoute();
  const body = { query, k: MOST_HITS, ...periodOf(params), tags: tagsOf(params) };
  const found = useQuery({
    queryKey: ["search", scope, user, body],
    queryFn: ({ signal }) => search(scope, user, body, signal),
  });
  return (
    <Loaded query={found}>
      {({ hits, notes }) => (
        <>
          {notes.map((note) => (
            <Notice key={note}>{note}</Notice>
          ))}
          {hits.length ? (
            <h2 className="eyebrow">Messages, best first</h2>
          ) : (
            <Empty icon={SearchX} title="No message matches" />
          )}
          <ul aria-label="Messages found">
            {hits.map(({ message, user: owner }) => (
              <li key={JSON.stringify([owner, message.id])}>
                <a
                  className="result"
                  href={href("conversations", {
                    ...params,
                    of: user ? undefined : owner,
                    conversation: undefined,
                    message: message.id,
                  })}
                  aria-current={message.id === params.message && owner === (params.of ?? user) ? true : undefined}
                >
                  <span className="row hint">
                    <span className="grow clip">
                      {senderOf(message, owner)} in {message.conversation}
                    </span>
                    <span className="nowrap">{day(message.at)}</span>
                  </span>
                  <Excerpt text={textOf(message.content)} query={query} />
                </a>
              </li>
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}

/** The part of a text around the query's words, with those marked. */
function Excerpt({ text, query }: { text: string; query: string }) {
  const terms = query.match(/[\p{L}\p{N}]{3,}/gu)?.slice(0, 20);
  const pattern = terms ? new RegExp(`(${terms.join("|")})`, "iu") : /(?!)/;
  const place = text.search(pattern);
  const start = place > EXCERPT - 40 ? place - 40 : 0;
  const shown = `${start ? "…" : ""}${text.slice(start, start + EXCERPT)}${text.length > start + EXCERPT ? "…" : ""}`;
  return (
    <span dir="auto">
      {shown.split(pattern).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
    </span>
  );
}
