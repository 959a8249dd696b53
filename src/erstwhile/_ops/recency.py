"""Conversations, the latest first."""

import re
from collections.abc import Iterator
from functools import cache

from erstwhile._errors import InvalidInput
from erstwhile._journal.census import asking
from erstwhile._journal.census.asking import Place
from erstwhile._journal.census.entries import OLDEST, age
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import Conversation
from erstwhile._zones import Period, UserZone

_CURSOR = re.compile(r"(-?[0-9]{1,19})\.([0-9a-f]{0,32})\.([0-9a-f]{1,19})")


def of_user(user: UserRuntime, after: str | None) -> Iterator[tuple[str, str, Conversation]]:
    """One user's. Of those that end at the same time, or have none, the last written is first."""
    start = _place(after)
    placed = {
        Place(age(one.last_at), "", f"{OLDEST - one.last_sequence}"): one for one in user.partition.conversations()
    }
    return ((_cursor(place), user.id, placed[place]) for place in sorted(placed) if start is None or place > start)


def of_everyone(runtime: Runtime, after: str | None, period: Period) -> Iterator[tuple[str, str, Conversation]]:
    """Those that may be in the period, each with its cursor and its user. Only their order comes from the census."""
    named, widest = cache(runtime.journal.named), period.anywhere()
    for place in asking.latest(runtime.journal, _place(after), since=widest.since, until=widest.until):
        if (partition := named(place.partition)) and (found := partition.conversation_at(place.conversation_key)):
            yield _cursor(place), partition.user, found


def is_in(period: Period, user: UserRuntime, outline: Conversation) -> bool:
    """Whether the time from its earliest message to its latest meets the period."""
    zone = user.partition.zone(fresh=False) if period.is_local else UserZone()
    return period.meets(outline.first_at, outline.last_at, zone)


def _cursor(place: Place) -> str:
    return ".".join(map(str, place))


def _place(cursor: str | None) -> Place | None:
    if not cursor:
        return None
    if not (found := _CURSOR.fullmatch(cursor)) or abs(int(found[1])) > OLDEST:
        raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or leave it out.")
    return Place(int(found[1]), found[2], found[3])
