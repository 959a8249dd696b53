"""Reads a message for what it asks, and about whom."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Final

from erstwhile._chat.quoting.vocabulary import ATTRIBUTES, CUES, FILLER, FRAMES, SELF, is_english, plain, roles_in
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms

MOST_CHARS: Final = 2_000
_WH: Final = "what|who|whose|where|when|which|why|how"
_AUXILIARY: Final = "do|does|did|am|is|are|was|were|have|has|can|could|would|will|should"
_OPENS_QUESTION: Final = re.compile(
    rf"\W*(?:(?:so|and|ok|okay|hey|now|please|btw)\W+)*(?:(?:{_WH})(?:['’]?s)?\b(?! (?:i|we|an?)\b)"
    rf"|(?:{_AUXILIARY}) (?:i|you|u|we|my)\b|(?:tell|remind) me\b|(?:list|describe|summari[sz]e) (?:me|my|all|what)\b)",
    re.IGNORECASE,
)
_QUESTION_WITHIN: Final = re.compile(
    rf"¿|\b(?:{_WH})(?:['’]?s|(?: \w+){{0,2}}? (?:{_AUXILIARY})) (?:i|my|we|our|you)\b"
    rf"|(?<=[,;:，、—–-]) ?(?=(?:so )?(?:{_WH}|{_AUXILIARY}|wo|wie|où|quel|onde|qual)\b)",
    re.IGNORECASE,
)
_PARAPHRASES: Final = (
    (re.compile(r"\b(what (?:do |does |did )?(?:\w+ ){1,3}?)(?:do|does)(?: again| now| these days)?$"), r"\1job"),
    (re.compile(r"\b(where (?:\w+ ){1,4}?)(?:come |comes )?from\b"), r"\1hometown"),
    (re.compile(r"\b(where (?:\w+ ){1,4}?)born\b"), r"\1hometown"),
    (re.compile(r"\bborn\b"), "birthday"),
    (re.compile(r"\b(?:company|firm)\b(?=.* work)|\b(?:city|town|country|place)\b(?=.* (?:live|hometown|grow))"), ""),
    (re.compile(r"\b(where am i|where i am)(?: now| these days)?$"), r"\1 based"),
)
_CAPITALISED: Final = re.compile(r"\b(?:(?i:does|is|did|has|was) ([A-Z][a-z]+)\b(?! [A-Z])|([A-Z][a-z]+)['’]s\b)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Asked:
    text: str
    english: bool
    roles: tuple[str, ...]
    """Such as "sister", and then "husband" for her husband."""
    names: tuple[str, ...]
    first_person: bool
    attributes: tuple[str, ...]
    topic: str
    """Its words, without those for whom it is about and for the attributes."""
    frames: frozenset[str]

    @property
    def relations(self) -> list[str]:
        found = [relation for attribute in self.attributes for relation in ATTRIBUTES[attribute][0]]
        asks_for_place = re.search(r"\b(?:where|employer|company|who|university|school)\b", plain(self.text))
        return sorted(found, key=lambda relation: not (asks_for_place and relation.endswith("_at")))

    @property
    def terms(self) -> set[str]:
        return set(terms(self.topic))

    @property
    def is_open(self) -> bool:
        """It asks for all that is known of someone."""
        return not self.attributes and not self.terms and bool(self.roles or self.names or self.frames - {"past"})


def parted(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence with whether it asks. One that tells and then asks comes in two parts."""
    for sentence in split_sentences(text):
        is_marked = sentence.rstrip("!\"'”) ").endswith(("?", "？", "吗", "ですか", "ますか", "ますか。", "ですか。"))
        within = _QUESTION_WITHIN.search(sentence[:MOST_CHARS])
        if _OPENS_QUESTION.match(sentence[:MOST_CHARS]):
            yield sentence, True
        elif within and (is_marked or within[0].strip()) and len(sentence[: within.start()].split()) > 2:
            yield sentence[: within.start()].strip(), False
            yield sentence[within.start() :].strip(), True
        else:
            yield sentence, is_marked or bool(within and within[0].strip())


def read_question(text: str, known_names: Collection[str]) -> Asked:
    """`known_names` are `plain`."""
    english, said = is_english(text), plain(text)
    frames, _ = FRAMES.take(said, english=english)
    first_person = bool(SELF.take(said.replace("tell me", "").replace("remind me", ""), english=english)[0])
    for pattern, clearer in _PARAPHRASES if english else ():
        said = pattern.sub(clearer, said)
    roles, rest = roles_in(FRAMES.take(said, english=english)[1], english=english)
    attributes, rest = CUES.take(rest, english=english)
    names = [word for word in rest.split() if word in known_names]
    if attributes and not first_person:  # Someone who is not known must not get another's answer.
        written = (plain(one or other) for one, other in _CAPITALISED.findall(text))
        names += [name for name in written if name not in names and terms(name) and name in rest.split()]
    rest = FILLER.take(rest, english=english)[1]
    topic = " ".join(word for word in rest.split() if word not in names and (len(word) > 1 or not word.isascii()))
    if "name" in attributes and (terms(topic) or (len(attributes) > 1 and " and " not in said)):
        attributes.remove("name")  # "The name of my gym" asks about the gym.
    if "hobbies" in attributes and "likes" in attributes:
        attributes.remove("likes")
    return Asked(
        text=text,
        english=english,
        roles=tuple(roles),
        names=tuple(names),
        first_person=first_person,
        attributes=tuple(attributes),
        topic=topic,
        frames=frozenset(frames),
    )
