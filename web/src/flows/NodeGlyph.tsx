import {
  Brain,
  Cloud,
  Database,
  Layers,
  MessageCircle,
  ScrollText,
  Sparkles,
  Type,
  type LucideIcon,
} from "lucide-react";

const LOOKS: [RegExp, LucideIcon, string][] = [
  [/^chat$/, MessageCircle, ""],
  [/^model$/, Sparkles, "info"],
  [/^prompt$/, Type, "warn"],
  [/^longTerm/, Brain, "good"],
  [/^buffer/, Layers, "good"],
  [/Summary/, ScrollText, "good"],
  [/^Zep/, Cloud, "good"],
];

export function NodeGlyph({ type }: { type: string }) {
  const [, Icon, tone] = LOOKS.find(([pattern]) => pattern.test(type)) ?? [null, Database, "good"];
  return (
    <span className={`glyph ${tone}`}>
      <Icon />
    </span>
  );
}
