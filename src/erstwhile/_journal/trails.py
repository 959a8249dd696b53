"""Entries that belong to no user and are only ever added, of which the newest are kept."""

import heapq
import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._journal import encoding, keys
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.rows import Rows, Writes, retrying
from erstwhile._ports import Store

KEPT_PER_SHARD = 10_000
# Writers to one shard take turns, since its head counts its entries.
_SHARDS = 4
_ENTRIES = "at/"


def append(store: Store, trail: str, fields: Mapping[str, Any]) -> None:
    """A shard that is full loses its oldest entry in the same commit."""
    rows, raw = random.choice(_shards(store, trail)), encoding.encode_one_row("entry", fields)
    key = f"{_ENTRIES}{time.time_ns():016x}{new_token()}"

    def attempt() -> None:
        head = rows.head() or Head(user="")
        oldest = next(rows.under(_ENTRIES, page=1), None) if head.last >= KEPT_PER_SHARD else None
        writes: Writes = {oldest[0]: None} if oldest else {}
        rows.commit(replace(head, last=head.last + 1), writes | {key: raw})

    retrying(attempt)


def secret(store: Store, *, create: bool) -> str | None:
    """A random salt for the digests in entries, which is made with the first of them."""
    rows = Rows(store, "trails/secret")

    def attempt() -> str | None:
        if (head := rows.head()) is None and create:
            rows.commit(head := Head(user=""), {})
        return head.salt if head else None

    return retrying(attempt)


def newest_first(store: Store, trails: Iterable[str], after: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each entry with its place, which can be given as `after`."""
    if after is not None and not re.fullmatch("[0-9a-f]{28}", after):
        raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or leave it out.")
    shards = (rows for trail in trails for rows in _shards(store, trail))
    scans = (rows.scan(_ENTRIES, _ENTRIES + (after or keys.END), reverse=True, page=64) for rows in shards)
    merged = heapq.merge(*scans, key=itemgetter(0), reverse=True)
    return ((key.removeprefix(_ENTRIES), encoding.decode("entry", raw)) for key, raw in merged)


def _shards(store: Store, trail: str) -> list[Rows]:
    return [Rows(store, f"trails/{trail}/{number}") for number in range(_SHARDS)]
