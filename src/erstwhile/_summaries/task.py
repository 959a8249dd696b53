"""Keeping summaries up to date: each message is summarised once, in a segment, and segments are rolled up."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice

from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.outdated import is_outdated
from erstwhile._journal import keys
from erstwhile._journal.jobs import Job, Postponed
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._ports import LLM
from erstwhile._privacy.screen import Screen
from erstwhile._summaries.choice import most_important
from erstwhile._summaries.points import Point, from_json
from erstwhile._summaries.shortlist import shortlist
from erstwhile._summaries.stored import Stored, is_sound, read_summary, stamped, summary_record
from erstwhile._summaries.summarizer import MESSAGE_CHARS, Summarizer
from erstwhile._types import Conversation, Message

_LLM_SEGMENT_MESSAGES = 20
_EXTRACTIVE_SEGMENT_MESSAGES = 200
# What one call reads, so that a model with a context of 4,096 tokens is enough.
_PROMPT_CHARS = 6000
_QUIET_AFTER = timedelta(minutes=30)


@dataclass(frozen=True)
class SummaryTask:
    """`every` is how many new messages make a conversation due: None for the default, 0 for never."""

    summarizer: Summarizer
    every: int | None = None
    name: str = "summaries"

    def jobs(
        self, partition: Partition, conversation: Conversation | None, llm: LLM | None
    ) -> Iterator[Job | Postponed]:
        if self.every == 0:
            return
        if conversation is None:
            yield from self.person_jobs(partition, llm)
            return
        now, least = self.summarizer.now(), self.every or (_LLM_SEGMENT_MESSAGES if llm else 1)
        # A conversation that has gone quiet is due however few its new messages are.
        quiet = conversation.last_at + _QUIET_AFTER if conversation.last_at else now
        yield from self.conversation_jobs(partition, conversation.id, llm, least=least if quiet > now else 1)
        if least > 1 and quiet > now:
            yield Postponed(quiet)

    def conversation_jobs(
        self, partition: Partition, conversation: str, llm: LLM | None, *, least: int = 1, before: int | None = None
    ) -> Iterator[Job]:
        """Summarise the messages before `before`, leaving a tail of fewer than `least`."""
        screen, running = self.summarizer.screen(partition), read_summary(partition, conversation)
        if running and (not running.is_screened or running.record.data["max_chars"] < self.summarizer.max_chars):
            running = None
        # After an erasure the summary is rolled up again from the segments that are left.
        rebuilding = running is None or running.record.data.get("rebuilding")
        segments = sorted(partition.records("seg", conversation), key=lambda r: r.depends) if rebuilding else []
        segments = [segment for segment in segments if is_sound(screen.withheld, segment)]
        while True:
            through = running.through if running else 0
            segments = [segment for segment in segments if segment.depends[0].first > through]
            stop = segments[0].depends[0].first if segments else before
            messages, full = self._next_segment(partition.messages(conversation, after=through, before=stop), llm)
            if messages and (segments or full or len(messages) >= least):
                span = Span.of(messages)
                run = partial(self._extend, partition, screen, running, messages, llm, rebuilding=bool(segments))
            elif segments:
                some = self._adjoining(partition, segments)
                span = Span(conversation, some[0].depends[0].first, some[-1].depends[0].last)
                points = [point for segment in some for point in from_json(segment.data["points"])]
                run = partial(self._roll_up, screen, running, points, span, llm, rebuilding=len(some) < len(segments))
            else:
                return
            yield Job(f"from {span.first}", run, conversation, (span,))
            running = read_summary(partition, conversation)
            if (
                running is None
                or running.through < span.last
                or running.record.data["max_chars"] < self.summarizer.max_chars
            ):
                return

    def person_jobs(self, partition: Partition, llm: LLM | None) -> Iterator[Job]:
        """One summary of the person, from the weightiest points of their conversations' summaries."""
        withheld = self.summarizer.screen(partition).withheld
        room = max(_PROMPT_CHARS // 2, self.summarizer.max_chars) if llm else self.summarizer.max_chars
        spans = shortlist(partition, withheld, room)
        now = self.summarizer.now()
        with open_ledger(partition) as ledger:
            # In so few lines, an old home or a dead pet would stand without what became of it.
            standing = [point for point in spans if not (point.place and is_outdated(ledger, point.text, now))]
        points = most_important(standing, room, now) or list(spans)[-1:]
        made_from = keys.digest(json.dumps([self.summarizer.max_chars, [point.to_json() for point in points]]))
        stored = read_summary(partition, None)
        if not points or (stored and stored.is_screened and stored.record.data["made_from"] == made_from):
            return
        depends = tuple(sorted({span for point in points for span in spans[point]}))

        def run() -> list[Record]:
            return [summary_record(withheld, None, self.summarizer.condense(points, llm), depends, made_from=made_from)]

        yield Job("person", run, None, depends)

    def _next_segment(self, messages: Iterator[Message], llm: LLM | None) -> tuple[list[Message], bool]:
        """The messages, and whether they fill a segment."""
        most = max(self.every or 0, _LLM_SEGMENT_MESSAGES if llm else _EXTRACTIVE_SEGMENT_MESSAGES)
        taken, chars = [], 0
        for message in islice(messages, most):
            taken.append(message)
            chars += min(len(message.text), MESSAGE_CHARS)
            if llm and chars >= _PROMPT_CHARS:
                return taken, True
        return taken, len(taken) == most

    def _adjoining(self, partition: Partition, segments: Sequence[Record]) -> list[Record]:
        """The first segments with no message between them, as many as one call can read."""
        some, chars = [segments[0]], 0
        for segment in segments[1:]:
            (conversation, _, last), first = some[-1].depends[0], segment.depends[0].first
            chars += sum(len(point["text"]) for point in some[-1].data["points"])
            gap = partition.messages(conversation, after=last, before=first, page=1)
            if chars >= _PROMPT_CHARS // 2 or next(gap, None):
                break
            some.append(segment)
        return some

    def _extend(
        self,
        partition: Partition,
        screen: Screen,
        running: Stored | None,
        messages: Sequence[Message],
        llm: LLM | None,
        *,
        rebuilding: bool,
    ) -> list[Record]:
        span = Span.of(messages)
        if llm is None:
            # Chosen sentences cost nothing to choose again, so only an LLM's segments are stored.
            return self._roll_up(
                screen, running, self.summarizer.extract(partition, screen, messages), span, None, rebuilding=rebuilding
            )
        points = self.summarizer.summarize(screen, messages, llm)
        segment = stamped(screen.withheld, Record("seg", messages[0].id, {}, span.conversation, (span,)), points)
        return [segment, *self._roll_up(screen, running, points, span, llm, rebuilding=rebuilding)]

    def _roll_up(
        self,
        screen: Screen,
        running: Stored | None,
        points: Sequence[Point],
        span: Span,
        llm: LLM | None,
        *,
        rebuilding: bool,
    ) -> list[Record]:
        covered = span._replace(first=running.record.depends[0].first) if running else span
        condensed = self.summarizer.condense([*(running.points if running else ()), *points], llm)
        more = {"max_chars": self.summarizer.max_chars, "rebuilding": rebuilding}
        return [summary_record(screen.withheld, span.conversation, condensed, [covered], **more)]
