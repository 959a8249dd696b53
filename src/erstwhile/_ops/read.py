"""Reading and searching a user's messages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING

from erstwhile._context.window import Limits, newest
from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._ops import spaces
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._text.dates import find_dates
from erstwhile._types import TAG_NAMES, Conversation, Hits, Message
from erstwhile._zones import Period

if TYPE_CHECKING:
    from erstwhile._search.service import Probe

_MORE = 4


def exists(user: UserRuntime) -> bool:
    return user.partition.head() is not None


def messages(
    user: UserRuntime,
    conversation: str | None = None,
    *,
    newest_first: bool = False,
    past: int | None = None,
    page: int = 256,
) -> Iterator[Message]:
    """Read `page` at a time, beginning next to the sequence `past`."""
    after, before = (0, past) if newest_first else (past or 0, None)
    return user.partition.messages(conversation, after=after, before=before, reverse=newest_first, page=page)


def latest(user: UserRuntime, conversation: str | None, count: int | None) -> list[Message]:
    """Newest first. Unlike `history`, it may part a tool call from its results."""
    return list(islice(user.partition.messages(conversation, reverse=True), count))


def ids_in_prompt(user: UserRuntime, conversation: str | None, texts: Sequence[str]) -> frozenset[str]:
    """The conversation's newest messages that have one of these texts, or none."""
    # Frameworks give their messages no lasting ids, and one of theirs may be stored as several.
    newest, shown = latest(user, conversation, 2 * len(texts) + 16), {*texts, ""}
    return frozenset(message.id for message in newest if message.text in shown)


def by_id(user: UserRuntime, ids: Sequence[str]) -> dict[str, Message | None]:
    """An id that was never used is left out, and one whose message was erased gives None."""
    return user.partition.find_ids(ids)


def history(
    user: UserRuntime,
    conversation: str | None,
    limits: Limits,
    *,
    role: str | None,
    tags: Mapping[str, str],
    before: int | None,
    cutoff: float | None,
) -> list[Message]:
    page = 256 if limits.messages is None else limits.messages + 1
    found = messages(user, conversation, newest_first=True, past=before, page=page)
    found = found if cutoff is None else _said_since(found, cutoff)
    chosen = (message for message in found if role in (None, message.role) and tags.items() <= message.tags.items())
    return newest(chosen, limits, user.count_tokens, partial=cutoff is not None, paired=role != "tool")


def _said_since(newest_first: Iterator[Message], cutoff: float) -> Iterator[Message]:
    # Times need not be in order, so reading only stops at a message that was also stored before the cutoff.
    maybe = takewhile(lambda m: max(m.stored_at, m.at or m.stored_at).timestamp() >= cutoff, newest_first)
    return (message for message in maybe if message.at and message.at.timestamp() >= cutoff)


def conversations(user: UserRuntime) -> list[Conversation]:
    """The last written first."""
    return user.partition.conversations()


def search(
    user: UserRuntime, query: str, k: int, now: datetime | None, filters: Filters, named: Sequence[str] | None = ()
) -> Hits:
    """In the user's own messages, and in the spaces that are `named`. None is all of theirs."""
    from erstwhile._search.service import Probe  # Brings numpy, which most commands don't need.

    probe = Probe(query, user.embedder, user.reader)
    # The zone costs a round trip, so it is read only for a query with a date.
    moment = user.local_now(now) if find_dates(query, user.now(now)) else user.now(now)
    own = _search(user, probe, k, moment, filters)
    shared = spaces.reading(
        user,
        user.partition.settings_last_seen(),
        named,
        lambda some: [_search(space, probe, k, moment, filters) for space in some],
    )
    if not shared:
        return own
    best = sorted(chain(own, *shared), key=lambda hit: -hit.score)[:k]
    return Hits(best, list(dict.fromkeys(note for hits in (own, *shared) for note in hits.notes)))


def _search(user: UserRuntime, probe: "Probe", k: int, now: datetime, filters: Filters) -> Hits:
    from erstwhile._search.service import Searcher

    searcher, period = Searcher(user.partition, probe), Period(filters.since, filters.until)
    if not period.is_local:
        return searcher.search(k=k, now=now, filters=filters)
    # The index knows moments and not clocks, so it is asked for a wider period, and for more until enough are left.
    zone, wide, asked = user.partition.zone(), period.anywhere(), k
    filters = replace(filters, since=wide.since, until=wide.until)
    while True:
        asked *= _MORE
        hits = searcher.search(k=asked, now=now, filters=filters)
        kept = [hit for hit in hits if period.holds(hit.message.at, zone)]
        if len(kept) >= k or len(hits) < asked:
            return Hits(kept[:k], hits.notes)


def checked_filters(
    *,
    conversation: object = None,
    role: object,
    speaker: object,
    since: object,
    until: object,
    metadata: object,
    tags: Mapping[str, str] | None,
    min_score: object,
) -> Filters:
    period = checks.period(since, until)
    return Filters(
        conversation=checks.optional_name("conversation", conversation),
        role=checks.optional_name("role", role),
        speaker=checks.optional_name("speaker", speaker),
        since=period.since,
        until=period.until,
        metadata=None if metadata is None else checks.json_object("metadata", metadata),
        tags=checked_tags(tags) or None,
        min_score=checks.optional_number("min_score", min_score),
    )


def checked_tags(tags: Mapping[str, str] | None) -> dict[str, str]:
    wanted = {} if tags is None else checks.string_mapping("tags", tags)
    if unknown := wanted.keys() - TAG_NAMES:
        raise InvalidInput(f"{min(unknown)!r} is no tag. Filter on {', '.join(TAG_NAMES)}.")
    return wanted
