"""Holds what the LLM makes of each line against what the local model saw there.

The local model misses much, so its silence overrules no verdict. It only marks the model's track record.
"""

from collections.abc import Sequence
from typing import Final

from erstwhile._extract.llm_known import Noted, order_of
from erstwhile._extract.llm_lines import Line
from erstwhile._extract.llm_reply import Answer, Answers
from erstwhile._extract.llm_track import Marks
from erstwhile._facts.relations import describe
from erstwhile._facts.statement import Statement, overlap
from erstwhile._facts.types import USER

_TAKES_AWAY: Final = ("replaces", "ends", "corrects", "forgets")
_TAKES_BACK: Final = ("corrects", "forgets")
_PAST: Final = ("held", "ended")
_RELATED: Final = 0.3
_SWEEP: Final = 4
_PLAIN_SHARE: Final = 1 / 3
"""A statement that fills this much of its message has little around it that could make it a joke or a quotation."""


def weigh(answers: Answers, lines: Sequence[Line], noted: Sequence[Noted]) -> Marks:
    """Takes out of the answers what the reply itself discredits, and gives its marks."""
    marks: Marks = [("invents", answers.invents_much)] if answers.items else []
    rejects, spares = [], []
    for number, (line, answer) in enumerate(zip(lines, answers.by_line, strict=True), 1):
        own = [found for found in noted if found.line == number]
        earlier = [found for found in noted if found.entry.order < order_of(line)]
        ended = [found for found in earlier if _is_ended(found, answer, number)]
        is_sweep = _sweeps(ended, earlier, number)
        marks += [("sweeps", is_sweep)] if ended else []
        if any(number in found.calm_lines for found in earlier):
            marks.append(("ends", any(not _is_foreseen(found, number) for found in ended)))
        rejects += [_is_thrown_out(found.entry.said, answer) for found in own if _is_plain(found.entry.said, line)]
        spares += [_effect_on(found, answer) in ("leaves", "repeats") for found in earlier if found.ended_in == number]
        if answers.invents_much:
            _keep_only_what_is_new(answer, own, earlier)
        elif is_sweep:
            # A person may well take back all that they have said, so that stands unless it becomes a habit.
            for found in ended:
                if not _is_related(found, number) and _effect_on(found, answer) not in _TAKES_BACK:
                    answer.links.pop(found.entry.id, None)
    # One conversation may be all role-play, so a reply counts once.
    marks += [("rejects", all(rejects))] if rejects else []
    marks += [("spares", all(spares))] if spares else []
    return marks


def _effect_on(found: Noted, answer: Answer) -> str | None:
    return link.effect if (link := answer.links.get(found.entry.id)) else None


def _is_ended(found: Noted, answer: Answer, line: int) -> bool:
    """By a verdict or by a rival value. To call something else a repeat of it loses a fact too."""
    if (effect := _effect_on(found, answer)) == "repeats":
        return answer.links[found.entry.id].by is not None and not _is_related(found, line)
    return effect in _TAKES_AWAY or (effect is None and any(_ousts(one, found.entry.said) for one in answer.statements))


def _ousts(new: Statement, old: Statement) -> bool:
    relation = describe(new.relation or "")
    if not new.relation or (new.subject, relation.family) != (old.subject, describe(old.relation or "").family):
        return False
    is_same = (new.value or "").casefold() == (old.value or "").casefold()
    if new.mode in _PAST:
        return is_same
    return new.mode in ("holds", "began") and not is_same and (relation.one_valued or new.one_valued)


def _is_foreseen(found: Noted, line: int) -> bool:
    return found.ended_in == line or line in found.judged_in


def _is_related(found: Noted, line: int) -> bool:
    return _is_foreseen(found, line) or found.nearness.get(line, 0) >= _RELATED


def _sweeps(ended: Sequence[Noted], earlier: Sequence[Noted], line: int) -> bool:
    """All that held of one other person or thing may end together."""
    unrelated = (found.entry for found in ended if not _is_related(found, line))
    matters = {e.id if e.said.subject == (e.said.speaker or USER) else e.said.subject for e in unrelated}
    return len(matters) >= _SWEEP and 2 * len(ended) > len(earlier)


def _is_plain(said: Statement, line: Line) -> bool:
    return len(said.text) >= _PLAIN_SHARE * len(line.message.text) and said.mode not in _PAST


def _is_thrown_out(read: Statement, answer: Answer) -> bool:
    twins = _twins(read, answer.statements)
    if not twins:
        return read.anchor in answer.rejected
    is_speakers = read.subject == (read.speaker or USER)
    return all(twin.mode in _PAST or (is_speakers and twin.subject != read.subject) for twin in twins)


def _twins(read: Statement, statements: Sequence[Statement]) -> list[Statement]:
    return [said for said in statements if overlap(said.anchor or (0, 0), read.anchor or (0, 0))]


def _keep_only_what_is_new(answer: Answer, own: Sequence[Noted], earlier: Sequence[Noted]) -> None:
    harmful = [twin for found in own for twin in _twins(found.entry.said, answer.statements)]
    harmful += [said for said in answer.statements if any(_ousts(said, found.entry.said) for found in earlier)]
    answer.statements = [said for said in answer.statements if said not in harmful]
    answer.links, answer.rejected = {}, []
