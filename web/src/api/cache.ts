import { MutationCache, QueryCache, QueryClient, keepPreviousData, useQuery } from "@tanstack/react-query";
import { dropKept } from "../lib/kept";
import { amend, routeNow } from "../lib/route";
import { forgetChoice } from "../shell/people";
import { ApiError, get, type Query } from "./http";
import { dropSent } from "./sent";

function signInAgainIfRefused(error: Error): void {
  if (error instanceof ApiError && error.status === 401) void cache.invalidateQueries({ queryKey: ["me"] });
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signInAgainIfRefused }),
  mutationCache: new MutationCache({ onError: signInAgainIfRefused }),
  defaultOptions: {
    // The server is often on this machine, so it can be reached while the browser thinks that it is offline.
    queries: { retry: false, staleTime: 5_000, networkMode: "always" },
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

const UNCHANGING = ["me", "nodes", "credentials", "message/context"];

/** Call after a write: what is on screen is fetched again, and the rest is dropped. */
export function changed(): Promise<void> {
  const filter = {
    predicate: ({ queryKey }: { queryKey: readonly unknown[] }) => !UNCHANGING.includes(String(queryKey[0])),
  };
  cache.removeQueries({ ...filter, type: "inactive" });
  return cache.invalidateQueries(filter);
}

const otherTabs = new BroadcastChannel("erstwhile.erased");
otherTabs.onmessage = ({ data }) => dropCopies(data.user);

/** Call after an erasure, so that no tab of this browser keeps a copy either. `user` is a person who was erased whole. */
export function erased({ user }: { user?: string } = {}): Promise<void> {
  otherTabs.postMessage({ user });
  return dropCopies(user);
}

async function dropCopies(user: string | undefined): Promise<void> {
  dropSent();
  if (user !== undefined) {
    dropKept(user);
    forgetChoice(user);
    const { params } = routeNow();
    if (params.user === user) amend({ user: undefined, chat: undefined, tab: undefined });
    if ((params.of ?? params.user) === user) amend({ of: undefined, conversation: undefined, message: undefined });
  }
  // Views that have just been closed must be gone first, or they would ask for what was erased.
  await new Promise((resolve) => setTimeout(resolve));
  await changed();
  await new Promise((resolve) => setTimeout(resolve));
  cache.removeQueries({ queryKey: ["message/context"], type: "inactive" });
  await cache.invalidateQueries({ queryKey: ["message/context"] });
}
