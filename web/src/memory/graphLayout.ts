import type { Fact } from "../api/types";

export const NODE = { width: 150, height: 28 };
const COLUMN = 262;
const ROW = 36;
const INDENT = 44;
const LABELLED_ROW = 52;
const MOST_NODES = 60;
const MOST_BRANCHES = 45;
const MOST_DEPTH = 3;

interface Entity {
  key: string;
  name: string;
  x: number;
  y: number;
  parent: Entity | null;
  children: Entity[];
}

export const keyOf = (name: string | null) => (name ?? "").toLowerCase();

/** Breadth first from the centre. Facts come most important first, so the limit leaves out the least. */
function spanningTree(facts: Fact[], centre: string): Map<string, Entity> {
  const entities = new Map<string, Entity>();
  const add = (name: string, parent: Entity | null) => {
    const entity = { key: keyOf(name), name, x: 0, y: 0, parent, children: [] };
    entities.set(entity.key, entity);
    parent?.children.push(entity);
    return entity;
  };
  let frontier: Entity[] = [add(centre, null)];
  for (let depth = 0; depth < MOST_DEPTH; depth++) {
    // What an entity points to is placed before what points to it, so that most branches read outwards.
    for (const [from, to] of [
      ["subject", "value"],
      ["value", "subject"],
    ] as const) {
      for (const near of frontier) {
        const touching = facts.filter((fact) => keyOf(fact[from]) === near.key).slice(0, MOST_BRANCHES);
        for (const fact of [...Map.groupBy(touching, ({ relation }) => relation).values()].flat()) {
          if (!entities.has(keyOf(fact[to])) && entities.size < MOST_NODES) add(fact[to]!, near);
        }
      }
    }
    frontier = frontier.flatMap((entity) => entity.children);
  }
  return entities;
}

const leaves = (entity: Entity): number =>
  Math.max(
    1,
    entity.children.reduce((sum, child) => sum + leaves(child), 0),
  );

function place(branches: Entity[], x: number, top: number, side: 1 | -1): void {
  for (const entity of branches) {
    entity.x = x;
    entity.y = top + (leaves(entity) * ROW) / 2;
    place(entity.children, x + side * COLUMN, top, side);
    top += leaves(entity) * ROW;
  }
}

/** A tree to both sides of the centre. It is laid out for all dates at once, so nothing moves with the slider. */
export function layOutGraph(facts: Fact[], centre: string) {
  const entities = spanningTree(facts, centre);
  const root = entities.get(keyOf(centre))!;
  const rows = (branches: Entity[]) => branches.reduce((sum, entity) => sum + leaves(entity), 0);
  // Branches that go further keep to the right, which keeps the drawing narrow.
  const left: Entity[] = [];
  for (const branch of root.children.toReversed()) {
    if (!branch.children.length && rows(left) + 1 <= leaves(root) / 2) left.unshift(branch);
  }
  const right = root.children.filter((branch) => !left.includes(branch));
  place(left, -COLUMN, (-rows(left) * ROW) / 2, -1);
  place(right, COLUMN, (-rows(right) * ROW) / 2, 1);

  const xs = [...entities.values()].map((entity) => entity.x);
  const width = Math.max(...xs) - Math.min(...xs) + NODE.width + 32;
  const height = Math.max(rows(left), rows(right), 3) * ROW + 32;
  return {
    entities,
    width,
    height,
    viewBox: `${Math.min(...xs) - NODE.width / 2 - 16} ${-height / 2} ${width} ${height}`,
  };
}

/** A curve between two entities, and where its label stands. It is `reversed` if it runs from the second to the first. */
export function connector(a: Entity, b: Entity) {
  const reversed = a.parent === b;
  const [inner, outer] = reversed ? [b, a] : [a, b];
  const side = outer.x === inner.x ? Math.sign(inner.x) : Math.sign(outer.x - inner.x);
  const start = inner.x + (side * NODE.width) / 2;
  if (outer.x === inner.x) {
    const bulge = start + side * 40;
    const path = `M${start},${inner.y} C${bulge},${inner.y} ${bulge},${outer.y} ${start},${outer.y}`;
    return { path, reversed, x: bulge, y: (inner.y + outer.y) / 2, anchor: "middle" as const };
  }
  const end = outer.x - (side * NODE.width) / 2;
  if (outer.parent !== inner) {
    const middle = (start + end) / 2;
    const path = `M${start},${inner.y} C${middle},${inner.y} ${middle},${outer.y} ${end},${outer.y}`;
    return { path, reversed, x: middle, y: (inner.y + outer.y) / 2, anchor: "middle" as const };
  }
  const [bend, level] = [start + side * 22, start + side * 44];
  const path = `M${start},${inner.y} C${bend},${inner.y} ${bend - side * 12},${outer.y} ${level},${outer.y} H${end}`;
  return {
    path,
    reversed,
    x: end - side * 9,
    y: outer.y - 5,
    anchor: side > 0 ? ("end" as const) : ("start" as const),
  };
}

/** For a narrow screen: one name to a row, indented under the one that leads to it. */
export function layOutColumn(facts: Fact[], centre: string) {
  const entities = spanningTree(facts, centre);
  let rows = 0;
  function put(entity: Entity, depth: number) {
    entity.x = depth * INDENT;
    entity.y = rows++ * LABELLED_ROW;
    entity.children.forEach((child) => put(child, depth + 1));
  }
  put(entities.get(keyOf(centre))!, 0);
  const width = MOST_DEPTH * INDENT + NODE.width + 48;
  const height = (rows - 1) * LABELLED_ROW + NODE.height + 32;
  return { entities, width, height, viewBox: `${-NODE.width / 2 - 16} ${-NODE.height / 2 - 16} ${width} ${height}` };
}

/** As `connector`, for a column. A link that is no branch of the tree goes round on the right. */
export function elbow(a: Entity, b: Entity) {
  const reversed = a.parent === b;
  const [inner, outer] = reversed ? [b, a] : [a, b];
  if (outer.parent !== inner) {
    const [start, end] = [inner.x + NODE.width / 2, outer.x + NODE.width / 2];
    const bulge = Math.max(start, end) + 30;
    const path = `M${start},${inner.y} C${bulge},${inner.y} ${bulge},${outer.y} ${end},${outer.y}`;
    return { path, reversed, x: bulge, y: (inner.y + outer.y) / 2, anchor: "end" as const };
  }
  const [stem, end] = [inner.x - NODE.width / 2 + 18, outer.x - NODE.width / 2];
  const path = `M${stem},${inner.y + NODE.height / 2} V${outer.y - 8} q0,8 8,8 H${end}`;
  return { path, reversed, x: end + 10, y: outer.y - NODE.height / 2 - 4, anchor: "start" as const };
}
