"""What each part of User is built on."""

from erstwhile._facade.runtime import Runtime
from erstwhile._facade.writer import Writer


class UserBase:
    def __init__(self, runtime: Runtime, id: str) -> None:
        self._runtime = runtime
        self._partition = runtime.journal.partition(id)
        self._writer = Writer(runtime, self._partition)

    @property
    def id(self) -> str:
        return self._partition.user

    def __repr__(self) -> str:
        return f"User({self.id!r})"
