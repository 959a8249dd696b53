"""Holding what a context recalls, and its facts, to the caller's filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from erstwhile._facts.types import Fact
from erstwhile._facts.wording import Shown
from erstwhile._journal.partition import Partition
from erstwhile._search.entry import facets
from erstwhile._search.filters import Filters
from erstwhile._types import Message
from erstwhile._zones import Period, UserZone


@dataclass(frozen=True, slots=True)
class Sieve:
    filters: Filters
    zone: UserZone

    @property
    def is_open(self) -> bool:
        return replace(self.filters, min_score=None) == Filters()

    def for_the_index(self, conversation: str | None) -> Filters:
        """It knows moments and not clocks, so it is asked for a period that is wide enough."""
        wide = Period(self.filters.since, self.filters.until).anywhere()
        return replace(self.filters, conversation=conversation, since=wide.since, until=wide.until)

    def passes(self, message: Message) -> bool:
        has = facets(message.role, message.speaker, message.tags, message.metadata)
        return self._wanted() <= set(has) and Period(self.filters.since, self.filters.until).holds(
            message.at, self.zone
        )

    def facts(self, partition: Partition, found: Sequence[Shown]) -> Sequence[Shown]:
        """A fact passes if a message that told it does. One that has no stored message goes by what it knows itself."""
        if self.is_open or not found:
            return found
        messages = partition.messages_by_id([id for shown in found for id in _told_in(shown)])

        def passes(shown: Shown) -> bool:
            own = [messages[id] for id in _told_in(shown) if id in messages]
            return any(map(self.passes, own)) if own else self._passes_by_itself(shown.fact)

        return list(filter(passes, found))

    def _passes_by_itself(self, fact: Fact) -> bool:
        is_in_period = Period(self.filters.since, self.filters.until).holds(fact.said_at, self.zone)
        return is_in_period and self._wanted() <= set(facets(fact.role, fact.speaker, None, fact.metadata))

    def _wanted(self) -> set[str]:
        return set(facets(self.filters.role, self.filters.speaker, self.filters.tags, self.filters.metadata))


def _told_in(shown: Shown) -> list[str]:
    """Its sources also name the message that ended it."""
    later = {step.message for step in shown.later}
    return [id for id in shown.fact.sources if id not in later]
