"""Claims in clauses with no subject of the usual kind: "Call me Bob", "Big fan of jazz", "The move is off"."""

import re
from datetime import datetime
from typing import Final

from erstwhile._facts.rules.grammar import ADVERBS, FINITE, OWN, PRONOUNS, VERBS, words
from erstwhile._facts.rules.phrases import phrase_at, phrases_at
from erstwhile._facts.rules.places import is_place
from erstwhile._facts.rules.predicate import read_predicate
from erstwhile._facts.rules.reading import Claim, Reading, Subject
from erstwhile._facts.rules.subjects import name_length
from erstwhile._facts.rules.things import is_called_off, owned_is
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.rules.vocabulary import DIETS, GIVEN_NAMES, OCCASIONS, OCCUPATIONS, SHOWS
from erstwhile._types import DateSpan

_OPENINGS: Final = {
    ("nothing", "beats"): "likes",
    ("into",): "likes",
    ("name", ":"): "name",
    ("not", "into"): "dislikes",
    ("home", "is", "in"): "lives_in",
    ("home", "is"): "lives_in",
    ("home", "for", "me", "is"): "lives_in",
    ("home", "for", "us", "is"): "lives_in",
    ("new", "address", "is", "in"): "lives_in",
    ("new", "job", "at"): "works_at",
    ("call", "me"): "name",
    ("you", "can", "call", "me"): "name",
    ("everyone", "calls", "me"): "name",
    ("people", "call", "me"): "name",
    ("the", "name", "is"): "name",
    ("name", "is"): "name",
    ("my", "names"): "name",
    ("friends", "call", "me"): "name",
    ("they", "call", "me"): "name",
}
_GREETING: Final = re.compile(r"(?:hi|hello|hey)\b", re.IGNORECASE)
_FIRST_WORDS: Final = frozenset(opening[0] for opening in _OPENINGS)
_VERBS: Final = FINITE | words("fell got")


def claims(text: str, tokens: list[Token], when: DateSpan | None, said_at: datetime | None) -> list[Claim]:
    tokens = [token for token in tokens if token.word not in ADVERBS or token.word == "first"]
    said = tuple(token.word for token in tokens)
    if not said:
        return []
    if said[0] in _FIRST_WORDS:
        for opening, relation in _OPENINGS.items():
            if said[: len(opening)] == opening:
                return _opened(text, tokens, len(opening), relation)
    if said[:2] in (("as", "a"), ("as", "an")) or (
        said[0] in ("a", "an") and text[: tokens[0].start].lower().endswith("as ")
    ):
        return _introduction(text, tokens[int(said[0] == "as") :])
    if said[:2] in (("this", "is"), ("it", "is")) and len(said) in (3, 4) and _GREETING.match(text):
        return _introduction(text, tokens[2 : len(said) - (said[-1] in ("here", "speaking"))])
    if said[0] == "its" and len(said) == 2 and _GREETING.match(text):
        return _introduction(text, tokens[1:])
    if said[-1] == "here" and len(said) <= 4:
        return _introduction(text, tokens[:-1])
    verb = next((place for place, word in enumerate(said[:9]) if word in _VERBS), 0)
    if verb:
        return _remark(text, tokens, verb, when, said_at)
    # "Coldplay concert yesterday, so good!"
    show = phrase_at(tokens) if when and said_at and when.end <= said_at and when.precision in ("time", "day") else None
    is_told = show is not None and show.head in SHOWS and len(show.tokens) < 4 and said[0] not in VERBS
    return [Claim("happened", "went_to", show.written(text))] if show and is_told else []


def _opened(text: str, tokens: list[Token], first: int, relation: str) -> list[Claim]:
    if relation == "name":
        length = name_length(tokens, first, lower_case=len(tokens) == first + 1 and text.islower())
        return [Claim("holds", "name", text[tokens[first].start : tokens[first + length - 1].end])] if length else []
    items = phrases_at(tokens, first)
    if not items or not FINITE.isdisjoint(token.word for token in tokens[first:]):
        return []
    if relation == "lives_in":
        items = [item for item in items[:1] if is_place(item, surely=True)]
    lead = text[tokens[0].start : tokens[first - 1].end]
    return [Claim("holds", relation, item.written(text), f"{lead} {item.written(text)}") for item in items]


def _introduction(text: str, tokens: list[Token]) -> list[Claim]:
    """ "Bob here", "Vegan here"."""
    item = phrase_at(tokens)
    if item is None or item.after != len(tokens):
        return []
    relation = "diet" if item.head in DIETS else "works_as" if item.head in OCCUPATIONS else None
    relation = relation or ("name" if item.tokens[0].word in GIVEN_NAMES else None)
    return (
        [Claim("holds", relation, item.written(text), f"I am {text[tokens[0].start : tokens[-1].end]}")]
        if relation
        else []
    )


def _remark(text: str, tokens: list[Token], verb: int, when: DateSpan | None, said_at: datetime | None) -> list[Claim]:
    """A remark on something that shows it to be the speaker's: "The concert last night was great"."""
    predicate = read_predicate(tokens[verb:])
    dated = max((place + 1 for place, token in enumerate(tokens[:verb]) if token.word == "'s" and when), default=0)
    topic = phrase_at(tokens[:verb], dated or int(tokens[0].word in ("that", "those")))
    if predicate is None or topic is None:
        return []
    reading = Reading(text, "", Subject("", "thing"), predicate, "")
    about = [token.word for token in tokens[:verb]]
    if not OCCASIONS.isdisjoint(about) and is_called_off(reading):
        return [Claim("cancelled", None, text[tokens[0].start : tokens[verb - 1].end])]
    if predicate.verb != "be" or topic.head in PRONOUNS:
        return []
    recent = when is not None and said_at is not None and 0 <= (said_at - when.start).days < 366
    is_missed = reading.next_is("sold", "postponed", "rescheduled", "moved", "supposed", "announced")
    if topic.head in SHOWS and recent and predicate.past and not predicate.negated and not is_missed:
        return [Claim("happened", "went_to", topic.written(text))]
    first = 2 if reading.said[:2] == ["one", "of"] else 0
    if len(reading.said) > first + 1 and reading.said[first] in OWN:
        owned = phrase_at(predicate.rest, first)
        kind = [token.word for token in owned.tokens] if owned else [reading.said[first + 1]]
        found = owned_is(reading, [word.replace("favorites", "favorite") for word in kind], topic.written(text)) or []
        return [Claim(claim.mode, "likes" if first else claim.relation, claim.value) for claim in found]
    return []
