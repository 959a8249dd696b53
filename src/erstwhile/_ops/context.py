"""Making a user's context."""

from datetime import datetime

from erstwhile._context.builder import Builder
from erstwhile._context.policies import LongTerm
from erstwhile._context.prompting import Prompting
from erstwhile._runtime import UserRuntime
from erstwhile._tracing import spanned
from erstwhile._types import Context


@spanned("build_context")
def build(user: UserRuntime, query: str, conversation: str | None, prompting: Prompting, now: datetime) -> Context:
    return Builder(
        partition=user.partition,
        embedder=user.embedder,
        reader=user.reader,
        screen=user.screen(),
        tagger=user.tagger,
        summarizer=user.summarizer(),
        count=user.count_tokens,
        layout=prompting.layout(query, now),
        query=query,
        conversation=conversation,
        now=now,
        speaker=prompting.speaker,
        person_first=prompting.person_first,
        in_prompt=prompting.in_prompt,
        user_follows=prompting.user_follows,
    ).build(prompting.policy or LongTerm(), prompting.budget)
