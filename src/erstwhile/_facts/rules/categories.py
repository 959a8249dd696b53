"""Sorts clauses into an application's own categories, by their likeness to the name and examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

from erstwhile._facts.rules.clauses import assertions
from erstwhile._facts.rules.grammar import FUNCTION_WORDS, PERIODS, SELF, TIME_WORDS, words
from erstwhile._facts.rules.predicate import read_predicate
from erstwhile._facts.rules.reading import Reading
from erstwhile._facts.rules.tokens import Token, sentences
from erstwhile._facts.rules.vocabulary import COLOURS, DIETS, FEELINGS, OCCUPATIONS, PETS
from erstwhile._facts.statement import Statement
from erstwhile._facts.types import Category
from erstwhile._text.words import stems, terms

_CLASSES: Final = (FEELINGS, COLOURS, DIETS, OCCUPATIONS, PETS)
_LIGHT_VERBS: Final = words("be have do get go make take like love want need use")
_FILLERS: Final = FUNCTION_WORDS | TIME_WORDS | PERIODS | words("bit little right kind feel feeling")
_LINKING: Final = words("be feel get seem")
_GENERIC: Final = frozenset(terms("current user person favorite preferred status"))


@dataclass(frozen=True, slots=True)
class _Pattern:
    category: Category
    name: frozenset[str]
    described: frozenset[str]
    verbs: frozenset[str]
    values: frozenset[str]
    classes: tuple[frozenset[str], ...]


def relation_for(category: Category) -> str:
    return re.sub(r"\W+", "_", category.name.strip().lower())


class Categories:
    def __init__(self, categories: Sequence[Category]) -> None:
        self._patterns = [_learn(category) for category in categories]

    def __call__(self, reading: Reading, statement: Statement) -> Statement | None:
        content = _content(reading.rest)
        if not content or statement.mode in ("planned", "cancelled"):
            return None
        for pattern in self._patterns:
            if _matches(pattern, reading, [token.word for token in content]):
                value = [token for token in content if pattern.name.isdisjoint(stems([token.word]))] or content
                value = [token for token in value if token.end - value[0].start < 40]
                return replace(
                    statement,
                    category=pattern.category.name,
                    relation=relation_for(pattern.category),
                    value=reading.text[value[0].start : _phrase_end(value)],
                    importance=0.7,
                    one_valued=pattern.category.one_valued,
                )
        return None


def _phrase_end(tokens: list[Token]) -> int:
    end = tokens[0].end
    for token in tokens[1:]:
        if token.start > end + 1:
            break
        end = token.end
    return end


def _content(tokens: list[Token]) -> list[Token]:
    return [
        token for token in tokens if token.word[0].isalnum() and (token.word not in _FILLERS or token.word in FEELINGS)
    ]


def _learn(category: Category) -> _Pattern:
    verbs: set[str] = set()
    values: set[str] = set()
    for example in category.examples:
        for tokens, mark in sentences(example):
            for clause in assertions(tokens, mark):
                predicate = read_predicate(clause.tokens[1:]) if clause.tokens[0].word in SELF else None
                verbs.update([predicate.verb] if predicate else [])
                values.update(token.word for token in _content(predicate.rest if predicate else clause.tokens))
    described = frozenset(terms(category.description)) - _GENERIC
    name = frozenset(terms(category.name)) - _GENERIC
    is_mood = not (name | described).isdisjoint(terms("mood feel emotion"))
    classes = tuple(group for group in _CLASSES if group & values or (group is FEELINGS and is_mood))
    return _Pattern(category, name, described, frozenset(verbs), frozenset(stems(list(values))), classes)


def _matches(pattern: _Pattern, reading: Reading, content: list[str]) -> bool:
    verb = reading.predicate.verb
    found = set(stems([*content, verb, *(token.word for token in reading.subject.tokens)]))
    if pattern.name and pattern.name <= found:
        return True
    if reading.subject.kind != "self":
        return False
    if FEELINGS in pattern.classes and verb in _LINKING:
        felt = verb == "feel" and not reading.next_is("like", "that", "as")
        return felt or (
            content[0] in FEELINGS and not reading.next_is("a", "an", "the") and "at" not in reading.said[:2]
        )
    if verb in pattern.verbs and (verb not in _LIGHT_VERBS or any(content[0] in group for group in pattern.classes)):
        return True
    shared = found & (pattern.values | pattern.described | pattern.name)
    return len(shared) >= (1 if verb in pattern.verbs else 2)
