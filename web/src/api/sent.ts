/** What the server gives only once, with a reply: the exact prompt, and what was quoted from a space. */
import { watched } from "../lib/watched";
import type { ChatReply } from "./types";

export type Sent = Pick<ChatReply, "context" | "prompt" | "text">;

/** For this tab's replies, by the reply's id. */
const sent = watched(new Map<string, Sent>());

export const keepSent = (id: string, one: Sent) => sent.set(new Map(sent.get()).set(id, one));
export const dropSent = () => sent.set(new Map());
export const useSent = () => sent.use((all) => all);
