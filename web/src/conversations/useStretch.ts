import { useInfiniteQuery } from "@tanstack/react-query";
import { get, type Query } from "../api/http";
import type { Message, PageMessage } from "../api/types";

const PAGE = 50;
const MOST_PAGES = 6;

/** A place in a conversation: next to a message's sequence number, or with null, at an end. */
export type Place = { before: number | null } | { after: number | null } | { around: number };

interface Stretch {
  messages: Message[];
  earlier: boolean;
  later: boolean;
}

async function load(query: Query, place: Place, signal: AbortSignal, limit = PAGE): Promise<Stretch> {
  if ("around" in place) {
    const [above, below] = await Promise.all([
      load(query, { before: place.around + 1 }, signal, limit / 2),
      load(query, { after: place.around }, signal, limit / 2),
    ]);
    return { messages: [...above.messages, ...below.messages], earlier: above.earlier, later: below.later };
  }
  if ("after" in place) {
    const page = await get<PageMessage>("messages", { ...query, limit, order: "asc", after: place.after }, signal);
    return { messages: page.items, earlier: place.after !== null, later: !!page.next };
  }
  const page = await get<PageMessage>("messages", { ...query, limit, order: "desc", after: place.before }, signal);
  return { messages: page.items.toReversed(), earlier: !!page.next, later: place.before !== null };
}

/** A stretch of a conversation that grows both ways and lets go of its far end, so that any length costs the same. */
export function useStretch(query: Query, start: Place) {
  return useInfiniteQuery({
    queryKey: ["stretch", query, start],
    queryFn: ({ pageParam, signal }) => load(query, pageParam, signal),
    initialPageParam: start,
    getPreviousPageParam: ({ messages, earlier }): Place | null =>
      earlier && messages[0] ? { before: messages[0].sequence } : null,
    getNextPageParam: ({ messages, later }): Place | null =>
      later && messages[0] ? { after: messages.at(-1)!.sequence } : null,
    maxPages: MOST_PAGES,
    gcTime: 0,
  });
}
