"""Minimal noun phrases, and lists of them."""

from dataclasses import dataclass
from typing import Final

from erstwhile._facts.rules.grammar import (
    ADVERBS,
    ARTICLES,
    COORDINATORS,
    DETERMINERS,
    FUNCTION_WORDS,
    NUMBERS,
    OWN,
    PERIODS,
    QUANTIFIERS,
    TIME_WORDS,
    VERBS,
    is_adverb,
    words,
)
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.rules.vocabulary import SAME_ROLE, TASK_WORDS, VAGUE

MAX_WORDS: Final = 6
MAX_ITEMS: Final = 12

_OPENERS: Final = (
    ARTICLES | OWN | words("his her their its really very pretty quite just only also mostly both own more")
)
_QUOTES: Final = frozenset("\"'“”‘’*_")
_NARROWING: Final = words("especially mainly particularly specifically")
_INSIDE: Final = words("nice great cool awesome super first 's back down")
_ENDS: Final = (FUNCTION_WORDS | TIME_WORDS | words("named called right using including beyond")) - _INSIDE
_TRAILING: Final = words("well further abroad nearby online overseas outdoors alone early late forever anywhere")
_IRREGULAR_PLURALS: Final = {"children": "child", "wives": "wife", "mice": "mouse"}


@dataclass(frozen=True, slots=True)
class Phrase:
    tokens: list[Token]
    opener: str
    """The article or possessive that was left off, if any."""
    first: int
    """Where it starts among the tokens read, with its opener."""
    after: int

    @property
    def head(self) -> str:
        return self.tokens[-1].word

    @property
    def is_name(self) -> bool:
        return self.tokens[0].capital and (self.tokens[-1].capital or self.head == "'s")

    def written(self, text: str) -> str:
        return text[self.tokens[0].start : self.tokens[-1].end]


def singular(word: str) -> str:
    if word in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[word]
    if word.endswith("ies") and len(word) > 5:
        return word[:-3] + "y"
    return word[:-1] if word.endswith("s") and not word.endswith("ss") and len(word) > 3 else word


def role_of(word: str) -> str:
    """One word for each role: "mum" and "mom" are both "mother"."""
    word = singular(word)
    return SAME_ROLE.get(word, word)


def is_number(word: str) -> bool:
    return word.isdecimal() or word.partition("-")[0] in NUMBERS


def phrase_at(tokens: list[Token], first: int = 0) -> Phrase | None:
    """The noun phrase that starts here, without its article and whatever follows its head."""
    start, opener = _skip_openers(tokens, first)
    end = start
    while end < len(tokens) and end - start < MAX_WORDS and _continues(tokens, start, end):
        end += 1
    while end > start and tokens[end - 1].word in _INSIDE and not tokens[end - 1].capital:
        if tokens[end - 1].word == "'s" and end > 1 and tokens[end - 2].capital:
            break
        end -= 1
    body = tokens[start:end]
    is_listed = first > 0 and tokens[first - 1].word == "and" and end == len(tokens) and body and body[0].word in VERBS
    if not body or (not is_listed and all(_is_empty(token) for token in body)):
        return None
    after = end + (end < len(tokens) and tokens[end].word in _QUOTES)
    return Phrase(body, opener, first, after)


def phrases_at(tokens: list[Token], first: int = 0) -> list[Phrase]:
    """The items of the list that starts here: "a canoe, a parrot and a twin"."""
    found: list[Phrase] = []
    while len(found) < MAX_ITEMS and (phrase := phrase_at(tokens, first)):
        found.append(phrase)
        first = after = skip_name(tokens, phrase.after)
        while first < len(tokens) and (tokens[first].word in COORDINATORS or tokens[first].word == ","):
            first += 1
        if first < len(tokens) and first > after and tokens[first].word in _NARROWING:
            first += 1
        if first == after or (first < len(tokens) and _starts_aside(tokens, after, first)):
            break
    if len(found) == 2 and found[0].opener and not found[1].opener and len(found[0].tokens) == 1:
        one, other = found
        if other.first == one.after + 1 and tokens[one.after].word == "," and not other.is_name:
            return [Phrase(one.tokens + other.tokens, one.opener, one.first, other.after)]  # "a small, cosy flat"
    return found


def skip_name(tokens: list[Token], place: int) -> int:
    """The place after "named Rex", if that stands here."""
    if place + 1 < len(tokens) and tokens[place].word in ("named", "called"):
        name = phrase_at(tokens, place + 1)
        if name and not name.is_name and len(name.tokens) > 1:
            return place + 2  # With no capitals to go by, a name is one word.
        return name.after if name else place
    return place


def _starts_aside(tokens: list[Token], after: int, first: int) -> bool:
    """Whether a comma leads to a remark ("jazz, played loud") and not to another item."""
    word = tokens[first].word
    if (
        (word.endswith("ing") and not tokens[0].word.endswith("ing") and len(tokens) > first + 1)
        or word in ("its", "their")
        or (tokens[after].word == "," and first > after + 1 and word in DETERMINERS - ARTICLES)
    ):
        return True
    if tokens[first - 1].word != "," or word in ARTICLES:
        return word in VERBS and VERBS[word][1] == "past"
    return not any(token.word in COORDINATORS or token.word == "," for token in tokens[after + 1 :]) and (
        len(tokens) - first > 2
    )


def _skip_openers(tokens: list[Token], place: int) -> tuple[int, str]:
    opener = ""
    while place < len(tokens):
        word = tokens[place].word
        follows = tokens[place + 1].word if place + 1 < len(tokens) else ""
        if word in QUANTIFIERS and follows == "of":
            place += 1
        elif word == "this" and follows and follows not in _ENDS and follows not in PERIODS:
            opener = word
        elif word in _OPENERS:
            opener = word if word in DETERMINERS else opener
        elif word not in _QUOTES and word not in ("all", "few", "couple", "many", "several", "so"):
            break
        place += 1
    return place, opener


def _continues(tokens: list[Token], start: int, place: int) -> bool:
    token = tokens[place]
    word = token.word
    follows = tokens[place + 1] if place + 1 < len(tokens) else None
    if not (word[0].isalnum() or word == "'s"):
        return False
    if word in ("of", "&") or (word == "the" and place > start and tokens[place - 1].word == "of"):
        return place > start and follows is not None and (follows.word not in _ENDS or follows.word == "the")
    if word in _ENDS:
        is_title = token.capital and word not in TIME_WORDS and word != "i" and (len(word) > 1 or place > start)
        counts = word == "one" and place == start and follows is not None and follows.word not in _ENDS
        return is_title or counts
    if place == start:
        if follows is None or not follows.word[0].isalnum() or follows.word in _ENDS:
            return token.capital or not is_adverb(word)
        return not (is_number(word) and follows.word in PERIODS)
    if is_number(word) and follows is not None and follows.word in PERIODS:
        return False
    if word in ("full", "part") and follows is not None and follows.word == "time":
        return False
    if token.capital:
        return True
    is_last = follows is None or not follows.word[0].isalnum() or follows.word in _ENDS
    if is_last and (word in _TRAILING or (VERBS.get(word, ("", "base"))[1] == "past" and word.endswith("ed"))):
        return False
    return not is_adverb(word) and not (word in ("live", "play", "perform") and tokens[place - 1].capital)


def _is_empty(token: Token) -> bool:
    word = token.word
    return word in VAGUE or word in TASK_WORDS or word in PERIODS or word in ADVERBS or word in _INSIDE
