"""Search, contexts and summaries."""

import heapq
import time
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from erstwhile._chat.passage import Passage, passage_of
from erstwhile._context.policies import POLICIES, RELEVANT_SCORE, Policy, PolicyName
from erstwhile._context.prompting import Prompting
from erstwhile._errors import InvalidInput, NotFound
from erstwhile._facts.types import Fact
from erstwhile._inputs import checks
from erstwhile._inputs.validation import Body
from erstwhile._ops import read
from erstwhile._ops.context import build as build_context
from erstwhile._runtime import runtime_of
from erstwhile._types import Context, Hit, Message, StoredSummary
from erstwhile._user import User
from erstwhile.server._routes.messages import stored_message
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUserOrSpace, InNamespace
from erstwhile.server._wire import After, Limit, Page, answer, page

routes = router("Search and context")

_SEARCH_SECONDS = 2.0
_USERS_OF_FIRST_ROUND = 100
"""The first round ends here if it has all its hits, so that a page need not wait to show them."""


Spaces = Annotated[list[str] | None, Field(max_length=100, description="Only these of the user's. Default: all.")]


class Narrowing(Body):
    """What `search` and `context` share."""

    role: str | None = None
    speaker: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: dict[str, Any] | None = None
    tags: dict[str, str] | None = None
    min_score: float | None = None


class Search(Narrowing):
    query: str
    k: int = Field(10, ge=0, le=1000)
    now: datetime | None = None
    conversation: str | None = None
    spaces: Spaces = None


@dataclass(frozen=True, kw_only=True)
class UsersHit(Hit):
    user: str


class Found(Page[UsersHit]):
    notes: list[str]


class PolicyChoice(Body):
    type: PolicyName = "long_term"
    min_score: float | None = None
    favor_topic: bool | None = None
    last: int | None = None
    k: int | None = None
    max_tokens: int | None = None
    max_chars: int | None = None

    def policy(self) -> Policy:
        kind = POLICIES[self.type]
        known = {field.name for field in fields(kind)}
        options = self.model_dump(exclude_none=True, exclude={"type"})
        if unknown := options.keys() - known:
            raise InvalidInput(f"The policy {self.type} has no {min(unknown)}. It takes: {', '.join(sorted(known))}.")
        made: Policy = kind(**options)
        return made


class PromptOptions(Body):
    """What `context` and `chat` share."""

    conversation: str | None = None
    budget: int | None = Field(None, ge=0)
    policy: PolicyChoice | None = None
    style: Literal["sections", "numbered"] | None = None
    template: str | None = None
    show_tags: bool | None = None
    spaces: Spaces = None

    def given(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in PromptOptions.model_fields if name != "conversation"}
        options["policy"] = self.policy and self.policy.policy()
        return {name: value for name, value in options.items() if value is not None}


class ContextRequest(PromptOptions, Narrowing):
    query: str = ""
    now: datetime | None = None
    in_prompt: list[str] = Field(
        [],
        max_length=2000,
        description="Leave out the conversation's messages that have these texts.",
    )


class EarlierContext(BaseModel):
    """`gone` counts the facts and recalled messages that have been erased since, and `shared` the pieces of spaces.

    `quoted` holds the messages that a reply with no LLM quotes, the one that gave the answer first.
    `passage` is the sentence that gave the answer.
    """

    passage: Passage | None
    tokens: int
    budget: int | None
    recent: int
    facts: list[Fact]
    recalled: list[Message]
    quoted: list[Message]
    gone: int
    shared: int = 0


class _Pointers(BaseModel):
    tokens: int
    budget: int | None
    recent: int
    facts: list[str]
    recalled: list[str]
    quoted: list[str] = []
    shared: int = 0


@routes.post("/search", response_model=Found)
def search(scope: ForUserOrSpace, body: Search) -> Response:
    """The messages that best answer a query, by words and by meaning."""
    user = scope.user()
    hits = user.search(**dict(body))
    return answer({"items": [_of(scope.user_id or user.id, hit) for hit in hits], "next": None, "notes": hits.notes})


@routes.post("/search/everyone", response_model=Found)
def search_everyone(scope: InNamespace, body: Search, after: After = None) -> Response:
    """Search one user after another for up to two seconds, and give the best `k`. While `next` is set, users remain."""
    memory, deadline = scope.all_users(), time.monotonic() + _SEARCH_SECONDS
    # Most users have nothing on the query, and their best would crowd out the real matches.
    options: dict[str, Any] = dict(body) | {"min_score": RELEVANT_SCORE if body.min_score is None else body.min_score}
    if options.pop("spaces"):
        raise InvalidInput("This searches users' own memory. To search a space, use /v1/search?space=NAME.")
    found: list[tuple[Hit, str]] = []
    notes: set[str] = set()
    cursor = None
    for searched, user in enumerate(runtime_of(memory).users(after), 1):
        hits = User(user).search(**options, spaces=())
        found = heapq.nlargest(body.k, [*found, *((hit, user.id) for hit in hits)], key=lambda pair: pair[0].score)
        notes.update(hits.notes)
        has_enough_to_show = after is None and len(found) == body.k and searched >= _USERS_OF_FIRST_ROUND
        if has_enough_to_show or time.monotonic() > deadline:
            cursor = user.digest
            break
    return answer({"items": [_of(id, hit) for hit, id in found], "next": cursor, "notes": sorted(notes)})


@routes.post("/context", response_model=Context)
def context(scope: ForUserOrSpace, body: ContextRequest) -> Response:
    """What the reply to a query needs, within a token budget. It never calls an LLM."""
    if body.in_prompt and body.conversation is None:
        raise InvalidInput("in_prompt names messages of one conversation. Send its name as conversation.")
    user, conversation = scope.runtime(), checks.optional_name("conversation", body.conversation)
    prompting = Prompting(
        **body.given(),
        filters=read.checked_filters(**{name: getattr(body, name) for name in Narrowing.model_fields}),
        in_prompt=read.ids_in_prompt(user, conversation, body.in_prompt) if body.in_prompt else frozenset(),
    )
    return answer(build_context(user, body.query, conversation, prompting, user.local_now(body.now)))


@routes.get("/summary", response_model=StoredSummary)
def summary(scope: ForUserOrSpace, conversation: str | None = None) -> Response:
    """The stored summary of a conversation, or with none, of the person."""
    return answer(scope.user().summary(conversation))


@routes.post("/summary", response_model=StoredSummary)
async def summarize(scope: ForUserOrSpace, conversation: str | None = None) -> Response:
    """Bring a summary up to date now."""
    return answer(await scope.service.slowly(lambda: scope.user(with_llm=True).summarize(conversation)))


@routes.get("/summaries", response_model=Page[StoredSummary])
def search_summaries(scope: ForUserOrSpace, query: str, k: Limit = 5) -> Response:
    """The summaries of the conversations that best match `query`."""
    return page(scope.user().search_summaries(query, k))


@routes.get("/message/context", response_model=EarlierContext)
def context_of_a_reply(scope: ForUserOrSpace, id: str) -> Response:
    """What an earlier reply drew on, as far as it still exists."""
    user = scope.user()
    reply = stored_message(user, id)
    try:
        kept = _Pointers.model_validate(reply.metadata.get("context"))
    except ValueError:
        raise NotFound("This message is no reply of the server's, so it has no context.") from None
    facts = {fact.id: fact for fact in user.facts(history=True)} if kept.facts else {}
    messages = {id: found for id, found in read.by_id(runtime_of(user), kept.recalled).items() if found}
    shown = [facts[id] for id in kept.facts if id in facts]
    quoted = read.by_id(runtime_of(user), kept.quoted) if kept.quoted else {}
    holding_first = sorted(shown, key=lambda fact: fact.status == "ended")
    drawn_on = kept.quoted[:1] or [*(id for fact in holding_first for id in fact.sources[-3:]), *kept.recalled]
    sources = {
        "quoted": [message for id in kept.quoted if (message := quoted.get(id))],
        "facts": shown,
        "recalled": [messages[id] for id in kept.recalled if id in messages],
        "passage": passage_of(runtime_of(user), reply, drawn_on, recent=kept.recent, shared=kept.shared > 0),
    }
    gone = len({*kept.facts} - facts.keys()) + len({*kept.recalled} - messages.keys())
    return answer(kept.model_dump() | sources | {"gone": gone})


def _of(user: str, hit: Hit) -> dict[str, Any]:
    return {field.name: getattr(hit, field.name) for field in fields(hit)} | {"user": user}
