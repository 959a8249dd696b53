"""Decides which evidence answers a question, and how surely."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

from erstwhile._chat.quoting.asked import Asked
from erstwhile._chat.quoting.evidence import Evidence
from erstwhile._chat.quoting.people import SPEAKER, People, role_of
from erstwhile._facts.relations import describe
from erstwhile._facts.statement import LONG_AGO, SLIGHT
from erstwhile._text.asking import ATTRIBUTES, CUES, is_english, plain
from erstwhile._text.words import terms

# Cosines of the extractor's vectors, which say what a text is about.
_SURELY_SAME: Final = 0.85
_SAME_MATTER: Final = 0.72
_NEAR_MATTER: Final = 0.6
_NEAR_WITH_CUE: Final = 0.5
_SOME_BEARING: Final = 0.35
_BEHIND_BEST: Final = 0.15
_WELL_FOUND: Final = 0.6
"""A search's score from which a message is worth quoting, though nothing else speaks for it."""
_MOST_VALUES: Final = 60
_MOST_OF_A_PROFILE: Final = 12
_MOST_QUOTES: Final = 3
_STATUS_ORDER: Final = ("current", "expected", "planned", "ended")
_ATTRIBUTE_OF: Final = {relation: name for name, (some, _) in reversed(ATTRIBUTES.items()) for relation in some}
_EXACT: Final = frozenset({"name", "age", "birthday", "home", "origin", "job", "allergy", "languages"})
"""A fact that tells one of these tells none of the others, however near its vector lies."""
_NAMES_SOMEONE: Final = re.compile(
    r"\w(?<!\b(?:in|on|at|to|of|en|em))(?<!\bfrom),? [A-ZÀ-Þ][a-zà-ÿ]|"
    r"^\w+ is (?:my|our)\b|\b(?:called|named|name)\b|[^\x00-\u024f’]"
)
_INTRODUCES: Final = re.compile(
    r"\b(?i:i['’]?m|i am|this is|it['’]s|soy|sou|suis|bin)(?: die| der| a| o)? [A-ZÀ-Þ]"
    r"|^[A-ZÀ-Þ]\w+ (?:here|speaking)\b"
)


@dataclass(frozen=True, slots=True)
class Choice:
    """`stated` are facts of the very relation that is asked for, which get a headline."""

    stated: Sequence[Evidence] = ()
    quoted: Sequence[Evidence] = ()
    sure: bool = True


class Chooser:
    def __init__(
        self, asked: Asked, people: People, nearness: Callable[[Evidence], float] | None, least_found: float | None
    ) -> None:
        self._asked, self._people, self._has_vectors = asked, people, nearness is not None
        self._nearness = nearness or (lambda one: 0.0)
        self._well_found = least_found or _WELL_FOUND
        self._keys, self._ties = people.meant(asked)
        self._terms, self._relations = asked.terms, asked.relations
        self._is_of_others = bool(asked.roles or asked.names) and SPEAKER not in self._keys

    def choose(self, evidence: Sequence[Evidence]) -> Choice:
        asked = self._asked
        if "assistant" in asked.frames:
            replies = [one for one in evidence if one.message and one.message.role == "assistant"]
            if (choice := self._nearest(replies, lenient=True)).quoted:
                return choice
        theirs = [one for one in evidence if self._is_theirs(one)]
        if asked.is_of_topic and asked.attributes != ("likes",):
            theirs = [one for one in theirs if self._covered(one) >= 0.5]
        asks_who = asked.attributes == ("name",) or not (asked.attributes or asked.asks_for_circumstances)
        if self._is_of_others and not self._terms and asks_who:
            return self._who(evidence, theirs)
        if asked.is_open and not self._is_of_others and "assistant" not in asked.frames:
            profile = self._profile(theirs)
            return Choice(
                profile, [] if any(one.relation == "name" for one in profile) else self._introductions(theirs)
            )
        if stated := self._in_order([one for one in theirs if self._states_it(one)]):
            # The extractor may have missed a further value, or a change.
            missed = [one for one in theirs if one.fact is None and self._is_more_of_it(one)]
            places = {plain(one.fact.value or "") for one in stated if one.fact and one.status != "ended"}
            stated += [one for one in evidence if one.relation == "located_in" and one.about & places]
            return Choice(stated[:_MOST_VALUES], missed[:_MOST_QUOTES])
        if asked.attributes == ("name",) and (greetings := self._introductions(theirs)):
            return Choice(quoted=greetings, sure=False)
        return self._nearest([one for one in theirs if not self._tells_another_attribute(one)])

    def _is_theirs(self, one: Evidence) -> bool:
        asked = self._asked
        if one.about & self._keys:
            return True
        if not self._terms:
            return False
        if self._is_of_others:  # "What did I buy for my sister?"
            return self._mentions_them(one) and not asked.attributes
        if not asked.first_person and asked.english:
            return True
        is_of_a_thing = not any(self._people.is_someone(key) or key in ("someone", "assistant") for key in one.about)
        is_named = any(self._terms.intersection(terms(key)) for key in one.about)
        return is_of_a_thing and (is_named or one.relation not in _ATTRIBUTE_OF)

    def _mentions_them(self, one: Evidence) -> bool:
        speaker = one.message.speaker if one.message else None
        is_own = one.message is None or one.message.role == "user"
        return is_own and any(clause.about & self._keys for _, clause in self._people.clauses([one.words], speaker))

    def _who(self, evidence: Sequence[Evidence], theirs: Sequence[Evidence]) -> Choice:
        ties = [one for one in evidence if one.fact and any(_is_same(one, tie.id, tie.text) for tie in self._ties)]
        stated = self._in_order([*ties, *(one for one in theirs if one.relation == "name")])
        theirs = [*theirs, *(one for one in evidence if one not in theirs and self._mentions_them(one))]
        if self._asked.attributes:
            if stated:
                return Choice(stated[:_MOST_VALUES])
            return Choice(quoted=[one for one in theirs if _NAMES_SOMEONE.search(one.quote)][:_MOST_QUOTES], sure=False)
        if "everything" in self._asked.frames or not stated:
            stated += self._profile([one for one in theirs if one.about & self._keys])
        return Choice(stated[:_MOST_VALUES], [] if stated else list(theirs[:_MOST_QUOTES]))

    def _introductions(self, theirs: Sequence[Evidence]) -> list[Evidence]:
        """Where the extractor found no name."""
        return [one for one in theirs if one.fact is None and _INTRODUCES.search(one.words)][:1]

    def _profile(self, theirs: Sequence[Evidence]) -> list[Evidence]:
        def weight(one: Evidence) -> float:
            return one.fact.importance + (one.relation == "name") if one.fact and one.status != "ended" else 0.0

        return sorted((one for one in theirs if weight(one) > SLIGHT), key=weight, reverse=True)[:_MOST_OF_A_PROFILE]

    def _states_it(self, one: Evidence) -> bool:
        relation = one.relation or ""
        if relation and self._terms and self._terms == set(terms(plain(relation))) - {"favorit"}:
            return bool(one.about & self._keys) and self._asked.attributes in ((), ("likes",))
        if ("favorite" if relation.startswith("favorite") else relation) not in self._relations:
            return False
        if not self._terms:
            return bool(one.about & self._keys)
        return self._covered(one) == 1 or self._nearness(one) >= _SAME_MATTER

    def _is_more_of_it(self, one: Evidence) -> bool:
        return not self._terms and self._has_cue(one) and self._nearness(one) >= _NEAR_MATTER

    def _tells_another_attribute(self, one: Evidence) -> bool:
        told, asked = _ATTRIBUTE_OF.get(one.relation or ""), set(self._asked.attributes)
        if self._covered(one) < 1 and self._is_a_sibling(one):
            return True
        is_exact = told in _EXACT or role_of(one.relation) is not None
        return is_exact and bool(asked) and told not in asked and not self._has_cue(one)

    def _is_a_sibling(self, one: Evidence) -> bool:
        """An account number is no order number, and a favourite book is no favourite drink."""
        *kind, head = terms(plain(one.relation or "")) or [""]
        asked = set(terms(self._asked.text))
        differs = bool(kind) and len(asked & {*kind, head}) == 1 and role_of(one.relation) is None
        return differs and bool(self._terms - {*kind, head}) and self._nearness(one) < _SAME_MATTER

    def _nearest(self, evidence: Sequence[Evidence], *, lenient: bool = False) -> Choice:
        scored = [(self._sureness(one, lenient=lenient), self._score(one), one) for one in evidence]
        sureness, score = max(((sureness, score) for sureness, score, _ in scored), default=(0, 0.0))
        if not sureness:
            return Choice()
        scored.sort(key=lambda found: -found[1])
        kept = [one for its, own, one in scored if its == sureness and own >= score - _BEHIND_BEST]
        kept.sort(key=lambda one: (not one.is_new, self._is_out_of_time(one)))
        return Choice(quoted=kept[:_MOST_QUOTES], sure=sureness > 1)

    def _sureness(self, one: Evidence, *, lenient: bool) -> int:
        """2 if it answers, 1 if it may, and 0 if not."""
        covered, near, attributes = self._covered(one), self._nearness(one), self._asked.attributes
        if covered == 1 and (not attributes or self._has_cue(one) or near >= _SOME_BEARING):
            return 2
        if not self._has_vectors:
            return int(covered >= 0.5 or one.found >= self._well_found or (not self._terms and self._has_cue(one)))
        if not self._terms and self._has_cue(one) and near >= _SOME_BEARING:
            return 2 if near >= _NEAR_MATTER else 1
        if near >= _SAME_MATTER:
            return 2 if near >= _SURELY_SAME and not covered else 1
        is_found = lenient or (one.found >= self._well_found and not attributes and not self._is_of_others)
        is_found |= bool(self._terms) and self._has_cue(one) and near >= _NEAR_WITH_CUE
        is_found |= one.relation in self._relations and not self._asked.english  # Its filler words are less well known.
        return int(near >= _NEAR_MATTER or ((covered >= 0.5 or is_found) and near >= _SOME_BEARING))

    def _score(self, one: Evidence) -> float:
        return self._nearness(one) + 0.5 * self._covered(one) + 0.3 * one.found

    def _covered(self, one: Evidence) -> float:
        """The share of the topic's words that it has."""
        around = f"{one.fact.subject} {plain(one.relation or '')}" if one.fact else ""
        has = set(terms(f"{one.words} {around}"))
        wider = self._terms.intersection(terms(one.quote)) - has
        return (len(self._terms & has) + 0.9 * len(wider)) / len(self._terms) if self._terms else 0.0

    def _has_cue(self, one: Evidence) -> bool:
        cues, _ = CUES.take(plain(one.words), english=is_english(one.quote))
        return not set(cues).isdisjoint(self._asked.attributes)

    def _is_out_of_time(self, one: Evidence) -> bool:
        return (one.status == "ended") != ("past" in self._asked.frames)

    def _in_order(self, stated: Sequence[Evidence]) -> list[Evidence]:
        """What holds comes first, unless the past is asked for. Then the relation that fits best, and the latest."""
        relations = self._relations

        def place(one: Evidence) -> tuple[bool, bool, int, int]:
            rank = relations.index(one.relation) if one.relation in relations else len(relations)
            return self._is_out_of_time(one), not one.is_new, _STATUS_ORDER.index(one.status), rank

        by_date = sorted(stated, key=lambda one: (one.fact and one.fact.said_at) or LONG_AGO, reverse=True)
        return sorted(by_date, key=place)


def contests(new: Evidence, old: Evidence) -> bool:
    """Whether it gives another value where there can only be one."""
    if not (new.fact and old.fact and new.relation and new.status == "current"):
        return False
    is_other = plain(new.fact.value or "") != plain(old.fact.value or "")
    return is_other and (new.relation, new.about) == (old.relation, old.about) and describe(new.relation).one_valued


def _is_same(one: Evidence, id: str, text: str) -> bool:
    return one.fact is not None and one.fact.id == id and (bool(id) or one.fact.text == text)
