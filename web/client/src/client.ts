import type { ChatReply, Operations, Scope } from "../api.js";
import { Connection, encoded, type ConnectionOptions, type Query, type RequestOptions } from "./connection.js";
import { ROUTES } from "./routes.js";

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
    token?(data: { text: string }): void;
    progress?(data: { read: number; added: number; fraction: number | null }): void;
  };
}

type Given<Name extends keyof Operations> = Operations[Name]["given"];
type Method<Fields, Result> = {} extends Fields
  ? (given?: Fields, options?: CallOptions) => Promise<Result>
  : (given: Fields, options?: CallOptions) => Promise<Result>;

type Methods = { [Name in keyof Operations]: Method<Given<Name>, Operations[Name]["result"]> };

/** The methods that concern one person, with `user` filled in. */
export type User = {
  [Name in keyof Operations as keyof Scope | "user" extends keyof Given<Name> ? Name : never]: Method<
    Omit<Given<Name>, "user">,
    Operations[Name]["result"]
  >;
};

export interface Erstwhile extends Methods {}

/** A method for each route of the REST API. Each takes the route's parameters and fields in one object. */
export class Erstwhile {
  readonly #connection: Connection;
  readonly #scope: Scope;

  constructor({ namespace, flow, visitors, ...options }: ClientOptions = {}) {
    this.#connection = new Connection(options);
    this.#scope = { namespace, flow, visitors };
    Object.assign(this, this.#methods(Object.entries(ROUTES)));
  }

  user(id: string): User {
    // Without a user, some routes act on everyone.
    if (typeof id !== "string" || !id) throw new TypeError('A user id must be a text, such as "ada".');
    const routes = Object.entries(ROUTES).filter(([, route]) => route.query.includes("user"));
    return this.#methods(routes, { user: id }) as unknown as User;
  }

  #methods(routes: [string, Route][], fixed: Query = {}) {
    const method = (route: Route) => (given?: object, options?: CallOptions) =>
      this.#call(route, { ...given, ...fixed }, options);
    return Object.fromEntries(routes.map(([name, route]) => [name, method(route)]));
  }

  async #call(route: Route, given: Record<string, unknown>, options: CallOptions = {}): Promise<unknown> {
    const take = (name: string) => {
      const value = given[name];
      delete given[name];
      return value;
    };
    const path = route.path.replace(/{(\w+)}/g, (_, name: string) => {
      const value = take(name);
      if (!value) throw new TypeError(`This call needs "${name}".`);
      return encoded(value);
    });
    const query = Object.fromEntries(route.query.map((name) => [name, take(name) ?? this.#scope[name as keyof Scope]]));
    const body = route.body === "fields" ? given : route.body && take(route.body);
    if (route.body === "file" && !(body instanceof Blob)) throw new TypeError('"file" must be a Blob or a File.');
    // What is left over is sent too, so that the server refuses a mistyped name.
    const request = { ...options, query: { ...query, ...(body !== given && given) } as Query, body };
    return this.#connection[route.givesFile ? "send" : "call"](route.method, path, request);
  }
}
