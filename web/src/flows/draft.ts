/** A flow as the canvas holds it: nodes, wires into the chat's three inputs, and the flow's own settings. */
import type { Edge, Node, XYPosition } from "@xyflow/react";
import type { Flow, Node as NodeKind } from "../api/types";
import { randomId } from "../lib/ids";

export type Part = NodeKind["category"];
/** The values of a node's options. `GET /v1/nodes` says which it has. */
export type Options = Record<string, unknown>;
type Positions = Record<string, { x?: unknown; y?: unknown } | undefined>;

export const CHAT = "chat";
export const PARTS: Part[] = ["model", "prompt", "memory"];

/** The chat node has no kind. */
export type FlowNode = Node<{ kind?: NodeKind; options: Options }>;
export interface Draft {
  flow: Flow;
  nodes: FlowNode[];
  edges: Edge[];
}

const PLACES = { model: { x: 0, y: 0 }, prompt: { x: 0, y: 140 }, memory: { x: 0, y: 290 }, chat: { x: 310, y: 70 } };

export function newNode(kind: NodeKind, position: XYPosition, given: Options = {}): FlowNode {
  const options = Object.fromEntries(kind.options.map((option) => [option.name, given[option.name] ?? option.default]));
  return { id: randomId(), type: "part", position, ariaLabel: kind.label, data: { kind, options } };
}

const wire = (source: string, input: string): Edge => ({
  id: `${source}>${input}`,
  source,
  target: CHAT,
  targetHandle: input,
});

export function toDraft(flow: Flow, kinds: NodeKind[]): Draft {
  // An imported layout has no place for our chat node, and is spaced for Flowise's much larger nodes.
  const positions = flow.canvas.positions as Positions | undefined;
  const saved = positions?.[CHAT] ? positions : {};
  const place = (name: keyof typeof PLACES) => {
    const { x, y } = saved[name] ?? {};
    return typeof x === "number" && typeof y === "number" ? { x, y } : PLACES[name];
  };
  const parts = PARTS.map((part) => {
    const [type, options] = part === "memory" ? [flow.memory.type, flow.memory.options] : [part, { ...flow[part] }];
    return newNode(
      kinds.find((kind) => kind.type === type)!,
      place(part),
      options,
    );
  });
  const chat = {
    id: CHAT,
    type: CHAT,
    position: place(CHAT),
    deletable: false,
    ariaLabel: "Chat",
    data: { options: {} },
  };
  return { flow, nodes: [...parts, chat], edges: parts.map((node) => wire(node.id, node.data.kind!.category)) };
}

export function connected({ nodes, edges }: Draft, part: Part): FlowNode | undefined {
  return nodes.find(
    (node) =>
      node.data.kind?.category === part && edges.some((edge) => edge.source === node.id && edge.targetHandle === part),
  );
}

/** A node has one wire. One that fits takes the place of the input's earlier wire; a wrong one is kept, to be explained. */
export function withWire(draft: Draft, source: string, input: string): Draft {
  const fits = draft.nodes.find((node) => node.id === source)?.data.kind?.category === input;
  const kept = draft.edges.filter((edge) => edge.source !== source && !(fits && edge.targetHandle === input));
  return { ...draft, edges: [...kept, wire(source, input)] };
}

export function withoutNode(draft: Draft, id: string): Draft {
  return {
    ...draft,
    nodes: draft.nodes.filter((node) => node.id !== id),
    edges: draft.edges.filter((edge) => edge.source !== id),
  };
}

/** What would be saved. It is null while one of the chat's inputs has no node that fits. */
export function toFlow(draft: Draft): Flow | null {
  const [model, prompt, memory] = PARTS.map((part) => connected(draft, part));
  const chat = draft.nodes.find((node) => node.id === CHAT)!;
  if (!model || !prompt || !memory) return null;
  const positions = Object.entries({ model, prompt, memory, chat }).map(([name, { position }]) => [
    name,
    { x: Math.round(position.x), y: Math.round(position.y) },
  ]);
  const parts: Record<Part, unknown> = {
    model: model.data.options,
    prompt: prompt.data.options,
    memory: { type: memory.data.kind!.type, options: memory.data.options },
  };
  return {
    ...draft.flow,
    // The server checks the options.
    ...(parts as Pick<Flow, Part>),
    canvas: { ...draft.flow.canvas, positions: Object.fromEntries(positions) },
    warnings: [],
  };
}
