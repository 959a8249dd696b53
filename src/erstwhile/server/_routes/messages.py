"""Storing, reading and erasing messages."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response
from pydantic import Field, model_validator

from erstwhile._errors import InvalidInput, NotFound
from erstwhile._inputs import checks
from erstwhile._inputs.shapes import as_fields
from erstwhile._inputs.validation import Body
from erstwhile._ops import read, rights
from erstwhile._ops.browse import Wanted
from erstwhile._ops.idempotency import derived_id, own_key, reused
from erstwhile._runtime import runtime_of
from erstwhile._types import TAG_NAMES, UNKNOWN, Erased, Message
from erstwhile._user import User
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUserOrSpace
from erstwhile.server._wire import After, IdempotencyKey, Limit, Page, answer, page, position

routes = router("Messages")

Count = Annotated[int | None, Query(ge=0)]
# A filter that matches little must not read a long history in one request.
_MOST_EXAMINED = 20_000
_HISTORY_PAGE = 1000


class NewMessage(Body):
    content: str | list[dict[str, Any]] | None = Field(None, description="Text, or a list of parts.")
    conversation: str | None = None
    role: Literal["user", "assistant", "system", "developer", "tool"] | None = None
    speaker: str | None = None
    at: str | None = Field(None, description="When it was said, in ISO 8601, or `unknown`. Default: now.")
    id: str | None = None
    metadata: dict[str, Any] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _of_any_shape(cls, given: Any) -> Any:
        return as_fields(given)

    def fields(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in NewMessage.model_fields}
        return given | ({"at": UNKNOWN} if self.at == "unknown" else {})


class NewMessages(NewMessage):
    """One message, or a batch in `messages`."""

    messages: list[NewMessage] | None = None
    defer: bool = Field(False, description="Leave vectors to the worker.")
    ttl: float | None = Field(None, gt=0, le=3e10, description="Erase the conversation this many seconds from now.")


_Tag = Annotated[str, Query(description="Only with this tag.")]


async def _tags(topic: _Tag = "", sentiment: _Tag = "", type: _Tag = "") -> dict[str, str]:
    return {name: value for name, value in zip(TAG_NAMES, (topic, sentiment, type), strict=True) if value}


Tags = Annotated[dict[str, str], Depends(_tags)]


async def _filter(
    tags: Tags,
    role: str | None = None,
    speaker: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Wanted:
    return Wanted(period=checks.period(since, until), tags=tags, role=role, speaker=speaker)


Filter = Annotated[Wanted, Depends(_filter)]


@routes.post("/messages", response_model=Page[Message], status_code=201)
def add(scope: ForUserOrSpace, body: NewMessages, idempotency_key: IdempotencyKey = None) -> Response:
    """Store one message, or all of a batch or none. Beside `messages`, `conversation` is the default for each."""
    user = scope.user()
    if body.ttl:
        rights.require_application(runtime_of(user), "set a ttl")
        user = User(replace(runtime_of(user), ttl=max(timedelta(seconds=body.ttl), timedelta.resolution)))
    if body.messages is None:
        given = [body.fields()]
    elif body.model_fields_set - {"messages", "defer", "ttl", "conversation"}:
        raise InvalidInput("Send one message's fields or `messages`, not both.")
    else:
        given = [each.fields() | {"conversation": each.conversation or body.conversation} for each in body.messages]
    if idempotency_key is not None:
        _identify(user, given, own_key(runtime_of(user), idempotency_key))
    return page(user.add_many(given, defer=body.defer), status=201)


@routes.get("/messages", response_model=Page[Message])
def list_messages(
    scope: ForUserOrSpace,
    wanted: Filter,
    conversation: str | None = None,
    order: Literal["desc", "asc"] = "desc",
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """Page through one conversation or all. A filtered page may be short although `next` is set."""
    conversation = checks.optional_name("conversation", conversation)
    user = scope.runtime()
    zone = wanted.zone(user)
    stored = read.messages(user, conversation, newest_first=order == "desc", past=position(after), page=limit + 1)
    found: list[Message] = []
    examined = 0
    for message in islice(stored, _MOST_EXAMINED):
        examined += 1
        if wanted.holds(message, zone):
            if len(found) == limit:
                return page(found, str(found[-1].sequence))
            found.append(message)
    return page(found, str(message.sequence) if examined == _MOST_EXAMINED else None)


@routes.get("/history", response_model=Page[Message])
def history(
    scope: ForUserOrSpace,
    tags: Tags,
    conversation: str | None = None,
    last: Annotated[int | None, Query(ge=0, le=10_000)] = None,
    within: Annotated[float | None, Query(ge=0, le=3e10, description="Seconds.")] = None,
    max_chars: Count = None,
    max_tokens: Count = None,
    role: str | None = None,
    now: datetime | None = None,
    after: After = None,
) -> Response:
    """The newest messages within every limit, oldest first. A tool call is never parted from its results.

    With no limit on their number or size, they come 1,000 at a time, and `next` leads to the earlier ones.
    """
    span = None if within is None else timedelta(seconds=within)
    read = partial(scope.user().history, conversation, within=span, role=role, tags=tags, now=now)
    if (last, max_chars, max_tokens) != (None, None, None):
        return page(read(last=last, max_chars=max_chars, max_tokens=max_tokens, before=position(after)))
    found = read(last=_HISTORY_PAGE, before=position(after))
    more = found and read(last=_HISTORY_PAGE, before=found[0].sequence)
    return page(found, str(found[0].sequence) if more else None)


@routes.get("/message", response_model=Message)
def message(scope: ForUserOrSpace, id: str) -> Response:
    return answer(stored_message(scope.user(), id))


@routes.delete("/message", response_model=Erased)
def forget_message(scope: ForUserOrSpace, id: str) -> Response:
    """Erase a message and all that was derived from it. An unknown id erases nothing."""
    return answer(scope.user().forget_message(id))


@routes.delete("/conversation", response_model=Erased)
def forget_conversation(scope: ForUserOrSpace, conversation: str) -> Response:
    """Erase a conversation and all that was derived from it."""
    return answer(scope.user().forget_conversation(conversation))


def stored_message(user: User, id: str) -> Message:
    if (found := user.message(id)) is None:
        raise NotFound("This user has no message with that id.")
    return found


def _identify(user: User, messages: list[dict[str, Any]], key: str) -> None:
    """Give each message without an id one that a retry gives it too."""
    unnamed = [message for message in messages if message["id"] is None]
    *ids, one_more = (derived_id(key, number) for number in range(len(unnamed) + 1))
    if (used := read.by_id(runtime_of(user), [*ids, one_more]).keys()) and used != set(ids):
        raise reused()
    for message, id in zip(unnamed, ids, strict=True):
        message["id"] = id
