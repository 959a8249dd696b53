import { useSyncExternalStore } from "react";

const SHOWN_MS = 4000;
let message: string | null = null;
let timer: number | undefined;
const listeners = new Set<() => void>();

function show(next: string | null): void {
  message = next;
  listeners.forEach((changed) => changed());
}

export function toast(text: string): void {
  clearTimeout(timer);
  timer = setTimeout(() => show(null), SHOWN_MS);
  show(text);
}

function subscribe(changed: () => void): () => void {
  listeners.add(changed);
  return () => listeners.delete(changed);
}

export function Toasts() {
  const text = useSyncExternalStore(subscribe, () => message);
  return (
    <div className="toasts" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
