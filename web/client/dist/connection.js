import { lines } from "./lines.js";
export class ErstwhileError extends Error {
    name = "ErstwhileError";
    /** The HTTP status, or 0 if there was no whole answer. */
    status;
    /** Such as `invalid_input`, `not_found`, `conflict` or `unreachable`. */
    code;
    constructor(message, status, code, options) {
        super(message, options);
        this.status = status;
        this.code = code;
    }
}
/** Requests to the routes under `/v1`, by path and without types. */
export class Connection {
    #options;
    #url;
    constructor(options = {}) {
        this.#options = options;
        this.#url = (options.url ?? "http://127.0.0.1:8420").replace(/\/+$/, "");
        if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/.test(this.#url)) {
            throw new TypeError("url must be the server's address alone, such as http://127.0.0.1:8420.");
        }
    }
    /** The answer's JSON. A stream's events go to `on`, and the data of its last one, `done`, is returned. */
    async call(method, path, options = {}) {
        const response = await this.send(method, path, options);
        if (response.status === 204)
            return undefined;
        if (response.headers.get("content-type")?.startsWith("text/event-stream"))
            return follow(response, options);
        return response.json().catch((cause) => {
            throw cutShort(cause, options.signal);
        });
    }
    /** The response, unread, unless it is an error. */
    async send(method, path, options = {}) {
        const { query = {}, body, signal, idempotencyKey } = options;
        const pairs = Object.entries(query).flatMap(([name, value]) => value === undefined || value === null ? [] : `${encoded(name)}=${encoded(value)}`);
        const url = `${this.#url}/v1/${path}${pairs.length ? "?" : ""}${pairs.join("&")}`;
        const { key, fetch = globalThis.fetch } = this.#options;
        const secret = typeof key === "function" ? key() : key;
        const headers = new Headers();
        if (secret)
            headers.set("Authorization", `Bearer ${secret}`);
        if (idempotencyKey)
            headers.set("Idempotency-Key", idempotencyKey);
        const isFile = body instanceof Blob;
        if (body !== undefined)
            headers.set("Content-Type", isFile ? "application/octet-stream" : "application/json");
        const sent = isFile ? body : JSON.stringify(body);
        const response = await fetch(url, { method, headers, body: sent, signal, cache: "no-store" }).catch((cause) => {
            const message = "The Erstwhile server can’t be reached. Check that it is running.";
            throw signal?.aborted ? cause : new ErstwhileError(message, 0, "unreachable", { cause });
        });
        if (response.ok)
            return response;
        const { status } = response;
        const problem = (await response.json().catch(() => null))?.error;
        const message = problem?.message ?? `The server answered with status ${status}.`;
        throw new ErstwhileError(message, status, problem?.code ?? "unknown");
    }
}
/** URLSearchParams would put U+FFFD for half an emoji, so that different ids would name one user. */
export function encoded(value) {
    try {
        return encodeURIComponent(value instanceof Date ? value.toISOString() : String(value));
    }
    catch (cause) {
        throw new TypeError("An argument is half an emoji or an invalid date, which an address can't hold.", { cause });
    }
}
function cutShort(cause, signal) {
    const message = "The connection was lost before the server had finished.";
    return signal?.aborted ? signal.reason : new ErstwhileError(message, 0, "unreachable", { cause });
}
async function follow(response, { on = {}, signal }) {
    for await (const [event, data] of events(response, signal)) {
        if (event === "error")
            throw new ErstwhileError(data.message, response.status, data.code);
        if (event === "done")
            return data;
        on[event]?.(data);
    }
    throw cutShort(undefined, signal);
}
async function* events(response, signal) {
    let event = "";
    try {
        for await (const line of lines(response)) {
            if (line.startsWith("event:"))
                event = line.slice("event:".length).trim();
            if (line.startsWith("data:"))
                yield [event, JSON.parse(line.slice("data:".length))];
        }
    }
    catch (cause) {
        throw cutShort(cause, signal);
    }
}
