import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useEffect, useState } from "react";
import { senderOf, textOf } from "../api/content";
import { call } from "../api/http";
import type { Found, Message } from "../api/types";
import { day } from "../lib/format";
import { looksRandom } from "../lib/ids";
import { plainly } from "../lib/plainly";
import { href, useRoute } from "../lib/route";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded, Notice } from "../ui/States";
import { periodOf, tagsOf } from "./filters";

const FIRST_HITS = 30;
const MOST_HITS = 990;
// Lower than a prompt would take: a reader can skip a weak hit, and expects to find a message by some of its words.
const LEAST_SCORE = 0.15;
const EXCERPT = 170;

/** Each person has an index of their own, so the server searches many people in rounds, and the best hits are merged. */
function useSearch(scope: Owner, user: string | undefined, body: { k: number }) {
  const rounds = useInfiniteQuery({
    queryKey: ["search", scope, user, body],
    queryFn: ({ pageParam: after, signal }) =>
      call<Found>("POST", user || scope.space ? "search" : "search/everyone", {
        query: { ...scope, user, after },
        body,
        signal,
      }),
    initialPageParam: null as string | null,
    placeholderData: keepPreviousData,
    getNextPageParam: (round) => round.next,
    select: ({ pages }) => ({
      hits: pages
        .flatMap((round) => round.items)
        .toSorted((a, b) => b.score - a.score)
        .slice(0, body.k),
      notes: [...new Set(pages.flatMap((round) => round.notes))],
    }),
  });
  const { hasNextPage, isFetching, isError, fetchNextPage, dataUpdatedAt } = rounds;
  useEffect(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage, dataUpdatedAt]);
  return rounds;
}

export function MessageHits({ scope, user, query }: { scope: Owner; user?: string; query: string }) {
  const { params } = useRoute();
  const [shown, setShown] = useState(FIRST_HITS);
  const { speaker, role } = params;
  // One more than is shown tells whether there are more.
  const body = {
    query,
    k: shown + 1,
    min_score: LEAST_SCORE,
    ...periodOf(params),
    speaker,
    role,
    tags: tagsOf(params),
    spaces: [],
  };
  const found = useSearch(scope, user, body);
  return (
    <Loaded query={found}>
      {({ hits, notes }) => (
        <>
          {notes.map((note) => (
            <Notice key={note}>{plainly(note)}</Notice>
          ))}
          {found.hasNextPage && !found.isError && (
            <Notice>Still searching more people. Choosing one person is quicker.</Notice>
          )}
          {hits.length > 0 && <h2 className="eyebrow">Messages, best first</h2>}
          {!hits.length && !found.hasNextPage && <Empty icon={SearchX} title="No message matches" />}
          <ul aria-label="Messages found">
            {hits.slice(0, shown).map(({ message, user: owner }) => (
              <li key={JSON.stringify([owner, message.id])}>
                <a
                  className="result"
                  href={href("conversations", {
                    ...params,
                    of: user || scope.space ? undefined : owner,
                    conversation: undefined,
                    message: message.id,
                  })}
                  aria-current={
                    message.id === params.message && (scope.space || owner === (params.of ?? user)) ? true : undefined
                  }
                >
                  <span className="row hint">
                    <span className="grow clip">
                      {senderOf(message, { ...scope, user: owner })}
                      {placeOf(message)}
                    </span>
                    <span className="nowrap">{day(message.at)}</span>
                  </span>
                  <Excerpt text={textOf(message.content)} query={query} />
                </a>
              </li>
            ))}
          </ul>
          {hits.length > shown && (
            <div className="more">
              <span className="hint">
                These are the best {shown}.{shown === MOST_HITS && " Narrow the search for the others."}
              </span>
              {shown < MOST_HITS && (
                <Button tone="quiet" onClick={() => setShown(Math.min(shown * 3, MOST_HITS))}>
                  Show more
                </Button>
              )}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

function placeOf({ conversation, metadata: { title } }: Message): string {
  return typeof title === "string" ? ` in ${title}` : looksRandom(conversation) ? "" : ` in ${conversation}`;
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
