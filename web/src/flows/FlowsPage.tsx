import { FileUp, Plus, Workflow } from "lucide-react";
import { lazy, useState } from "react";
import { useGet } from "../api/cache";
import type { Flow, Node as NodeKind } from "../api/types";
import { href, useRoute } from "../lib/route";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { ImportFlow, NewFlow } from "./FlowDialogs";
import "./flows.css";
import { NodeGlyph } from "./NodeGlyph";

// The canvas library is a third of the app's code, and only this page needs it.
const Editor = lazy(async () => ({ default: (await import("./Editor")).Editor }));

export function FlowsPage() {
  const { flows } = useSession();
  const { edit } = useRoute().params;
  const kinds = useGet<{ items: NodeKind[] }>("nodes");
  const flow = flows.find(({ id }) => id === edit);
  if (edit && !flow)
    return (
      <Empty
        icon={Workflow}
        title="There is no such flow"
        actions={
          <a className="button" href={href("flows")}>
            See all flows
          </a>
        }
      />
    );
  return (
    <Loaded query={kinds}>
      {({ items }) => (flow ? <Editor key={flow.id} flow={flow} kinds={items} /> : <FlowList kinds={items} />)}
    </Loaded>
  );
}

function FlowList({ kinds }: { kinds: NodeKind[] }) {
  const { me, flows } = useSession();
  const [doing, setDoing] = useState<"new" | "import" | null>(null);
  return (
    <div className="page">
      <div className="page-header">
        <div>
          <h1>Flows</h1>
          <p className="muted">A flow is a model, a prompt and a memory, behind one address.</p>
        </div>
        {me.scope === "admin" && (
          <>
            <Button icon={FileUp} onClick={() => setDoing("import")}>
              Import from Flowise
            </Button>
            <Button tone="primary" icon={Plus} onClick={() => setDoing("new")}>
              New flow
            </Button>
          </>
        )}
      </div>
      {!flows.length && (
        <Empty icon={Workflow} title="No flows">
          This key reaches none. Making one needs an admin key.
        </Empty>
      )}
      <ul className="flow-list">
        {flows.map((flow) => (
          <FlowCard
            key={flow.id}
            flow={flow}
            memory={kinds.find(({ type }) => type === flow.memory.type)}
            hasLlm={me.llm}
          />
        ))}
      </ul>
      {doing === "new" && <NewFlow onClose={() => setDoing(null)} />}
      {doing === "import" && <ImportFlow onClose={() => setDoing(null)} />}
    </div>
  );
}

function FlowCard({ flow, memory, hasLlm }: { flow: Flow; memory: NodeKind | undefined; hasLlm: boolean }) {
  const model =
    flow.model.url || hasLlm ? flow.model.name || flow.model.url || "The server’s LLM" : "No LLM: replies quote memory";
  return (
    <li>
      <a className="card padded stack" href={href("flows", { flow: flow.id, edit: flow.id })}>
        <div className="row">
          <div className="grow">
            <h2 className="clip">{flow.name || flow.id}</h2>
            <p className="clip muted">
              <code>{flow.id}</code>
            </p>
          </div>
          {flow.warnings.length > 0 && <span className="badge warn">Check</span>}
          <span className={`badge ${flow.access.public ? "good" : ""}`}>
            {flow.access.public ? "Public" : "Private"}
          </span>
        </div>
        <div className="stack tight">
          <p className="row">
            <NodeGlyph type={flow.memory.type} />
            <span className="clip">{memory?.label}</span>
          </p>
          <p className="row">
            <NodeGlyph type="model" />
            <span className="clip">{model}</span>
          </p>
        </div>
      </a>
    </li>
  );
}
