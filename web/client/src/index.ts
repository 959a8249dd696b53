export type * from "../api.js";
export { Erstwhile, type CallOptions, type ClientOptions, type User } from "./client.js";
export { Connection, ErstwhileError, type Handlers, type Query, type RequestOptions } from "./connection.js";
