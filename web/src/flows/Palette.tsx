import type { Node as NodeKind } from "../api/types";
import { NodeGlyph } from "./NodeGlyph";

export const DRAGGED_NODE = "application/x-erstwhile-node";

function groupOf(kind: NodeKind): string {
  if (kind.category !== "memory") return "Model and prompt";
  return kind.connects ? "Memory in your database" : "Memory";
}

/** Under a heading that says "Memory", a label needn't. */
const shortLabel = ({ label }: NodeKind) =>
  label.replace(/(-Backed)?( Chat)? Memory( -)?/, "").replace("Conversation ", "");

export function Palette({ kinds, onAdd }: { kinds: NodeKind[]; onAdd: (kind: NodeKind) => void }) {
  return (
    <div className="palette" role="group" aria-label="Nodes">
      {[...Map.groupBy(kinds, groupOf)].map(([group, members]) => (
        <section key={group}>
          <h2 className="eyebrow">{group}</h2>
          {members.map((kind) => (
            <button
              key={kind.type}
              className="row"
              draggable
              aria-label={`Add ${kind.label}`}
              title={`${kind.label}: ${kind.description}`}
              onDragStart={(event) => event.dataTransfer.setData(DRAGGED_NODE, kind.type)}
              onClick={() => onAdd(kind)}
            >
              <NodeGlyph type={kind.type} />
              {shortLabel(kind)}
            </button>
          ))}
        </section>
      ))}
      <p className="hint">Drag one onto the canvas, or click it.</p>
    </div>
  );
}
