/** What has been typed and not yet sent. It outlives a change of person, tab or page, and is never stored. */
import type { Dispatch, SetStateAction } from "react";
import { watched } from "./watched";

const kept = watched(new Map<string, { about: string | undefined; value: unknown }>());

/** Like `useState`. `about` is the person with whom it is erased. `initial` must be the same at each call. */
export function useKept<T>(name: unknown[], initial: T, about?: string): [T, Dispatch<SetStateAction<T>>] {
  const key = JSON.stringify(name);
  const read = () => (kept.get().has(key) ? (kept.get().get(key)!.value as T) : initial);
  function set(next: SetStateAction<T>) {
    kept.set(new Map(kept.get()).set(key, { about, value: next instanceof Function ? next(read()) : next }));
  }
  return [kept.use(read), set];
}

/** What concerns one person, or with none named, any. */
export function dropKept(user?: string): void {
  kept.set(new Map([...kept.get()].filter(([, { about }]) => about === undefined || about !== (user ?? about))));
}
