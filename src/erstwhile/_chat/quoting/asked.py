"""Reads a message for what it asks, and about whom."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Final

from erstwhile._text.asking import (
    ATTRIBUTES,
    CUES,
    FILLER,
    FRAMES,
    SELF,
    THIRD_PERSON,
    is_english,
    plain,
    roles_in,
)
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms

MOST_CHARS: Final = 2_000
_WH: Final = "what|wat|wut|who|whose|where|when|which|why|how"
_AUXILIARY: Final = "do|does|did|am|is|are|was|were|have|has|can|could|would|will|should"
_OPENS_QUESTION: Final = re.compile(
    rf"\W*(?:(?:so|and|ok|okay|hey|now|please|pls|kindly|just|wait|btw)\W+)*"
    rf"(?:(?:{_WH})(?:['’]?s)?\b(?! (?:i|we|an?)\b)"
    rf"|(?:{_AUXILIARY}) (?:i|you|u|we|my)\b|(?:tell|remind|give|show) me\b"
    r"|(?:what|where|who) (?:i|we)(?: \w+){1,2}\W*$"
    r"|(?:list|describe|summari[sz]e) (?:me|my|all|what)\b)",
    re.IGNORECASE,
)
_QUESTION_WITHIN: Final = re.compile(
    rf"¿|\b(?:{_WH})(?:['’]?s|(?: \w+){{0,2}}? (?:{_AUXILIARY})) (?:i|my|we|our|you)\b"
    rf"|(?<=[,;:，、—–-]) ?(?=(?:so )?(?:{_WH}|{_AUXILIARY}|wo|wie|où|quel|onde|qual)\b)",
    re.IGNORECASE,
)
_LEAD_IN: Final = re.compile(rf"^(?:(?!(?:my|our|{_WH})\b)\w+ ){{1,7}}(?=(?:{_WH}|if|whether)\b)")
"""As in "any idea what", or "give me a rundown of what"."""
_PARAPHRASES: Final = (
    (re.compile(r"\bwork(?:s|ed|ing)? out\b"), "exercise"),
    (re.compile(r"\b(get|go|goes|gets|travel|drive|commute) to (?:work|school)\b"), r"\1 commute"),
    (re.compile(r"\b(what (?:do |does |did )?(?:\w+ ){1,3}?)(?:do|does)(?: again| now| these days)?$"), r"\1job"),
    (re.compile(r"\b(where (?:\w+ ){0,4}?)(?:come |comes )?from(?= originally|$)"), r"\1hometown"),
    (re.compile(r"\b(where (?:\w+ ){1,4}?)born\b"), r"\1hometown"),
    (re.compile(r"\bborn\b"), "birthday"),
    (re.compile(r"\b(?:company|firm)\b(?=.* work)|\b(?:city|town|country|place)\b(?=.* (?:live|hometown|grow))"), ""),
    (re.compile(r"\b(where am i|where i am)(?: now| these days)?$"), r"\1 based"),
)
NOBODY_KNOWN: Final = "nobody known"
_OF_LISTENER: Final = re.compile(
    r"\b(?:your|are you|you (?:live|work|job|like|speak|study))\b|^(?:do|can) you (?!know|re)"
)
_OF_SPEAKER: Final = re.compile(r"\b(?:i|im|we)\b|\bwhat(?:['’]?s| is| are| was) my [\w ]+\W*$", re.IGNORECASE)
_OWNER_ABROAD: Final = "mi|mis|meu|minha|mon|ma|mein|meine|meines|meiner|el|la|o|a|le|der|die"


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
    is_of_topic: bool
    """The attribute is that of its topic, and not the speaker's: "Where does my barber live?\""""

    @property
    def relations(self) -> list[str]:
        found = [relation for attribute in self.attributes for relation in ATTRIBUTES[attribute][0]]
        asks_for_place = re.search(r"\b(?:where|employer|company|who|university|school)\b", plain(self.text))
        return sorted(found, key=lambda relation: not (asks_for_place and relation.endswith("_at")))

    @property
    def terms(self) -> set[str]:
        return set(terms(self.topic))

    @property
    def asks_for_circumstances(self) -> bool:
        return re.search(r"\b(?:where|when|why|how(?! many))\b", plain(self.text)) is not None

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


def read_question(text: str, known_names: Collection[str], before: Callable[[], str] | None = None) -> Asked:
    """`known_names` are `plain`. `before` gives what the speaker said last, in which a "she" is looked for."""
    english, said = is_english(text), plain(text)
    frames, _ = FRAMES.take(said, english=english)
    first_person = bool(SELF.take(said.replace("tell me", "").replace("remind me", ""), english=english)[0])
    lead = _LEAD_IN.match(said) if english and "," not in text else None
    if lead and not frames and not set(lead[0].split()).intersection(known_names):
        said = said[lead.end() :]
    for pattern, clearer in _PARAPHRASES if english else ():
        said = pattern.sub(clearer, said)
    roles, rest = roles_in(FRAMES.take(said, english=english)[1], english=english)
    attributes, rest = CUES.take(rest, english=english)
    names = [word for word in rest.split() if word in known_names]
    has_pronoun = THIRD_PERSON.take(rest, english=english)[0] and not said.startswith("who ")
    if has_pronoun and not roles and not names and (attributes or not first_person):
        earlier = read_question(before()[-MOST_CHARS:], known_names) if before else None
        roles, names = (list(earlier.roles[-1:]), list(earlier.names[-1:])) if earlier else ([], [])
        names, rest = names or ([] if roles else [NOBODY_KNOWN]), THIRD_PERSON.take(rest, english=english)[1]
    elif attributes and not (first_person or frames or roles or names) and _OF_LISTENER.search(said):
        names = [NOBODY_KNOWN]
    rest = FILLER.take(rest, english=english)[1]
    topic = " ".join(word for word in rest.split() if word not in names and (len(word) > 1 or not word.isascii()))
    if "everything" in frames and re.search(r"\b(?:about|on|of) (?:me|myself)\b(?: so far)?$", said):
        topic = ""
    if "name" in attributes and (terms(topic) or (len(attributes) > 1 and " and " not in said)):
        attributes.remove("name")  # "The name of my gym" asks about the gym.
    if "hobbies" in attributes and "likes" in attributes:
        attributes.remove("likes")
    if {"job", "studies"} & set(attributes) and "home" in attributes and " and " not in said:
        attributes.remove("home")  # "Where is my employer based?"
    return Asked(
        is_of_topic=bool(attributes and terms(topic)) and not (roles or names) and _has_owner(text, topic, english),
        text=text,
        english=english,
        roles=tuple(roles),
        names=tuple(names),
        first_person=first_person,
        attributes=tuple(attributes),
        topic=topic,
        frames=frozenset(frames),
    )


def _has_owner(text: str, topic: str, english: bool) -> bool:
    if english:
        return not _OF_SPEAKER.search(text)
    capitalised = {plain(word) for word in text.split()[1:] if word[0].isupper()}
    owned = re.findall(rf"\b(?:{_OWNER_ABROAD}) (?=(\w+))", plain(text))
    return any(word in capitalised or word in owned or "的" in text or "の" in text for word in topic.split())
