"""One partition's rows: paged reads, values of any size, and commits that survive a lost acknowledgement."""

import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

from erstwhile._errors import Conflict, OutcomeUnknown, StoreError, Unavailable
from erstwhile._journal import arrival, encoding, keys
from erstwhile._journal.head import Head, new_token
from erstwhile._ports import HEAD, MAX_COMMIT_BYTES, MAX_VALUE_BYTES, MAX_WRITES, Store

T = TypeVar("T")
Writes: TypeAlias = dict[str, bytes | None]

FEED_LENGTH = 256
_LONG_HISTORY = 2048
_LONG_FEED_LENGTH = 4096
_TOKENS_KEPT = 8
_RESENDS = 2
_CONFLICT_SECONDS = 30.0
_LARGEST_PAGE = 4096
_PAGE_BYTES = 16_000_000
_POINTER = b"\0"
# Each commit also carries the head, a feed row, the trimming of an old one, and an undo row when it is staged.
_WRITES_PER_BATCH = MAX_WRITES - 4
_BYTES_PER_BATCH = MAX_COMMIT_BYTES - 100_000


def is_long(head: Head) -> bool:
    """Whether it is worth packs and a snapshot. A shorter history loads from its rows in a tenth of a second."""
    return head.last >= _LONG_HISTORY


def feed_length(head: Head) -> int:
    """The feed must reach back to the snapshot."""
    return _LONG_FEED_LENGTH if is_long(head) else FEED_LENGTH


def retrying(attempt: Callable[[], T]) -> T:
    """Call `attempt` until it meets no other writer."""
    deadline, pause = time.monotonic() + _CONFLICT_SECONDS, 0.001
    while True:
        try:
            return attempt()
        except Conflict as error:
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"Other writers kept the store busy for {_CONFLICT_SECONDS:g} s. Try again."
                ) from error
        time.sleep(random.uniform(0, pause))
        pause = min(pause * 2, 0.1)


def batches(groups: Iterable[Writes]) -> Iterator[Writes]:
    """Packs groups of writes, in order, into commits that every store takes. A group is never parted."""
    batch: Writes = {}
    size = 0
    for group in groups:
        group_size = sum(len(key) + len(value or b"") for key, value in group.items())
        if batch and (len(batch) + len(group) > _WRITES_PER_BATCH or size + group_size > _BYTES_PER_BATCH):
            yield batch
            batch, size = {}, 0
        batch |= group
        size += group_size
    if batch:
        yield batch


def split(value: bytes, prefix: str) -> tuple[bytes, Writes]:
    """The value for the row itself, and the rows for its pieces when it is too large for one."""
    if len(value) <= MAX_VALUE_BYTES:
        return value, {}
    starts = range(0, len(value), MAX_VALUE_BYTES)
    pieces: Writes = {f"{prefix}{n:04d}": value[start : start + MAX_VALUE_BYTES] for n, start in enumerate(starts)}
    return _POINTER + " ".join(pieces).encode(), pieces


def is_split(value: bytes) -> bool:
    return value.startswith(_POINTER)


class Rows:
    def __init__(self, store: Store, partition: str) -> None:
        self.store = store
        self.partition = partition

    def head(self, known: Head | None = None) -> Head | None:
        """Once it returns, every row that was committed with the head can be read. That holds already of `known`."""
        raw = self.store.get(self.partition, [HEAD]).get(HEAD)
        head = Head.decode(raw) if raw else None
        if head and not (known and known.raw == raw):
            arrival.wait_for(self.store, self.partition, head)
        return head

    def get(self, wanted: Sequence[str]) -> dict[str, bytes]:
        return self.store.get(self.partition, wanted) if wanted else {}

    def scan(self, start: str, stop: str, *, reverse: bool = False, page: int = 256) -> Iterator[tuple[str, bytes]]:
        """Every row in the range. The first page has `page` rows, and later ones grow while rows are small."""
        page = min(page, _LARGEST_PAGE)
        while start < stop:
            found = self.store.scan(self.partition, start, stop, limit=page, reverse=reverse)
            yield from found
            if len(found) < page:
                return
            if reverse:
                stop = found[-1][0]
            else:
                start = found[-1][0] + "-"  # The lowest character in keys, so the next possible one.
            size = sum(len(value) for _, value in found)
            page = max(1, min(page * 4, _LARGEST_PAGE, page * _PAGE_BYTES // size))

    def under(self, prefix: str, *, page: int = 256) -> Iterator[tuple[str, bytes]]:
        return self.scan(prefix, prefix + keys.END, page=page)

    def whole(self, key: str, value: bytes) -> bytes | None:
        """Joins a value that `split` parted. None if the row has been erased meanwhile."""
        if not is_split(value):
            return value
        joined = self.slices(key, value, [(0, sys.maxsize)])
        return joined[0] if joined else None

    def slices(self, key: str, pointer: bytes, spans: Sequence[tuple[int, int]]) -> list[bytes] | None:
        """Of a value that `split` parted. Only their pieces are fetched. None if the row has been erased meanwhile."""
        names, size = pointer[1:].decode("ascii", "replace").split(), MAX_VALUE_BYTES
        needed = [names[start // size : -(-stop // size)] for start, stop in spans]
        wanted = sorted({name for some in needed for name in some})
        pieces = self.get(wanted)
        if len(pieces) == len(wanted):
            joined = (b"".join(map(pieces.__getitem__, some)) for some in needed)
            return [raw[start % size :][: stop - start] for raw, (start, stop) in zip(joined, spans, strict=True)]
        if self.get([key]):
            raise encoding.damaged("message")
        return None

    def commit(
        self,
        head: Head,
        writes: Mapping[str, bytes | None],
        *,
        announce: Sequence[str] | None = None,
        new_epoch: bool = False,
    ) -> Head:
        """Store `head` and the writes, if the stored head is still the one that `head` was made from.

        The keys in `announce` go into the feed, from which other processes bring their caches up to date. New
        messages are found by their sequence, but still add a feed row: it tells their history from a restored one.
        Each record that depends on a message must be announced, or an erasure may not find it.
        With `new_epoch`, the feed row also leads from the head's epoch to the next.
        """
        token = new_token()
        after = replace(head, tokens=[token, *head.tokens[: _TOKENS_KEPT - 1]])
        everything = dict(writes)
        news: dict[str, object] = {} if announce is None else {"keys": announce}
        if new_epoch:
            after = replace(after, epoch=new_token())
            news = {"keys": announce or [], "epochs": [head.epoch, after.epoch]}
        if news:
            after = replace(after, feed=head.feed + 1, feed_token=token)
            everything[keys.feed(after.feed)] = encoding.encode("feed", {"after": head.feed_token, **news})
            if (oldest := after.feed - feed_length(after)) > 0:
                everything[keys.feed(oldest)] = None
        after = replace(after, wrote=arrival.checksums(self.store, everything))
        everything[HEAD] = raw = after.encode()
        try:
            self.send(everything, expect=head.raw)
        except Conflict:
            if not self._landed(after, announced=bool(news)):
                raise
        return replace(after, raw=raw)

    def _landed(self, ours: Head, *, announced: bool) -> bool:
        """Whether a commit that met a Conflict had met its own first copy."""
        current, token = self.head(), ours.tokens[0]
        if current is None:
            return False
        if token in (*current.tokens, current.feed_token):
            return True
        if not announced or not set(ours.tokens).isdisjoint(current.tokens):
            return False
        # Too many commits have followed for the head to tell, but the feed's next row names the one before it.
        key = keys.feed(ours.feed + 1)
        following = self.get([key]).get(key)
        return following is not None and encoding.decode("feed", following)["after"] == token

    def send(self, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        """Commit, and send the same again when no answer comes: the condition lets only one of them through."""
        doubt: OutcomeUnknown | None = None
        for _ in range(1 + _RESENDS):
            try:
                return self.store.commit(self.partition, writes, expect=expect)
            except OutcomeUnknown as error:
                doubt = error
            except StoreError as error:
                if doubt is None or isinstance(error, Conflict):
                    raise
                break
        raise OutcomeUnknown(f"{doubt} Repeat the call with the same ids: nothing is stored twice.") from doubt

    def put(self, writes: Mapping[str, bytes | None]) -> None:
        """Write to a partition that has no head, where the last writer wins."""
        retrying(lambda: self.send(writes, expect=None))
