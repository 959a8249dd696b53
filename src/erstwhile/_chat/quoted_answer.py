"""Answering with no LLM: by quoting memory, with dates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from erstwhile._context.policies import RELEVANT_SCORE, Buffer, LongTerm, Policy, Window
from erstwhile._context.prompting import Prompting
from erstwhile._context.quoting import one_line
from erstwhile._facts.ranking import relations_asked_for
from erstwhile._facts.service import asks_for_all, events_for
from erstwhile._facts.statement import SILENT, Statement
from erstwhile._facts.types import USER, Fact
from erstwhile._ops import read, spaces
from erstwhile._ops.facts import search as search_facts
from erstwhile._privacy.marks import QUOTED, gives_facts
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._text.passages import opening
from erstwhile._text.words import terms
from erstwhile._types import Context, Hit, Message

_ASKING = ("what", "who", "where", "when", "which", "why", "how", "do", "did", "am", "can", "tell", "remind")
_QUOTE_CHARS = 300
_MOST_LINES = 4
_STATUS_ORDER = ("current", "expected", "planned", "ended")
_SHARE_OF_BEST = 0.7
_NOT_KEPT = "What was quoted from a space is not kept here."
_NO_MODEL = "No language model is set, so I can only quote memory."


@dataclass(frozen=True)
class QuotedAnswer:
    text: str
    sources: tuple[Message, ...] = ()
    acknowledges: bool = False
    """It repeats words of the message that it answers."""
    kept: str | None = None
    """What is stored in place of `text`. Words from a space are left out, since erasing them there would miss these."""


def answer_from_memory(
    user: UserRuntime, question: Message, context: Context, prompting: Prompting, now: datetime
) -> QuotedAnswer:
    policy = prompting.policy or LongTerm()
    own = _from_one(user, question, context, policy, now)
    if own.acknowledges or not isinstance(policy, LongTerm):
        return own

    def from_spaces(shared: list[UserRuntime]) -> dict[str, list[str]]:
        elsewhere = replace(question, conversation="")
        return {space.id: _lines(_from_one(space, elsewhere, context, policy, now)) for space in shared}

    found = spaces.reading(user, user.partition.settings_last_seen(), prompting.spaces, from_spaces)
    shown, kept = [_NO_MODEL, *_lines(own)], [_NO_MODEL, *_lines(own)]
    for name, lines in found.items():
        shown += [f"In the space {one_line(name)}:", *lines] if lines else []
    if shown == kept:
        return own
    return replace(own, text="\n".join(shown), kept="\n".join([*kept, _NOT_KEPT]))


def _lines(answer: QuotedAnswer) -> list[str]:
    return answer.text.split("\n")[1:]


def _from_one(user: UserRuntime, question: Message, context: Context, policy: Policy, now: datetime) -> QuotedAnswer:
    """Only from what the policy lets the reply know."""
    text, settings = question.text, user.partition.settings()
    across = isinstance(policy, LongTerm) and settings.get("recall", True)
    visible = {source.id for source in context.sources if source.kind == "recent"}

    def known(message: Message) -> bool:
        if isinstance(policy, Buffer | Window):
            return message.id in visible
        return across or message.conversation == question.conversation

    threshold = policy.min_score if isinstance(policy, LongTerm) and policy.min_score else RELEVANT_SCORE
    hits = read.search(
        user, text, 20, now, Filters(conversation=None if across else question.conversation, min_score=threshold)
    )
    screen = user.screen()
    telling = [
        hit
        for hit in screen.hits(hits, home=question.conversation)
        if known(hit.message) and not hit.message.metadata.get(QUOTED) and not _only_asks(hit.message.text)
    ]
    with_facts = settings.get("facts", True)
    reader = user.reader
    facts = events_for(user.partition, reader, text, now=now) if with_facts and asks_for_all(text) else []
    if with_facts and not facts:
        facts = search_facts(user, text, k=8, history=True)
    found = user.partition.messages_by_id([id for fact in facts for id in fact.sources[-20:]])
    sources = {id: message for id, message in found.items() if isinstance(policy, LongTerm) or known(message)}
    facts = [screen.fact(fact) for fact in facts if isinstance(policy, LongTerm) or sources.keys() & fact.sources]
    told = reader.read(question).statements if with_facts and gives_facts(question) else ()
    return _worded(text, facts, sources, telling, asks=_only_asks(text), told=told)


def _only_asks(text: str) -> bool:
    """A question tells nothing, so quoting it would be no answer."""
    words = text.lower().replace("'", " ").split(maxsplit=1)
    one_sentence = not any(stop in text.strip()[:-1] for stop in (". ", "! ", "\n"))
    return one_sentence and (text.rstrip().endswith(("?", "？")) or (bool(words) and words[0] in _ASKING))


def _worded(
    question: str,
    facts: Sequence[Fact],
    fact_sources: Mapping[str, Message],
    hits: Sequence[Hit],
    *,
    asks: bool,
    told: Sequence[Statement] = (),
) -> QuotedAnswer:
    """`facts` and `hits` are best first. `fact_sources` holds the messages that the facts came from, by id.

    `told` is what the message itself tells. One that asks nothing is acknowledged, not answered with what it replaces.
    """
    if told and not asks and "?" not in question:
        return QuotedAnswer(f"{_NO_MODEL} {_noted(told)}", acknowledges=True)
    events = [fact for fact in facts if fact.category == "events"] if asks_for_all(question) else []
    lines: dict[str, str] = {}
    quoted: dict[str, Message] = {}
    for found in events or _worth_telling(question, facts, hits):
        if len(lines) == _MOST_LINES and not events:
            break
        if isinstance(found, Fact):
            words, headline = found.quote or found.text, _headline(found)
            sources = [fact_sources[id] for id in found.sources if id in fact_sources]
            # A repeat or a denial is a source too, but the quote is dated by the message that it comes from.
            said_in = [source for source in sources if source.at == found.said_at] or sources
            if found.corrected:
                lines.setdefault(words, f"- {headline}Corrected by hand to: {one_line(words[:_QUOTE_CHARS])}")
        else:
            words, headline, sources = found.text, "", [found]
            said_in = sources
        lines.setdefault(words, f"- {headline}{_attribution(said_in[-1]) if said_in else ''}{_quoted(words)}")
        quoted |= {source.id: source for source in sources}
    if lines:
        return QuotedAnswer("\n".join([_NO_MODEL, *lines.values()]), tuple(quoted.values()))
    nothing = "It holds nothing on that." if asks else "It had nothing on that; I have noted it."
    return QuotedAnswer(f"{_NO_MODEL} {nothing}")


def _noted(told: Sequence[Statement]) -> str:
    """Only the message's own words, so that the reply holds nothing that could outlive an erasure."""
    shown = dict.fromkeys(said.text for said in told if said.mode not in SILENT)
    return f"Noted: {'; '.join(map(_quoted, list(shown)[:_MOST_LINES]))}." if shown else "Noted."


def _worth_telling(question: str, facts: Sequence[Fact], hits: Sequence[Hit]) -> Iterator[Fact | Message]:
    """The fact that the question names, if any; then the best messages, each as its fact where it gave one."""
    if facts and (not hits or _is_named(facts[0], question)):
        yield from _with_related(facts[0], facts)
    for hit in hits:
        if hit.score >= hits[0].score * _SHARE_OF_BEST:
            fact = next((fact for fact in facts if hit.message.id in fact.sources), None)
            yield from _with_related(fact, facts) if fact else [hit.message]


def _is_named(fact: Fact, question: str) -> bool:
    return fact.relation in relations_asked_for(question) or not set(
        terms((fact.relation or "").replace("_", " "))
    ).isdisjoint(terms(question))


def _with_related(fact: Fact, facts: Sequence[Fact]) -> list[Fact]:
    """The fact among its other values, those that hold first, and then what lies up to two hops on."""
    if fact.relation is None:
        return [fact]
    values = [other for other in facts if (other.subject, other.relation) == (fact.subject, fact.relation)]
    near = _onward([fact], facts)
    return [*sorted(values, key=lambda other: _STATUS_ORDER.index(other.status)), *near, *_onward(near, facts)]


def _onward(reached: Sequence[Fact], facts: Sequence[Fact]) -> list[Fact]:
    names = {fact.value.casefold() for fact in reached if fact.value and fact.status != "ended"}
    return [fact for fact in facts if fact.subject.casefold() in names]


def _headline(fact: Fact) -> str:
    if fact.relation is None or fact.value is None or fact.category == "events":
        return "" if fact.status == "current" else f"{_standing(fact).capitalize()}. "
    whose = "" if fact.subject == USER else f"{fact.subject}, "
    value = fact.value.title() if fact.relation == "name" and fact.value.islower() else fact.value
    standing = "" if fact.status == "current" else f" ({_standing(fact)})"
    headline = one_line(f"{whose}{fact.relation.replace('_', ' ')}: {value}{standing}.")
    return f"{headline[0].upper()}{headline[1:]} "


def _standing(fact: Fact) -> str:
    if fact.status == "ended":
        return f"no longer so since {fact.invalid_at.date().isoformat()}" if fact.invalid_at else "no longer so"
    return "only planned" if fact.status == "planned" else "expected, not confirmed"


def _attribution(message: Message) -> str:
    who = one_line(message.speaker) if message.speaker else "you" if message.role == "user" else "I"
    return f"On {message.at.date().isoformat()} {who} said: " if message.at else f"On an unknown date {who} said: "


def _quoted(text: str) -> str:
    shown = opening(one_line(text[: 4 * _QUOTE_CHARS]), _QUOTE_CHARS)
    return f'"{shown}"' if len(text) <= _QUOTE_CHARS else f'"{shown} …"'
