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
  const saved = useMemo(() => JSON.stringify(toFlow(toDraft(flow, kinds))), [flow, kinds]);
  const dirty = JSON.stringify(toFlow(draft)) !== saved;
  useEffect(() => {
    if (dirty) unsaved.set(flow.id, draft);
    else unsaved.delete(flow.id);
  }, [flow.id, draft, dirty]);
  return { draft, setDraft, dirty };
}
