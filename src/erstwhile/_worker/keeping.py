"""Keeps the packs and the snapshot of a long history up to date."""

from collections.abc import Callable
from contextlib import suppress

from erstwhile._errors import Damaged
from erstwhile._facts.ledger import LEDGER
from erstwhile._journal import keeping
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._journal.rows import is_long


def catch_up(partition: Partition, head: Head, model: str | None, reader: str, stopped: Callable[[], bool]) -> bool:
    """False if something is left for the next pass."""
    if not is_long(head):
        return True
    from erstwhile._search.tellings import stored_tellings  # Brings numpy.

    keeping.pack(partition, model, stopped)
    # A malformed fact is reported to whoever asks for facts.
    with suppress(Damaged):
        return not stopped() and keeping.take_snapshot(partition, [LEDGER, stored_tellings(reader)])
    return True
