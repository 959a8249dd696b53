"""A short answer tells a fact together with its question: "Where do you live?", "Berlin"."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Final

from erstwhile._facts.rules.clauses import assertions
from erstwhile._facts.rules.gate import own_words, spoken
from erstwhile._facts.rules.grammar import ADVERBS, FUNCTION_WORDS, INTERJECTIONS, MONTHS, TIME_WORDS, words
from erstwhile._facts.rules.places import is_known_place
from erstwhile._facts.rules.tokens import sentences
from erstwhile._facts.rules.vocabulary import FEELINGS, TALK_VERBS, TASK_WORDS
from erstwhile._facts.rules.worth import content_words, is_document
from erstwhile._facts.statement import MAX_TEXT_CHARS, UNREAD, Statement
from erstwhile._facts.types import USER
from erstwhile._types import Message

_MOST_CHARS: Final = 60
_MOST_TOKENS: Final = 7
_QUESTION_CHARS: Final = 300
_STILL_ASKED: Final = timedelta(days=7)
_OF_PLACES: Final = words("lives_in comes_from born_in grew_up_in")
_LINKS: Final = words("a an the and of")
_LEADING: Final = (INTERJECTIONS | ADVERBS) - words("no nope nah maybe perhaps probably") | words(", it is in at from")
_EVASIONS: Final = (FUNCTION_WORDS | TIME_WORDS | TASK_WORDS | TALK_VERBS | FEELINGS) - _LINKS | words("""
    secret private classified confidential skip pass stop cancel help continue go idk dunno unsure depends nowhere
    somewhere anywhere everywhere earth unknown anonymous n/a na thx ty bye goodbye test various different later
""")
_NOW: Final = r"(?: (?:now|currently|these days|at the moment|then|again|please|exactly|by the way))?"
_PLACE: Final = r"(?:where|(?:which|what) (?:city|town|country|state))"
_ABOUT_LISTENER: Final = re.compile(r"\b(?:what|where|how|who|which|when)\b[^.!?]*\byour?\b[^.!?]*\?\W*$")
_QUESTIONS: Final = tuple(
    (re.compile(rf"(?:^|[.!?,:] |\b(?:and|so|me|ask) )(?:{asking}){_NOW}\?"), opening, relation)
    for asking, opening, relation in (
        (rf"{_PLACE} (?:do you (?:currently )?live|are you (?:living|based))(?: in)?", "I live in", "lives_in"),
        (r"where (?:is home|you live)", "I live in", "lives_in"),
        (rf"{_PLACE} (?:are you (?:originally )?|do you come )from", "I am from", "comes_from"),
        (rf"{_PLACE} were you born(?: in)?", "I was born in", "born_in"),
        (rf"{_PLACE} did you grow up(?: in)?", "I grew up in", "grew_up_in"),
        (r"(?:what is|(?:may|can|could) i (?:have|ask|get|know)) your (?:first |full )?name", "My name is", "name"),
        (r"what (?:should|shall|can|do) i call you|who am i (?:talking|speaking) (?:to|with)", "My name is", "name"),
        (r"where do you work|(?:who|(?:which|what) company) do you work (?:for|at)", "I work at", "works_at"),
        (r"what do you do(?: for (?:work|a living))?|what is your (?:job|profession|occupation)", "I am", "works_as"),
        (r"how old are you|what is your age", "I am", "age"),
        (r"when is your birthday", "My birthday is", "birthday"),
        (r"(?:do you have )?any (?:food )?allergies(?: [\w ]{1,30})?", "I am allergic to", "allergic_to"),
        (r"what are you allergic to|are you allergic to anything", "I am allergic to", "allergic_to"),
        (r"(?:do you have )?any dietary \w+(?: [\w ]{1,30})?", "I am", "diet"),
        (r"(?:what|which) languages? do you speak", "I speak", "speaks"),
        (r"do you have (?:any )?(?:pets|kids|children|siblings)", "I have", "has"),
        (r"(?:what|who) is your favou?rite ([a-z]{2,20})", "My favorite {} is", "favorite_"),
        (r"what (?:[a-z]+ ){1,3}do you (?:like|love|enjoy)(?: most| best)?", "I like", "likes"),
        (r"what are your (?:hobbies|interests)|what do you (?:like to )?do for fun", "I enjoy", "likes"),
    )
)


def answered(
    message: Message, previous: Callable[[], Message | None], read: Callable[[Message, str], list[Statement]]
) -> list[Statement]:
    """What a message that tells nothing alone tells as an answer. The question is fetched only if it could matter."""
    short, open_ended = _short_answer(message), _open_answer(message) if message.speaker else None
    question = previous() if short or open_ended else None
    asked = _asked(question, message) if question else ""
    if short and asked.count("?") == 1:
        for asking, opening, relation in _QUESTIONS:
            if match := asking.search(asked):
                found = read(message, f"{opening.format(*match.groups())} {short}")
                quote = spoken(message).strip()
                return [replace(said, quote=quote) for said in found if _fits(said, relation)]
    return [open_ended] if open_ended and _ABOUT_LISTENER.search(asked) else []


def _fits(said: Statement, relation: str) -> bool:
    """People also change the subject, so a word in lower case is a place only if it is known as one."""
    value = said.value or ""
    is_doubtful = relation in _OF_PLACES and value.islower() and not is_known_place(value)
    return (said.relation or "").startswith(relation) and not is_doubtful


def _asked(question: Message, answer: Message) -> str:
    """The end of the message before, if someone else sent it not long ago, and it ends by asking."""
    is_other = question.role == "assistant" or (question.role == "user" and question.speaker != answer.speaker)
    is_stale = answer.at and question.at and not timedelta(0) <= answer.at - question.at < _STILL_ASKED
    asked = " ".join(question.text[-_QUESTION_CHARS:].lower().replace("’", "'").replace("'s ", " is ").split())
    return "" if not is_other or is_stale or any(map(str.isalpha, asked.rpartition("?")[2])) else asked


def _open_answer(message: Message) -> Statement | None:
    """Between people, "Mostly political science" answers "What do you study?" with no word for oneself."""
    text = own_words(message)
    for tokens, mark in sentences("" if is_document(text) else text):
        clauses = assertions(tokens, mark)
        said = [token.word for clause in clauses for token in clause.tokens]
        if content_words(said) >= 2 and "you" not in said and "your" not in said:
            told = " ".join(text[tokens[0].start : clauses[-1].tokens[-1].end].split())[:MAX_TEXT_CHARS]
            who = message.speaker or USER
            return Statement(
                text=told,
                quote=told,
                subject=who,
                category="profile",
                importance=UNREAD,
                speaker=who,
                said_at=message.at,
            )
    return None


def _short_answer(message: Message) -> str | None:
    """The few words of a message that only names something, without an opening such as "oh, in"."""
    text = spoken(message).strip()
    if len(text) > _MOST_CHARS or "?" in text or own_words(message) != text:
        return None
    found = [tokens for tokens, _ in sentences(text)]
    tokens = [token for token in found[0] if token.word[0].isalnum() or token.word == ","] if len(found) == 1 else []
    while tokens and tokens[0].word in _LEADING:
        tokens.pop(0)
    while tokens and (tokens[-1].word in ADVERBS or tokens[-1].word in INTERJECTIONS or tokens[-1].word == ","):
        tokens.pop()
    is_date = any(token.word[0].isdecimal() for token in tokens)
    refused = _EVASIONS - MONTHS if is_date else _EVASIONS
    if not 0 < len(tokens) <= _MOST_TOKENS or any(token.word in refused for token in tokens):
        return None
    return text[tokens[0].start : tokens[-1].end]
