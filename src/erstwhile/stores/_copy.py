"""Copies every row from one store to another, without reading what the rows mean."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Final, TypeAlias

from erstwhile._errors import AlreadyExists, Conflict, InvalidInput, OutcomeUnknown, StoreError
from erstwhile._ports import HEAD, MAX_COMMIT_BYTES, MAX_WRITES, Store
from erstwhile.stores._open import open_store

Row: TypeAlias = tuple[str, bytes]

_PAGE: Final = 200
_STOP_WRITERS: Final = "Stop whatever writes to either store, and copy into an empty store or an unused ?prefix=."


@dataclass(frozen=True, slots=True, kw_only=True)
class Copied:
    """What the target holds after a copy, all of it verified. `written` counts the rows that this call added."""

    partitions: int
    rows: int
    bytes: int
    written: int


def copy_store(source: object, target: object, *, progress: Callable[[str, int, int], None] | None = None) -> Copied:
    """Copy everything, then read both stores again and compare them. Each is a path, a URL, a Store or a client.

    Calling it again resumes a copy that was cut short. If the target holds anything that the source does not,
    it raises AlreadyExists and writes nothing. `progress` gets a stage's name, the partitions done and their number.
    """
    if progress is not None and not callable(progress):
        raise InvalidInput(f"progress must be a function or None, not {type(progress).__name__}.")
    with ExitStack() as opened:
        origin = open_store(source, create=False)
        if origin is not source:
            opened.callback(origin.close)
        destination = open_store(target)
        if destination is not target:
            opened.callback(destination.close)
        if origin is destination or (isinstance(source, str) and source == target):
            raise InvalidInput("The source and the target are the same store.")
        return _copy(origin, destination, progress or (lambda stage, done, total: None))


def _copy(source: Store, target: Store, progress: Callable[[str, int, int], None]) -> Copied:
    def each(stage: str, names: list[str]) -> Iterator[str]:
        for done, name in enumerate(names, 1):
            yield name
            progress(stage, done, len(names))

    names = sorted(source.partitions())
    for name in each("Checking the target", sorted(target.partitions())):
        for _ in _missing(source, target, name):
            pass
    written = sum(_copy_partition(source, target, name) for name in each("Copying", names))
    rows = size = 0
    for name in each("Verifying", names):
        original = _summary(source, name)
        if original != _summary(target, name):
            raise StoreError(f"The copy of {name} differs from its source. {_STOP_WRITERS}")
        rows, size = rows + original[0], size + original[1]
    if sorted(source.partitions()) != names:
        raise StoreError(f"The source changed during the copy. {_STOP_WRITERS}")
    return Copied(partitions=len(names), rows=rows, bytes=size, written=written)


def _copy_partition(source: Store, target: Store, name: str) -> int:
    """`head` goes last, so that nobody sees half of a user's memory."""
    expect = target.get(name, [HEAD]).get(HEAD)
    head: bytes | None = None
    batch: dict[str, bytes] = {}
    written = size = 0
    for key, value in _missing(source, target, name):
        written += 1
        if key == HEAD:
            head = value
            continue
        if len(batch) == MAX_WRITES or size + len(key) + len(value) > MAX_COMMIT_BYTES:
            _commit(target, name, batch, expect)
            batch, size = {}, 0
        batch[key], size = value, size + len(key) + len(value)
    if head is not None and len(batch) < MAX_WRITES and size + len(HEAD) + len(head) <= MAX_COMMIT_BYTES:
        batch[HEAD], head = head, None
    if batch:
        _commit(target, name, batch, expect)
    if head is not None:
        _commit(target, name, {HEAD: head}, expect)
    return written


def _commit(target: Store, name: str, batch: dict[str, bytes], expect: bytes | None) -> None:
    try:
        target.commit(name, batch, expect=expect)
    except OutcomeUnknown:
        if target.get(name, list(batch)) != batch:
            raise
    except Conflict as error:
        raise StoreError(f"Something else wrote to the target during the copy. {_STOP_WRITERS}") from error


def _missing(source: Store, target: Store, name: str) -> Iterator[Row]:
    """The source's rows that the target lacks. Raises if the target has a row that the source does not."""
    present = _rows(target, name)
    ahead = next(present, None)
    for row in _rows(source, name):
        if ahead is None or row[0] < ahead[0]:
            yield row
        elif row == ahead:
            ahead = next(present, None)
        else:
            break
    if ahead is not None:
        raise AlreadyExists(
            f"The target holds data that is not in the source, so the two were not mixed. {_STOP_WRITERS}"
        )


def _rows(store: Store, name: str) -> Iterator[Row]:
    start = ""
    while True:
        page = store.scan(name, start, "~", limit=_PAGE)
        yield from page
        if len(page) < _PAGE:
            return
        start = page[-1][0] + "-"  # The first character of all, so no key lies between.


def _summary(store: Store, name: str) -> tuple[int, int, bytes]:
    digest, count, size = hashlib.sha256(), 0, 0
    for key, value in _rows(store, name):
        digest.update(f"{key} {len(value)} ".encode() + value)
        count, size = count + 1, size + len(key) + len(value)
    return count, size, digest.digest()
