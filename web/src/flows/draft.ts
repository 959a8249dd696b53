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

/** The chat node has no kind. A node is `parked` where the editor put it, until it is moved or connected. */
export type FlowNode = Node<{ kind?: NodeKind; options: Options; parked?: boolean }>;
export interface Draft {
  flow: Flow;
  nodes: FlowNode[];
  edges: Edge[];
  /** The canvas before its last change of nodes or wires. */
  before?: Draft;
}

const PLACES = { model: { x: 0, y: 0 }, prompt: { x: 0, y: 140 }, memory: { x: 0, y: 290 }, chat: { x: 310, y: 70 } };
// Nodes that are further apart don't fit on the canvas together.
const MOST_APART = 1500;
const SHARED_OPTIONS = ["sessionTTL", "sessionId", "memoryKey"];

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

function placesIn(flow: Flow): Record<keyof typeof PLACES, XYPosition> {
  // An imported layout has no place for our chat node, and is spaced for Flowise's much larger nodes.
  const positions = flow.canvas.positions as Positions | undefined;
  const saved = positions?.[CHAT] ? positions : {};
  const places = Object.entries(PLACES).map(([name, usual]): [string, XYPosition] => {
    const { x, y } = saved[name] ?? {};
    return [name, typeof x === "number" && typeof y === "number" ? { x, y } : usual];
  });
  const isNear = places.every(([, a]) => places.every(([, b]) => Math.hypot(a.x - b.x, a.y - b.y) <= MOST_APART));
  return isNear ? (Object.fromEntries(places) as typeof PLACES) : PLACES;
}

export function toDraft(flow: Flow, kinds: NodeKind[]): Draft {
  const places = placesIn(flow);
  const parts = PARTS.map((part) => {
    const [type, options] = part === "memory" ? [flow.memory.type, flow.memory.options] : [part, { ...flow[part] }];
    return newNode(
      kinds.find((kind) => kind.type === type)!,
      places[part],
      options,
    );
  });
  const chat = {
    id: CHAT,
    type: CHAT,
    position: places[CHAT],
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

/** A new memory starts with the TTL and the other settings that it has in common with the one before. */
export function withNode(draft: Draft, kind: NodeKind, position: XYPosition, parked: boolean): Draft {
  const earlier = connected(draft, "memory")?.data.options ?? draft.flow.memory.options;
  const node = newNode(kind, position, Object.fromEntries(SHARED_OPTIONS.map((name) => [name, earlier[name]])));
  const others = draft.nodes.map((other) => ({ ...other, selected: false }));
  return { ...draft, nodes: [...others, { ...node, selected: true, data: { ...node.data, parked } }], before: draft };
}

/** A node has one wire. One that fits takes the place of the input's earlier wire; a wrong one is kept, to be explained. */
export function withWire(draft: Draft, source: string, input: string): Draft {
  const wired = draft.nodes.find((node) => node.id === source)!;
  const fits = wired.data.kind?.category === input;
  const kept = draft.edges.filter((edge) => edge.source !== source && !(fits && edge.targetHandle === input));
  const nodes = fits && wired.data.parked ? unparked(draft, wired, input as Part) : draft.nodes;
  return { ...draft, nodes, edges: [...kept, wire(source, input)], before: draft };
}

/** It changes places with the node that it replaces, so that the layout does not wander. */
function unparked(draft: Draft, node: FlowNode, part: Part): FlowNode[] {
  const replaced = connected(draft, part);
  const put = (one: FlowNode, position: XYPosition) => ({
    ...one,
    position,
    data: { ...one.data, parked: one !== node },
  });
  return draft.nodes.map((one) => {
    if (one === node) return put(one, replaced?.position ?? placesIn(draft.flow)[part]);
    return one === replaced ? put(one, node.position) : one;
  });
}

export function placedByHand(draft: Draft, id: string): Draft {
  const nodes = draft.nodes.map((node) => (node.id === id ? { ...node, data: { ...node.data, parked: false } } : node));
  return { ...draft, nodes };
}

/** Without the selected node or wire. The chat itself stays. */
export function withoutSelected(draft: Draft): Draft {
  const nodes = draft.nodes.filter((node) => !node.selected || node.id === CHAT);
  const edges = draft.edges.filter((edge) => !edge.selected && nodes.some((node) => node.id === edge.source));
  const isSame = nodes.length === draft.nodes.length && edges.length === draft.edges.length;
  return isSame ? draft : { ...draft, nodes, edges, before: draft };
}

/** The nodes that are still there keep what was typed into them since, and the flow keeps its own settings. */
export function undone(draft: Draft): Draft {
  if (!draft.before) return draft;
  const nodes = draft.before.nodes.map((node) => {
    const options = draft.nodes.find(({ id }) => id === node.id)?.data.options;
    return options ? { ...node, data: { ...node.data, options } } : node;
  });
  return { ...draft.before, nodes, flow: draft.flow };
}

/** A form gives text. Read as the server reads it, a value that was typed again is no change. */
function valuesOf({ data: { kind, options } }: FlowNode): Options {
  const values = kind!.options.map(({ name, kind, default: usual }) => {
    const value = options[name];
    const isNumber = (kind === "integer" || kind === "number") && typeof value === "string" && !isNaN(Number(value));
    return [name, value === "" ? usual : isNumber ? Number(value) : value];
  });
  return Object.fromEntries(values);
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
    model: valuesOf(model),
    prompt: valuesOf(prompt),
    memory: { type: memory.data.kind!.type, options: valuesOf(memory) },
  };
  return {
    ...draft.flow,
    // The server checks the options.
    ...(parts as Pick<Flow, Part>),
    canvas: { ...draft.flow.canvas, positions: Object.fromEntries(positions) },
    warnings: [],
  };
}
