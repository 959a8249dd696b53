import { useEffect, useRef, type KeyboardEvent } from "react";

interface Props<T extends string> {
  label: string;
  tabs: Partial<Record<T, string>>;
  value: T;
  onChange: (value: T) => void;
}

export function Tabs<T extends string>({ label, tabs, value, onChange }: Props<T>) {
  const names = Object.keys(tabs) as T[];
  const list = useRef<HTMLDivElement>(null);
  // On a phone they don't all fit.
  useEffect(() => {
    const [box, tab] = [list.current!, list.current!.querySelector("[aria-selected=true]")!];
    const middle = (element: Element) => element.getBoundingClientRect().left + element.clientWidth / 2;
    box.scrollLeft += middle(tab) - middle(box);
  }, [value]);

  function move(event: KeyboardEvent) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = (names.indexOf(value) + step + names.length) % names.length;
    onChange(names[next]!);
    (event.currentTarget.children[next] as HTMLElement).focus();
  }
  return (
    <div ref={list} className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === value}
          tabIndex={name === value ? 0 : -1}
          onClick={() => onChange(name)}
        >
          {tabs[name]}
        </button>
      ))}
    </div>
  );
}
