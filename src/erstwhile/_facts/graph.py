"""Facts as a graph: subjects and values are its entities, and relations its edges."""

from collections.abc import Iterator
from datetime import datetime

from erstwhile._facts.ledger import Ledger
from erstwhile._facts.queries import by_importance, standing_at
from erstwhile._facts.types import USER, Edge, Entity, Fact, Graph


def whole(ledger: Ledger, moment: datetime, limit: int) -> Graph:
    facts = [
        fact for fact in standing_at(ledger.episodes.values(), moment, history=False) if fact.relation and fact.value
    ]
    return _graph(ledger, by_importance(facts)[:limit])


def neighbours(ledger: Ledger, name: str, moment: datetime, depth: int, limit: int) -> Graph:
    found: dict[str, Fact] = {}
    for fact, _, _ in _walk(ledger, resolve(ledger, name), moment, depth):
        found[fact.id] = fact
        if len(found) == limit:
            break
    return _graph(ledger, list(found.values()), first=resolve(ledger, name))


def path(ledger: Ledger, name: str, other: str, moment: datetime, depth: int) -> Graph:
    """A shortest path, along edges in either direction. It is empty if there is none within `depth`."""
    start, goal = resolve(ledger, name), resolve(ledger, other)
    reached_by: dict[str, tuple[Fact, str]] = {}
    for fact, near, far in _walk(ledger, start, moment, depth):
        if far != start:
            reached_by.setdefault(far, (fact, near))
        if goal in reached_by:
            break
    facts: list[Fact] = []
    while goal in reached_by:
        fact, goal = reached_by[goal]
        facts.insert(0, fact)
    return _graph(ledger, facts, first=start)


def resolve(ledger: Ledger, name: str) -> str:
    """The key of the entity that goes by this name, whether in full, by an alias, or by a first name alone."""
    key = " ".join(name.casefold().split())
    if key in ("i", "me"):
        return USER
    key = ledger.entity(f"{USER}'s {key[3:]}" if key.startswith("my ") else key)
    for id in ledger.by_entity.get(key, ()):
        said = ledger.episodes[id].lead.said
        if said.relation == "name" and said.subject.casefold() != key:
            return ledger.entity(said.subject)
    if ledger.by_entity.get(key):
        return key
    longer = [known for known, ids in ledger.by_entity.items() if ids and known.startswith(key + " ")]
    return longer[0] if len(longer) == 1 else key


def _walk(ledger: Ledger, start: str, moment: datetime, depth: int) -> Iterator[tuple[Fact, str, str]]:
    """Breadth first: each edge, with its nearer and its farther end."""
    seen, frontier = {start}, [start]
    for _ in range(depth):
        reached = []
        for near in frontier:
            episodes = (ledger.episodes[id] for id in ledger.by_entity.get(near, ()))
            for fact in by_importance(list(standing_at(episodes, moment, history=False))):
                subject, value = fact.subject.casefold(), (fact.value or "").casefold()
                far = value if subject == near else subject
                yield fact, near, far
                if far not in seen:
                    seen.add(far)
                    reached.append(far)
        frontier = reached


def _graph(ledger: Ledger, facts: list[Fact], first: str | None = None) -> Graph:
    names: dict[str, str] = {}
    for fact in facts:
        for name in (fact.subject, fact.value or ""):
            names.setdefault(name.casefold(), name)
    aliases: dict[str, list[str]] = {}
    for alias, name in sorted(ledger.aliases.names.items()):
        owner, _, role = alias.partition("'s ")
        aliases.setdefault(name.casefold(), []).append(
            f"{names.get(owner, owner)}'s {role}" if role else names.get(alias, alias)
        )
    for id in sorted(ledger.by_relation.get("name", ())):
        said = ledger.episodes[id].lead.said
        aliases.setdefault(ledger.entity(said.subject), []).append(said.value or "")
    keys = sorted(names, key=lambda key: key != first)
    edges = (
        Edge(names[fact.subject.casefold()], fact.relation or "", names[(fact.value or "").casefold()], fact)
        for fact in facts
    )
    return Graph(tuple(Entity(names[key], tuple(dict.fromkeys(aliases.get(key, ())))) for key in keys), tuple(edges))
