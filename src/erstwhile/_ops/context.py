"""Making a user's context."""

from dataclasses import replace
from datetime import datetime

from erstwhile._context.builder import Builder
from erstwhile._context.policies import LongTerm
from erstwhile._context.prompting import Prompting
from erstwhile._context.shelf import Shelf
from erstwhile._context.sieve import Sieve
from erstwhile._ops import spaces
from erstwhile._runtime import UserRuntime
from erstwhile._tracing import spanned
from erstwhile._types import Context
from erstwhile._zones import UserZone


@spanned("build_context")
def build(user: UserRuntime, query: str, conversation: str | None, prompting: Prompting, now: datetime) -> Context:
    partition, policy, filters = user.partition, prompting.policy or LongTerm(), prompting.filters
    screen = user.screen()
    settings = partition.settings() if isinstance(policy, LongTerm) else partition.settings_last_seen()
    if isinstance(policy, LongTerm) and filters.min_score is None:
        filters = replace(filters, min_score=policy.min_score)
    member = partition.member if partition.space else user.id

    def with_spaces(shared: list[UserRuntime]) -> Context:
        return Builder(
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
        ).build(policy, prompting.budget)

    return spaces.reading(user, settings, prompting.spaces, with_spaces)
