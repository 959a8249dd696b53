// The client's connection, set up for the server that this page came from.
import { Connection, type Handlers, type Query, type RequestOptions } from "../../client/src/connection";
import { stored } from "../lib/storage";

export { ErstwhileError as ApiError, type Query } from "../../client/src/connection";

/** Kept for this tab only, and sent in a header, so no other site can use it. */
export const apiKey = stored("sessionStorage", "erstwhile.key");
export const serverUrl = location.origin + new URL(".", location.href).pathname.replace(/\/$/, "");

const connection = new Connection({ url: serverUrl, key: () => apiKey.get() });

/** A form's empty field is no filter. */
const filledIn = (query: Query = {}) => Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ""));

export const call = <T>(method: string, path: string, request: RequestOptions = {}) =>
  connection.call<T>(method, path, { ...request, query: filledIn(request.query) });

export const get = <T>(path: string, query?: Query, signal?: AbortSignal) => call<T>("GET", path, { query, signal });

/** Every page of a list. */
export async function getAll<T>(path: string, query: Query = {}): Promise<T[]> {
  const items: T[] = [];
  let after: string | null = null;
  do {
    const page: { items: T[]; next: string | null } = await get(path, { ...query, limit: 1000, after });
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

export const stream = <T>(path: string, request: RequestOptions, on: Handlers) =>
  call<T>("POST", path, { ...request, on });

/** A plain link can't carry the key, so the file is fetched first. */
export async function download(path: string, query: Query, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await connection.send("GET", path, { query: filledIn(query) })).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
