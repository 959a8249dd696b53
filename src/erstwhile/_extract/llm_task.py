"""Reading and judging with an LLM: one call for each segment of a conversation."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Final

from erstwhile._extract import forgetting
from erstwhile._extract.authority import is_permitted
from erstwhile._extract.llm_doubts import weigh
from erstwhile._extract.llm_known import Noted, noted_for
from erstwhile._extract.llm_lines import Line, line_of
from erstwhile._extract.llm_prompt import most_items, prompt, schema
from erstwhile._extract.llm_reply import Answer, Answers
from erstwhile._extract.llm_track import TRACK, Track
from erstwhile._extract.llm_undoing import without_answers_of
from erstwhile._extract.reader import Reader
from erstwhile._facts.edits import cleared, salt_of
from erstwhile._facts.entries import entries_in, source_for
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.markers import markers_in, without
from erstwhile._facts.receipts import Receipt
from erstwhile._facts.stored import storable, with_data
from erstwhile._journal.catalog import PAUSE
from erstwhile._journal.jobs import Job, Postponed, Step, Upkeep, notice_of_parking
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._ports import LLM
from erstwhile._privacy.screen import Screen
from erstwhile._types import Conversation, Message

log = logging.getLogger("erstwhile")

_SEGMENT_LINES: Final = 12
_SEGMENT_CHARS: Final = 3_000
_SEGMENT_MESSAGES: Final = 200
_TOKENS_PER_ITEM: Final = 130
_TOKENS_TO_THINK: Final = 1_000
_WATERMARK: Final = "extracted/"
_SHOWN: Final = "shown/"
_TOO_WEAK: Final = (
    "The LLM is too weak to read this user's facts: {}. Its answers have been undone, except requests to forget, and "
    "the local model reads alone. Set a stronger model, or give this one another try with "
    "process_pending(retry_parked=True)."
)


@dataclass(frozen=True)
class WhatToKeep:
    """The owner's `instructions` for the LLM, and the `roles` whose messages it reads."""

    instructions: str = ""
    roles: tuple[str, ...] = ("user",)


@dataclass(frozen=True)
class ExtractionTask:
    """A finished segment leaves a record that spans it. Erasure deletes that too, so what is left is read again.

    With `now`, a segment that is not full waits until its conversation has paused. `model` names the LLM. One whose
    track record is poor is asked no more, until there is another or a pass is to `retry`.
    """

    reader: Reader
    keep: WhatToKeep
    model: str
    now: Callable[[], datetime] | None = None
    retry: bool = False
    name: str = "facts"
    _met: set[str] = field(default_factory=set)

    def jobs(self, partition: Partition, conversation: Conversation | None, llm: LLM | None) -> Iterator[Step]:
        if conversation is None or llm is None:
            return
        if partition.name not in self._met:
            self._met.add(partition.name)
            yield from self._resume(partition)
        steps = self._reading(partition, conversation, llm)
        while not (fault := self._track(partition).fault):
            if (step := next(steps, None)) is None:
                return
            yield step
        notice = notice_of_parking(self.name, _TOO_WEAK.format(fault))
        if partition.record("note", notice.name) is None:
            # In two steps, so that the notice is only there once nothing is left to undo.
            yield Upkeep(partial(without_answers_of, partition, self.model))
            yield Upkeep(lambda: Changes(put=[notice]))

    def _track(self, partition: Partition) -> Track:
        return Track.of(partition.record("note", TRACK), self.model)

    def _resume(self, partition: Partition) -> Iterator[Upkeep]:
        notice = partition.record("note", notice_of_parking(self.name, "").name)
        if notice and (self.retry or not self._track(partition).fault):
            yield Upkeep(lambda: Changes(put=[Track(self.model).record()], delete=[notice]))

    def _reading(self, partition: Partition, conversation: Conversation, llm: LLM) -> Iterator[Job | Postponed]:
        # While facts are off, segments are marked as done unread, so that turning facts on doesn't reach back.
        roles = self.keep.roles if partition.settings().get("facts", True) else ()
        for messages, lines in _segments(
            partition, conversation, partial(Screen, partition, self.reader.secrets), roles
        ):
            paused, is_open = messages[-1].stored_at + PAUSE, messages[-1].sequence == conversation.last_sequence
            if self.now and is_open and 0 < len(lines) < _SEGMENT_LINES and self.now() < paused <= self.now() + PAUSE:
                yield Postponed(paused, for_a_pause=True)
            else:
                run = partial(self._extract, partition, llm, messages, lines)
                yield Job(messages[0].id, run, conversation.id, (Span.of(messages),))

    def _extract(self, partition: Partition, llm: LLM, messages: list[Message], lines: list[Line]) -> list[Record]:
        span, first = Span.of(messages), messages[0].id
        kept: list[Record] = []
        noted: list[Noted] = []
        if lines:
            with open_ledger(partition) as ledger:
                kept = [answer for line in lines for answer in _answers_to(ledger, line)]
                lines = [line for line in lines if not _is_settled(ledger, line)]
                noted = noted_for(ledger, self.reader.fingerprint, lines) if lines else []
        data = {"messages": len(messages), "shown": bool(lines or kept)} | ({"llm": self.model} if lines else {})
        watermark = Record("note", _WATERMARK + first, data, span.conversation, (span,))
        if not (lines or kept):
            return [watermark]
        before = [Span.of([line.before]) for line in lines[:1] if line.before]
        shown = tuple(dict.fromkeys([span, *before, *(place for found in noted for place in found.places)]))
        expired = any(found.expired for found in noted)  # Or a restore would drop them, for lack of a message.
        made, track = self._ask(partition, llm, lines, noted, shown)
        if track.fault:
            return [track.record()]
        answers = [replace(with_data(one, llm=self.model), expired=expired) for one in made]
        # A conversation's record can't depend on another conversation, so the watermark only counts beside this one.
        # It must go with any answer in the segment, also one that retention has kept from an earlier call.
        depends = tuple(dict.fromkeys([*shown, *(place for answer in kept for place in answer.depends)]))
        mark = Record("note", _SHOWN + first, {}, None, depends, expired or any(answer.expired for answer in kept))
        # A receipt shows that a message is still stored, and only the user's get one from the extractor.
        others = (line.message for line in lines if line.message.role != "user")
        receipts = [Receipt.new(message, self.reader.fingerprint, ()).record() for message in others]
        return [*answers, *receipts, track.record(), mark, watermark]

    def _ask(
        self, partition: Partition, llm: LLM, lines: list[Line], noted: list[Noted], shown: Sequence[Span]
    ) -> tuple[list[Record], Track]:
        if not lines:
            return [], self._track(partition)
        most, screen = most_items(lines), Screen(partition, self.reader.secrets)
        asked = prompt(lines, noted, screen, self.reader.categories, self.keep.instructions)
        reply = llm.complete(asked, max_tokens=_TOKENS_PER_ITEM * most + _TOKENS_TO_THINK, schema=schema(most))
        answers = Answers(reply, lines, noted, self.reader)
        track = self._track(partition).after(weigh(answers, lines, noted))
        if answers.dropped:
            log.warning("%d of the model's facts were dropped, because no message supports them.", answers.dropped)
        with open_ledger(partition) as ledger:
            records: list[Record] = []
            targets, salt = list(noted), salt_of(partition)
            for line, answer in zip(lines, answers.by_line, strict=True):
                _keep_to_its_authority(partition, answer, targets)
                made = list(self._records(ledger, line.message, answer, targets, shown, salt))
                records += made
                # A later line may ask to have these forgotten too.
                targets += [
                    Noted(entry, one.depends[:1], expired=False) for one in made[:1] for entry in entries_in(one, "llm")
                ]
        return records, track

    def _records(
        self, ledger: Ledger, message: Message, answer: Answer, noted: Sequence[Noted], shown: Sequence[Span], salt: str
    ) -> Iterator[Record]:
        own, edits = Span.of([message]), [r for r in ledger.records(source_for(message.id)) if r.kind == "edit"]
        markers = [marker for record in edits for marker in markers_in(record.data)]
        kept = [cleared(said, markers) for said in answer.statements if not any(m.covers(said) for m in markers)]
        links = [replace(link, words=without(markers, link.words)).to_json() for link in answer.links.values()]
        data = {"statements": storable(kept), "links": links, "rejected": [list(span) for span in answer.rejected]}
        if any(data.values()):
            yield Record("fact", f"llm/{message.id}", {**data, "space": self.reader.fingerprint}, None, (own, *shown))
        forgotten = {link.target for link in answer.links.values() if link.effect == "forgets"}
        for found in {found.entry.id: found for found in noted if found.entry.id in forgotten}.values():
            link, place = answer.links[found.entry.id], found.places[:1]
            yield from forgetting.records_for(ledger, message, link, found.entry, place, salt)


def _keep_to_its_authority(partition: Partition, answer: Answer, noted: Sequence[Noted]) -> None:
    for entry in (found.entry for found in noted):
        if entry.id in answer.links and not is_permitted(partition, answer.links[entry.id], entry.said):
            del answer.links[entry.id]


def _is_settled(ledger: Ledger, line: Line) -> bool:
    """It was written while facts were off, or has an answer that retention has kept, which a new one would replace."""
    turn = line.message if line.message.role == "user" else line.before
    receipt = ledger.receipt_of(turn) if turn else None
    return bool(_answers_to(ledger, line)) or (receipt is not None and not receipt.reader)


def _answers_to(ledger: Ledger, line: Line) -> list[Record]:
    return [record for record in ledger.records(source_for(line.message.id)) if record.name.startswith("llm/")]


def _segments(
    partition: Partition, conversation: Conversation, new_screen: Callable[[], Screen], roles: Sequence[str]
) -> Iterator[tuple[list[Message], list[Line]]]:
    """Each has a screen of its own, since something may be forgotten while the LLM reads the one before."""
    screen = new_screen()
    for gap in _gaps(partition, conversation):
        messages: list[Message] = []
        lines: list[Line] = []
        for message in gap:
            previous = messages[-1] if messages else partition.message_before(message)
            line = line_of(message, previous, screen, roles)
            size = sum(len(some.shown) for some in (*lines, line) if some)
            is_full = line and lines and (len(lines) == _SEGMENT_LINES or size > _SEGMENT_CHARS)
            if is_full or len(messages) == _SEGMENT_MESSAGES:
                yield messages, lines
                messages, lines, screen = [], [], new_screen()
                line = line_of(message, previous, screen, roles)
            messages.append(message)
            lines += [line] if line else []
        if messages:
            yield messages, lines
            screen = new_screen()


def _gaps(partition: Partition, conversation: Conversation) -> Iterator[Iterator[Message]]:
    """The runs of messages that no finished segment covers."""
    marks = [record for record in partition.records("note", conversation.id) if record.name.startswith(_WATERMARK)]
    beside = {mark.name.replace(_WATERMARK, _SHOWN, 1): mark for mark in marks if mark.data.get("shown")}
    lost = beside.keys() - {record.name for record in partition.records_named("note", list(beside), None)}
    marks = [mark for mark in marks if mark.name.replace(_WATERMARK, _SHOWN, 1) not in lost]
    spans = sorted(span for record in marks for span in record.depends)
    end = spans[-1].last if spans else 0
    tail = partition.messages(conversation.id, after=end, before=conversation.last_sequence + 1)
    # Counting saves a read for each segment in the usual case, when only the latest messages are new.
    covered = sum(record.data.get("messages", 0) for record in marks)
    if spans and covered + len(rest := list(tail)) == conversation.messages:
        yield iter(rest)
        return
    edges = [Span("", 0, 0), *spans, Span("", conversation.last_sequence + 1, 0)]
    for before, after in pairwise(edges):
        yield partition.messages(conversation.id, after=before.last, before=after.first)
