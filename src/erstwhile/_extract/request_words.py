"""What a request to forget hides besides the statements that the extractor chooses.

The request names the matter, so its own words are hidden. And people ask to have things forgotten that gave no
statement, so "forget what I told you about X" also reaches the sentences with X's words.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import islice, takewhile
from typing import Final, NamedTuple

from erstwhile._extract.forget_orders import VERB, order_in, topic_of
from erstwhile._extract.own_words import own_words
from erstwhile._extract.reader import sentence_spans
from erstwhile._facts.entries import Entry
from erstwhile._facts.markers import Marker, digest
from erstwhile._facts.relations import role_in
from erstwhile._facts.statement import Link, TextSpan, overlap
from erstwhile._facts.types import USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._text.asking import FUNCTION_WORDS_ABROAD
from erstwhile._text.words import stems, terms
from erstwhile._types import Message

_MESSAGES_SEARCHED: Final = 5_000
_CLOCKS_DIFFER: Final = timedelta(days=1)
"""An imported time may be in the wrong zone, or give only the day."""
_SAME_ROOT_CHARS: Final = 6
_NO_TOPIC: Final = frozenset(stems(sorted(FUNCTION_WORDS_ABROAD)))


class Told(NamedTuple):
    """The sentences of an earlier message that a request is about."""

    message: Message
    spans: list[TextSpan]


def told_before(partition: Partition, request: Message, topic: set[str]) -> list[Told]:
    """In the speaker's own words, each sentence that has all the words of the topic.

    An imported request may be years older than what was stored before it.
    """
    found = []
    for message in islice(partition.messages(None, before=request.sequence, reverse=True), _MESSAGES_SEARCHED):
        is_own = (message.speaker, message.author) == (request.speaker, request.author)
        is_later = bool(message.at and request.at and message.at - request.at > _CLOCKS_DIFFER)
        if is_own and not is_later and _has_all(text := own_words(message), topic):
            spans = [span for span in sentence_spans(text) if _has_all(text[slice(*span)], topic)]
            found += [Told(message, spans)] if spans else []
    return found


def _has_all(text: str, topic: set[str]) -> bool:
    said = set(terms(text))
    return all(any(_is_akin(word, term) for term in said if term.startswith(word[:_SAME_ROOT_CHARS])) for word in topic)


def _is_akin(one: str, other: str) -> bool:
    """So that "pregnancy" finds "pregnant" and "embarazo" finds "embarazada", but "internship" not "internet"."""
    root = sum(takewhile(bool, map(str.__eq__, one, other)))
    shorter, longer = sorted((len(one) - root, len(other) - root))
    return one == other or (root >= _SAME_ROOT_CHARS and shorter <= 1 and longer <= 3)


def without_bystanders(
    links: Sequence[tuple[Entry, Link]], text: str, told: Sequence[Told]
) -> list[tuple[Entry, Link]]:
    """ "Forget that I owe Ines money" is about the debt. If that was found, what else is known of Ines stays."""
    said, topic = set(terms(text)) - _NO_TOPIC, topic_of(text)
    forgotten = [entry for entry, link in links if link.effect == "forgets"]

    def is_bystander(entry: Entry) -> bool:
        name = set(terms(_person_in(entry)))
        if not name or not name <= said or (entry.words & said) - name:
            return False
        is_of_more = any(not name & other.words and _person_in(other) != _person_in(entry) for other in forgotten)
        return is_of_more or bool(told and topic - name)

    return [(entry, link) for entry, link in links if link.by or not is_bystander(entry)]


def _person_in(entry: Entry) -> str:
    said = entry.said
    if said.subject != (said.speaker or USER):
        return said.subject
    return (said.value or "") if role_in(said.relation) or said.relation == "lives_with" else ""


def request_records(request: Message, text: str, entries: Sequence[Entry], salt: str) -> Iterator[Record]:
    """Hides what follows "forget" in its sentence, or all of a request that is worded otherwise.

    They depend on the request alone, which still names the matter once the message that told it is erased.
    """
    verbs = ((VERB.search(text, start, end), start, end) for start, end in sentence_spans(text))
    parts = [(text[start:end], (verb.end(), end)) for verb, start, end in verbs if verb] or [(text, (0, len(text)))]
    markers = [_marker(terms(sentence), span, request, salt) for sentence, span in parts]
    yield (hidden := _hiding("request", request, markers, request))
    if order := order_in(text):  # An extractor may take "I told you about my debt" for a statement.
        yield from _forgetting(hidden, entries, [order.span], request)


def _hiding(name: str, message: Message, markers: Sequence[Marker], request: Message) -> Record:
    only = {"only": request.author} if request.author else {}
    data = {"salt": markers[0].salt, "forgotten": [marker.to_json() for marker in markers], **only}
    return Record("hide", f"{name}/{message.id}", data, None, (Span.of([message]),))


def _marker(words: Iterable[str], span: TextSpan, request: Message, salt: str) -> Marker:
    """With a sentence's words, it also hides the sentence where that is quoted as what ended another fact."""
    return Marker(salt, frozenset(digest(salt, word) for word in words), span, request.stored_at)


def told_records(
    told: Told, entries: Sequence[Entry], request: Message, topic: set[str], salt: str
) -> Iterator[Record]:
    """`entries` are the earlier message's statements. The records lie with that message, and outlast the request."""
    markers = [_marker(terms(told.message.text[slice(*span)]), span, request, salt) for span in told.spans]
    markers.append(_marker(topic, told.spans[0], request, salt))
    yield (hidden := _hiding(f"told.{digest(salt, request.id)}", told.message, markers, request))
    yield from _forgetting(hidden, entries, told.spans, request)


def _forgetting(
    hidden: Record, entries: Sequence[Entry], spans: Sequence[TextSpan], request: Message
) -> Iterator[Record]:
    """The links that go with a mark, for the statements in these parts of its message."""
    links = [
        Link(target=entry.id, effect="forgets", said_at=request.at, author=request.author).to_json()
        for entry in entries
        if any(overlap(entry.said.span or (0, 0), span) for span in spans)
    ]
    if links:
        yield Record("fact", hidden.name, {"links": links}, None, hidden.depends)
