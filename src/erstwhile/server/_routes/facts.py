"""Facts, their timeline and graph, and core blocks."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from erstwhile._errors import InvalidInput, NotFound
from erstwhile._facts.changes import Change
from erstwhile._facts.types import Fact, Graph
from erstwhile._inputs.validation import Body
from erstwhile._ops import read
from erstwhile._ops.facts import list_changes, with_words_begun
from erstwhile._ops.idempotency import once
from erstwhile._plain import plain
from erstwhile._runtime import runtime_of
from erstwhile._types import Block, Erased, Message
from erstwhile._user import User
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUserOrSpace
from erstwhile.server._wire import After, IdempotencyKey, Limit, Page, answer, page, page_of

routes = router("Facts and blocks")

Time = datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ToldChange(Change):
    """`speaker`, `author` and `role` are those of the `source`. The role is None if that is not stored any more."""

    speaker: str | None
    author: str | None
    role: str | None


class NewFact(Body):
    text: str
    category: str | None = None
    subject: str | None = None
    relation: str | None = None
    value: str | None = None
    importance: float | None = None
    at: Time = None
    pinned: bool = False
    metadata: dict[str, Any] | None = None
    replaces: str | None = Field(None, description="The id of a fact that ends with this one.")
    until: Time = None


class Correction(Body):
    text: str | None = None
    value: str | None = None
    category: str | None = None
    importance: float | None = None
    metadata: dict[str, Any] | None = None
    pinned: bool | None = None


class BlockText(Body):
    text: str
    max_chars: int | None = None
    version: int | None = Field(None, description="Write only if the block is still at this version.")


class BlockEdit(Body):
    old: str = Field(description="A passage that stands there once, or empty to add a line.")
    new: str
    version: int | None = None


@routes.get("/facts", response_model=Page[Fact])
def facts(
    scope: ForUserOrSpace,
    query: Annotated[str | None, Query(description="Search by meaning, words and their beginnings.")] = None,
    as_of: Time = None,
    history: bool = False,
    category: str | None = None,
    subject: str | None = None,
    since: Time = None,
    until: Time = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """What holds now, or held at `as_of`, the most important first. `history` adds ended and planned facts."""
    user = scope.user()
    found = user.facts(as_of=as_of, history=history, category=category, subject=subject, since=since, until=until)
    if query:
        kept = {one.id for one in found}
        ranked = [one for one in user.search_facts(query, k=1000, as_of=as_of, history=history) if one.id in kept]
        found = with_words_begun(query, ranked, found)
    return page_of(found, limit, after)


@routes.post("/facts", response_model=Fact, status_code=201)
def add_fact(scope: ForUserOrSpace, body: NewFact, idempotency_key: IdempotencyKey = None) -> Response:
    """Store a fact that no message gave."""
    user = scope.user()
    return answer(
        _fact(user, once(runtime_of(user), idempotency_key, dict(body), lambda: user.add_fact(**dict(body)).id)), 201
    )


@routes.get("/fact", response_model=Fact)
def fact(scope: ForUserOrSpace, id: str) -> Response:
    return answer(_fact(scope.user(), id))


@routes.patch("/fact", response_model=Fact)
def correct_fact(scope: ForUserOrSpace, id: str, body: Correction) -> Response:
    """Correct, pin or unpin a fact. It keeps its id, owner, sources and dates."""
    user = scope.user()
    changes = {name: value for name, value in body if value is not None and name != "pinned"}
    if not changes and body.pinned is None:
        raise InvalidInput(f"There is nothing to change. Give any of: {', '.join(Correction.model_fields)}.")
    fact = user.correct_fact(id, **changes) if changes else None
    return answer(fact if body.pinned is None else user.pin_fact(id, body.pinned))


@routes.post("/fact/end", response_model=Fact)
def end_fact(scope: ForUserOrSpace, id: str, at: Time = None) -> Response:
    """Say that a fact is no longer true, from now or from `at`. It stays in the history."""
    return answer(scope.user().end_fact(id, at=at))


@routes.post("/fact/reopen", response_model=Fact)
def reopen_fact(scope: ForUserOrSpace, id: str) -> Response:
    """Undo a wrong ending."""
    return answer(scope.user().reopen_fact(id))


@routes.delete("/fact", response_model=Erased)
def forget_fact(scope: ForUserOrSpace, id: str) -> Response:
    """Erase a fact, so that its messages never give it again."""
    return answer(scope.user().forget_fact(id))


@routes.get("/timeline", response_model=Page[Fact])
def timeline(
    scope: ForUserOrSpace,
    subject: str | None = None,
    relation: str | None = None,
    since: Time = None,
    until: Time = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """All facts, the ended and planned too, in the order in which they began."""
    return page_of(scope.user().timeline(subject=subject, relation=relation, since=since, until=until), limit, after)


@routes.get("/changes", response_model=Page[ToldChange])
def changes(scope: ForUserOrSpace, limit: Limit = 100, after: After = None) -> Response:
    """What ended what, and in whose words, the latest first. Reopening the ended fact undoes a change."""
    user = scope.runtime()
    found = list_changes(user)
    told = read.by_id(user, [change.source for change in found if change.source])
    return page_of([{**plain(one), **_teller(told.get(one.source or ""))} for one in found], limit, after)


@routes.get("/events", response_model=Page[Fact])
def events(
    scope: ForUserOrSpace,
    query: str | None = None,
    subject: str | None = None,
    since: Time = None,
    until: Time = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """What has happened, oldest first, each once."""
    return page_of(scope.user().events(query, subject=subject, since=since, until=until), limit, after)


@routes.get("/graph", response_model=Graph)
def graph(
    scope: ForUserOrSpace,
    entity: str | None = None,
    to: str | None = None,
    depth: int = 3,
    as_of: Time = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 500,
) -> Response:
    """The whole graph, the relations around an entity, or with `to`, a shortest path between two."""
    return answer(scope.user().graph(entity, to=to, depth=depth, as_of=as_of, limit=limit))


@routes.get("/blocks", response_model=Page[Block])
def blocks(scope: ForUserOrSpace) -> Response:
    """The named texts that are in every context."""
    return page(scope.user().blocks())


@routes.put("/block", response_model=Block)
def set_block(scope: ForUserOrSpace, name: str, body: BlockText, idempotency_key: IdempotencyKey = None) -> Response:
    """Create or replace a block."""
    user = scope.user()
    once(runtime_of(user), idempotency_key, [name, dict(body)], lambda: str(user.set_block(name, **dict(body)).version))
    return answer(_block(user, name))


@routes.patch("/block", response_model=Block)
def edit_block(scope: ForUserOrSpace, name: str, body: BlockEdit, idempotency_key: IdempotencyKey = None) -> Response:
    """Replace one passage of a block, or add a line."""
    user = scope.user()
    once(
        runtime_of(user), idempotency_key, [name, dict(body)], lambda: str(user.edit_block(name, **dict(body)).version)
    )
    return answer(_block(user, name))


@routes.delete("/block", response_model=Erased)
def forget_block(scope: ForUserOrSpace, name: str) -> Response:
    return answer(scope.user().forget_block(name))


def _teller(message: Message | None) -> dict[str, str | None]:
    return {name: getattr(message, name, None) for name in ("speaker", "author", "role")}


def _fact(user: User, id: str) -> Fact:
    if (found := next((fact for fact in user.facts(history=True) if fact.id == id), None)) is None:
        raise NotFound("This user has no fact with that id.")
    return found


def _block(user: User, name: str) -> Block:
    if (found := next((block for block in user.blocks() if block.name == name), None)) is None:
        raise NotFound("The block has been erased since.")
    return found
