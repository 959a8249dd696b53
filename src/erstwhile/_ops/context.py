"""Making a user's context."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TypeVar

from erstwhile._context import carrying
from erstwhile._context.builder import Builder
from erstwhile._context.carrying import Carrying, Placed
from erstwhile._context.fact_lines import FactLines
from erstwhile._context.material import Excerpt
from erstwhile._context.policies import LongTerm, Policy
from erstwhile._context.prompting import Prompting
from erstwhile._context.shelf import Shelf
from erstwhile._context.sieve import Sieve
from erstwhile._facts.wording import worded
from erstwhile._ops import spaces
from erstwhile._runtime import UserRuntime
from erstwhile._tracing import spanned
from erstwhile._types import Context, Message
from erstwhile._zones import UserZone

T = TypeVar("T")


@spanned("build_context")
def build(user: UserRuntime, query: str, conversation: str | None, prompting: Prompting, now: datetime) -> Context:
    return _building(user, query, conversation, prompting, now, Builder.build)


@spanned("build_context")
def place(
    user: UserRuntime, query: str, conversation: str | None, prompting: Prompting, now: datetime, chat: Carrying
) -> tuple[Context, Placed]:
    """For a prompt that holds the chat so far."""
    return _building(user, query, conversation, prompting, now, partial(carrying.build, carrying=chat))


def _building(
    user: UserRuntime,
    query: str,
    conversation: str | None,
    prompting: Prompting,
    now: datetime,
    make: Callable[[Builder, Policy, int | None], T],
) -> T:
    partition, policy, filters = user.partition, prompting.policy or LongTerm(), prompting.filters
    screen = user.screen()
    settings = partition.settings() if isinstance(policy, LongTerm) else partition.settings_last_seen()
    if isinstance(policy, LongTerm) and filters.min_score is None:
        filters = replace(filters, min_score=policy.min_score)
    member = partition.member if partition.space else user.id

    def with_spaces(shared: list[UserRuntime]) -> T:
        builder = Builder(
            home=Shelf(partition, screen, settings, conversation),
            spaces=[Shelf(space.partition, space.screen(), space.partition.settings()) for space in shared],
            sieve=Sieve(filters, partition.zone(fresh=False) if filters.since or filters.until else UserZone()),
            embedder=user.embedder,
            reader=user.reader,
            tagger=user.tagger,
            summarizer=user.summarizer(),
            count=user.count_tokens,
            layout=prompting.layout(query, now, member),
            query=query,
            conversation=conversation,
            now=now,
            speaker=prompting.speaker,
            person_first=prompting.person_first,
            in_prompt=prompting.in_prompt,
            user_follows=prompting.user_follows,
        )
        return make(builder, policy, prompting.budget)

    return spaces.reading(user, settings, prompting.spaces, with_spaces)


def changes_since(user: UserRuntime, messages: Sequence[Message], now: datetime) -> dict[str, str]:
    """By id, a context's note on each of these that is out of date. It is for messages that reach a model otherwise."""
    facts = FactLines(Shelf(user.partition, user.screen(), user.partition.settings()), now)
    outdated = facts.outdated([message.id for message in messages])
    noted = (facts.noted(Excerpt(m, m.text), outdated[m.id]) for m in messages if m.id in outdated)
    return {excerpt.message.id: worded(excerpt.notes) for excerpt in noted if excerpt.notes}
