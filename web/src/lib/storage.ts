/** Browser storage that falls back to this page's memory where the browser forbids it. */
export function stored(area: "localStorage" | "sessionStorage", name: string) {
  let fallback: string | null = null;
  return {
    get(): string | null {
      try {
        return window[area].getItem(name) ?? fallback;
      } catch {
        return fallback;
      }
    },
    set(value: string | null): void {
      try {
        if (value === null) window[area].removeItem(name);
        else window[area].setItem(name, value);
        fallback = null;
      } catch {
        fallback = value;
      }
    },
  };
}
