"""Claims about allergies, which matter enough to be taken from wherever they are mentioned."""

from dataclasses import replace
from typing import Final

from erstwhile._facts.rules.grammar import words
from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at, singular
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.statement import Mode

_KINDS: Final = words("severe serious bad mild slight terrible strong life-threatening seasonal food")


def allergens(tokens: list[Token], allergy: Phrase) -> list[Phrase]:
    """The nuts of "a severe nut allergy", or of "an allergy to nuts"."""
    if allergy.after < len(tokens) and tokens[allergy.after].word == "to":
        return phrases_at(tokens, allergy.after + 1)
    named = [token for token in allergy.tokens[:-1] if token.word not in _KINDS]
    return [replace(allergy, tokens=named)] if named and named[-1].word != "'s" else []


def changing_allergy(reading: Reading) -> list[Claim] | None:
    """ "I developed an allergy to cats", "I outgrew my egg allergy"."""
    found, item = reading.predicate, phrase_at(reading.rest)
    if item is None or singular(item.head) != "allergy" or not found.done or found.negated:
        return None
    mode: Mode = "ended" if found.verb == "outgrow" else "began"
    return reading.each(mode, "allergic_to", allergens(reading.rest, item)) or None


def mentioned_allergies(text: str, tokens: list[Token], place: int) -> list[Claim]:
    """What "my peanut allergy", which starts here, takes for granted."""
    item = phrase_at(tokens, place)
    if item is None or singular(item.head) != "allergy" or any(token.word == "'s" for token in item.tokens):
        return []
    values = (allergen.written(text) for allergen in allergens(tokens, item))
    return [Claim("holds", "allergic_to", value, f"I have an allergy to {value}") for value in values]
