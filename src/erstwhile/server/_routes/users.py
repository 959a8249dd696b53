"""Users and their conversations: listing, statistics, settings, retention and erasure."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from erstwhile._inputs import checks
from erstwhile._inputs.validation import Body
from erstwhile._ops import browse, erase, read, recency, rights
from erstwhile._ops.statistics import Statistics, gather, of_everyone
from erstwhile._plain import plain
from erstwhile._runtime import UserRuntime, runtime_of
from erstwhile._types import Conversation, Erased, Failure, PruneReport, Retention, Settings, Usage, WorkReport
from erstwhile._zones import Period
from erstwhile.server import _worker
from erstwhile.server._routes.messages import Filter
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUser, ForUserOrSpace, InNamespace, Scope
from erstwhile.server._wire import After, Limit, Page, answer, page, page_of

routes = router("Users")

_SCAN_SECONDS = 3.0
_LATEST_FOR_SPEAKERS = 500


@dataclass(frozen=True, kw_only=True)
class Match:
    """The first message of a conversation that meets the filters."""

    id: str
    at: datetime | None
    preview: str


@dataclass(frozen=True, kw_only=True)
class UsersConversation(Conversation):
    user: str
    title: str | None
    preview: str
    match: Match | None


class Switches(Body):
    facts: bool | None = None
    recall: bool | None = None
    timezone: str | None = Field(None, description='Such as Europe/Berlin, or "auto" for that of the latest message.')


class RetentionRule(Body):
    max_age: float | None = Field(None, ge=0, le=3e10, description="Seconds.")
    max_messages: int | None = Field(None, ge=0)
    keep_facts: bool = False

    def retention(self) -> Retention:
        age = None if self.max_age is None else timedelta(seconds=self.max_age)
        return Retention(max_age=age, max_messages=self.max_messages, keep_facts=self.keep_facts)


class Pruning(Body):
    retention: RetentionRule | None = Field(default=None, description="In place of the namespace's stored rule.")
    dry_run: bool = False


@routes.get("/namespaces", response_model=Page[str])
def namespaces(scope: InNamespace, limit: Limit = 100, after: After = None) -> Response:
    """The namespaces that have been written to, and that the key reaches."""
    return page_of([name for name in scope.all_users().namespaces() if scope.caller.reaches(name)], limit, after)


@routes.get("/users", response_model=Page[str])
def users(
    scope: InNamespace,
    contains: Annotated[str, Query(description="A part of the id.")] = "",
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """The ids of a namespace's users, in a fixed but meaningless order. A user's key sees only its own."""
    if scope.caller.user is not None:
        return page([scope.caller.user] if read.exists(runtime_of(scope.memory().user(scope.caller.user))) else [])
    found = scope.memory().users(limit=limit, after=after, contains=contains)
    return page(found, found.next)


@routes.delete("/user", response_model=Erased)
def forget_user(scope: ForUser) -> Response:
    """Erase all of a user: here, in the namespaces below, in flows' own stores and in Zep. Their keys are revoked.

    What they wrote in spaces goes too.
    """
    id, flows = scope.required_user(), scope.service.flows
    return answer(erase.forget_user(flows.home.within(scope.named()), id, flows.stores))


@routes.get("/conversations", response_model=Page[UsersConversation])
def conversations(
    scope: ForUserOrSpace,
    wanted: Filter,
    contains: Annotated[str, Query(description="A part of the title, or of the conversation's or the user's id.")] = "",
    conversation: Annotated[str | None, Query(description="Only the one with this id.")] = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """One user's, or with no user everyone's, the latest first. A page may be short although `next` is set.

    With filters, those in which one message meets them all.
    """
    part = contains.casefold()

    def described(user: UserRuntime, outline: Conversation) -> dict[str, object] | None:
        if conversation not in (None, outline.id):
            return None
        match = wanted.first_in(user, outline) if wanted else None
        if wanted and match is None:
            return None
        opening = browse.opening(user, outline.id)
        if not any(part in name.casefold() for name in (outline.id, user.id, opening.title or "")):
            return None
        first = match and Match(id=match.id, at=match.at, preview=browse.preview(match))
        return {**plain(outline), **plain(opening), "user": user.id, "match": first}

    found: list[dict[str, object]] = []
    cursor, deadline = None, time.monotonic() + _SCAN_SECONDS
    for place, user, outline in _latest_first(scope, after, wanted.period):
        if cursor and time.monotonic() > deadline:
            return page(found, cursor)
        if row := described(user, outline):
            if len(found) == limit:
                return page(found, cursor)
            found.append(row)
        cursor = place
    return page(found)


@routes.get("/speakers", response_model=Page[str])
def speakers(scope: ForUserOrSpace) -> Response:
    """Who speaks by name in the latest conversations, of one user or of all. The most frequent is first."""
    latest = islice(_latest_first(scope, None, Period()), _LATEST_FOR_SPEAKERS)
    return page(browse.speakers((user, outline.id) for _, user, outline in latest))


@routes.get("/stats", response_model=Statistics)
def statistics(scope: ForUserOrSpace, since: datetime | None = None, until: datetime | None = None) -> Response:
    """Volume by day, tags and LLM usage, of one user or of all. Usage is counted for all time."""
    period = checks.period(since, until)
    if scope.user_id is None and scope.space is None:
        return answer(of_everyone(runtime_of(scope.memory()), period))
    return answer(gather([scope.runtime()], period))


@routes.get("/settings", response_model=Settings)
def settings(scope: ForUserOrSpace) -> Response:
    return answer(scope.user().settings())


@routes.patch("/settings", response_model=Settings)
def configure(scope: ForUserOrSpace, body: Switches) -> Response:
    """Turn facts, or recall across conversations, on or off, or set the time zone."""
    return answer(scope.user().configure(facts=body.facts, recall=body.recall, timezone=body.timezone))


@routes.get("/usage", response_model=Usage)
def usage(scope: ForUserOrSpace) -> Response:
    """The LLM calls made for a user."""
    return answer(scope.user().usage())


@routes.get("/failures", response_model=Page[Failure])
def failures(scope: ForUserOrSpace) -> Response:
    """Background jobs that failed the last time that they ran."""
    return page(scope.user().failures())


@routes.put("/retention", status_code=204)
def set_retention(scope: ForUserOrSpace, body: RetentionRule, conversation: str | None = None) -> Response:
    """Set what is kept of a conversation, a user, or with neither, each user of the namespace."""
    return _set_retention(scope, conversation, body.retention())


@routes.delete("/retention", status_code=204)
def remove_retention(scope: ForUserOrSpace, conversation: str | None = None) -> Response:
    return _set_retention(scope, conversation, None)


@routes.post("/prune", response_model=PruneReport)
def prune(scope: ForUserOrSpace, body: Pruning | None = None) -> Response:
    """Erase now what the retention rules no longer keep, and merge duplicate facts."""
    body = body or Pruning()
    scope.caller.deed.dry_run = body.dry_run
    rule = body.retention.retention() if body.retention else None
    if scope.space is not None:
        rights.require_application(scope.runtime(), "prune")
    return answer(scope.memory().prune(rule, user=scope.user_id, space=scope.space, dry_run=body.dry_run))


@routes.post("/process-pending", response_model=WorkReport)
async def process_pending(scope: InNamespace, retry_parked: bool = False) -> Response:
    """Return when embedding, extraction and summaries have caught up, in the namespace and those below it."""

    def run() -> WorkReport:
        return _worker.process_pending(scope.service.flows, scope.all_users().namespace, retry_parked=retry_parked)

    return answer(await scope.service.slowly(run))


def _latest_first(scope: Scope, after: str | None, period: Period) -> Iterator[tuple[str, UserRuntime, Conversation]]:
    if scope.user_id is None and scope.space is None:
        runtime = runtime_of(scope.memory())
        listed = recency.of_everyone(runtime, after, period)
        return ((place, runtime.user(id), outline) for place, id, outline in listed)
    user = scope.runtime()
    return ((place, user, outline) for place, _, outline in recency.of_user(user, after))


def _set_retention(scope: Scope, conversation: str | None, retention: Retention | None) -> Response:
    if scope.user_id is None and scope.space is None and conversation is None:
        scope.all_users().set_retention(retention)
    else:
        scope.user().set_retention(retention, conversation=checks.optional_name("conversation", conversation))
    return Response(status_code=204)
