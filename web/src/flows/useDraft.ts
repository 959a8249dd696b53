import { useEffect, useMemo, useState } from "react";
import type { Flow, NodeKind } from "../api/types";
import { toDraft, toFlow, type Draft } from "./draft";

// Unsaved work outlives a visit to another page of the app, and leaving the app asks first.
const unsaved = new Map<string, Draft>();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export const dropDraft = (id: string) => unsaved.delete(id);

export function useDraft(flow: Flow, kinds: NodeKind[]) {
  const [draft, setDraft] = useState(() => unsaved.get(flow.id) ?? toDraft(flow, kinds));
  const saved = useMemo(() => JSON.stringify(toFlow(toDraft(flow, kinds))), [flow, kinds]);
  const dirty = JSON.stringify(toFlow(draft)) !== saved;
  useEffect(() => {
    if (dirty) unsaved.set(flow.id, draft);
    else unsaved.delete(flow.id);
  }, [flow.id, draft, dirty]);
  return { draft, setDraft, dirty };
}
