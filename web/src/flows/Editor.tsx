import { useMutation } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { ArrowLeft, CodeXml, Undo2 } from "lucide-react";
import { useState } from "react";
import { changed } from "../api/cache";
import { ApiError, call } from "../api/http";
import type { Flow, Node as NodeKind } from "../api/types";
import { counted } from "../lib/format";
import { plainly } from "../lib/plainly";
import { href, useRoute } from "../lib/route";
import { useSession } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { toast } from "../ui/Toasts";
import { Canvas } from "./Canvas";
import { concernsAbout } from "./concerns";
import { CHAT, PARTS, connected, toDraft, toFlow, undone, type Draft } from "./draft";
import "./editor.css";
import { FlowSettings } from "./FlowSettings";
import { LeftBehind } from "./LeftBehind";
import { NodeSettings } from "./NodeSettings";
import { problemsOf } from "./problems";
import { Snippets } from "./Snippets";
import { TryFlow } from "./TryFlow";
import { useDraft } from "./useDraft";

/** The draft as it was saved, with the values that the server filled in. Its nodes keep their ids and selection. */
function settled(draft: Draft, flow: Flow, kinds: NodeKind[]): Draft {
  const fresh = toDraft(flow, kinds);
  const nodes = draft.nodes.flatMap((node) => {
    const part = PARTS.find((part) => connected(draft, part) === node);
    const { data, position } = part ? connected(fresh, part)! : fresh.nodes.at(-1)!;
    return part || node.id === CHAT ? { ...node, data, position } : [];
  });
  return { flow, nodes, edges: draft.edges };
}

const isClash = (error: Error) => error instanceof ApiError && error.status === 409;

export function Editor({ flow, kinds }: { flow: Flow; kinds: NodeKind[] }) {
  const { me } = useSession();
  const mayEdit = me.scope === "admin" && !me.read_only;
  const { draft, setDraft, saved, dirty } = useDraft(flow, kinds, useRoute().params.node);
  const [tab, setTab] = useState<"settings" | "try">("settings");
  const [sharing, setSharing] = useState(false);
  const problems = problemsOf(draft);
  const blocking = problems.filter((problem) => problem.blocking).length;
  const selected = draft.nodes.find((node) => node.selected && node.data.kind);

  const save = useMutation({
    async mutationFn(sent: Draft) {
      const stored = await call<Flow>("PUT", `flows/${flow.id}`, { body: toFlow(sent) });
      await changed();
      // What was typed while the request was under way is kept.
      setDraft((now) =>
        JSON.stringify(toFlow(now)) === JSON.stringify(toFlow(sent))
          ? settled(now, stored, kinds)
          : { ...now, flow: { ...now.flow, version: stored.version } },
      );
      toast("The flow is saved.");
      return stored.warnings;
    },
    // So that Discard shows what was saved elsewhere.
    onError: (error) => isClash(error) && changed(),
  });
  const review = useMutation({
    mutationFn: (sent: Draft) => concernsAbout(saved, toFlow(sent)!, sent),
    onSuccess: (concerns, sent) => void (concerns.length || save.mutate(sent)),
  });
  const warnings = new Set([...flow.warnings, ...(save.data ?? [])]);

  return (
    <>
      <div className="toolbar editor-bar">
        <a className="button quiet icon" href={href("flows", { flow: flow.id })} aria-label="All flows">
          <ArrowLeft />
        </a>
        <div className="row grow editor-title">
          <h1 className="clip">{draft.flow.name || flow.id}</h1>
          <span role="status" className={`badge ${blocking ? "bad" : dirty ? "warn" : ""}`}>
            {blocking
              ? counted(blocking, "problem")
              : !mayEdit
                ? "Saving needs an admin key"
                : dirty
                  ? "Unsaved"
                  : "Saved"}
          </span>
        </div>
        {draft.before && <IconButton icon={Undo2} label="Undo" onClick={() => setDraft(undone)} />}
        {dirty && (
          <Button
            tone="quiet"
            onClick={() => {
              setDraft(toDraft(flow, kinds));
              save.reset();
            }}
          >
            Discard
          </Button>
        )}
        <Button icon={CodeXml} onClick={() => setSharing(true)}>
          Use it
        </Button>
        <Button
          tone="primary"
          disabled={!dirty || blocking > 0 || !mayEdit}
          busy={review.isPending || save.isPending}
          onClick={() => review.mutate(draft)}
        >
          Save
        </Button>
      </div>
      <div className="editor-notices stack tight">
        {save.error && isClash(save.error) ? (
          <Notice tone="warn">
            This flow was changed elsewhere since you opened it, so nothing was saved. Choose Discard to see it as it is
            now, then make your changes again.
          </Notice>
        ) : (
          <ErrorNotice error={review.error ?? save.error} />
        )}
        {mayEdit && <LeftBehind flow={flow.id} />}
      </div>
      <div className="editor">
        <ReactFlowProvider>
          <Canvas
            draft={draft}
            setDraft={setDraft}
            kinds={kinds}
            problems={problems}
            onInspect={() => setTab("settings")}
          />
        </ReactFlowProvider>
        <aside className="inspector" aria-label="Settings and chat">
          <Tabs label="Side panel" tabs={{ settings: "Settings", try: "Try it" }} value={tab} onChange={setTab} />
          <div className="settings stack" role="tabpanel" aria-label="Settings" hidden={tab !== "settings"}>
            {[...warnings].map((warning) => (
              <Notice key={warning} tone="warn">
                {plainly(warning)}
              </Notice>
            ))}
            {selected ? (
              <NodeSettings key={selected.id} node={selected} draft={draft} setDraft={setDraft} />
            ) : (
              <FlowSettings flow={draft.flow} onChange={(flow) => setDraft((now) => ({ ...now, flow }))} />
            )}
          </div>
          <div className="try" role="tabpanel" aria-label="Try it" hidden={tab !== "try"}>
            <TryFlow flow={flow.id} dirty={dirty} />
          </div>
        </aside>
      </div>
      {!!review.data?.length && (
        <Dialog title="Before you save" onClose={review.reset}>
          {review.data.map((concern) => (
            <Notice key={concern} tone="warn">
              {concern}
            </Notice>
          ))}
          <div className="actions">
            <Button onClick={review.reset}>Keep editing</Button>
            <Button
              tone="danger"
              onClick={() => {
                save.mutate(review.variables);
                review.reset();
              }}
            >
              Save anyway
            </Button>
          </div>
        </Dialog>
      )}
      {sharing && <Snippets flow={flow} onClose={() => setSharing(false)} />}
    </>
  );
}
