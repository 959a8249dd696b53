/** The address after `#` holds the page and all that it shows, so that every view can be linked to and reloaded. */
import { useMemo, useSyncExternalStore } from "react";

export type Params = Record<string, string | undefined>;
interface Route {
  page: string;
  params: Params;
}

function parse(hash: string): Route {
  const [page = "", query = ""] = hash.replace(/^#\/?/, "").split("?");
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const routeNow = () => parse(location.hash);

export function href(page: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter((entry): entry is [string, string] => !!entry[1]));
  return `#/${page}${query.size ? `?${query}` : ""}`;
}

// Browsers tell of a new address a moment late. Telling at once lets a page close before what it showed is erased.
const announce = () => dispatchEvent(new Event("hashchange"));

export function go(page: string, params: Params = {}): void {
  location.hash = href(page, params);
  announce();
}

/** Changes some parameters of this page without adding a step to the browser's history. */
export function amend(changes: Params): void {
  const { page, params } = routeNow();
  history.replaceState(null, "", href(page, { ...params, ...changes }));
  announce();
}

function subscribe(changed: () => void): () => void {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}
