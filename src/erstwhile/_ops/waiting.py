"""How much background work is waiting, told from the catalogs alone."""

import logging
from dataclasses import dataclass

from erstwhile._errors import ErstwhileError
from erstwhile._flows.registry import Flows
from erstwhile._runtime import Runtime

log = logging.getLogger("erstwhile")


@dataclass
class Waiting:
    users: int = 0
    oldest_seconds: float = 0.0
    parked_jobs: int = 0
    unread_stores: int = 0
    """Their work is missing from the other numbers."""

    def add(self, runtime: Runtime) -> None:
        catalog, users = runtime.journal.catalog, set()
        for ticket in catalog.tickets(runtime.now().timestamp()):
            users.add(ticket.partition)
            self.oldest_seconds = max(self.oldest_seconds, ticket.age)
        self.users += len(users)
        self.parked_jobs += catalog.parked()


def count_waiting(flows: Flows) -> Waiting:
    """In every namespace of the store, and of the flows' own stores."""
    found = Waiting()
    try:
        stores = flows.databases()
    except ErstwhileError:
        stores = [None]
    for store in stores:
        try:
            for runtime in flows.namespaces_in(store):
                found.add(runtime)
        except ErstwhileError as error:
            log.warning("The backlog of a store could not be counted: %s", error)
            found.unread_stores += 1
    return found
