"""Waits for a store with a short timeout to answer again."""

from contextlib import suppress

from erstwhile._errors import Unavailable


def on_recovery(call):
    """A timeout of one second can also run out while the driver reconnects, or on a busy machine."""
    for _ in range(10):
        with suppress(Unavailable):
            return call()
    return call()
