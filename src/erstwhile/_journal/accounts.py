"""What a user with a key of their own has cost, in all the namespaces and stores that the key reaches."""

from collections.abc import Callable
from dataclasses import replace

from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows, retrying
from erstwhile._namespaces import within
from erstwhile._ports import HEAD, Store

# LLM tokens, by the namespace of each key.
Totals = dict[str, int]


class Accounts:
    """They lie apart from the users' own partitions, which a user's key can erase, and hold no user's id."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def is_open(self, namespace: str, user: str) -> bool:
        return namespace in _totals(self._rows(user).head())

    def open(self, namespace: str, user: str, tokens: int) -> None:
        self._change(user, lambda totals: {namespace: tokens} | totals)

    def spent(self, namespace: str, user: str) -> int:
        """The most in any account that covers the namespace."""
        totals = _totals(self._rows(user).head())
        return max((tokens for name, tokens in totals.items() if within(namespace, name)), default=0)

    def charge(self, namespace: str, user: str, tokens: int) -> None:
        self._change(user, lambda totals: {name: n + tokens * within(namespace, name) for name, n in totals.items()})

    def close(self, namespace: str, user: str) -> None:
        """Those of this namespace and the ones below it."""
        self._change(user, lambda totals: {name: n for name, n in totals.items() if not within(name, namespace)})

    def _change(self, user: str, change: Callable[[Totals], Totals]) -> None:
        rows = self._rows(user)

        def attempt() -> None:
            head = rows.head() or Head(user="")
            totals = change(_totals(head))
            if totals == _totals(head):
                return
            if totals:
                rows.commit(replace(head, settings=totals), {})
            else:
                rows.send({HEAD: None}, expect=head.raw)

        retrying(attempt)

    def _rows(self, user: str) -> Rows:
        return Rows(self._store, f"accounts/{keys.digest(user)}")


def _totals(head: Head | None) -> Totals:
    return head.settings if head else {}
