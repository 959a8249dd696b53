"""One partition that a context draws on: the user's own, or a space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from erstwhile._facts.briefing import Asker
from erstwhile._facts.statement import Statement
from erstwhile._journal import membership
from erstwhile._journal.partition import Partition
from erstwhile._privacy.screen import Screen


@dataclass(frozen=True, slots=True)
class Shelf:
    """`conversation` is the one that the context is for, if it is in this partition."""

    partition: Partition
    screen: Screen
    settings: Mapping[str, Any]
    conversation: str | None = None

    @property
    def space(self) -> str | None:
        return self.partition.space

    @property
    def recalls(self) -> bool:
        """Whether other conversations may be drawn on."""
        return bool(self.settings.get("recall", True))

    def asker(self, speaker: str | None) -> Asker:
        """In a space, instructions bind their author. All are bound by the application's, and by members' who may."""
        space, member = self.partition.space, self.partition.member
        if space is None:
            return Asker(lambda said: said.speaker in (None, speaker))
        may_instruct = {member: True}

        def is_bound_by(said: Statement) -> bool:
            if said.author is None:
                return said.speaker is None
            if said.author not in may_instruct:
                may_instruct[said.author] = bool(membership.instructors(self.partition, [said.author]))
            return may_instruct[said.author]

        return Asker(is_bound_by, [name for name in (space, member, speaker) if name])
