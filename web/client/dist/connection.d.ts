export type Query = Record<string, string | number | boolean | null | undefined>;
/** A function for each event of a stream, by the event's name. */
export type Handlers = Record<string, ((data: never) => void) | undefined>;
export interface RequestOptions {
    query?: Query;
    /** A Blob is sent as it is, and anything else as JSON. */
    body?: unknown;
    signal?: AbortSignal;
    /** Send the same again to retry without a second write. */
    idempotencyKey?: string;
    on?: Handlers;
}
export interface ConnectionOptions {
    /** Where `erstwhile serve` listens. Default: http://127.0.0.1:8420 */
    url?: string;
    /** A key from `erstwhile keys create`, or a function that gives the current one. */
    key?: string | (() => string | null | undefined);
    fetch?: typeof fetch;
}
export declare class ErstwhileError extends Error {
    readonly name = "ErstwhileError";
    /** The HTTP status, or 0 if there was no whole answer. */
    readonly status: number;
    /** Such as `invalid_input`, `not_found`, `conflict` or `unreachable`. */
    readonly code: string;
    constructor(message: string, status: number, code: string, options?: ErrorOptions);
}
/** Requests to the routes under `/v1`, by path and without types. */
export declare class Connection {
    #private;
    constructor(options?: ConnectionOptions);
    /** The answer's JSON. A stream's events go to `on`, and the data of its last one, `done`, is returned. */
    call<T>(method: string, path: string, options?: RequestOptions): Promise<T>;
    /** The response, unread, unless it is an error. */
    send(method: string, path: string, options?: RequestOptions): Promise<Response>;
}
/** URLSearchParams would put U+FFFD for half an emoji, so that different ids would name one user. */
export declare function encoded(value: unknown): string;
