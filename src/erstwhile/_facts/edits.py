"""People's changes to facts. Each is stored with the message that it concerns, so that it goes when that does."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from erstwhile._errors import InvalidInput, NotFound
from erstwhile._facts.entries import Entry, id_for, source_of
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.markers import Marker, digest, marker_for, markers_in, without
from erstwhile._facts.statement import Link, Statement
from erstwhile._facts.stored import links_in, statements_in, with_data
from erstwhile._facts.types import USER
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record
from erstwhile._types import DateSpan


def new_id() -> str:
    """Later ones sort later, which orders facts that are added for the same moment."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(3)}"


def add(partition: Partition, said: Statement, links: Sequence[Link], reader: str, *, pinned: bool) -> None:
    """`said` has its `fact_id`."""
    data = {"statements": [said.to_json()], "links": [link.to_json() for link in links], "space": reader}
    partition.write(Record("edit", f"manual/{said.fact_id}", {**data, "pinned": [said.fact_id] if pinned else []}))


def pin(partition: Partition, id: str, *, pinned: bool) -> None:
    def plan(ledger: Ledger) -> Changes:
        put = []
        for source, entries in _by_source(find(ledger, id)).items():
            record = _edit_record(ledger, source)
            ids = {entry.id for entry in entries}
            pins = set(record.data.get("pinned", ()))
            put.append(with_data(record, pinned=sorted(pins | ids if pinned else pins - ids)))
        return Changes(put=put)

    _change(partition, plan)


def end(partition: Partition, id: str, at: datetime) -> None:
    """Each telling gets the ending, so that it outlasts the erasure of any one."""

    def plan(ledger: Ledger) -> Changes:
        episode = changeable(ledger, id)
        if episode.start and at < episode.start and not episode.planned:
            raise InvalidInput(f"The fact began on {episode.start.date()}, so it can't end before. Give a later time.")
        told = max(entry.time for entry in episode.entries)
        return _joined(_with_standing(ledger, episode, lambda entry: [ending(entry.id, at, told)], None))

    _change(partition, plan)


def reopen(partition: Partition, id: str, now: datetime) -> None:
    def plan(ledger: Ledger) -> Changes:
        episode = find(ledger, id)
        if episode.lead.said.mode in ("held", "ended"):
            raise InvalidInput("This fact was told as past, so nothing ended it. If it holds now, use add_fact.")
        if (cause := episode.cause or episode.successor or episode.doubt) is None:
            return Changes()
        vouched = [max(now, ledger.latest).isoformat(), digest("", cause.source)]
        return _joined(_with_standing(ledger, episode, lambda _: [], vouched))

    _change(partition, plan)


def ending(target: str, at: datetime, told: datetime) -> Link:
    """A link can only follow what it ends, even where it dates the end before that was `told`."""
    said_at = at if at >= told else told + timedelta.resolution
    return Link(target=target, effect="ends", said_at=said_at, when=DateSpan(at, at, "time", ""))


def changeable(ledger: Ledger, id: str) -> Episode:
    if (episode := find(ledger, id)).is_event:
        raise InvalidInput("This is an event, and what has happened can't end. Use correct_fact or forget_fact.")
    return episode


def _with_standing(
    ledger: Ledger, episode: Episode, links_for: Callable[[Entry], list[Link]], vouched: list[str] | None
) -> Iterator[Record]:
    """The fact's edits, with these in place of whatever ended or reopened it by hand before."""
    for source, entries in _by_source(episode).items():
        edit, ids = _edit_record(ledger, source), {entry.id for entry in entries}
        links = [link for link in links_in(edit) if link.target not in ids] + links_for(entries[0])
        reopened = {id: pair for id, pair in edit.data.get("reopened", {}).items() if id not in ids}
        reopened |= dict.fromkeys(sorted(ids), vouched) if vouched else {}
        yield with_data(edit, links=[link.to_json() for link in links], reopened=reopened)


def forget(partition: Partition, id: str, now: datetime) -> bool:
    found = False

    def plan(ledger: Ledger) -> Changes:
        nonlocal found
        episode = ledger.episodes.get(id) or hidden_by_request(ledger, id)
        found = found or episode is not None
        records = _replacing(ledger, episode, None, salt_of(partition), now) if episode else []
        return _joined(_within_reach(ledger, record, partition.member) for record in records)

    _change(partition, plan)
    partition.scrub()
    if found:
        Backlog(partition).reopen(conversations=True)  # Summaries that tell of it must be made again.
    return found


def hidden_by_request(ledger: Ledger, id: str) -> Episode | None:
    """Only one that was added by hand, which has no message whose erasure would take its words."""
    own = (ledger.episode_of[entry] for entry in ledger.entries(f"manual/{id}"))
    return next((episode for episode in own if episode.hidden), None)


def correct(partition: Partition, id: str, change: Callable[[Statement], Statement], reader: str) -> None:
    def plan(ledger: Ledger) -> Changes:
        episode = find(ledger, id)
        lead = episode.lead
        new = change(lead.said if lead.reader == reader else replace(lead.said, vector=b""))
        verbatim = new.text == lead.said.text and (lead.origin != "manual" or lead.said.verbatim)
        records = _replacing(ledger, episode, replace(new, verbatim=verbatim), salt_of(partition), None)
        return _joined(with_data(record, space=reader) if record.kind == "edit" else record for record in records)

    _change(partition, plan)
    partition.scrub()
    Backlog(partition).reopen(conversations=True)


def find(ledger: Ledger, id: str) -> Episode:
    """The fact with this id, or the one that it has become part of."""
    found = ledger.episodes.get(id) or next(
        (episode for episode in ledger.episodes.values() if any(entry.id == id for entry in episode.entries)), None
    )
    if found is None:
        raise NotFound(f"This user has no fact with the id {id!r}. facts(history=True) lists them all.")
    return found


def plain_words(said: Statement) -> str:
    """A statement worded from its parts alone."""
    if said.relation is None:
        return said.text
    subject = "The user" if said.subject == USER else said.subject
    relation = said.relation.replace("_", " ")
    if said.relation in ("name", "age", "birthday", "diet", "marital_status") or said.relation.startswith("favorite_"):
        return f"{subject}'s {relation} is {said.value}"
    return f"{subject} {relation} {said.value}"


def cleared(said: Statement, markers: Sequence[Marker]) -> Statement:
    """With the words of its forgotten neighbours taken out."""
    return replace(said, text=without(markers, said.text), quote=without(markers, said.quote)) if markers else said


def _replacing(
    ledger: Ledger, episode: Episode, correction: Statement | None, salt: str, now: datetime | None
) -> Iterator[Record]:
    """The records of a fact's sources with its words taken out, a marker in their place, and any correction."""
    is_reworded = correction is None or correction.value != episode.lead.said.value
    for source, entries in _by_source(episode).items():
        edit, ids = _edit_record(ledger, source), {entry.id for entry in entries}
        own_salt = edit.data.get("salt", salt)
        others = [entry.said for entry in ledger.entries(source) if entry.id not in ids]
        markers = [marker_for(entry.said, others, own_salt, now) for entry in entries]
        gone = markers if is_reworded else []
        for record in ledger.records(source):
            if record.kind == "fact":
                yield with_data(record, **_without(record, source, ids, markers, gone))
        edit = with_data(edit, **_without(edit, source, ids, [], gone))
        pins = set(edit.data.get("pinned", ())) - ids
        if correction is not None:
            added = [_timed(correction, entry, episode.lead).to_json() for entry in entries]
            edit = with_data(edit, statements=[*edit.data["statements"], *added])
            pins |= ids if any(entry.pinned for entry in episode.entries) else set()
        edit = with_data(edit, pinned=sorted(pins))
        if source.startswith("manual/"):
            yield edit if correction else replace(edit, data={})
            continue
        if correction is None:
            edit = with_data(edit, links=[*edit.data["links"], *_endings_by(ledger, entries)])
        forgotten = [marker.to_json() for marker in (*_dated(edit, now), *markers)]
        yield with_data(edit, salt=own_salt, forgotten=forgotten)
    if correction is None:
        yield from _without_links_to(ledger, episode)


def _within_reach(ledger: Ledger, edit: Record, member: str | None) -> Record:
    """A member's markers hide words only in that member's messages. One of the application's lifts that limit."""
    if not edit.data.get("forgotten"):
        return edit
    stored = (record.data for record in ledger.records(source_of(edit)) if record.kind == "edit")
    is_for_all = any("only" not in data and any(m.hidden_at for m in markers_in(data)) for data in stored)
    data = {name: value for name, value in edit.data.items() if name != "only"}
    return replace(edit, data=data if member is None or is_for_all else data | {"only": member})


def _dated(edit: Record, now: datetime | None) -> list[Marker]:
    """Forgetting a corrected fact hides the words that were corrected too."""
    markers = markers_in(edit.data)
    return markers if edit.data["statements"] else [replace(old, hidden_at=old.hidden_at or now) for old in markers]


def _endings_by(ledger: Ledger, entries: list[Entry]) -> list[dict[str, Any]]:
    """What a forgotten fact had ended stays ended."""
    ended = (episode for episode in ledger.episodes.values() if episode.successor in entries)
    return [
        Link(target=episode.id, effect="corrects" if episode.undated else "ends", said_at=episode.end).to_json()
        for episode in ended
        if episode.end is not None
    ]


def _without_links_to(ledger: Ledger, episode: Episode) -> Iterator[Record]:
    """The words that ended a forgotten fact would tell of it."""
    ids, own = {entry.id for entry in episode.entries}, _by_source(episode)
    for source in {verdict.source for id in ids for verdict in ledger.verdicts_on.get(id, ())} - set(own):
        for record in ledger.records(source):
            if any(link.target in ids for link in links_in(record)):
                yield with_data(record, links=[link.to_json() for link in links_in(record) if link.target not in ids])


def _timed(correction: Statement, entry: Entry, lead: Entry) -> Statement:
    said = entry.said
    correction = replace(correction, fact_id=entry.id, span=said.span, value_span=said.value_span)
    if entry is lead:
        return correction
    mode = said.mode if correction.mode == lead.said.mode else correction.mode
    return replace(correction, mode=mode, said_at=said.said_at, when=said.when)


def _without(record: Record, source: str, ids: set[str], markers: list[Marker], gone: list[Marker]) -> dict[str, Any]:
    """The record's other statements and its links, with the words that are `gone` taken out."""
    twins = markers if record.name.startswith("llm/") else []
    kept = [
        replace(cleared(said, gone), fact_id=id).to_json()
        for said in statements_in(record)
        if (id := id_for(source, said)) not in ids and not any(marker.covers(said) for marker in twins)
    ]
    links = [replace(link, words=without(gone, link.words)).to_json() for link in links_in(record)]
    return {"statements": kept, "links": links}


def salt_of(partition: Partition) -> str:
    """One for all of a user's markers, so that a recalled word is hashed once."""
    head = partition.head()
    return head.salt if head else secrets.token_hex(8)


def _edit_record(ledger: Ledger, source: str) -> Record:
    records = ledger.records(source)
    if edit := next((record for record in records if record.kind == "edit"), None):
        return edit
    # A link counts as expired once its other message is, so it is the last to go by.
    about = min(records, key=lambda record: (record.name.startswith("link."), len(record.depends)))
    message, conversation = source.removeprefix("message/"), about.conversation or about.depends[0].conversation
    expired = about.expired and message not in ledger.receipts
    return Record("edit", f"edit/{message}", {}, conversation, about.depends[:1], expired)


def _by_source(episode: Episode) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in episode.entries:
        found.setdefault(entry.source, []).append(entry)
    return found


def _joined(records: Iterable[Record]) -> Changes:
    """Markers are written first, so that a crash in a long change never lets a forgotten fact come back."""
    put: list[Record] = []
    delete: list[Record] = []
    for record in sorted(records, key=lambda record: record.kind != "edit"):
        is_empty = not any(value for name, value in record.data.items() if name not in ("reader", "space", "llm"))
        (delete if is_empty else put).append(record)
    return Changes(put=put, delete=delete)


def _change(partition: Partition, plan: Callable[[Ledger], Changes]) -> None:
    def planned() -> Changes:
        with open_ledger(partition) as ledger:
            return plan(ledger)

    partition.change(planned)
