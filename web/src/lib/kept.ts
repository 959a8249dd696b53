/** What has been typed and not yet sent. It outlives a change of person, tab or page, and is never stored. */
import { useSyncExternalStore, type Dispatch, type SetStateAction } from "react";

const kept = new Map<string, { about: string | undefined; value: unknown }>();
const listeners = new Set<() => void>();

function subscribe(changed: () => void): () => void {
  listeners.add(changed);
  return () => listeners.delete(changed);
}

/** Like `useState`. `about` is the person with whom it is erased. `initial` must be the same at each call. */
export function useKept<T>(name: unknown[], initial: T, about?: string): [T, Dispatch<SetStateAction<T>>] {
  const key = JSON.stringify(name);
  const read = () => (kept.has(key) ? (kept.get(key)!.value as T) : initial);
  function set(next: SetStateAction<T>) {
    const value = next instanceof Function ? next(read()) : next;
    if (value === initial) kept.delete(key);
    else kept.set(key, { about, value });
    listeners.forEach((changed) => changed());
  }
  return [useSyncExternalStore(subscribe, read), set];
}

/** What concerns one person, or with none named, any. */
export function dropKept(user?: string): void {
  for (const [key, { about }] of kept) if (about !== undefined && about === (user ?? about)) kept.delete(key);
  listeners.forEach((changed) => changed());
}
