import type { Route } from "./client.js";
export declare const ROUTES: Record<string, Route>;
