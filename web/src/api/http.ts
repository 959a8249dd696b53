import { lines } from "../lib/lines";
import { stored } from "../lib/storage";

export type Query = Record<string, string | number | boolean | null | undefined>;
interface Request {
  query?: Query;
  /** A file is sent as it is, and anything else as JSON. */
  body?: unknown;
  signal?: AbortSignal;
}

/** Kept for this tab only, and sent in a header, so no other site can use it. */
export const apiKey = stored("sessionStorage", "erstwhile.key");
export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

export class ApiError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

async function send(method: string, path: string, { query = {}, body, signal }: Request): Promise<Response> {
  const url = new URL(`${serverUrl}/v1/${path}`);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== null && value !== "") url.searchParams.set(name, String(value));
  }
  const headers = new Headers();
  const key = apiKey.get();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (body !== undefined)
    headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");

  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(url, { method, headers, body: sent, signal, cache: "no-store" }).catch((error) => {
    throw signal?.aborted ? error : new ApiError("The server can’t be reached. Check that it is running.", 0);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw new ApiError(problem?.error?.message ?? `The server answered with status ${response.status}.`, response.status);
}

export async function call<T>(method: string, path: string, request: Request = {}): Promise<T> {
  const response = await send(method, path, request);
  return response.status === 204 ? (undefined as T) : response.json();
}

export const get = <T>(path: string, query?: Query, signal?: AbortSignal) => call<T>("GET", path, { query, signal });

/** Posts, passes each event of the answer to its handler, and returns the data of the last one, `done`. */
export async function stream<T>(
  path: string,
  request: Request,
  handlers: Record<string, (data: never) => void>,
): Promise<T> {
  const response = await send("POST", path, request);
  let event = "";
  let result: T | undefined;
  try {
    for await (const line of lines(response)) {
      if (line.startsWith("event:")) event = line.slice("event:".length).trim();
      if (!line.startsWith("data:")) continue;
      const data = JSON.parse(line.slice("data:".length));
      if (event === "error") throw new ApiError(data.message, response.status);
      if (event === "done") result = data;
      else handlers[event]?.(data as never);
    }
  } catch (error) {
    if (error instanceof ApiError || request.signal?.aborted) throw error;
  }
  if (result === undefined) throw new ApiError("The connection was lost before the server had finished.", 0);
  return result;
}

/** A plain link can't carry the key, so the file is fetched first. */
export async function download(path: string, query: Query, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", path, { query })).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
