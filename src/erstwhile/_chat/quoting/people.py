"""Whom a question, a fact or a clause is about."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from erstwhile._chat.quoting.asked import Asked
from erstwhile._facts.relations import role_in
from erstwhile._facts.types import USER, Fact
from erstwhile._text.asking import HELPERS, is_english, plain, roles_in, with_kinds

SPEAKER: Final = ""
"""Stands for whoever asks, among the names and roles of others."""
_BETWEEN_CLAUSES: Final = re.compile(r"[,;] |[，、；]| (?:and|but|while|y|e|et|und) ")
_I: Final = re.compile(r"\b(?:i|im|ive|we|yo|eu|je|j|ich)\b")
_I_ALONE: Final = re.compile(r"\b(?:i|im|ive|my|me|yo|mi|eu|meu|minha|je|j|mon|ma|ich|mein\w*)\b")
_THEY_WITHIN: Final = re.compile(r"\b(?:he|she|they|his|her|him|their|them|it|ella|ele|ela|il|elle|er|sie)\b")
_THEY: Final = re.compile(r"^(?:\w+ )?(?:he|she|hes|shes|his|her|ella|ele|ela|il|elle|er|sie)\b")


class Clause(NamedTuple):
    text: str
    about: frozenset[str]


def role_of(relation: str | None) -> str | None:
    role = plain(role_in(relation) or "")
    return next(iter(roles_in(role)[0]), role) or None


class People:
    """Built from the facts that name someone: "my sister Ana", "I'm Mark"."""

    def __init__(
        self, naming: Sequence[Fact], speakers: Iterable[str], asker: str | None, space: str | None = None
    ) -> None:
        """In a `space`, what is told of "we" is about whoever asks too."""
        named = {plain(speaker) for speaker in speakers} - {USER}
        self._selves, self._is_shared = {USER, plain(asker or USER), plain(space or USER)}, space is not None
        own_names = (fact.value for fact in naming if fact.relation == "name" and plain(fact.subject) in self._selves)
        self._ties = [(fact, role) for fact in naming if (role := role_of(fact.relation)) and fact.value]
        self._own_names = {_first(name) for name in own_names if name} | {_first(asker or USER)}
        # "I have two kids" names nobody.
        others = {_first(fact.value or "") for fact, _ in self._ties if _is_a_name(fact)}
        self._own_names -= others
        self.names = (others | self._own_names | {_first(name) for name in named}) - {USER, ""}
        self._only_speaker = next(iter(named)) if len(named) == 1 and asker is None else None

    def key(self, subject: str) -> str:
        """A first name, a role or SPEAKER. For anything else it is the subject's words."""
        said = plain(subject.partition(" (")[0])
        if said in self._selves or said in self._own_names:
            return SPEAKER
        owner, is_owned, what = subject.partition(" (")[0].rpartition("'s ")
        if is_owned and (roles := roles_in(f"my {plain(what)}")[0]):
            return f"{self.key(owner)} {roles[0]}".strip()
        return _first(said) if _first(said) in self.names and not is_owned else said

    def is_someone(self, key: str) -> bool:
        return key in self.names or key in HELPERS or bool(roles_in(key)[0])

    def meant(self, asked: Asked) -> tuple[set[str], list[Fact]]:
        """The keys of those whom it asks about, and the facts that say who they are."""
        keys = {self.key(name) for name in asked.names} or {SPEAKER, self.key(self._only_speaker or USER)}
        ties = [fact for fact, _ in self._ties if _first(fact.value or "") in asked.names]
        is_list = " and " in asked.text or " or " in asked.text
        for roles in [asked.roles] if is_list and asked.roles else [(role,) for role in asked.roles]:
            kinds = {kind for role in roles for kind in with_kinds(role)}
            if any(role_of(fact.relation) in kinds for fact in ties) and len(asked.roles) == 1:
                break  # "My sister Ana" is Ana, and not Ana's sister.
            ties = [fact for fact, role in self._ties if role in kinds and self.key(fact.subject) in keys]
            holding = [fact for fact in ties if fact.status != "ended"] or ties
            keys = {f"{key} {kind}".strip() for key in keys for kind in kinds}
            keys |= {self.key(fact.value or "") for fact in holding} - {SPEAKER}
        if asked.names and not asked.roles:
            roles_held = [role for _, role in self._ties]
            keys |= {role for fact, role in self._ties if fact in ties and roles_held.count(role) == 1}
        return keys, ties

    def subject_of(self, fact: Fact) -> str:
        """The extractor's, unless the fact's own words plainly say "I" of what it gave to someone else."""
        said, key = plain(fact.text), self.key(fact.subject)
        if key == SPEAKER or not self.is_someone(key) or not _I.match(said) or _THEY_WITHIN.search(said):
            return fact.subject
        speaker = fact.speaker or USER
        is_own = all(clause.about == {self.key(speaker)} for _, clause in self.clauses([fact.text], fact.speaker))
        return speaker if is_own else fact.subject

    def clauses(self, sentences: Iterable[str], speaker: str | None) -> Iterator[tuple[str, Clause]]:
        """Of one message. A clause that names nobody goes on about whom the one before it named."""
        last_other: frozenset[str] = frozenset({"someone"})
        for sentence in sentences:
            is_ours = self._is_shared and not _I_ALONE.search(plain(sentence))
            own = frozenset({SPEAKER if is_ours else self.key(speaker or USER)})
            about, english = own, is_english(sentence)
            for text in filter(str.strip, _BETWEEN_CLAUSES.split(sentence)):
                said = plain(text)
                roles = roles_in(said, english=english)[0]
                if re.search(r"\b(?:an?|as) (?:\w+ ){0,2}manager\b", said):
                    roles = [role for role in roles if role != "boss"]
                roles = [" ".join(roles)] if len(roles) > 1 and re.search("['’]s ", text) else roles
                others = {f"{mine} {role}".strip() for mine in own for role in roles}
                others |= {self.key(word) for word in said.split() if word in self.names} - own
                if others:
                    last_other = frozenset(others)
                if _I.search(" ".join(said.split()[:3])):
                    about = own | others
                elif others or _THEY.match(said):
                    about = last_other
                elif said.startswith(("my ", "our ")):
                    about = own
                yield sentence, Clause(text, about)


def _first(name: str) -> str:
    titles = ("dr", "mr", "mrs", "ms", "the", "a", "an")
    return next((word for word in plain(name).split() if word not in titles), "")


def _is_a_name(fact: Fact) -> bool:
    value = fact.value or ""
    return not roles_in(plain(value))[0] and not value[:1].isdigit() and len(value.split()) <= 3
