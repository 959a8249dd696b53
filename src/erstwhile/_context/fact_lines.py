"""What a user's facts add to a context: lines of their own, and notes on the messages that told them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from erstwhile._context.condensing import about, letters
from erstwhile._context.material import Excerpt, Line
from erstwhile._context.quoting import label, one_line, quote, signed
from erstwhile._context.shelf import Shelf
from erstwhile._context.sieve import Sieve
from erstwhile._facts.briefing import Briefing, briefing
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.outdated import as_they_stand, is_outdated, outdated_in
from erstwhile._facts.queries import Meaning
from erstwhile._facts.wording import Note, Shown, is_bare, notes_on, said_by, self_contained
from erstwhile._ports import Embedder
from erstwhile._summaries.points import Point
from erstwhile._types import Source


@dataclass(frozen=True, slots=True)
class FactLines:
    """All is empty unless `wanted`: a user or a space can turn facts off."""

    shelf: Shelf
    now: datetime

    @property
    def wanted(self) -> bool:
        return bool(self.shelf.settings.get("facts", True))

    def briefing(
        self, embedder: Embedder | None, meaning: Meaning, query: str, speaker: str | None, sieve: Sieve
    ) -> Briefing:
        if not self.wanted:
            return Briefing()
        partition, asker = self.shelf.partition, self.shelf.asker(speaker)
        with open_ledger(partition) as ledger:
            known = briefing(ledger, embedder, meaning, query, asker, self.now) if ledger.episodes else Briefing()
        return Briefing(
            *(sieve.facts(partition, part) for part in (known.instructions, known.needed, known.background))
        )

    def outdated(self, messages: Sequence[str]) -> dict[str, list[Shown]]:
        if not self.wanted or not messages:
            return {}
        with open_ledger(self.shelf.partition) as ledger:
            return outdated_in(ledger, messages, self.now)

    def lines_of(self, ids: Sequence[str]) -> dict[str, Line]:
        """For those of these facts that still exist."""
        if not self.wanted or not ids:
            return {}
        with open_ledger(self.shelf.partition) as ledger:
            found = as_they_stand(ledger, ids, self.now)
        return {shown.fact.id: self.line(shown) for shown in found}

    def still_true(self, points: Sequence[Point]) -> list[Point]:
        if not self.wanted:
            return list(points)
        with open_ledger(self.shelf.partition) as ledger:
            return [point for point in points if not is_outdated(ledger, point.text, self.now)]

    def line(self, shown: Shown) -> Line:
        fact = (shown := self._screened(shown)).fact
        space, speaker = self.shelf.space, fact.speaker or fact.role
        # The title above it names the space.
        told = self_contained(
            fact.text, speaker if fact.subject == space else fact.subject, speaker, fact.relation, fact.value
        )
        is_the_applications = fact.origin == "manual" and not (fact.author or fact.speaker)
        who = space and ("The application" if is_the_applications else signed(fact.role, fact.speaker, fact.author))
        return Line(
            one_line(f"- {said_by(fact, who)}: {told}"),
            Source("fact", fact.id, space=space),
            notes_on(shown),
            words=fact.text,
            messages=fact.sources,
            explains=is_bare(fact.text, fact.relation, fact.value),
        )

    def instruction(self, shown: Shown) -> Line:
        """It has its whole sentence, which says when it applies."""
        fact = (shown := self._screened(shown)).fact
        words = fact.quote if letters(fact.text) in letters(fact.quote) else fact.text
        notes = notes_on(replace(shown, fact=replace(fact, when=None)))
        by = f"{label(fact.author)}: " if fact.author else ""
        return Line(
            f"- {by}{quote(words)}", Source("fact", fact.id, space=self.shelf.space), notes, words, fact.sources
        )

    def noted(self, excerpt: Excerpt, outdated: Sequence[Shown]) -> Excerpt:
        """With notes on those of its message's outdated facts that it may tell."""
        text, is_whole = letters(excerpt.text), len(excerpt.text) >= len(excerpt.message.text)
        told = [
            _undated(shown) if excerpt.aside else shown
            for shown in map(self._screened, outdated)
            if is_whole or any(letters(w)[:40] in text for w in (shown.fact.value, shown.fact.text) if w)
        ]
        parts: dict[Note, list[str]] = {}
        for shown in told:
            for note in notes_on(shown):
                parts.setdefault(note, []).append(shown.fact.text)
        notes = (note._replace(about=about(" … ".join(words), excerpt.text)) for note, words in parts.items())
        return excerpt._replace(notes=tuple(notes))

    def _screened(self, shown: Shown) -> Shown:
        later = tuple(
            step._replace(words=self.shelf.screen.later_words(step.words, step.author)) for step in shown.later
        )
        return Shown(self.shelf.screen.fact(shown.fact), later)


def _undated(shown: Shown) -> Shown:
    later = tuple(step._replace(said_at=None) for step in shown.later)
    return Shown(replace(shown.fact, invalid_at=None, when=None), later)
