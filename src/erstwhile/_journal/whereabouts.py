"""The head's note of the zone in which the user last spoke."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from erstwhile._journal.head import Head
from erstwhile._journal.outline import Outline
from erstwhile._types import Message
from erstwhile._zones import UserZone, zone_name, zone_named


def zone_of(head: Head | None) -> UserZone:
    if head is None:
        return UserZone()
    if chosen := head.settings.get("timezone"):
        return UserZone(chosen=zone_named(str(chosen)))
    return UserZone(told=zone_named(head.zone["name"]) if head.zone else None)


def offset_told(message: Message) -> str | None:
    """Of a message as it is stored, where UTC and the time of storing are more likely a server's than the speaker's."""
    at = message.at
    return zone_name(at) if at and at.utcoffset() and at != message.stored_at else None


def noting(head: Head, told: Iterable[tuple[Message, str | None]]) -> Head:
    """The head after these messages, each with the name of the zone that it tells."""
    note = head.zone
    for message, name in told:
        if name is None or message.at is None or message.role != "user":
            continue
        # A message that is dated in the future must not outvote all that follow it.
        time = min(message.at, message.stored_at).timestamp()
        if note is None or (time, message.sequence) >= (note["time"], note["sequence"]):
            name = note["name"] if note and _is_offset_in(note["name"], name, message.at) else name
            note = {"name": name, "time": time, "sequence": message.sequence}
    return replace(head, zone=note)


def from_outlines(head: Head, outlines: Iterable[Outline]) -> Head:
    """The head once the message of its note is erased: with the offset at which the latest conversation ends."""
    ends = [(at, outline.last) for outline in outlines if (at := outline.public().last_at) and at.utcoffset()]
    if not ends or head.zone is None:
        return replace(head, zone=None)
    (at, sequence), before = max(ends), head.zone["time"]
    return replace(head, zone={"name": zone_name(at), "time": min(at.timestamp(), before), "sequence": sequence})


def _is_offset_in(zone: str, name: str, at: datetime) -> bool:
    """A zone says more than an offset that agrees with it: it knows when the clocks change."""
    return name[0] in "+-" and at.astimezone(zone_named(zone)).utcoffset() == at.utcoffset()
