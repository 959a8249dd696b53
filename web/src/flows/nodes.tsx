import { Handle, Position, type NodeProps } from "@xyflow/react";
import { createContext, use } from "react";
import type { Node as NodeKind } from "../api/types";
import { capitalised, shortened } from "../lib/format";
import { useSession } from "../shell/session";
import { Notice } from "../ui/States";
import { PARTS, connected, type Draft, type FlowNode, type Options } from "./draft";
import { NodeGlyph } from "./NodeGlyph";
import type { Problem } from "./problems";

export const CanvasState = createContext<{ draft: Draft; problems: Problem[] } | null>(null);

function Problems({ place }: { place: string }) {
  const problems = use(CanvasState)!.problems.filter((problem) => problem.place === place);
  return problems.map(({ text, blocking }) => (
    <Notice key={text} tone={blocking ? "bad" : "warn"}>
      {text}
    </Notice>
  ));
}

function gist(kind: NodeKind, options: Options, serverHasLlm: boolean): string {
  if (kind.category === "prompt") return shortened(String(options.template ?? ""), 80);
  if (kind.category === "model") {
    if (!options.url && !serverHasLlm) return "No LLM is set, so replies quote memory.";
    return String(options.name || options.url || "The server’s LLM");
  }
  // A credential is left out, in case a secret is being pasted there by mistake.
  const shown = kind.options.filter(
    ({ name, advanced, kind }) => !advanced && kind !== "credential" && (options[name] ?? "") !== "",
  );
  return shown.map(({ name, label }) => `${label}: ${options[name]}`).join(" · ") || kind.description;
}

function PartNode({ id, data }: NodeProps<FlowNode>) {
  const kind = data.kind!;
  return (
    <div className="card node">
      <header className="row">
        <NodeGlyph type={kind.type} />
        <strong>{kind.label}</strong>
        <Handle
          type="source"
          position={Position.Right}
          className={kind.category}
          title={`Drag to the chat’s ${kind.category} input`}
        />
      </header>
      <p className="hint">{shortened(gist(kind, data.options, useSession().me.llm), 100)}</p>
      <Problems place={id} />
    </div>
  );
}

function ChatNode({ id }: NodeProps<FlowNode>) {
  const { draft } = use(CanvasState)!;
  return (
    <div className="card node">
      <header className="row">
        <NodeGlyph type="chat" />
        <strong className="grow">Chat</strong>
        <span className={`badge ${draft.flow.access.public ? "good" : ""}`}>
          {draft.flow.access.public ? "Public" : "Private"}
        </span>
      </header>
      {PARTS.map((part) => (
        <div key={part} className="row input-row">
          <Handle type="target" id={part} position={Position.Left} className={part} />
          <span className="nowrap">{capitalised(part)}</span>
          <span className="hint clip">{connected(draft, part)?.data.kind?.label ?? "None"}</span>
        </div>
      ))}
      <Problems place={id} />
    </div>
  );
}

export const NODE_TYPES = { part: PartNode, chat: ChatNode };
