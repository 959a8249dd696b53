"""Clauses in which the speaker is the object: "Olives have grown on me", "Ikea let me go"."""

import re
from typing import Final

from erstwhile._facts.rules.jobs import SCHOOLS
from erstwhile._facts.rules.phrases import phrase_at, phrases_at
from erstwhile._facts.rules.reading import Claim
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.statement import Mode

_MOST_TOKENS: Final = 14
_EFFECTS: Final[tuple[tuple[re.Pattern[str], Mode, str], ...]] = (
    (re.compile(r"gives? me (?:an? )?(?:\w+ )?(?:allergic|anaphylaxis|hives)\b"), "holds", "allergic_to"),
    (re.compile(r"(?:(?:has|have|is|are) )?(?:really )?(?:grown|grew|growing) on me\b"), "holds", "likes"),
    (re.compile(r"(?:is|are|tastes?) (?:\w+ )?(?:disgusting|gross|revolting|vile) to me\b"), "holds", "dislikes"),
    (re.compile(r"(?:disgusts? me|(?:is|are) not for me)(?: now| anymore| any more)?$"), "holds", "dislikes"),
    (
        re.compile(r"(?:just |has )?(?:let me go|fired me|sacked me|laid me off)(?! to\b| up\b| home\b)"),
        "dropped",
        "works_at",
    ),
    (re.compile(r"(?:just |has )?hired me\b"), "began", "works_at"),
)
_LAST_OR_FIRST_DAY: Final = re.compile(r"(?:today|yesterday|\w+day) (?:was|is) my (first|last) day at ")


def effects(text: str, tokens: list[Token]) -> list[Claim]:
    said = [token.word for token in tokens]
    if len(said) > _MOST_TOKENS:
        return []
    if "day" in said:
        return _day_at_work(text, tokens, said)
    if "me" not in said:
        return []
    for verb in range(1, said.index("me")):
        for pattern, mode, relation in _EFFECTS:
            if pattern.match(" ".join(said[verb:])):
                causes = phrases_at(tokens[:verb])
                is_whole = causes and causes[-1].after == verb and causes[0].opener in ("", "the")
                fitting = [cause for cause in causes if is_whole and (cause.is_name or relation != "works_at")]
                return [Claim(mode, relation, cause.written(text)) for cause in fitting]
    return []


def _day_at_work(text: str, tokens: list[Token], said: list[str]) -> list[Claim]:
    found = _LAST_OR_FIRST_DAY.match(" ".join(said))
    employer = phrase_at(tokens, said.index("at") + 1) if found else None
    if not found or employer is None or not employer.is_name or (said[1] == "is" and said[0] != "today"):
        return []
    if found.group(1) == "last":
        return [Claim("dropped", "works_at", employer.written(text))]
    is_school = not SCHOOLS.isdisjoint(said)
    return [Claim("began", "studies_at" if is_school else "works_at", employer.written(text))]
