"""Tells what is worth remembering from talk about the conversation, the listener or the world at large."""

from collections.abc import Iterable
from typing import Final

from erstwhile._facts.relations import KNOWN, describe, role_in
from erstwhile._facts.rules.clauses import Clause
from erstwhile._facts.rules.grammar import (
    DETERMINERS,
    FINITE,
    FUNCTION_WORDS,
    PERIODS,
    PREPOSITIONS,
    QUESTION_WORDS,
    TIME_WORDS,
    VERBS,
    words,
)
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.vocabulary import PASSING_STATES, TALK_VERBS, TASK_WORDS, VAGUE

_EMPTY: Final = FUNCTION_WORDS | VAGUE | TASK_WORDS | PERIODS | TIME_WORDS | PASSING_STATES
_OF_STRANGERS: Final = words("""
    works_at works_as also_works_at also_works_as lives_in located_in likes dislikes plays studies studies_at speaks
    allergic_to comes_from diet age name marital_status
""")
_DOCUMENT_CHARS: Final = 2_000
_PAGE_CHARS: Final = 600
_EVERYONE_HAS: Final = words("friend friends breakfast lunch dinner plan plans")
_LIVING_MEMORY: Final = "1950"
_POINTING: Final = words("that these those them it this one ones")
_OTHERS: Final = words("her him his their its")
_OF_ANY_TASK: Final = words("""
    plan research purchase conversation provider decision choice measures preferences suggestions amount results
""")
_UNNAMED: Final = words("specific particular appropriate important amazing certain similar")
_SKILLS: Final = words("speak play swim drive cook sing dance read write ride draw ski juggle sew knit bake run lift")
_INABILITIES: Final = _SKILLS | words("stand bear eat drink have afford sleep walk see hear get")
_REQUESTING: Final = words("look need want wait talk refer consider lean decide choose search seek learn find")
_FOR_THE_CHAT: Final = words("answer know understand discuss focus ensure")
_REACTIONS: Final = words("""
    sure unsure certain sorry glad curious confused interested intrigued surprised amazed concerned open aware familiar
    willing torn undecided happy excited grateful thankful skeptical convinced able
""")
_FIRST_PERSON: Final = words("i my me mine myself our we")
_UNREAL: Final = words("could should will")
_FRAMES: Final = words("sure see understand agree hear heard know guess noticed sorry glad wait")
_LISTENER: Final = words("you your u")
_LEANINGS: Final = words("like love prefer rather enjoy hate favorite never")


def is_about_task(reading: Reading, relative: str) -> bool:
    """`relative` is the clause that follows, as in "I like the plan" "that you made"."""
    said, found = reading.said, reading.predicate
    if " you" in relative and found.verb in ("like", "love", "try", "use") and not reading.among_people:
        return True
    if not TASK_WORDS.isdisjoint(said[:5]):
        is_general = said[0] not in DETERMINERS and _LISTENER.isdisjoint(said) and not found.intent
        return not (found.verb in ("prefer", "like", "hate", "dislike") and is_general)
    if any(token.word in TASK_WORDS for token in reading.subject.tokens):
        return not (found.verb == "be" and len(said) == 1 and not said[0].isalpha())
    if said and said[0] in FINITE and found.verb not in ("be", "have", "do"):
        return True
    if found.able:
        return found.verb not in (_INABILITIES if found.negated else _SKILLS) or reading.subject.written == "We"
    if found.verb == "be" and reading.next_is(*_REACTIONS):
        return not (said[:2] == ["interested", "in"] and len(said) > 2 and not said[2].endswith("ing"))
    if found.verb == "look" and reading.next_is("forward"):
        return True
    return not reading.among_people and _is_request(reading)


def _is_request(reading: Reading) -> bool:
    """What someone wants from an assistant, or promises to do with its answer, is over when the chat is."""
    found = reading.predicate
    if found.verb in _REQUESTING and not found.done and not found.perfect and reading.subject.kind == "self":
        is_hunt = not {"job", "house", "apartment", "flat"}.isdisjoint(reading.said[:4])
        return not is_hunt and not (found.verb == "learn" and not reading.next_is("more", "about"))
    if found.verb in ("discuss", "cover", "recall", "refer", "provide", "explain") and not reading.when:
        return True
    if found.verb in ("explore", "hear", "dive") and "like to" in reading.lead:
        return True
    if found.verb == "have" and reading.next_is("to") and not found.done and not reading.ahead:
        return True
    if reading.said[:2] == ["more", "interested"] or any(token.word == "one" for token in reading.subject.tokens):
        return True
    if found.intent == "tentative" and reading.lead.startswith(("We need", "we need")):
        return True
    if found.intent and (found.verb in _FOR_THE_CHAT or reading.next_is("sure")):
        return True
    pointed = reading.said[: reading.said.index("day") - 1] if "day" in reading.said[1:] else reading.said
    return bool(found.intent) and not _POINTING.isdisjoint(pointed[:4]) and reading.when is None


def is_document(text: str) -> bool:
    """Few people type this much about themselves. It may be pasted, so only the plainest claims are taken from it."""
    return len(text) > _DOCUMENT_CHARS


def is_lasting(claim: Claim, reading: Reading) -> bool:
    is_known = claim.relation in KNOWN and claim.relation not in ("has", "has_no", "is", "is_not")
    is_daydream = reading.predicate.wished or "someday" in reading.said or "dream" in reading.lead
    if is_daydream and claim.mode == "planned" and claim.relation in ("lives_in", "dwelling", "works_at"):
        return False
    if is_document(reading.text):
        return (is_known or role_in(claim.relation) is not None) and reading.subject.written not in ("We", "")
    if not reading.among_people and _leans_on_the_chat(claim, reading, is_known=is_known):
        return False
    if is_known and not (claim.relation == "works_on" and reading.predicate.in_passing):
        return True
    if reading.said and reading.said[-1] in DETERMINERS - _POINTING - {"her"}:
        return False
    if reading.predicate.in_passing and not reading.ahead:
        return False
    if reading.among_people:
        return True
    if _is_in_the_moment(claim, reading):
        return False
    if len(reading.said) <= 2 and reading.said[-1:] in (["it"], ["them"], ["that"]):
        return False
    if reading.subject.written.startswith(("We", "Our")) and "\n" in reading.text and len(reading.text) > _PAGE_CHARS:
        return False  # The voice of a firm or a paper.
    if claim.relation == "has" and len(reading.said) <= 2 and claim.value in _EVERYONE_HAS:
        return False
    # With no object of its own, it leans on what was said before.
    return claim.relation is not None or _POINTING.isdisjoint(reading.said[:3])


def _leans_on_the_chat(claim: Claim, reading: Reading, *, is_known: bool) -> bool:
    """Whether it is about something that only the talk around it names: "her videos", "the purchase"."""
    value = (claim.value or "").lower().split()
    if value and value[-1] in TASK_WORDS and claim.relation in ("likes", "dislikes"):
        return True
    if is_known or reading.subject.kind != "self" or (reading.when and claim.value):
        return False
    if not _OTHERS.isdisjoint(reading.said[:3]) or "ones" in reading.said[:3] or reading.said[:1] == ["there"]:
        return True
    if reading.predicate.verb == "do" and reading.preposition:
        return True
    return bool(value) and (value[-1] in _OF_ANY_TASK or value[0] in _UNNAMED)


def _is_in_the_moment(claim: Claim, reading: Reading) -> bool:
    """To an assistant, a passing feeling or a bare number, and a wish with no clear object, belong to the chat."""
    found = reading.predicate
    if claim.value is not None:
        is_detail = claim.relation is not None and describe(claim.relation).one_valued
        return (claim.value.isdecimal() and not is_detail) or claim.value.lower() in QUESTION_WORDS
    if claim.mode == "planned" and reading.subject.kind == "self":
        return reading.when is None and (found.wished or not _POINTING.isdisjoint(reading.said[:7]))
    if found.verb == "do" and "well" in reading.said[:3]:
        return True
    return found.verb in ("be", "get") and reading.subject.kind == "self" and reading.next_is(*PASSING_STATES)


def is_worth_keeping(reading: Reading) -> bool:
    """Whether a clause with no clear structure still tells something."""
    found = reading.predicate
    if found.verb in TALK_VERBS or not TASK_WORDS.isdisjoint(reading.said):
        return False
    if reading.said and reading.said[-1] in PREPOSITIONS and len(reading.said) < 3:
        return False
    if "stuff" in reading.said or "something" in reading.said[:5]:
        return False
    needed = 1 if reading.among_people or reading.subject.kind != "self" or reading.when else 2
    return sum(word not in _EMPTY and word[0].isalnum() for word in reading.said) >= needed


def is_personal(clauses: list[Clause]) -> bool:
    """Whether a sentence that no rule could read is still plainly about its speaker."""
    said = [token.word for clause in clauses for token in clause.tokens]
    if not any(map(_is_about_speaker, clauses)) or not _UNREAL.isdisjoint(said):
        return False
    if "my" not in said and not _LISTENER.isdisjoint(said):
        return False
    if "would" in said and _LEANINGS.isdisjoint(said):
        return False
    if said[0] == "we" and said[1:2] in (["can"], ["could"]):
        return False
    verbs = {VERBS[word][0] for word in said if word in VERBS}
    if not verbs.isdisjoint(("wish", "hope", "say", "suppose", "imagine", "pretend", "dream", "bet")):
        return False
    content = content_words(said)
    last = clauses[-1].tokens
    is_addressed = (len(last) > 1 and last[-2].word == "," and last[-1].capital) or len(clauses[0].tokens) == 1
    content -= is_addressed
    return content >= (1 if "my" in said else 2)


def content_words(said: Iterable[str]) -> int:
    return sum(word not in _EMPTY and word not in TALK_VERBS and word[0].isalnum() for word in said)


def _is_about_speaker(clause: Clause) -> bool:
    """In "I'm sure that he is well", the speaker only frames a remark on something else."""
    said = [token.word for token in clause.tokens]
    is_frame = said[0] == "i" and not _FRAMES.isdisjoint(said[1:4])
    return not _FIRST_PERSON.isdisjoint(said[is_frame:])


def may_concern_stranger(claim: Claim, reading: Reading) -> bool:
    """Of someone known only by name, a short message may tell the plain facts of life. More is likely a document."""
    if claim.subject is not None:
        return True
    if any(len(word) == 4 and word.isdecimal() and word < _LIVING_MEMORY for word in reading.said):
        return False
    if len(reading.text) > _PAGE_CHARS or claim.mode == "happened":
        return False
    return claim.relation in _OF_STRANGERS or role_in(claim.relation) is not None
