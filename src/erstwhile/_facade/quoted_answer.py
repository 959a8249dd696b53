"""Answering with no LLM: by quoting memory, with dates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from erstwhile._context.quoting import one_line
from erstwhile._facts.types import USER, Fact
from erstwhile._search.passages import opening
from erstwhile._types import Message

_QUOTE_CHARS = 300
_MOST_LINES = 4
_NO_MODEL = "No language model is set, so I can only quote memory."


@dataclass(frozen=True)
class QuotedAnswer:
    text: str
    sources: tuple[Message, ...] = ()


def quote_memory(
    facts: Sequence[Fact], fact_sources: Mapping[str, Message], messages: Sequence[Message], *, asks: bool
) -> QuotedAnswer:
    """`fact_sources` holds the messages that the facts came from, by id."""
    lines: list[str] = []
    quoted: dict[str, Message] = {}
    by_quote = {fact.quote or fact.text: fact for fact in reversed(facts)}
    for fact in [fact for fact in facts if fact in by_quote.values()][:_MOST_LINES]:
        sources = [fact_sources[id] for id in fact.sources if id in fact_sources]
        said = f"{_attribution(sources[-1])}: {_quoted(fact.quote or fact.text)}" if sources else _quoted(fact.text)
        lines.append(f"- {_headline(fact)}{said}")
        quoted |= {source.id: source for source in sources[-20:]}
    for message in messages:
        if message.id not in quoted and len(lines) < _MOST_LINES:
            lines.append(f"- {_attribution(message)}: {_quoted(message.text)}")
            quoted[message.id] = message
    if lines:
        return QuotedAnswer("\n".join([_NO_MODEL, *lines]), tuple(quoted.values()))
    nothing = "It holds nothing on that." if asks else "It had nothing on that; I have noted it."
    return QuotedAnswer(f"{_NO_MODEL} {nothing}")


def _headline(fact: Fact) -> str:
    if fact.relation is None or fact.value is None:
        return ""
    whose = "" if fact.subject == USER else f"{fact.subject}, "
    status = "" if fact.status == "current" else f" ({fact.status})"
    value = fact.value.title() if fact.relation == "name" and fact.value.islower() else fact.value
    headline = one_line(f"{whose}{fact.relation.replace('_', ' ')}: {value}{status}.")
    return f"{headline[0].upper()}{headline[1:]} "


def _attribution(message: Message) -> str:
    who = one_line(message.speaker) if message.speaker else "you" if message.role == "user" else "I"
    return f"On {message.at.date().isoformat()} {who} said" if message.at else f"On an unknown date {who} said"


def _quoted(text: str) -> str:
    shown = opening(one_line(text[: 4 * _QUOTE_CHARS]), _QUOTE_CHARS)
    return f'"{shown}"' if len(text) <= _QUOTE_CHARS else f'"{shown} …"'
