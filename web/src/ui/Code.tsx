import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "./Button";

export function Code({ label, children }: { label: string; children: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string | null>(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(children);
    } catch {
      // The clipboard API is missing over plain HTTP. If this fails too, the text is left selected.
      getSelection()?.selectAllChildren(block.current!);
      if (!document.execCommand("copy")) return;
    }
    setCopied(children);
    setTimeout(() => setCopied(null), 2000);
  }

  const done = copied === children;
  return (
    <div className="code">
      <pre ref={block} tabIndex={0} role="group" aria-label={label}>
        {children}
      </pre>
      <IconButton icon={done ? Check : Copy} label={done ? "Copied" : "Copy"} onClick={copy} />
    </div>
  );
}
