import { watched } from "../lib/watched";

const SHOWN_MS = 4000;
const message = watched<string | null>(null);
let timer: number | undefined;

export function toast(text: string): void {
  clearTimeout(timer);
  timer = setTimeout(() => message.set(null), SHOWN_MS);
  message.set(text);
}

export function Toasts() {
  const text = message.use((text) => text);
  return (
    <div className="toasts" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
