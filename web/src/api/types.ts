export type * from "../../client/src";
