import { useSyncExternalStore } from "react";

/** A value outside React that components can follow. */
export function watched<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = () => value;

  function set(next: T): void {
    value = next;
    listeners.forEach((changed) => changed());
  }

  function subscribe(changed: () => void): () => void {
    listeners.add(changed);
    return () => listeners.delete(changed);
  }

  const use = <Part>(pick: (value: T) => Part) => useSyncExternalStore(subscribe, () => pick(value));
  return { get, set, use };
}
