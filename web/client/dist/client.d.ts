import type { ChatReply, Operations, Scope } from "../api.js";
import { type ConnectionOptions, type RequestOptions } from "./connection.js";
export interface Route {
    method: string;
    path: string;
    query: string[];
    /** The arguments that are left over, the argument `file`, or the argument `document`. */
    body?: "fields" | "file" | "document";
    givesFile?: boolean;
}
/** `namespace`, `flow` and `visitors` apply to every call that takes them. */
export type ClientOptions = ConnectionOptions & Scope;
export interface CallOptions extends Pick<RequestOptions, "signal" | "idempotencyKey"> {
    /** With `stream: true`, these get the events as they come. The call still returns the whole result. */
    on?: {
        context?(data: Pick<ChatReply, "context" | "prompt">): void;
        token?(data: {
            text: string;
        }): void;
        progress?(data: {
            read: number;
            added: number;
            fraction: number | null;
        }): void;
    };
}
type Given<Name extends keyof Operations> = Operations[Name]["given"];
type Method<Fields, Result> = {} extends Fields ? (given?: Fields, options?: CallOptions) => Promise<Result> : (given: Fields, options?: CallOptions) => Promise<Result>;
type Methods = {
    [Name in keyof Operations]: Method<Given<Name>, Operations[Name]["result"]>;
};
/** The methods that concern one person, with `user` filled in. */
export type User = {
    [Name in keyof Operations as keyof Scope | "user" extends keyof Given<Name> ? Name : never]: Method<Omit<Given<Name>, "user">, Operations[Name]["result"]>;
};
export interface Erstwhile extends Methods {
}
/** A method for each route of the REST API. Each takes the route's parameters and fields in one object. */
export declare class Erstwhile {
    #private;
    constructor({ namespace, flow, visitors, ...options }?: ClientOptions);
    user(id: string): User;
}
export {};
