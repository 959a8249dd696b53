"""Messages, search, contexts and summaries."""

import heapq
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response
from pydantic import BaseModel, Field

from erstwhile._context.policies import Buffer, LongTerm, Policy, Summary, SummaryBuffer, Window
from erstwhile._errors import InvalidInput, NotFound
from erstwhile._facade import checks
from erstwhile._facade.plain import plain
from erstwhile._facade.user import User
from erstwhile._facts.types import Fact
from erstwhile._types import UNKNOWN, Context, Erased, Hit, Message, StoredSummary
from erstwhile.server._erasure import with_zep
from erstwhile.server._idempotency import derived_id, reused
from erstwhile.server._service import After, ForUser, IdempotencyKey, InNamespace, Limit
from erstwhile.server._wire import Body, Listing, answer, listing, position, router

routes = router("Messages")

Count = Annotated[int | None, Query(ge=0)]
_POLICIES = {
    "long_term": (LongTerm, {"min_score", "favor_topic"}),
    "buffer": (Buffer, {"last"}),
    "window": (Window, {"k"}),
    "summary": (Summary, {"max_chars"}),
    "summary_buffer": (SummaryBuffer, {"max_tokens", "max_chars"}),
}
# A filter that matches little must not read a long history in one request.
_MOST_EXAMINED = 20_000
_SEARCH_SECONDS = 2.0
_LEAST_SCORE = 0.35


class NewMessage(Body):
    content: str | list[dict[str, Any]] | None = Field(None, description="Text, or OpenAI-style parts.")
    conversation: str | None = None
    role: Literal["user", "assistant", "system", "developer", "tool"] | None = None
    speaker: str | None = None
    at: str | None = Field(None, description="When it was said, in ISO 8601, or `unknown`. Default: now.")
    id: str | None = None
    metadata: dict[str, Any] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None

    def fields(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in NewMessage.model_fields}
        return given | ({"at": UNKNOWN} if self.at == "unknown" else {})


class NewMessages(NewMessage):
    """One message, or a batch in `messages`."""

    messages: list[NewMessage] | None = None
    defer: bool = Field(False, description="Leave vectors to the worker.")


class Search(Body):
    query: str
    k: int = Field(10, ge=0, le=1000)
    now: datetime | None = None
    conversation: str | None = None
    role: str | None = None
    speaker: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: dict[str, Any] | None = None
    tags: dict[str, str] | None = None
    min_score: float | None = None


@dataclass(frozen=True, kw_only=True)
class UsersHit(Hit):
    user: str


class Found(Listing[UsersHit]):
    notes: list[str]


class PolicyChoice(Body):
    type: Literal["long_term", "buffer", "window", "summary", "summary_buffer"] = "long_term"
    min_score: float | None = None
    favor_topic: bool | None = None
    last: int | None = None
    k: int | None = None
    max_tokens: int | None = None
    max_chars: int | None = None

    def policy(self) -> Policy:
        kind, known = _POLICIES[self.type]
        options = self.model_dump(exclude_none=True, exclude={"type"})
        if unknown := options.keys() - known:
            raise InvalidInput(f"The policy {self.type} has no {min(unknown)}. It takes: {', '.join(sorted(known))}.")
        made: Policy = kind(**options)
        return made


class ContextRequest(Body):
    query: str = ""
    conversation: str | None = None
    budget: int | None = Field(None, ge=0)
    now: datetime | None = None
    policy: PolicyChoice | None = None
    style: Literal["sections", "numbered"] = "sections"
    template: str | None = None
    show_tags: bool = False


class EarlierContext(BaseModel):
    """`gone` counts the facts and recalled messages that have been erased since."""

    tokens: int
    budget: int | None
    recent: int
    facts: list[Fact]
    recalled: list[Message]
    gone: int


class _Pointers(BaseModel):
    tokens: int
    budget: int | None
    recent: int
    facts: list[str]
    recalled: list[str]


async def _tags(topic: str | None = None, sentiment: str | None = None, type: str | None = None) -> dict[str, str]:
    return {name: value for name, value in {"topic": topic, "sentiment": sentiment, "type": type}.items() if value}


Tags = Annotated[dict[str, str], Depends(_tags)]


@routes.post("/messages", response_model=Listing[Message], status_code=201)
def add_messages(scope: ForUser, body: NewMessages, idempotency_key: IdempotencyKey = None) -> Response:
    """Store one message, or all of a batch or none. Beside `messages`, `conversation` is the default for each."""
    user = scope.user()
    if body.messages is None:
        given = [body.fields()]
    elif body.model_fields_set - {"messages", "defer", "conversation"}:
        raise InvalidInput("Send one message's fields or `messages`, not both.")
    else:
        given = [each.fields() | {"conversation": each.conversation or body.conversation} for each in body.messages]
    if idempotency_key is not None:
        _identify(user, given, idempotency_key)
    return listing(user.add_many(given, defer=body.defer), status=201)


@routes.get("/messages", response_model=Listing[Message])
def list_messages(
    scope: ForUser,
    tags: Tags,
    conversation: str | None = None,
    role: str | None = None,
    order: Literal["desc", "asc"] = "desc",
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """Page through one conversation or all. A filtered page may be short although `next` is set."""
    cursor, newest_first = position(after), order == "desc"
    stored = scope.user()._partition.messages(
        checks.optional_name("conversation", conversation),
        after=0 if newest_first else cursor or 0,
        before=cursor if newest_first else None,
        reverse=newest_first,
        page=limit + 1,
    )
    found: list[Message] = []
    examined = 0
    for message in islice(stored, _MOST_EXAMINED):
        examined += 1
        if role in (None, message.role) and tags.items() <= message.tags.items():
            if len(found) == limit:
                return listing(found, str(found[-1].sequence))
            found.append(message)
    return listing(found, str(message.sequence) if examined == _MOST_EXAMINED else None)


@routes.get("/history", response_model=Listing[Message])
def history(
    scope: ForUser,
    tags: Tags,
    conversation: str | None = None,
    last: Annotated[int, Query(ge=0, le=10_000)] = 1000,
    within: Annotated[float | None, Query(ge=0, le=3e10, description="Seconds.")] = None,
    max_chars: Count = None,
    max_tokens: Count = None,
    role: str | None = None,
    before: Annotated[int | None, Query(ge=0, description="A `sequence`, to page back.")] = None,
) -> Response:
    """The newest messages within every limit, oldest first. A tool call is never parted from its results."""
    span = None if within is None else timedelta(seconds=within)
    limits: dict[str, Any] = {"last": last, "within": span, "max_chars": max_chars, "max_tokens": max_tokens}
    return listing(scope.user().history(conversation, role=role, tags=tags, before=before, **limits))


@routes.get("/message", response_model=Message)
def get_message(scope: ForUser, id: str) -> Response:
    return answer(_message(scope.user(), id))


@routes.get("/message/context", response_model=EarlierContext)
def context_of_a_reply(scope: ForUser, id: str) -> Response:
    """What an earlier reply drew on, as far as it still exists."""
    user = scope.user()
    stored = _message(user, id).metadata.get("context")
    try:
        kept = _Pointers.model_validate(stored)
    except ValueError:
        raise NotFound("This message is no reply of the server's, so it has no context.") from None
    facts = {fact.id: fact for fact in user.facts(history=True)} if kept.facts else {}
    messages = user._partition.messages_by_id(kept.recalled)
    sources = {
        "facts": [facts[id] for id in kept.facts if id in facts],
        "recalled": [messages[id] for id in kept.recalled if id in messages],
    }
    gone = len({*kept.facts} - facts.keys()) + len({*kept.recalled} - messages.keys())
    return answer(kept.model_dump() | sources | {"gone": gone})


@routes.delete("/message", response_model=Erased)
def forget_message(scope: ForUser, id: str) -> Response:
    """Erase a message and all that was derived from it. An unknown id erases nothing."""
    user = scope.user()
    if user.message(id) is None:
        return answer(user.forget_message(id))
    return answer(with_zep(scope.service.flows, scope.memory(), user, lambda: user.forget_message(id)))


@routes.delete("/conversation", response_model=Erased)
def forget_conversation(scope: ForUser, conversation: str) -> Response:
    """Erase a conversation and all that was derived from it."""
    user = scope.user()
    if not user.history(conversation, last=1):
        return answer(user.forget_conversation(conversation))
    return answer(with_zep(scope.service.flows, scope.memory(), user, lambda: user.forget_conversation(conversation)))


@routes.post("/search", response_model=Found)
def search(scope: ForUser, body: Search) -> Response:
    """The messages that best answer a query, by words and by meaning."""
    hits = scope.user().search(**dict(body))
    return answer({"items": [plain(hit) | {"user": scope.user_id} for hit in hits], "next": None, "notes": hits.notes})


@routes.post("/search/everyone", response_model=Found)
def search_everyone(scope: InNamespace, body: Search, after: After = None) -> Response:
    """Search one user after another for two seconds, and give the best `k`. While `next` is set, users remain."""
    memory, deadline = scope.all_users(), time.monotonic() + _SEARCH_SECONDS
    # Most users have nothing on the query, and their best would crowd out the real matches.
    options: dict[str, Any] = dict(body) | {"min_score": _LEAST_SCORE if body.min_score is None else body.min_score}
    found: list[tuple[Hit, str]] = []
    notes: set[str] = set()
    cursor = None
    for partition in memory._runtime.journal.partitions(after):
        hits = memory.user(partition.user).search(**options)
        found = heapq.nlargest(
            body.k, [*found, *((hit, partition.user) for hit in hits)], key=lambda pair: pair[0].score
        )
        notes.update(hits.notes)
        if time.monotonic() > deadline:
            cursor = partition.name
            break
    return answer({"items": [plain(hit) | {"user": id} for hit, id in found], "next": cursor, "notes": sorted(notes)})


@routes.post("/context", response_model=Context)
def context(scope: ForUser, body: ContextRequest) -> Response:
    """What the reply to a query needs, within a token budget. It never calls an LLM."""
    options: dict[str, Any] = dict(body) | {"policy": body.policy and body.policy.policy()}
    return answer(scope.user().context(**options))


@routes.get("/summary", response_model=StoredSummary)
def get_summary(scope: ForUser, conversation: str | None = None) -> Response:
    """The stored summary of a conversation, or with none, of the person."""
    return answer(scope.user().summary(conversation))


@routes.post("/summary", response_model=StoredSummary)
async def summarize(scope: ForUser, conversation: str | None = None) -> Response:
    """Bring a summary up to date now."""
    return answer(await scope.service.slowly(lambda: scope.user(with_llm=True).summarize(conversation)))


@routes.get("/summaries", response_model=Listing[StoredSummary])
def search_summaries(scope: ForUser, q: str, k: Limit = 5) -> Response:
    """The summaries of the conversations that best match `q`."""
    return listing(scope.user().search_summaries(q, k))


def _message(user: User, id: str) -> Message:
    if (found := user.message(id)) is None:
        raise NotFound("This user has no message with that id.")
    return found


def _identify(user: User, messages: list[dict[str, Any]], key: str) -> None:
    """Give each message without an id one that a retry gives it too."""
    unnamed = [message for message in messages if message["id"] is None]
    *ids, one_more = (derived_id(key, number) for number in range(len(unnamed) + 1))
    if (used := user._partition.find_ids([*ids, one_more]).keys()) and used != set(ids):
        raise reused()
    for message, id in zip(unnamed, ids, strict=True):
        message["id"] = id
