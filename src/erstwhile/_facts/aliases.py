"""Who "my sister" is: the one sister who has been named, for as long as there is only one. And other names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from erstwhile._facts.entries import Entry
from erstwhile._facts.episodes import Episode
from erstwhile._facts.relations import SAME_AS, role_in
from erstwhile._facts.statement import Statement


class Aliases:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        """From "user's sister" to "Maja", or to "Maja (user's sister)" if there is another Maja."""
        self._given: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._ties: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._counted: set[Entry] = set()

    def counts(self, entry: Entry) -> bool:
        """Whether it gives a name that still stands."""
        return entry in self._counted

    def givers(self) -> dict[str, Entry]:
        """For each key of `names`, the first statement that spells its name so."""
        found: dict[str, Entry] = {}
        for entry in sorted(self._counted, key=lambda entry: entry.written):
            said, role = entry.said, role_in(entry.said.relation)
            alias, name = (tie_of(said.subject, role), said.value) if role else (said.value or "", said.subject)
            stands_for = self.names.get(key := alias.casefold(), "")
            if name and stands_for.startswith(name) and stands_for[len(name) :].casefold() in ("", f" ({key})"):
                found.setdefault(key, entry)
        return found

    def subject_of(self, said: Statement) -> str:
        name = said.subject
        if said.tie and len(+self._ties.get(name.casefold(), Counter())) > 1:
            return f"{name} ({said.tie})"
        return self.names.get(name.casefold(), name)

    def review(self, folded: Iterable[Entry], episode_of: Mapping[Entry, Episode]) -> set[str]:
        """As `update`, once these are folded. A relative's name outlasts the tie, since older facts are about them."""
        lapsed: list[Entry] = []
        standing: list[Entry] = []
        for entry in filter(_gives_a_name, folded):
            episode = episode_of[entry]
            is_over = episode.hidden or (episode.closed and entry.said.relation == SAME_AS)
            if is_over == (entry in self._counted):
                (lapsed if is_over else standing).append(entry)
        return self.update(lapsed, standing)

    def update(self, removed: Iterable[Entry], added: Iterable[Entry]) -> set[str]:
        """Returns the subjects that may now stand for someone else."""
        touched: set[str] = set()
        changed, named = set(), set()
        removed, added = [entry for entry in removed if entry in self._counted], list(filter(_gives_a_name, added))
        self._counted.difference_update(removed)
        self._counted.update(added)
        for entries, step in ((removed, -1), (added, 1)):
            for said in (entry.said for entry in entries):
                if said.value and said.relation == SAME_AS:
                    self._given[said.value.casefold()][said.subject] += step
                    touched.update([said.value, said.subject])
                elif said.value and (role := role_in(said.relation)):
                    tie, name = tie_of(said.subject, role), said.value.casefold()
                    named.add(name)
                    was_shared = len(+self._ties[name]) > 1
                    self._given[tie.casefold()][said.value] += step
                    self._ties[name][tie] += step
                    touched.update(self._ties[name])
                    if was_shared != (len(+self._ties[name]) > 1):
                        changed.add(name)
        for tie in touched:
            alias = tie.casefold()
            names = sorted(+self._given[alias])
            before = self.names.pop(alias, None)
            # Of two names that each stand for the other, one stays.
            names = [
                n
                for n in names
                if not (alias < n.casefold() and alias in map(str.casefold, +self._given.get(n.casefold(), Counter())))
            ]
            if names and all(set(name.casefold().split()) >= set(names[0].casefold().split()) for name in names):
                is_shared = "'s " in tie and len(+self._ties.get(names[0].casefold(), Counter())) > 1
                self.names[alias] = f"{names[0]} ({tie})" if is_shared else names[0]
            if self.names.get(alias) != before:
                changed.add(alias)
        # No name may stay as a key once its statements are gone.
        for counts, keys in ((self._given, {tie.casefold() for tie in touched}), (self._ties, named)):
            for key in keys:
                counts[key] = +counts[key]
                if not counts[key]:
                    del counts[key]
        return changed


def _gives_a_name(entry: Entry) -> bool:
    said = entry.said
    return said.mode in ("holds", "began") and (said.relation == SAME_AS or bool(role_in(said.relation)))


def tie_of(owner: str, role: str) -> str:
    return f"{owner}'s {role.replace('_', ' ')}"
