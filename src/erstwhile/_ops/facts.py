"""Asking for a user's facts, and changing them by hand."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from erstwhile._errors import InvalidInput
from erstwhile._extract import manual
from erstwhile._facts import edits, queries, ranking
from erstwhile._facts.changes import Change, changes
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.queries import Selection
from erstwhile._facts.statement import MAX_QUOTE_CHARS, Link, Statement
from erstwhile._facts.types import USER, Fact
from erstwhile._inputs import checks
from erstwhile._ops import rights
from erstwhile._runtime import UserRuntime
from erstwhile._text.words import words
from erstwhile._zones import UserZone, fixed

MAX_FACT_CHARS = 10_000


def moment(user: UserRuntime, ledger: Ledger, as_of: object = None) -> datetime:
    return queries.present(ledger, user.now()) if as_of is None else user.local_time("as_of", as_of)


def told_at(user: UserRuntime, what: str, given: object) -> datetime:
    """A time of a change by hand, read as a message's `at` is."""
    return fixed(user.local_now() if given is None else user.partition.zone().said(checks.time_as_given(what, given)))


def typed(user: UserRuntime, text: str, at: datetime) -> Statement:
    return manual.typed(user.reader, text, at, space=user.partition.space, author=user.partition.member)


def select(user: UserRuntime, wanted: Selection, as_of: object = None) -> list[Fact]:
    with open_ledger(user.partition) as ledger:
        return list(queries.select(ledger, moment(user, ledger, as_of), wanted))


def search(user: UserRuntime, query: str, *, k: int, history: bool, as_of: object = None) -> list[Fact]:
    with open_ledger(user.partition) as ledger:
        then = moment(user, ledger, as_of)
        found = ranking.search(ledger, user.embedder, query, then, k=k, history=history)
        return list(queries.standing_at(found, then, history=history))


def with_words_begun(query: str, ranked: list[Fact], facts: list[Fact]) -> list[Fact]:
    """For a search as one types: first the facts with a word that begins with each of the query's, as York with Yor."""
    typed = set(words(query[:MAX_FACT_CHARS]))

    def is_begun(fact: Fact) -> bool:
        own = words(f"{fact.text} {fact.value or ''} {'' if fact.subject == USER else fact.subject}")
        return all(any(word.startswith(start) for word in own) for start in typed)

    every = list({fact.id: fact for fact in (*ranked, *facts)}.values())
    begun = [fact for fact in every if typed and is_begun(fact)]
    return list({fact.id: fact for fact in (*begun, *ranked)}.values())


def list_changes(user: UserRuntime) -> list[Change]:
    with open_ledger(user.partition) as ledger:
        return changes(ledger, moment(user, ledger))


def get(user: UserRuntime, id: str) -> Fact:
    with open_ledger(user.partition) as ledger:
        episode = edits.find(ledger, id)
        return episode.fact(episode.status(moment(user, ledger)) or "planned")


def all_exist(user: UserRuntime, ids: Sequence[str]) -> bool:
    with open_ledger(user.partition) as ledger:
        return all(id in ledger.episodes for id in ids)


def add(user: UserRuntime, said: Statement, *, pinned: bool, replaces: str | None, until: datetime | None) -> Fact:
    id, at = edits.new_id(), said.said_at
    said = user.reader.as_declared(replace(said, fact_id=id))
    assert at is not None
    if pinned:
        rights.require_instructor(user, "pin a fact")
    if until is not None and (until <= at or said.mode == "happened"):
        raise InvalidInput("until must be later than at, which is now by default, and an event takes none.")
    links = (
        manual.links_from(user.partition, user.reader, said) if replaces is None else _replacing(user, replaces, said)
    )
    links += [edits.ending(id, until, at)] if until else []
    edits.add(user.partition, said, links, user.reader.fingerprint, pinned=pinned)
    return get(user, id)


def _replacing(user: UserRuntime, id: str, said: Statement) -> list[Link]:
    rights.require_right_to_end(user, id)
    with open_ledger(user.partition) as ledger:
        earlier = [e for e in edits.changeable(ledger, id).entries if said.said_at and e.time <= said.said_at]
    if not earlier:
        raise InvalidInput("The fact that it replaces was told later than this one. Give a later `at`.")
    at, quote = said.said_at, said.text[:MAX_QUOTE_CHARS]
    due = max(at, said.when.start) if at and said.when and said.mode == "planned" else at
    link = Link(target="", effect="replaces", words=quote, by=said.fact_id, said_at=at, author=said.author)
    links = [replace(link, target=entry.id) for entry in earlier]
    # By itself, a plan or an old story takes the place of nothing.
    is_ahead_or_behind = said.mode == "planned" or said.when is not None
    return [replace(link, effect="ends", by=None, said_at=due) for link in links] if is_ahead_or_behind else links


def described(user: UserRuntime, said: Statement, category: object, importance: object, metadata: object) -> Statement:
    if category is not None:
        said = manual.categorised(user.reader, said, checks.name("category", category))
    if (weight := checks.optional_number("importance", importance)) is not None:
        if not 0 <= weight <= 1:
            raise InvalidInput(f"importance must be from 0 to 1, not {weight}.")
        said = replace(said, importance=weight)
    return said if metadata is None else replace(said, metadata=checks.json_object("metadata", metadata))


def checked_text(text: object) -> str:
    found = checks.text("text", text).strip()
    if not 0 < len(found) <= MAX_FACT_CHARS:
        raise InvalidInput(
            f"A fact takes 1 to {MAX_FACT_CHARS:,} characters, not {len(found):,}. Keep it to a sentence."
        )
    return found


def selection(user: UserRuntime, *, history: object, since: object, until: object, **names: object) -> Selection:
    period = checks.period(since, until)
    return Selection(
        history=checks.flag("history", history),
        period=period,
        zone=user.partition.zone() if period.is_local else UserZone(),
        **{what: checks.optional_name(what, name) for what, name in names.items()},
    )
