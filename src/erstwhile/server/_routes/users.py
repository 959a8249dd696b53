"""Users and their conversations: listing, statistics, settings, retention and erasure."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from erstwhile._inputs import checks
from erstwhile._inputs.validation import Body
from erstwhile._ops import erase, read, recency, rights
from erstwhile._ops.statistics import Statistics, gather, of_everyone
from erstwhile._plain import plain
from erstwhile._runtime import runtime_of
from erstwhile._types import Conversation, Erased, Failure, PruneReport, Retention, Settings, Usage, WorkReport
from erstwhile.server import _worker
from erstwhile.server._routes.messages import Tags
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUser, ForUserOrSpace, InNamespace, Scope
from erstwhile.server._wire import After, Limit, Page, answer, page, page_of

routes = router("Users")

_SCAN_SECONDS = 3.0


@dataclass(frozen=True, kw_only=True)
class UsersConversation(Conversation):
    user: str
    preview: str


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
    tags: Tags,
    contains: Annotated[str, Query(description="A part of the conversation's or the user's id.")] = "",
    since: datetime | None = None,
    until: datetime | None = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """One user's, or with no user everyone's, the latest first. A page may be short although `next` is set."""
    period, wanted, runtime = checks.period(since, until), contains.casefold(), runtime_of(scope.memory())
    space = None if scope.space is None else scope.runtime()
    whose = runtime.user if space is None else lambda _: space
    if space is not None:
        listed = recency.of_user(space, after)
    elif scope.user_id is None:
        listed = recency.of_everyone(runtime, after, period)
    else:
        listed = recency.of_user(runtime.user(scope.user_id), after)
    found: list[dict[str, object]] = []
    cursor, deadline = None, time.monotonic() + _SCAN_SECONDS
    for place, id, outline in listed:
        named = wanted in outline.id.casefold() or wanted in id.casefold()
        tagged = all(tags[tag] in outline.tags.get(tag, {}) for tag in tags)
        matches = named and tagged and recency.is_in(period, whose(id), outline)
        if (matches and len(found) == limit) or (cursor and time.monotonic() > deadline):
            return page(found, cursor)
        if matches:
            found.append(plain(outline) | {"user": id, "preview": read.preview(whose(id), outline.id)})
        cursor = place
    return page(found)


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


def _set_retention(scope: Scope, conversation: str | None, retention: Retention | None) -> Response:
    if scope.user_id is None and scope.space is None and conversation is None:
        scope.all_users().set_retention(retention)
    else:
        scope.user().set_retention(retention, conversation=checks.optional_name("conversation", conversation))
    return Response(status_code=204)
