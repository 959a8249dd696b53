import { useMutation } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { ArrowLeft, CodeXml } from "lucide-react";
import { useState } from "react";
import { changed } from "../api/cache";
import { ApiError, call } from "../api/http";
import type { Flow, Node as NodeKind } from "../api/types";
import { counted } from "../lib/format";
import { href, useRoute } from "../lib/route";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { toast } from "../ui/Toasts";
import { Canvas } from "./Canvas";
import { PARTS, connected, toDraft, toFlow, type Draft } from "./draft";
import "./editor.css";
import { FlowSettings } from "./FlowSettings";
import { NodeSettings } from "./NodeSettings";
import { problemsOf } from "./problems";
import { Snippets } from "./Snippets";
import { TryFlow } from "./TryFlow";
import { useDraft } from "./useDraft";

/** The draft with the values that the server filled in. Its nodes keep their ids, and so their selection. */
function settled(draft: Draft, flow: Flow, kinds: NodeKind[]): Draft {
  const fresh = toDraft(flow, kinds);
  const nodes = draft.nodes.map((node) => {
    const part = PARTS.find((part) => connected(draft, part) === node);
    return part ? { ...node, data: connected(fresh, part)!.data } : node;
  });
  return { ...draft, flow, nodes };
}

const isClash = (error: Error) => error instanceof ApiError && error.status === 409;

export function Editor({ flow, kinds }: { flow: Flow; kinds: NodeKind[] }) {
  const mayEdit = useSession().me.scope === "admin";
  const { draft, setDraft, dirty } = useDraft(flow, kinds, useRoute().params.node);
  const [tab, setTab] = useState<"settings" | "try">("settings");
  const [sharing, setSharing] = useState(false);
  const problems = problemsOf(draft);
  const blocking = problems.filter((problem) => problem.blocking).length;
  const selected = draft.nodes.find((node) => node.selected && node.data.kind);

  const save = useMutation({
    async mutationFn(sent: Draft) {
      const saved = await call<Flow>("PUT", `flows/${flow.id}`, { body: toFlow(sent) });
      await changed();
      // What was typed while the request was under way is kept.
      setDraft((now) =>
        JSON.stringify(toFlow(now)) === JSON.stringify(toFlow(sent))
          ? settled(now, saved, kinds)
          : { ...now, flow: { ...now.flow, version: saved.version } },
      );
      toast("The flow is saved.");
    },
    // So that Discard shows what was saved elsewhere.
    onError: (error) => isClash(error) && changed(),
  });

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
          busy={save.isPending}
          onClick={() => save.mutate(draft)}
        >
          Save
        </Button>
      </div>
      {save.error && (
        <div className="save-error">
          {isClash(save.error) ? (
            <Notice tone="warn">
              This flow was changed elsewhere since you opened it, so nothing was saved. Choose Discard to see it as it
              is now, then make your changes again.
            </Notice>
          ) : (
            <ErrorNotice error={save.error} />
          )}
        </div>
      )}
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
            {flow.warnings.map((warning) => (
              <Notice key={warning} tone="warn">
                {warning}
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
      {sharing && <Snippets flow={flow} onClose={() => setSharing(false)} />}
    </>
  );
}
