"""Who "my sister" is: the one sister who has been named, for as long as there is only one."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from erstwhile._facts.entries import Entry
from erstwhile._facts.relations import role_in


class Aliases:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        """From "user's sister" to "Maja"."""
        self._given: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def update(self, removed: Iterable[Entry], added: Iterable[Entry]) -> set[str]:
        """Returns the aliases that now stand for someone else."""
        touched = set()
        for entries, step in ((removed, -1), (added, 1)):
            for said in (entry.said for entry in entries):
                if said.value and said.mode in ("holds", "began") and (role := role_in(said.relation)):
                    alias = f"{said.subject}'s {role.replace('_', ' ')}".casefold()
                    self._given[alias][said.value] += step
                    touched.add(alias)
        changed = set()
        for alias in touched:
            names = sorted(+self._given[alias])
            before = self.names.pop(alias, None)
            first_names = {name.casefold().partition(" ")[0] for name in names}
            if len(first_names) == 1 and (len(names) == 1 or not names[0].startswith("Dr")):
                self.names[alias] = names[0]
            if self.names.get(alias) != before:
                changed.add(alias)
        return changed
