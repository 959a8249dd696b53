"""From a policy and a budget to a context."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice, zip_longest

from erstwhile._context.blocks import read_blocks
from erstwhile._context.condensing import unsaid
from erstwhile._context.fact_lines import FactLines
from erstwhile._context.layout import Layout
from erstwhile._context.material import Line
from erstwhile._context.packer import Packer
from erstwhile._context.policies import Buffer, LongTerm, Policy, Summary, SummaryBuffer, Window
from erstwhile._context.quoting import label, quote
from erstwhile._context.shelf import Shelf
from erstwhile._context.sieve import Sieve
from erstwhile._context.window import Limits, newest
from erstwhile._extract.reader import Reader
from erstwhile._facts.service import asks_for_all
from erstwhile._ports import Embedder, TokenCounter
from erstwhile._summaries.choice import render
from erstwhile._summaries.points import Point
from erstwhile._summaries.stored import read_summary
from erstwhile._summaries.summarizer import Summarizer
from erstwhile._text.idle import is_idle
from erstwhile._text.tags import Tagger
from erstwhile._types import Context, Message, Source, role_of

DEFAULT_BUDGET = 2000
# Shares of the long-term budget that a section may take before recall has had its turn.
_RECENT_SHARE = 0.4
_FACT_SHARE = 0.15
_INSTRUCTION_SHARE = 0.3
_SUMMARY_SHARE = 0.1
# "How many concerts?" is answered wrongly unless all of them are there.
_LISTING_SHARE = 0.6
_FACT_TOKENS_AT_LEAST = 120
_LAGS = "The summary is behind the conversation, so the messages that it lacks are used instead."


@dataclass(frozen=True, kw_only=True)
class Builder:
    # Where the conversation is, and the spaces that are read beside it.
    home: Shelf
    spaces: Sequence[Shelf]
    sieve: Sieve
    embedder: Embedder | None
    reader: Reader
    tagger: Tagger
    summarizer: Summarizer
    count: TokenCounter
    layout: Layout
    query: str
    conversation: str | None
    now: datetime
    speaker: str | None = None
    # An agent always starts from its summary of the person; otherwise that gets what room is left.
    person_first: bool = False
    # The ids of messages that the caller's own prompt holds already.
    in_prompt: frozenset[str] = frozenset()
    # The next message is known to be the user's, so no tool call can still be waiting for its result.
    user_follows: bool = False

    def build(self, policy: Policy, budget: int | None) -> Context:
        return self.pack(policy, budget).finish(user_follows=self.user_follows)

    def pack(self, policy: Policy, budget: int | None) -> Packer:
        if budget is None and isinstance(policy, LongTerm):
            budget = DEFAULT_BUDGET
        packer = Packer(self.layout, self.count, budget)
        packer.shown |= {(self.home.space, id) for id in self.in_prompt}
        for shelf in (self.home, *self.spaces):
            self._blocks(packer, shelf)
        match policy:
            case LongTerm():
                self._long_term(packer, policy)
            case Buffer(last):
                self._turns(packer, self._window(Limits(messages=last)))
            case Window(k):
                self._turns(packer, self._window(Limits(exchanges=k)))
            case Summary(max_chars):
                covered = self._covered()
                tail = self._window(Limits(tokens=DEFAULT_BUDGET), after=covered)
                self._summary_then(packer, tail, max_chars)
                if tail:
                    packer.material.notes.append(_LAGS)
            case SummaryBuffer(max_tokens, max_chars):
                self._summary_then(packer, self._window(Limits(tokens=max_tokens)), max_chars)
        return packer

    def _blocks(self, packer: Packer, shelf: Shelf) -> None:
        for stored in read_blocks(shelf.partition):
            if (block := shelf.screen.block(stored)) != stored:
                packer.material.notes.append(f"The block {block.name!r} holds a secret, which was masked.")
            line = Line(f"- {label(block.name)}: {quote(block.text)}", Source("block", block.name, space=shelf.space))
            if block.text and not packer.take_line("blocks", line):
                packer.material.notes.append(f"The block {block.name!r} does not fit the budget, and was left out.")

    def _long_term(self, packer: Packer, policy: LongTerm) -> None:
        whole, has_query = packer.left, bool(self.query.strip())
        is_small_talk = has_query and is_idle(self.query)
        sources = [FactLines(shelf, self.now) for shelf in (self.home, *self.spaces)]
        facts = sources[0]
        instructions, needed, background = self._fact_lines(sources, "" if is_small_talk else self.query)
        self._instructions(packer, instructions, int(whole * _INSTRUCTION_SHARE))
        left_out = packer.take_recent(self._newest_first(), most=int(whole * _RECENT_SHARE))
        self._correct_turns(packer, facts)
        if self.person_first:
            self._overview(packer, facts)
        share = _LISTING_SHARE if asks_for_all(self.query) else _FACT_SHARE
        floor = packer.left - max(int(whole * share), min(whole // 2, _FACT_TOKENS_AT_LEAST))
        lines = [line for line in needed if not packer.take_line("facts", line, most=packer.left - floor)]
        for_summary = int(whole * _SUMMARY_SHARE) if left_out else 0
        with packer.holding_back(for_summary):
            if has_query and not is_small_talk:
                self._recall(packer, policy, sources)
            for line in (*lines, *background):
                packer.take_line("facts", line)
            if left_out and not is_small_talk:
                left_out = packer.take_recent(self._newest_first(before=left_out.sequence + 1))
        self._correct_turns(packer, facts)
        if left_out:
            points, lags = self._points(packer, before=left_out.sequence + 1)
            points = facts.still_true(unsaid(points, packer.material))
            self._take_summary(packer, points, self.conversation, self.summarizer.max_chars, for_summary, lags=lags)
        if not is_small_talk and (self.sieve.filters.min_score is None or not has_query):
            for source in sources[self.person_first :]:
                self._overview(packer, source)

    def _fact_lines(self, sources: Sequence[FactLines], query: str) -> tuple[list[Line], list[Line], list[Line]]:
        """Instructions, needed facts and background. Each partition's best come before any one's second best."""
        meaning, speaker = _Remembered(self.reader), self._asker()
        # The embedder only puts tastes in order, which is not worth embedding the query again for each space.
        known = [
            (facts, facts.briefing(None if place else self.embedder, meaning, query, speaker, self.sieve))
            for place, facts in enumerate(sources)
        ]
        return (
            _in_turns(map(facts.instruction, its.instructions) for facts, its in known),
            _in_turns(map(facts.line, its.needed) for facts, its in known),
            _in_turns(map(facts.line, its.background) for facts, its in known),
        )

    def _asker(self) -> str | None:
        latest = (message for message in islice(self._as_stored(after=0, before=None), 8) if role_of(message) == "user")
        return self.speaker or next((message.speaker for message in latest), None)

    def _instructions(self, packer: Packer, instructions: Sequence[Line], most: int) -> None:
        floor = packer.left - most
        for line in instructions:
            if not packer.take_line("instructions", line, most=packer.left - floor):
                packer.material.notes.append("Some standing instructions do not fit the budget, and were left out.")

    def _correct_turns(self, packer: Packer, facts: FactLines) -> None:
        """A turn of this conversation is shown as it was said, so a change from elsewhere gets a line of its own."""
        turns = {*self.in_prompt, *(excerpt.message.id for excerpt in packer.material.recent)}
        for outdated in facts.outdated(sorted(turns)).values():
            for shown in outdated:
                if not shown.later or shown.later[-1].message not in turns:
                    packer.take_line("facts", facts.line(shown))

    def _recall(self, packer: Packer, policy: LongTerm, sources: Sequence[FactLines]) -> None:
        from erstwhile._context.recall import recall  # These bring numpy, which the other policies don't need.
        from erstwhile._search.service import Probe

        if searched := [facts for facts in sources if facts.shelf.recalls or facts.shelf.conversation is not None]:
            topic = self.tagger.tag(self.query)["topic"] if policy.favor_topic else None
            probe = Probe(self.query, self.embedder, self.reader)
            recall(probe, searched, packer, now=self.now, sieve=self.sieve, topic=None if topic == "other" else topic)

    def _overview(self, packer: Packer, facts: FactLines) -> None:
        """The summary of all conversations, which no filter can be applied to."""
        shelf, material = facts.shelf, packer.material
        stored = read_summary(shelf.partition, None) if shelf.recalls and self.sieve.is_open else None
        # When each conversation that it draws on is shown anyway, it would only repeat them.
        shown = {e.message.conversation for e in (*material.recent, *material.recalled) if e.space == shelf.space}
        # One that format 1 made may tell of what was for one conversation alone.
        if stored and stored.is_screened and (self.person_first or not stored.conversations <= shown):
            points = facts.still_true(unsaid(stored.points, material))
            self._take_summary(packer, points, None, self.summarizer.max_chars, packer.left, shelf=shelf)

    def _turns(self, packer: Packer, messages: Sequence[Message]) -> None:
        if packer.take_recent(reversed(messages)):
            packer.material.notes.append("Older messages do not fit the budget, and were left out.")

    def _summary_then(self, packer: Packer, tail: Sequence[Message], max_chars: int) -> None:
        before = tail[0].sequence if tail else None
        points, lags = self._points(packer, before=before)
        most = packer.left // 2 if tail else packer.left
        self._take_summary(packer, points, self.conversation, max_chars, most, lags=lags)
        self._turns(packer, tail)

    def _points(self, packer: Packer, *, before: int | None) -> tuple[list[Point], bool]:
        """The stored summary, with sentences from those messages before `before` that it lacks, and whether it does."""
        if self.conversation is None or next(self._newest_first(before=before), None) is None:
            return [], False
        stored = read_summary(self.home.partition, self.conversation)
        points = list(stored.points) if stored else []
        lacking = self._as_stored(after=stored.through if stored else 0, before=before)
        if uncovered := newest(lacking, Limits(messages=100), self.count, partial=False):
            points += self.summarizer.extract(self.home.partition, self.home.screen, uncovered)
            packer.material.notes.append(_LAGS)
        return points, bool(uncovered)

    def _take_summary(
        self,
        packer: Packer,
        points: Sequence[Point],
        conversation: str | None,
        chars: int,
        most: int,
        *,
        lags: bool = False,
        shelf: Shelf | None = None,
    ) -> None:
        shelf = shelf or self.home
        source = Source("summary", conversation or "", conversation, shelf.space)
        about = "This conversation" if conversation else "All conversations"
        while text := render(points, chars, self.now):
            line = f"- {about}{' (the summary is behind; later parts are quoted)' if lags else ''}: "
            line += "\n  ".join(map(quote, shelf.screen.text(text).split("\n")))
            if packer.take_line("summaries", Line(line, source), most=most):
                return
            chars = len(text) * 3 // 4

    def _covered(self) -> int:
        stored = read_summary(self.home.partition, self.conversation) if self.conversation else None
        return stored.through if stored else 0

    def _window(self, limits: Limits, *, after: int = 0) -> list[Message]:
        return newest(self._newest_first(after=after), limits, self.count, partial=after > 0)

    def _newest_first(self, *, after: int = 0, before: int | None = None) -> Iterator[Message]:
        return self.home.screen.messages(self._as_stored(after=after, before=before), home=self.conversation)

    def _as_stored(self, *, after: int, before: int | None) -> Iterator[Message]:
        if self.conversation is None:
            return iter(())
        found = self.home.partition.messages(self.conversation, after=after, before=before, reverse=True, page=32)
        return (message for message in found if message.id not in self.in_prompt)


class _Remembered:
    """The extractor reads a word of the query once, however many ledgers ask for it."""

    def __init__(self, reader: Reader) -> None:
        self.fingerprint, self._meaning = reader.fingerprint, cache(reader.meaning)

    def meaning(self, text: str) -> bytes:
        return self._meaning(text)


def _in_turns(lists: Iterable[Iterable[Line]]) -> list[Line]:
    return [line for turn in zip_longest(*lists) for line in turn if line]
