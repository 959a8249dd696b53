import { Background, Controls, ReactFlow, useReactFlow, type XYPosition } from "@xyflow/react";
import "@xyflow/react/style.css";
import { useEffect, useState, type Dispatch, type DragEvent, type KeyboardEvent, type SetStateAction } from "react";
import type { Node as NodeKind } from "../api/types";
import { Notice } from "../ui/States";
import { CHAT, placedByHand, undone, withNode, withWire, withoutSelected, type Draft, type FlowNode } from "./draft";
import { CanvasState, NODE_TYPES } from "./nodes";
import { DRAGGED_NODE, Palette } from "./Palette";
import type { Problem } from "./problems";

const FIT = { padding: "28px", maxZoom: 1 } as const;
const NODE_WIDTH = 220;
const ROOM_BELOW = 90;

interface Props {
  draft: Draft;
  setDraft: Dispatch<SetStateAction<Draft>>;
  kinds: NodeKind[];
  problems: Problem[];
  onInspect: () => void;
}

export function Canvas({ draft, setDraft, kinds, problems, onInspect }: Props) {
  const view = useReactFlow();
  const [advice, setAdvice] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setAdvice(null), 6000);
    return () => clearTimeout(timer);
  }, [advice]);

  function add(kind: NodeKind, position: XYPosition, parked = false) {
    setDraft((now) => withNode(now, kind, position, parked));
    onInspect();
  }

  function addBelow(kind: NodeKind) {
    const bottom = Math.max(...draft.nodes.map((node) => node.position.y + (node.measured?.height ?? 0)));
    add(kind, { x: Math.min(...draft.nodes.map((node) => node.position.x)), y: bottom + ROOM_BELOW }, true);
    setTimeout(() => view.fitView(FIT));
  }

  // The library would listen on the whole page, where Backspace is meant for something else.
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.key === "Backspace" || event.key === "Delete") setDraft(withoutSelected);
    else if (event.key === "z" && (event.ctrlKey || event.metaKey)) setDraft(undone);
    else return;
    event.preventDefault();
    event.currentTarget.focus();
  }

  function drop(event: DragEvent) {
    event.preventDefault();
    const kind = kinds.find(({ type }) => type === event.dataTransfer.getData(DRAGGED_NODE));
    const { x, y } = view.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    if (kind) add(kind, { x: x - NODE_WIDTH / 2, y: y - 24 });
  }

  const edges = draft.edges.map((edge) => {
    const kind = draft.nodes.find((node) => node.id === edge.source)?.data.kind;
    return {
      ...edge,
      className: kind?.category === edge.targetHandle ? "" : "wrong",
      ariaLabel: `Wire from ${kind?.label} to the ${edge.targetHandle} input`,
    };
  });

  return (
    <CanvasState value={{ draft, problems }}>
      <Palette kinds={kinds} onAdd={addBelow} />
      <div
        className="canvas"
        tabIndex={-1}
        onKeyDown={onKeyDown}
        onDragOver={(event) => event.preventDefault()}
        onDrop={drop}
      >
        <ReactFlow<FlowNode>
          nodes={draft.nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          onNodesChange={(changes) => setDraft((now) => ({ ...now, nodes: changes.applyTo(now.nodes) }))}
          onEdgesChange={(changes) => setDraft((now) => ({ ...now, edges: changes.applyTo(now.edges) }))}
          onConnect={({ source, targetHandle }) => setDraft((now) => withWire(now, source, targetHandle!))}
          onConnectEnd={(_, { fromNode, toNode }) => {
            const betweenParts =
              fromNode && toNode && fromNode.id !== toNode.id && ![fromNode.id, toNode.id].includes(CHAT);
            setAdvice(
              betweenParts ? "These two don’t connect to each other. Wire each one to its input on the chat." : null,
            );
          }}
          onNodeClick={onInspect}
          deleteKeyCode={null}
          onNodeDragStop={(_, { id }) => setDraft((now) => placedByHand(now, id))}
          multiSelectionKeyCode={null}
          selectionKeyCode={null}
          connectionRadius={16}
          minZoom={0.3}
          maxZoom={1.5}
          fitView
          fitViewOptions={FIT}
        >
          <Background gap={20} />
          <Controls position="top-right" orientation="horizontal" showInteractive={false} fitViewOptions={FIT} />
        </ReactFlow>
        {advice && (
          <div className="advice">
            <Notice tone="warn">{advice}</Notice>
          </div>
        )}
      </div>
    </CanvasState>
  );
}
