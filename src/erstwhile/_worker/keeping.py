"""Keeps the packs and the snapshot of a long history up to date."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from erstwhile._errors import Damaged
from erstwhile._facts.ledger import LEDGER, open_ledger
from erstwhile._journal import keeping
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._journal.rows import is_long
from erstwhile._journal.snapshots import Stored


def catch_up(partition: Partition, head: Head, model: str | None, reader: str, stopped: Callable[[], bool]) -> bool:
    """False if something is left for the next pass."""
    if not is_long(head):
        return True
    from erstwhile._search.tellings import stored_tellings  # Brings numpy.

    keeping.pack(partition, model, stopped)
    if stopped():
        return False
    views: list[Stored[Any]] = [LEDGER, stored_tellings(reader)]
    if keeping.is_snapshot_due(partition, views):
        # A malformed fact is reported to whoever asks for facts.
        with suppress(Damaged):
            with open_ledger(partition) as ledger:
                _ = ledger.latest_judged  # The snapshot passes it on, which spares a first write the receipts.
            return keeping.take_snapshot(partition, views)
    return True
