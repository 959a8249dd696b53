"""The nodes of a Flowise export, and which of them are connected."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

_LINK = re.compile(r"\{\{([\w-]+)\.data\.instance\}\}")
_ENDS = re.compile(r"(?:Chain|Agent)$")


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    id: str
    name: str
    label: str
    category: str
    inputs: Mapping[str, Any]
    position: Mapping[str, Any]
    is_wired: bool = False


def as_object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def in_wiring_order(exported: Sequence[object], edges: object) -> list[Node]:
    """First the connected nodes, the nearest first: back from the last chain, or on from an agent flow's start."""
    nodes = [_node(as_object(one)) for one in exported]
    drawn = map(as_object, edges if isinstance(edges, list) else ())
    links = [(str(edge.get("source")), str(edge.get("target"))) for edge in drawn]
    links += [(source, node.id) for node in nodes for source in _LINK.findall(str(list(node.inputs.values())))]
    start = next((node.id for node in nodes if node.name == "startAgentflow"), None)
    onward: dict[str, list[str]] = {}
    for source, target in links:
        onward.setdefault(target if start is None else source, []).append(source if start is None else target)
    if start is None:
        feeding = {source for source, _ in links}
        ends = [node for node in nodes if node.id in onward and node.id not in feeding]
        # A memory or a loader can be left on the canvas with a node of its own connected to it.
        chains = [node for node in ends if _ENDS.search(node.name) or node.category in ("Chains", "Agents")]
        start = max(chains, key=lambda node: len(set(onward[node.id]))).id if chains else None
    reached = [] if start not in onward else [start]
    rank = dict.fromkeys(reached, 0)
    for id in reached:
        for following in onward.get(id, ()):
            if following not in rank:
                rank[following] = rank[id] + 1
                reached.append(following)
    ordered = sorted(nodes, key=lambda node: rank.get(node.id, len(rank)))
    return [replace(node, is_wired=node.id in rank) for node in ordered]


def _node(exported: Mapping[str, Any]) -> Node:
    data = as_object(exported.get("data"))
    name = str(data.get("name") or "unknown")
    return Node(
        id=str(exported.get("id") or data.get("id") or ""),
        name=name,
        label=str(data.get("label") or name),
        category=str(data.get("category")),
        inputs=as_object(data.get("inputs")),
        position=as_object(exported.get("position")),
    )
