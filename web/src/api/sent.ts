/** What the server gives only once, with a reply: the exact prompt, and what was quoted from a space. */
import { useSyncExternalStore } from "react";
import type { ChatReply } from "./types";

export type Sent = Pick<ChatReply, "context" | "prompt" | "text">;

/** For this tab's replies, by the reply's id. */
let sent: ReadonlyMap<string, Sent> = new Map();
const listeners = new Set<() => void>();

function set(next: typeof sent): void {
  sent = next;
  listeners.forEach((changed) => changed());
}

function subscribe(changed: () => void): () => void {
  listeners.add(changed);
  return () => listeners.delete(changed);
}

export const keepSent = (id: string, one: Sent) => set(new Map(sent).set(id, one));
export const dropSent = () => set(new Map());
export const useSent = () => useSyncExternalStore(subscribe, () => sent);
