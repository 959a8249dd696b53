"""Guided conversations: what an agent is to find out, and whether memory holds it yet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from erstwhile._facts.relations import KNOWN, describe
from erstwhile._facts.types import USER, Fact
from erstwhile._inputs import checks
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.secrets import MASK
from erstwhile._runtime import runtime_of
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms
from erstwhile._types import Message
from erstwhile._user import User

ASKED = "asks_for"
"""The metadata key of a reply that asks for a goal."""

_ANSWER_CHARS = 120
_WITHHELD = "[withheld]"
_CLAUSE = re.compile(r"(?:who|what|where|when|which|why|how|whether|if)\b", re.IGNORECASE)
_NO_ANSWER = re.compile(
    r"\b(?:rather not|not (?:say|tell|telling|sure|now)|(?:don't|do not|won't|can't) (?:know|want|say|tell|remember)"
    r"|no idea|dunno|none of your|skip|later|private)\b|^\W*(?:hi|hello|hey|ok|okay|thanks|thank you|hmm+|bye)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Goal:
    """Something to find out about a person. `source` is the id of the message that gave the `value`."""

    name: str
    value: str | None = None
    source: str | None = None


class Goals:
    def __init__(self, goals: Sequence[str] | Mapping[str, str]) -> None:
        if isinstance(goals, str) or not isinstance(goals, Sequence | Mapping):
            raise checks.wrong("goals", goals, "a list of names, or a mapping from names to questions")
        self.questions = {
            checks.name("A goal", name): checks.name("A question", goals[name]) if isinstance(goals, Mapping) else ""
            for name in goals
        }

    def question(self, name: str) -> str:
        subject = re.sub(r"^(?:their|his|her|the) ", "", name, flags=re.IGNORECASE)
        return self.questions[name] or (f"May I ask {name}?" if _CLAUSE.match(name) else f"What is your {subject}?")

    def status(self, user: User) -> list[Goal]:
        facts = self._facts(user)
        return [_from_facts(name, facts) or _from_answer(user, name) for name in self.questions]

    def shown(self, user: User, conversation: str) -> dict[str, str]:
        """The value of each goal that is met, as a prompt for this conversation may hold it."""
        runtime, known = runtime_of(user), {}
        screen = runtime.screen()
        facts = list(map(screen.fact, self._facts(user)))
        for name in self.questions:
            if goal := _from_facts(name, facts):
                known[name] = goal.value or ""
            elif (source := _from_answer(user, name).source) and (answer := user.message(source)):
                seen = screen.message(answer, home=conversation)
                is_secret = runtime.secrets.is_answer(answer.text, self.question(name))
                known[name] = _WITHHELD if seen is None else MASK if is_secret else _value(seen)
        return known

    def _facts(self, user: User) -> list[Fact]:
        return [fact for fact in user.facts() if fact.subject in (user.id, USER)] if self.questions else []

    def asked_in(self, reply: str, missing: Sequence[str]) -> str | None:
        """The goal that a model's reply asks for, if any."""
        asked = set(terms(" ".join(text for text in split_sentences(reply) if text.rstrip().endswith(("?", "？")))))
        return next((name for name in missing if asked & _words_for(name, self.questions[name])), None)

    def answered(self, previous: Message | None, text: str) -> str | None:
        """The goal that `text` answers outright, as "Lisbon" does after "Where do you live?"."""
        name = previous.metadata.get(ASKED) if previous else None
        brief = 0 < len(text.strip()) <= _ANSWER_CHARS and "?" not in text
        return name if name in self.questions and brief and not _NO_ANSWER.search(text.replace("’", "'")) else None


def answer_record(name: str, message: Message) -> Record:
    data = {"value": _value(message), "source": message.id}
    return Record("note", f"goal/{name}", data, None, (Span.of([message]),))


def _value(answer: Message) -> str:
    return answer.text.strip().rstrip(".!")


def met_by(name: str, relation: str | None, text: str) -> float:
    """How well a fact fits a goal. At 0.5 or below it doesn't."""
    wanted = set(terms(name))
    if not wanted or relation is None:
        return float(bool(wanted) and wanted <= set(terms(text)))
    own = set(terms(relation.replace("_", " ")))
    related = own | set(terms(describe(relation).cues))
    share = len(wanted & related) / len(wanted)
    return share + len(wanted & own) / 10 if share > 0.5 else 0.0


def _from_facts(name: str, facts: Sequence[Fact]) -> Goal | None:
    best = max(facts, key=lambda fact: met_by(name, fact.relation, fact.text), default=None)
    if best is None or met_by(name, best.relation, best.text) <= 0.5:
        return None
    return Goal(name, best.value or best.text, best.sources[-1] if best.sources else None)


def _from_answer(user: User, name: str) -> Goal:
    record = runtime_of(user).partition.record("note", f"goal/{name}")
    return Goal(name, **record.data) if record else Goal(name)


def _words_for(name: str, question: str) -> set[str]:
    cues = (known.cues for relation, known in KNOWN.items() if met_by(name, relation, "") > 0.5)
    return set(terms(" ".join([name, question, *cues])))
