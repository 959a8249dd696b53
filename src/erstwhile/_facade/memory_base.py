"""What each part of Memory is built on."""

from dataclasses import replace

from erstwhile._facade import checks
from erstwhile._facade.runtime import Runtime
from erstwhile._facade.user import User


class MemoryBase:
    _runtime: Runtime

    @property
    def namespace(self) -> str:
        return self._runtime.journal.namespace

    def user(self, id: str) -> User:
        """A cheap handle on one person's memory. Nothing is stored until something is added."""
        return User(self._runtime, checks.name("The user id", id))

    def namespaces(self) -> list[str]:
        """Every namespace of the store that has been written to."""
        return self._runtime.journal.namespaces()

    def _runtime_in(self, namespace: str) -> Runtime:
        return replace(self._runtime, journal=self._runtime.journal.sibling(checks.name("namespace", namespace)))
