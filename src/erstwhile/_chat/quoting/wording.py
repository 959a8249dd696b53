"""Words an answer: each quote with who said it and when, and with the later words if it has changed."""

from collections.abc import Iterable, Sequence
from typing import Final

from erstwhile._chat.quoting.choosing import Choice
from erstwhile._chat.quoting.evidence import Evidence
from erstwhile._context.quoting import one_line, signed
from erstwhile._facts.statement import SILENT, Statement
from erstwhile._facts.types import USER, Fact
from erstwhile._facts.wording import Later
from erstwhile._text.passages import opening

NO_MODEL: Final = "No language model is set, so I can only quote memory."
_QUOTE_CHARS: Final = 300
_MOST_NOTED: Final = 4


def noted(told: Sequence[Statement]) -> str:
    """Only the message's own words, so that the reply holds nothing that could outlive an erasure."""
    shown = dict.fromkeys(said.text for said in told if said.mode not in SILENT)
    return f"Noted: {'; '.join(map(_quoted, list(shown)[:_MOST_NOTED]))}." if shown else "Noted."


def changed_beside(one: Evidence, evidence: Iterable[Evidence]) -> list[Evidence]:
    """The other facts in its quote that are no longer so, or may not be."""
    return [
        other
        for other in evidence
        if other.fact and (other.later or other.status == "ended") and other.fact != one.fact
        if other.message and one.message and other.message.id == one.message.id
        if (other.fact.value or other.words) in one.quote
    ]


def lines(choice: Choice, evidence: Sequence[Evidence], asker: str | None) -> list[str]:
    """A sentence is quoted once, under the headlines of all that it answers."""
    groups: dict[tuple[str, bool], list[Evidence]] = {}
    for one in choice.stated:
        groups.setdefault((one.quote, one.status == "ended"), []).append(one)
    worded = [_line(some[0], _headlines(some), evidence, asker) for some in groups.values()]
    seen = {quote for quote, _ in groups}
    for one in choice.quoted:
        if one.quote not in seen:
            seen.add(one.quote)
            standing = f"{_standing(one.fact).capitalize()}. " if one.fact and one.status != "current" else ""
            worded.append(_line(one, standing, evidence, asker))
    return worded


def _line(one: Evidence, headline: str, evidence: Sequence[Evidence], asker: str | None) -> str:
    if one.fact and one.fact.corrected:
        line = f"- {headline}Corrected by hand to: {one_line(one.quote[:_QUOTE_CHARS])}"
    else:
        line = f"- {headline}{_attribution(one, asker)}{_quoted(one.quote)}"
    if one.later:
        line += f" {'Then' if one.status == 'ended' else 'That may have changed'}: {_later(one.later)}"
    for other in {other.words: other for other in changed_beside(one, evidence)}.values():
        if other.later != one.later or not one.later:
            how = "has changed since" if other.status == "ended" else "may have changed since"
            line += f" ({_quoted(other.words)} {how}{': ' if other.later else ''}{_later(other.later)})"
    return line


def _later(steps: Sequence[Later]) -> str:
    return ", then ".join(f"{_quoted(words)}{f' ({at.date().isoformat()})' if at else ''}" for words, at, *_ in steps)


def _headlines(some: Sequence[Evidence]) -> str:
    values: dict[tuple[str, str], list[str]] = {}
    for fact in (one.fact for one in some if one.fact):
        standing = "" if fact.status == "current" else _standing(fact)
        # An instruction's value may lack its "never".
        if fact.relation is None or fact.value is None or fact.category in ("events", "instructions"):
            values.setdefault(("", standing), [])
        else:
            whose = "" if fact.subject == USER else f"{fact.subject}, "
            whose = whose.replace(f"{USER}'s ", "your ")
            value = fact.value.title() if fact.relation == "name" and fact.value.islower() else fact.value
            values.setdefault((f"{whose}{fact.relation.replace('_', ' ')}", standing), []).append(value)
    headlines = (
        one_line(f"{label}: {', '.join(dict.fromkeys(told))}{f' ({standing})' if standing else ''}")
        if label
        else standing
        for (label, standing), told in values.items()
    )
    return "".join(f"{headline[0].upper()}{headline[1:]}. " for headline in headlines if headline)


def _standing(fact: Fact) -> str:
    if fact.status == "ended":
        return f"no longer so since {fact.invalid_at.date().isoformat()}" if fact.invalid_at else "no longer so"
    return "only planned" if fact.status == "planned" else "expected, not confirmed"


def _attribution(one: Evidence, asker: str | None) -> str:
    if one.is_new:
        return "Just now you said: "
    if (message := one.message) is None:
        return ""
    who = {"user": "you", "assistant": "I"}.get(message.role, f"a {message.role} message")
    if message.space is not None and (message.author != asker or message.role != "user"):
        who = signed(message.role, message.speaker, message.author)
    elif message.speaker and (message.speaker != asker or message.role != "user"):
        who = one_line(message.speaker)
    return f"On {message.at.date().isoformat() if message.at else 'an unknown date'} {who} said: "


def _quoted(text: str) -> str:
    shown = opening(one_line(text[: 4 * _QUOTE_CHARS]), _QUOTE_CHARS)
    return f'"{shown}"' if len(text) <= _QUOTE_CHARS else f'"{shown} …"'
