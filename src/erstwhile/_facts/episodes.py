"""A fact before it is looked at from some moment: its statements, and the stretch of time that it covers."""

from dataclasses import dataclass, field
from datetime import datetime

from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.markers import digest
from erstwhile._facts.types import Fact, FactStatus


@dataclass(slots=True, eq=False)
class Episode:
    lead: Entry
    """The statement whose words stand for it."""
    entries: list[Entry]
    start: datetime | None
    end: datetime | None = None
    planned: bool = False
    """Nobody has said that it came about. With no `start`, it never comes due."""
    undated: bool = False
    """It is over, and when it held is not known, if it ever did."""
    ended_by_plan: bool = False
    came_due: bool = False
    closed: bool = False
    last_held: datetime | None = None
    displaced: list["Episode"] = field(default_factory=list)
    """What this plan ended when it came due, which holds again if it is called off."""
    cause: Entry | Verdict | None = None
    """What ended it."""
    successor: Entry | None = None
    doubt: Verdict | None = None
    """The latest message that may have changed it, unless it has been told again since."""
    hidden: bool = False
    """The speaker has asked for it to be forgotten."""
    subject: str = ""
    _fact: Fact | None = field(default=None, repr=False)

    @property
    def id(self) -> str:
        if len(self.entries) == 1:
            return self.lead.id
        # One denial can end several facts, so it can't lend any of them its id.
        own = (entry for entry in self.entries if entry is self.lead or entry.said.mode not in ("ended", "dropped"))
        return min(own, key=lambda entry: (entry.written[0], entry.origin != "manual", entry.order, entry.id)).id

    @property
    def is_event(self) -> bool:
        return self.lead.said.mode == "happened"

    @property
    def is_under_way(self) -> bool:
        return not self.planned or self.came_due

    @property
    def state(self) -> tuple[object, ...]:
        """Equal for two folds of the same fact that show the same."""
        flags = self.planned, self.undated, self.ended_by_plan, self.hidden, self.subject
        return self.lead, self.entries, self.start, self.end, self.cause, self.successor, self.doubt, flags

    def outlasts(self, cause: Entry | Verdict) -> bool:
        """Whether someone has said by hand that it still held after this."""
        vouched = (entry.vouched for entry in self.entries if entry.vouched)
        return any(cause.time < one.at or digest("", cause.source) == one.against for one in vouched)

    def status(self, moment: datetime) -> FactStatus | None:
        """None if it lay in the future then, and had not been spoken of."""
        if self.undated or (self.end is not None and self.end <= moment):
            if self.end is None or self.end <= moment:
                return "ended"
            return "planned" if self.planned and self.entries[0].time <= moment else None
        if self.start is not None and self.start <= moment:
            return "expected" if self.planned else "current"
        if self.start is None and not self.planned:
            return "current"
        foreseen = any(entry.said.mode == "planned" and entry.time <= moment for entry in self.entries)
        return "planned" if foreseen else None

    def fact(self, status: FactStatus) -> Fact:
        if self._fact is None or self._fact.status != status:
            self._fact = self._build(status)
        return self._fact

    def _build(self, status: FactStatus) -> Fact:
        said = self.lead.said
        messages = {entry.message: entry.expired for entry in self.entries if entry.message is not None}
        # What is said again and again matters more.
        repeats = 0 if self.lead.origin == "manual" else min(max(len(messages) - 1, 0), 3)
        cause = self.cause if status == "ended" else None
        if isinstance(cause, Verdict) and cause.message is not None:
            messages[cause.message] = cause.expired
        corrected = self.lead.origin == "manual" and self.lead.message is not None and not said.verbatim
        return Fact(
            id=self.id,
            text=said.text,
            category=said.category,
            subject=self.subject,
            relation=said.relation,
            value=said.value,
            importance=round(min(1.0, said.importance + 0.03 * repeats), 4),
            valid_at=self.start,
            # An end that rests on a plan is no end until the plan comes due.
            invalid_at=None if self.ended_by_plan and status != "ended" else self.end,
            sources=tuple(messages),
            status=status,
            pinned=any(entry.pinned for entry in self.entries),
            quote="" if corrected else said.quote,
            speaker=said.speaker,
            said_at=said.said_at,
            when=said.when,
            origin=self.lead.origin,
            expired_sources=tuple(message for message, expired in messages.items() if expired),
            metadata=said.metadata,
            ended_by=(cause.link.words if isinstance(cause, Verdict) else cause and cause.said.quote) or None,
            corrected=corrected,
            role=said.role,
            author=said.author,
        )

    def retell(self, entry: Entry) -> None:
        """The telling that leads is one by hand, or else that with the closest date or the fullest value."""
        self.entries.append(entry)
        if self.doubt and self.doubt.order < entry.order and entry.said.mode != "planned":
            self.doubt = None
        lead, given, known = self.lead, entry.said.when, self.lead.said.when
        if (entry.said.mode == "planned") != self.planned or (lead.origin == "manual" != entry.origin):
            return
        if self.is_event and given and (not known or given.end - given.start < known.end - known.start):
            self.lead, self.start = entry, min(given.start, entry.said.said_at or given.start)
        elif entry.origin == "manual" or (not self.is_event and set(lead.key) < set(entry.key)):
            self.lead = entry
        if given and not self.planned and not self.is_event and self.start and not known:
            self.start = min(self.start, given.start)

    def confirm(self, entry: Entry, start: datetime | None) -> None:
        self.entries.append(entry)
        self.lead, self.start, self.planned = entry, start, False
        for other in self.displaced:
            other.cause, other.successor = entry, entry
        self.displaced = []
