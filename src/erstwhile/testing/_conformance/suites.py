"""The two classes that a store's author subclasses."""

from erstwhile.testing._conformance.caches import Caches
from erstwhile.testing._conformance.census import Census
from erstwhile.testing._conformance.commits import Commits
from erstwhile.testing._conformance.crashes import Crashes
from erstwhile.testing._conformance.erasure import Erasure
from erstwhile.testing._conformance.expiry import Expiry
from erstwhile.testing._conformance.history import History
from erstwhile.testing._conformance.imports import Imports
from erstwhile.testing._conformance.isolation import Isolation
from erstwhile.testing._conformance.late_rows import LateRows
from erstwhile.testing._conformance.lost_replies import LostReplies
from erstwhile.testing._conformance.partitions import Partitions
from erstwhile.testing._conformance.racing_commits import RacingCommits
from erstwhile.testing._conformance.racing_writers import RacingWriters
from erstwhile.testing._conformance.reads import Reads
from erstwhile.testing._conformance.spaces import Spaces


class ProtocolConformance(RacingCommits, Partitions, Commits, Reads):
    """The quick half of StoreConformance, which calls the store directly. Its failures are the easier to read."""


class StoreConformance(
    Caches,
    Census,
    Crashes,
    LateRows,
    LostReplies,
    RacingWriters,
    Expiry,
    Erasure,
    Imports,
    Spaces,
    Isolation,
    History,
    ProtocolConformance,
):
    """Every test that a store must pass. Subclass it as `TestSomething`, and define the pytest fixture `connect`.

    For each test, `connect` gives a function that opens the same store, empty at first, each time that it is called.
    Other processes call it too, so it must be picklable, as `functools.partial(MyStore, url)` is.
    """
