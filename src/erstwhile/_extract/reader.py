"""Turns an extractor's claims about a message into statements: with their subject, quote, date and category."""

import copy
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final, TypeVar

from erstwhile._errors import ErstwhileError, ModelError
from erstwhile._extract.own_words import blanked, is_passed_on, own_words
from erstwhile._extract.protocol import Claim, Extractor, Known, Reading
from erstwhile._facts.aliases import tie_of
from erstwhile._facts.neighbours import cosine
from erstwhile._facts.receipts import Passage
from erstwhile._facts.relations import EVENTS, describe, relation_named
from erstwhile._facts.statement import (
    EFFECTS,
    MAX_QUOTE_CHARS,
    MAX_STATEMENTS,
    MAX_TEXT_CHARS,
    MODES,
    Effect,
    Statement,
    TextSpan,
    overlap,
)
from erstwhile._facts.types import USER, Category
from erstwhile._privacy.secrets import Secrets, repeats_in
from erstwhile._text.dates import find_duration
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms
from erstwhile._types import DateSpan, Message

_FITS_CATEGORY: Final = 0.6
"""The cosine from which a statement is about the same as a category's name, description or example."""
_SHARED_WITH_REPLY: Final = 0.2
"""The share of a statement's words from which it is about the reply before it."""
_MOST_PASSAGES: Final = 64
_NEWS: Final = 0.3
_I: Final = re.compile(r"\b(?:i|i?m|ive|my|me|ich|mein\w*|je|j|mon|ma|mes|yo|mis?|eu|meu|minha|io|mi[oa])\b", re.I)
_WE: Final = re.compile(
    r"\b(?:we|our|us|wir|unser\w*|nous|notre|nuestr\w+|noss[oa]s?|noi|nostr[aeio])\b", re.IGNORECASE
)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Told:
    """`text` is what the extractor was shown, with each word where it stands in the message."""

    text: str = ""
    statements: tuple[Statement, ...] = ()
    passages: tuple[Passage, ...] = ()
    role_play: bool | None = None

    @property
    def news(self) -> bytes:
        """What a message is about that changes something and states nothing, such as "sold it at last"."""
        passage = max(self.passages, key=lambda passage: passage.news, default=None)
        return passage.vector if passage and passage.news >= _NEWS and not self.statements else b""


class Reader:
    def __init__(
        self, extractor: Extractor, categories: Sequence[Category], secrets: Secrets, one_valued: Sequence[str] = ()
    ) -> None:
        self._one_valued = {*one_valued, *map(relation_named, one_valued)}
        self.categories, self.secrets = tuple(categories), secrets
        self._extractor = extractor
        self._category_vectors: list[tuple[Category, bytes]] = []
        """Filled in place, so that copies share them."""
        self._readings: dict[tuple[str, str], Reading] | None = None

    def remembering(self) -> "Reader":
        """A copy that reads no text twice. It holds the words, so it must not be kept beyond one turn."""
        reader = copy.copy(self)
        reader._readings = {}  # noqa: SLF001
        return reader

    @property
    def fingerprint(self) -> str:
        return self._extractor.fingerprint

    def shown(self, message: Message, question: str, known: Sequence[str] = ()) -> tuple[str, list[TextSpan]]:
        """The message as an extractor may see it, and where its secrets were. `known` ones may be repeated bare."""
        text = own_words(message)
        secrets = [*self.secrets.find(text, question), *repeats_in(text, known)] if text.strip() else []
        return blanked(text, secrets), secrets

    def read(self, message: Message, question: str = "", reply: str = "", known: Sequence[str] = ()) -> Told:
        """`reply` is a long turn of the assistant's that the message follows."""
        text, secrets = self.shown(message, question, known)
        if not text.strip():
            return Told()
        reading = self._ask(text, question)
        sentences = sentence_spans(text)
        is_talk = message.speaker not in (None, message.author)
        claims = reading.claims if is_talk else _not_about(reply, [c for c in reading.claims if not c.faint], text)
        claims = [claim for claim in claims if not _tells_secret(claim, secrets, text)][:MAX_STATEMENTS]
        found = (self._statement(claim, claims, message, text, sentences) for claim in claims)
        passages = tuple(reading.passages[:_MOST_PASSAGES]) or (Passage((0, len(text))),)
        return Told(text, tuple({said.anchor: said for said in found if said}.values()), passages, reading.role_play)

    def statement(self, claim: Claim, message: Message, text: str) -> Statement | None:
        """Of a claim that an LLM made about `text`, which is the message with each word in its place."""
        secrets = self.secrets.find(text)
        if _tells_secret(claim, secrets, text):
            return None
        return self._statement(claim, [claim], message, text := blanked(text, secrets), sentence_spans(text))

    def as_declared(self, said: Statement) -> Statement:
        return replace(said, one_valued=True) if said.relation in self._one_valued else said

    def judge(self, text: str, question: str, earlier: Sequence[Known]) -> Sequence[Effect | None]:
        effects = _guarded(lambda: list(self._extractor.judge(text, question, earlier)))
        if len(effects) != len(earlier) or any(effect is not None and effect not in EFFECTS for effect in effects):
            raise ModelError(f"An extractor must judge each statement with None or one of: {', '.join(EFFECTS)}.")
        return effects

    def meaning(self, text: str) -> bytes:
        """A vector for what the text is about, which is empty if the extractor has none."""
        passages = self._ask(text[:MAX_QUOTE_CHARS], "").passages if text.strip() else ()
        return passages[0].vector if passages else b""

    def _ask(self, text: str, question: str) -> Reading:
        if self._readings and (text, question) in self._readings:
            return self._readings[text, question]
        reading = _guarded(lambda: self._extractor.read(text, question))
        if not isinstance(reading, Reading) or not all(_is_sound(claim, text) for claim in reading.claims):
            raise ModelError(
                "An extractor must give a Reading whose claims have spans within the text, a known mode, "
                "an importance from 0 to 1, and both or neither of relation and value."
            )
        if self._readings is not None:
            self._readings[text, question] = reading
        return reading

    def _statement(
        self, claim: Claim, claims: Sequence[Claim], message: Message, text: str, sentences: Sequence[TextSpan]
    ) -> Statement | None:
        claim = _in_its_time(claim, message, text)
        own = self._own_category(claim)
        if claim.passing and own is None:
            return None
        # An instruction steers every later reply, so a forwarded mail must not be able to give one.
        is_instruction = (claim.category or describe(claim.relation or "").category) == "instructions"
        if is_instruction and message.role == "user" and is_passed_on(text, claim.span):
            return None
        around = [span for span in sentences if overlap(span, claim.span)] or [claim.span]
        sentence = around[0][0], around[-1][1]
        known, owner = describe(claim.relation or ""), _owner(claim, message, text[slice(*sentence)])
        tie = tie_of(owner, claim.role) if claim.role else None
        by_mode = {"happened": "events", "planned": "plans"}.get(claim.mode)
        said = Statement(
            text=tidy(claim.text or text[slice(*claim.span)], MAX_TEXT_CHARS),
            subject=claim.subject or tie or owner,
            category=by_mode or claim.category or known.category,
            mode=claim.mode,
            relation=claim.relation,
            value=tidy(text[slice(*claim.value)], MAX_TEXT_CHARS) if claim.value else None,
            importance=known.importance if claim.importance is None else claim.importance,
            quote=_quote(text, sentence, claim.span),
            speaker=message.speaker,
            said_at=message.at,
            when=_when(claim, claims, message, text, sentence),
            span=claim.span,
            value_span=claim.value,
            tie=tie if claim.subject else None,
            vector=claim.vector,
            author=message.author,
        )
        return in_category(said, own) if own else self.as_declared(said)

    def _own_category(self, claim: Claim) -> Category | None:
        if named := next((category for category in self.categories if category.name == claim.category), None):
            return named
        if not self.categories or claim.mode == "planned":
            return None
        fits = [(cosine(claim.vector, vector), category) for category, vector in self._vectors_of_categories()]
        nearness, category = max(fits, key=lambda fit: fit[0], default=(0.0, None))
        return category if nearness >= _FITS_CATEGORY else None

    def _vectors_of_categories(self) -> list[tuple[Category, bytes]]:
        if not self._category_vectors:
            found = []
            for category in self.categories:
                found += [(category, self.meaning(text)) for text in (category.name, category.description)]
                for example in filter(str.strip, category.examples):
                    vectors = [claim.vector for claim in self._ask(example, "").claims]
                    found += [(category, vector) for vector in vectors or [self.meaning(example)]]
            self._category_vectors[:] = found
        return self._category_vectors


def _owner(claim: Claim, message: Message, sentence: str) -> str:
    """In a space, a work matter is the space's unless it is told of "I"."""
    if message.space is None:
        return message.speaker or USER
    category = claim.category or describe(claim.relation or "").category
    is_ours = claim.plural or ((category == "projects" or _WE.search(sentence)) and not _I.search(sentence))
    return message.speaker if message.speaker and (category == "instructions" or not is_ours) else message.space


def in_category(said: Statement, category: Category) -> Statement:
    return replace(
        said,
        category=category.name,
        relation=relation_named(category.name),
        value=said.value or said.text,
        one_valued=category.one_valued,
    )


def tidy(text: str, most: int) -> str:
    return " ".join(text.split())[:most]


def _guarded(call: Callable[[], T]) -> T:
    try:
        return call()
    except ErstwhileError:
        raise
    except Exception as error:  # An application's extractor may raise anything.
        raise ModelError(f"The extractor failed with {type(error).__name__}.") from error


def _is_sound(claim: object, text: str) -> bool:
    return (
        isinstance(claim, Claim)
        and all(0 <= s[0] < s[1] <= len(text) and text[s[0] : s[1]].strip() for s in (claim.span, claim.value) if s)
        and (not claim.relation) == (claim.value is None)
        and claim.mode in MODES
        and (claim.importance is None or 0 <= claim.importance <= 1)
    )


def _not_about(reply: str, claims: Sequence[Claim], text: str) -> Sequence[Claim]:
    if not (reply and any(claim.weak for claim in claims)):
        return claims
    replied = set(terms(reply))

    def takes_it_up(claim: Claim) -> bool:
        own = set(terms(text[slice(*claim.span)]))
        return len(own & replied) >= _SHARED_WITH_REPLY * len(own)

    return [claim for claim in claims if not (claim.weak and takes_it_up(claim))]


def _tells_secret(claim: Claim, secrets: Sequence[TextSpan], text: str) -> bool:
    """Also "my password is", which stops just short of one."""
    start, end = claim.span
    return any(start < last and (first < end or not text[end:first].strip(" :=\"'“")) for first, last in secrets)


def _in_its_time(claim: Claim, message: Message, text: str) -> Claim:
    """What is dated in the past is no plan."""
    dates = [date for date in message.dates if date.text in text[slice(*claim.span)]]
    if claim.mode != "planned" or not dates or message.at is None or any(date.end > message.at for date in dates):
        return claim
    return replace(claim, mode="happened" if claim.relation in EVENTS else "began", unsure=False)


def sentence_spans(text: str) -> list[TextSpan]:
    spans, done = [], 0
    for sentence in split_sentences(text):
        start = text.index(sentence, done)
        done = start + len(sentence)
        spans.append((start, done))
    return spans


def _quote(text: str, sentence: TextSpan, span: TextSpan) -> str:
    start = sentence[0] if span[1] - sentence[0] <= MAX_QUOTE_CHARS else span[0]
    return tidy(text[start : min(sentence[1], start + 4 * MAX_QUOTE_CHARS)], MAX_QUOTE_CHARS)


def _when(claim: Claim, claims: Sequence[Claim], message: Message, text: str, sentence: TextSpan) -> DateSpan | None:
    """The date in its own words, or else the nearest in its sentence that no other kind of claim has taken."""
    if claim.unsure:
        return None
    if claim.mode in ("holds", "began") and (lasted := find_duration(text[slice(*sentence)], message.at)):
        start = text.index(lasted.text, sentence[0])
        nearest = min((c for c in claims if c.span[0] <= start), key=lambda c: start - c.span[0], default=claim)
        if nearest.span == claim.span:
            return lasted
    found = []
    for date in message.dates:
        start = text.find(date.text, *sentence)
        place = start, start + len(date.text)
        is_taken = any(overlap(place, other.span) for other in claims if other.mode != claim.mode)
        if start >= 0 and not (is_taken and not overlap(place, claim.span)) and _can_date(claim, date, place, message):
            found.append((max(claim.span[0] - place[1], place[0] - claim.span[1], 0), date))
    return min(found, key=lambda near: near[0])[1] if found else None


def _can_date(claim: Claim, date: DateSpan, place: TextSpan, message: Message) -> bool:
    if claim.mode == "planned":
        return message.at is None or date.end > message.at
    if (message.at and date.start > message.at) or (claim.value and overlap(place, claim.value)):
        return False
    # "I live here" is no news of the day that is named beside it, but a stretch that runs up to now tells its start.
    return claim.mode != "holds" or (message.at is not None and date.text.casefold().startswith("since"))
