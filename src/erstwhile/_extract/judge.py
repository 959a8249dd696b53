"""Asks the extractor what a message does to its candidates, and words the answers as links."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Final

from erstwhile._extract.candidates import Candidate, Later
from erstwhile._extract.protocol import Known
from erstwhile._extract.reader import Reader, tidy
from erstwhile._facts.entries import Entry
from erstwhile._facts.neighbours import cosine
from erstwhile._facts.relations import LIFELONG, describe
from erstwhile._facts.statement import MAX_QUOTE_CHARS, Effect, Frame, Link, Statement
from erstwhile._facts.types import USER
from erstwhile._text.asking import ROLES, is_english, plain, with_kinds
from erstwhile._text.sentences import split_sentences
from erstwhile._types import Message

_STILL_NEWS: Final = timedelta(days=7)
_WHOLE_CHARS: Final = 160
_SAME_MATTER: Final = 0.45
"""The cosine from which a statement of the later message can be what took another's place."""


def links(
    reader: Reader, message: Message, question: str, later: Later, candidates: Sequence[Candidate]
) -> Iterator[tuple[Entry, Link]]:
    for place in sorted({candidate.passage for candidate in candidates}):
        some = [candidate for candidate in candidates if candidate.passage == place]
        text = later.text[slice(*later.passages[place].span)]
        effects = reader.judge(text, "" if place else question, [_known(candidate) for candidate in some])
        for candidate, effect in zip(some, effects, strict=True):
            by = candidate.contested_by or _counterpart(candidate, later, effect)
            if effect is None or not _counts(effect, candidate, by, later):
                continue
            if effect == "replaces" and by is None and _is_fresh_news(candidate.entry, later):
                continue
            if effect in ("replaces", "ends") and _is_of_another_matter(candidate.entry.said, by, text):
                continue
            words = "" if effect in ("repeats", "leaves", "forgets") else _words(reader, text, candidate.entry, by)
            past = (d for d in message.dates if d.text in words and (message.at is None or d.start <= message.at))
            link = Link(
                target=candidate.entry.id,
                effect=effect,
                words=words,
                by=by.id if by and effect in ("replaces", "corrects", "repeats") else None,
                said_at=message.at,
                when=next(past, None),
                frame=_frame(candidate.entry.said, by.said) if by and effect == "corrects" else None,
                author=message.author,
            )
            yield candidate.entry, link


def _counts(effect: Effect, candidate: Candidate, by: Entry | None, later: Later) -> bool:
    earlier = candidate.entry.said
    if effect in ("replaces", "ends") and earlier.mode != "planned":
        own = [entry.said for entry in later.own if later.passage_of(entry) == candidate.passage]
        # A plan changes nothing until its day has come, and a relative's diet or job is not the speaker's.
        return not own or not all(said.mode == "planned" or _is_anothers(said, earlier) for said in own)
    return candidate.contested_by is not None if effect == "leaves" else effect != "repeats" or by is not None


def _is_fresh_news(earlier: Entry, later: Later) -> bool:
    """Talk of boxes right after "I've moved" tells more of that move, and not of another."""
    return earlier.said.mode == "began" and later.order[0] - earlier.time < _STILL_NEWS


def _is_anothers(said: Statement, earlier: Statement) -> bool:
    owner, relation = earlier.speaker or USER, describe(earlier.relation or "")
    is_personal = earlier.subject == owner and relation.one_valued and relation.category != "relationships"
    return is_personal and (said.tie or said.subject).startswith(f"{owner}'s ")


def _is_of_another_matter(earlier: Statement, by: Entry | None, text: str) -> bool:
    """A birthday never changes with the years, and where one relative lives says nothing of another."""
    if earlier.relation in LIFELONG:
        return by is None or by.said.relation != earlier.relation
    if by is None or not describe(earlier.relation or "").one_valued:
        return False
    one, other = (said.tie or said.subject for said in (earlier, by.said))
    (owner, _, role), (other_owner, _, other_role) = one.partition("'s "), other.partition("'s ")
    if not (role and owner == other_owner) or with_kinds(role) & with_kinds(other_role):
        return False
    # A role that was only guessed from "she" may be wrong, and a boyfriend can have become a husband.
    is_named = other_role in ROLES.take(plain(text), english=is_english(text))[0]
    is_same = {role, other_role} <= with_kinds("partner") or earlier.subject.casefold() in text.casefold()
    return is_named and not is_same


def _frame(wrong: Statement, right: Statement) -> Frame | None:
    """ "Sorry, I meant Porto" doesn't say what Porto is. The statement that it corrects does."""
    if not (wrong.relation and wrong.value and right.value) or wrong.value.casefold() == right.value.casefold():
        return None
    subject = wrong.subject if right.subject in (right.speaker or USER, wrong.subject) else right.subject
    return Frame(subject, wrong.relation, wrong.category, wrong.mode)


def _known(candidate: Candidate) -> Known:
    said = candidate.entry.said
    owner = said.speaker or USER
    return Known(
        text=said.text,
        subject="" if said.subject == owner else said.subject.removeprefix(f"{owner}'s "),
        relation=said.relation,
        value=said.value,
        planned=said.mode == "planned",
        nearness=candidate.nearness,
        contested=candidate.contested_by is not None,
        just_said=candidate.just_said,
    )


def _counterpart(candidate: Candidate, later: Later, effect: Effect | None) -> Entry | None:
    """The later message's statement that takes the earlier one's place, or tells it again."""
    earlier = candidate.entry.said
    family = describe(earlier.relation or "").family

    def likeness(entry: Entry) -> float:
        same_relation = describe(entry.said.relation or "").family == family
        return cosine(entry.said.vector, earlier.vector) + _SAME_MATTER * same_relation + (entry.key == key) / 2

    key = candidate.entry.key
    modes = ("holds", "began", "planned", "happened") if effect != "ends" else ()
    own = [entry for entry in later.own if entry.said.mode in modes and later.passage_of(entry) == candidate.passage]
    # A plan takes the place of nothing but another plan.
    own = [e for e in own if e.said.mode != "planned" or earlier.mode == "planned"]
    if effect == "corrects" and len(own) == 1:
        return own[0]
    best = max(own, key=likeness, default=None)
    return best if best and likeness(best) >= _SAME_MATTER else None


def _words(reader: Reader, text: str, earlier: Entry, by: Entry | None) -> str:
    """All of a short passage, and of a long one the sentence that bears on the earlier statement."""
    if len(text) > _WHOLE_CHARS and by:
        return by.said.quote
    if len(text) > _WHOLE_CHARS and earlier.said.vector:
        sentences = split_sentences(text)
        text = max(sentences, key=lambda sentence: cosine(reader.meaning(sentence), earlier.said.vector), default=text)
    return tidy(text, MAX_QUOTE_CHARS)
