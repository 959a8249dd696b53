"""The turns that go on about a forgotten fact without naming it, as "Is it hereditary?" does.

Only what follows the fact without a break is considered, so a change of subject ends the doubt.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms, words
from erstwhile._types import Message, role_of

_READ_CHARS = 4_000
_BARE_ANSWER = 3
_FIRST_CLAUSE = re.compile(r"\W*(?:[^\W\d]{1,8}, )?[^,;.!?\n，。！？]{0,200}")
# "That" and "there" also have uses in which they point at nothing.
_POINTS_BACK = re.compile(
    r"""\b(?:it|its|they|them|he|him|his|she|her
      | (?:that|this|there|those|these)(?=\s*$) | (?:that|this)(?=['’]s|\ (?:is|was|means?)\b)
      | (?:is|was|does|did|will|would|can|could)\ (?:that|this)
      | eso|esto|ello|allí|ça|cela|là-bas|d?isso|d?isto|nisso|dort|da(?:von|gegen|mit|bei|für|zu|ran|rüber)|ist\ das
    )\b | 它|这个|那个|那里|這個|那個|それ|その|そこ""",
    re.VERBOSE | re.IGNORECASE,
)


def following(told: Message, later: Iterable[Message], names: Callable[[str], bool]) -> Iterator[Message]:
    """Those of the `later` messages that keep to the subject of `told`. `names` says whether a text has its words."""
    turns, subject = _turns(told, later), [told]
    subject += next(turns)[1:]
    for turn in turns:
        if not _goes_on(turn, subject, names):
            return
        # A question that names it only loses those words.
        yield from turn[1:] if names(turn[0].text) else turn
        subject = turn


def _turns(told: Message, later: Iterable[Message]) -> Iterator[list[Message]]:
    """Each is a user's message and its replies. In a space, only the same member's."""
    turn = [told]
    for message in later:
        if role_of(message) == "user" and message.author == told.author:
            yield turn
            turn = [message]
        elif role_of(message) in ("assistant", "tool") and message.author in (None, told.author):
            turn.append(message)
    yield turn


def _goes_on(turn: Sequence[Message], before: Sequence[Message], names: Callable[[str], bool]) -> bool:
    asked, last = turn[0].text[:_READ_CHARS], before[-1].text[-_READ_CHARS:]
    if names(asked) or _points_back(asked):
        return True
    own, question = set(terms(asked)), "".join(split_sentences(last)[-1:])
    if role_of(before[-1]) == "assistant" and question.endswith(("?", "？")):
        # So short an answer says nothing without its question, which is hidden.
        leans_on_it = len(words(asked)) <= _BARE_ANSWER or not own.isdisjoint(terms(question))
        if leans_on_it or names(question) or _points_back(question):
            return True
    if len(turn) > 1 and any(map(names, split_sentences(turn[-1].text[:_READ_CHARS])[:1])):
        return True
    replied = {term for reply in before[1:] for term in terms(reply.text[:_READ_CHARS])}
    return bool(own) and 2 * len(own & replied) >= len(own)


def _points_back(text: str) -> bool:
    """Further on, a pronoun may stand for something in the text itself."""
    clause = _FIRST_CLAUSE.match(text)
    return clause is not None and _POINTS_BACK.search(clause[0]) is not None
