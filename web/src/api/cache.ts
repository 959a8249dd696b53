import { MutationCache, QueryCache, QueryClient, keepPreviousData, useQuery } from "@tanstack/react-query";
import { ApiError, get, type Query } from "./http";
import type { ChatReply } from "./types";

function signInAgainIfRefused(error: Error): void {
  if (error instanceof ApiError && error.status === 401) void cache.invalidateQueries({ queryKey: ["me"] });
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signInAgainIfRefused }),
  mutationCache: new MutationCache({ onError: signInAgainIfRefused }),
  defaultOptions: {
    // The server is often on this machine, so it can be reached while the browser thinks that it is offline.
    queries: { retry: false, staleTime: 5_000, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export function useGet<T>(path: string, query: Query = {}, { enabled = true, keepPrevious = false } = {}) {
  return useQuery({
    queryKey: [path, query],
    queryFn: ({ signal }) => get<T>(path, query, signal),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    enabled,
  });
}

/** What was sent for a reply. The server gives it once, with the reply, and keeps only pointers. */
export type Sent = Pick<ChatReply, "context" | "prompt">;

/** The exact prompts of this tab's replies, by the reply's id. */
export const sentPrompts = new Map<string, Sent>();

const UNCHANGING = ["me", "nodes", "credentials", "message/context"];

/** Call after a write: what is on screen is fetched again, and the rest is dropped. */
export function changed(): Promise<void> {
  const filter = {
    predicate: ({ queryKey }: { queryKey: readonly unknown[] }) => !UNCHANGING.includes(String(queryKey[0])),
  };
  cache.removeQueries({ ...filter, type: "inactive" });
  return cache.invalidateQueries(filter);
}

/** Call after an erasure, so that this tab keeps no copy either. */
export async function erased(): Promise<void> {
  sentPrompts.clear();
  // Views that have just been closed must be gone first, or they would ask for what was erased.
  await new Promise((resolve) => setTimeout(resolve));
  cache.removeQueries({ queryKey: ["message/context"], type: "inactive" });
  return changed();
}
