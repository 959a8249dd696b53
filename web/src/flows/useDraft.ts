import { useEffect, useMemo, useState } from "react";
import type { Flow, Node as NodeKind } from "../api/types";
import { toDraft, toFlow, type Draft } from "./draft";

// Unsaved work outlives a visit to another page of the app, and leaving the app asks first.
const unsaved = new Map<string, Draft>();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export const dropDraft = (id: string) => unsaved.delete(id);

/** `part` names the chat's input whose node is selected at first. */
export function useDraft(flow: Flow, kinds: NodeKind[], part: string | undefined) {
  const [draft, setDraft] = useState(() => {
    const first = unsaved.get(flow.id) ?? toDraft(flow, kinds);
    const chosen = first.edges.find((edge) => edge.targetHandle === part)?.source;
    return chosen ? { ...first, nodes: first.nodes.map((node) => ({ ...node, selected: node.id === chosen })) } : first;
  });
  const saved = useMemo(() => toFlow(toDraft(flow, kinds))!, [flow, kinds]);
  const matches = (one: Flow) => JSON.stringify(toFlow(draft)) === JSON.stringify(one);
  const dirty = !matches(saved);

  // A draft that was not touched follows what is saved elsewhere.
  const [seen, setSeen] = useState(saved);
  if (seen !== saved) {
    setSeen(saved);
    if (dirty && matches(seen)) setDraft(toDraft(flow, kinds));
  }

  useEffect(() => {
    if (dirty) unsaved.set(flow.id, draft);
    else unsaved.delete(flow.id);
  }, [flow.id, draft, dirty]);
  return { draft, setDraft, saved, dirty };
}
