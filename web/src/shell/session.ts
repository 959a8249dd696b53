import { createContext, use } from "react";
import { useGet } from "../api/cache";
import type { Flow, Me, PageStr } from "../api/types";
import { useRoute } from "../lib/route";
import { useLastChosen } from "./people";

const NEWCOMER = "me";

/** Which memory a page shows. The same fields go in the page's address and in requests. */
export type Scope = { flow?: string; visitors?: string; namespace?: string };
export type Person = Scope & { user: string };
/** Whose memory it is: a person's, or with `space`, that space's. */
export type Owner = Scope & { user?: string; space?: string };

export const nameOf = ({ user, space }: Owner) => space ?? user ?? "";

export const Session = createContext<{ me: Me; flows: Flow[] } | null>(null);
export const useSession = () => use(Session)!;

export function useScope(): Scope {
  const { flow, visitors, namespace } = useRoute().params;
  const { flows } = useSession();
  if (flow) return { flow, visitors };
  if (namespace) return { namespace };
  return { flow: (flows.find(({ id }) => id === "default") ?? flows[0])?.id };
}

/**
 * The person in the address, or else the one who was last chosen. It is null when somebody must be chosen, and
 * `NEWCOMER` while nobody is stored who could be mistaken for them.
 */
export function useChosenUser(scope: Scope) {
  const named = useRoute().params.user;
  const last = useLastChosen(scope);
  const known = useSession().me.user ?? named ?? last;
  const users = useGet<PageStr>("users", { ...scope, limit: 1 }, { enabled: !known });
  const data = known ?? (users.data && (users.data.items.length ? null : NEWCOMER));
  return { data, isNewcomer: !known && data === NEWCOMER, error: known ? null : users.error, refetch: users.refetch };
}
