"""Erasure: an intent in the head, then deletions that anyone can resume."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, NamedTuple

from erstwhile._journal import encoding, keys, marks, packs, snapshots, views
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.dependents import drawing_on
from erstwhile._journal.documents import ERASED_USERS, Documents
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.outline import Outline
from erstwhile._journal.records import CARRIED, FACT_KINDS, KINDS, Kind, Record, Span
from erstwhile._journal.rows import Rows, Writes, batches
from erstwhile._journal.whereabouts import from_outlines
from erstwhile._ports import HEAD
from erstwhile._types import Erased, Message

TARGETS_PER_INTENT = 200
_POINTERS_AT_ONCE = 32
_RECORDS_AT_ONCE = 256
TODO_ROW = encoding.encode("todo", {})


class Target(NamedTuple):
    """Messages of one conversation, by sequence. By default, the whole conversation."""

    conversation_key: str
    first: int = 0
    last: int = keys.LAST_SEQUENCE - 1

    @property
    def bounds(self) -> tuple[str, str]:
        return keys.message(self.conversation_key, self.first), keys.message(self.conversation_key, self.last + 1)


def count(rows: Rows, head: Head, targets: Sequence[Target]) -> Erased:
    """How many messages the targets hold, and how many conversations they would leave empty."""
    found = rows.get(list({keys.CONVERSATIONS + target.conversation_key for target in targets}))
    sizes = {key: outline.messages for key, raw in found.items() if (outline := Outline.decode(raw, head.last))}
    doomed: Counter[str] = Counter()
    for target in targets:
        key = keys.CONVERSATIONS + target.conversation_key
        whole = target == Target(target.conversation_key)
        doomed[key] += sizes.get(key, 0) if whole else sum(1 for _ in rows.scan(*target.bounds))
    return Erased(messages=doomed.total(), conversations=sum(doomed[key] == size for key, size in sizes.items()))


def begin(
    access: PartitionAccess,
    head: Head,
    targets: Sequence[Target],
    *,
    keep_facts: bool,
    tombstones: bool,
    by_rule: bool = False,
) -> Head:
    intent = {"targets": targets, "keep_facts": keep_facts, "tombstones": tombstones, "by_rule": by_rule}
    head = access.filed(head, work=True, uncounted=True)
    return access.commit(replace(head, erasure=intent, lease=None), {}, new_epoch=True)


def begin_everything(access: PartitionAccess, head: Head, *, for_good: bool = False) -> Head:
    """`for_good` leaves a note that keeps the user out of a restore. One who merely expired leaves none."""
    nameless = replace(access.filed(head, work=True, uncounted=True), user="", settings={}, zone=None)
    return access.commit(
        replace(nameless, erasure={"everything": True, "for_good": for_good}, epoch=new_token(), lease=None), {}
    )


def finish(access: PartitionAccess, head: Head) -> None:
    """Carry out the head's intent. Raises Conflict when someone else is doing the same."""
    intent = head.erasure or {}
    if intent.get("everything"):
        _uncount(access, head, None)
        if intent.get("for_good"):
            Documents(access.rows.store, ERASED_USERS).put(access.name, {"catalog": access.catalog.name})
        for batch in batches({key: None} for key, _ in access.rows.scan("a", keys.END) if key != HEAD):
            head = access.commit(head, batch)
        # The pointers go first: a crash here leaves only a head that names nobody.
        access.catalog.withdraw(access.name, head)
        access.rows.send({HEAD: None}, expect=head.raw)
        access.cache.saw(access.name, None)
        return
    targets = [Target(*target) for target in intent["targets"]]
    touched = {target.conversation_key for target in targets}
    head = access.to_be_counted(head, touched)
    _uncount(access, head, touched)
    for batch in batches(_dependents(access, head, targets, keep_facts=intent["keep_facts"])):
        head = snapshots.before_writing(access, head, batch)
        head = access.commit(head, batch, announce=[key for key in batch if not key.startswith(keys.TODO)])
    doomed = (keys.sequence_of(key) for target in targets for key, _ in access.rows.scan(*target.bounds))
    head = packs.erase(access, head, doomed)
    for target in targets:
        for batch in batches(_messages(access.rows, head, target, intent)):
            head = access.commit(head, batch, announce=[key for key in batch if key.startswith(keys.ENTRIES)])
    for batch in batches(_remains(access.rows, head, targets)):
        head = access.commit(head, batch)
    if head.zone and not access.rows.get([keys.entry(head.zone["sequence"])]):
        outlines = (Outline.decode(raw, head.last) for _, raw in access.rows.under(keys.CONVERSATIONS))
        head = from_outlines(head, filter(None, outlines))
    views.follow_erasures(access, access.commit(replace(head, erasure=None), {}, new_epoch=True))


def _uncount(access: PartitionAccess, head: Head, conversation_keys: Collection[str] | None) -> None:
    """What is left of those conversations is counted again later."""

    def stands() -> bool:
        return access.rows.get([HEAD]).get(HEAD) == head.raw

    access.catalog.census_of(access.name).withdraw(access.name, conversation_keys, stands)


def echoes(access: PartitionAccess, head: Head, targets: Sequence[Target]) -> list[Target]:
    """The messages outside the targets that quote one inside them."""
    doomed = _Doomed(head, targets)
    found = _of_kind(access.rows, "echo", drawing_on(access, head, targets))
    records = (Record.decode("echo", raw) for _, raw in found)
    quoting = [record.depends[-1] for record in records if any(map(doomed.reaches, record.depends))]
    return [
        Target(keys.conversation_key(head.salt, span.conversation), span.first, span.last)
        for span in quoting
        if not doomed.reaches(span)
    ]


def written_by(rows: Rows, targets: Sequence[Target], author: str) -> Iterator[Target]:
    """The runs of one member's messages within the targets."""
    for target in targets:
        for is_own, run in groupby(_between(rows, target), lambda message: message.author == author):
            if is_own:
                sequences = [message.sequence for message in run]
                yield target._replace(first=sequences[0], last=sequences[-1])


class _Doomed:
    def __init__(self, head: Head, targets: Sequence[Target]) -> None:
        self._salt = head.salt
        self.by_conversation: dict[str, list[Target]] = {}
        for target in targets:
            self.by_conversation.setdefault(target.conversation_key, []).append(target)

    def reaches(self, span: Span) -> bool:
        targets = self.by_conversation.get(keys.conversation_key(self._salt, span.conversation), ())
        return any(span.first <= target.last and target.first <= span.last for target in targets)


def _of_kind(rows: Rows, kind: Kind, some: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    wanted = [key for key in some if key.startswith(keys.records(kind))]
    for start in range(0, len(wanted), _RECORDS_AT_ONCE):
        yield from sorted(rows.get(wanted[start : start + _RECORDS_AT_ONCE]).items())


def _dependents(
    access: PartitionAccess, head: Head, targets: Sequence[Target], *, keep_facts: bool
) -> Iterator[Writes]:
    rows, doomed, user_wide = access.rows, _Doomed(head, targets), drawing_on(access, head, targets)
    for key in rows.get([keys.record(head.salt, "note", CARRIED, None)]):
        yield {key: None}
    for kind in KINDS:
        for scope in (keys.USER_WIDE, *doomed.by_conversation):
            whole = Target(scope) in doomed.by_conversation.get(scope, ())
            found = (
                _of_kind(rows, kind, user_wide) if scope == keys.USER_WIDE else rows.under(keys.records(kind, scope))
            )
            for key, raw in found:
                record = Record.decode(kind, raw)
                if not (whole or any(map(doomed.reaches, record.depends))):
                    continue
                if not (keep_facts and (kind in FACT_KINDS or _only_drew_on(doomed, record))):
                    yield {key: None} | _to_make_again(head, record)
                elif not record.expired:
                    yield {key: _outliving(record)}


def _outliving(record: Record) -> bytes | None:
    """The vector of a message's `news` is no fact, and goes with the message."""
    data = {name: value for name, value in record.data.items() if name != "news"}
    is_empty = "news" in record.data and data.keys() <= {"reader"}
    return None if is_empty else replace(record, data=data, expired=True).encode()


def _only_drew_on(doomed: _Doomed, record: Record) -> bool:
    """An empty note of work on messages that stay. While its facts are kept, the work need not be paid for again."""
    is_mark = record.kind == "note" and record.conversation is None and not record.data
    return is_mark and not doomed.reaches(record.depends[0])


def _to_make_again(head: Head, record: Record) -> Writes:
    """A note of no conversation says that work is done on the first one that it depends on."""
    if record.kind != "note" or record.conversation is not None or not record.depends:
        return {}
    return {keys.TODO + keys.conversation_key(head.salt, record.depends[0].conversation): TODO_ROW}


def _messages(rows: Rows, head: Head, target: Target, intent: Mapping[str, Any]) -> Iterator[Writes]:
    """Each message goes in one commit with its pointers and its share of the outline."""
    conversation = target.conversation_key
    outline_key = keys.CONVERSATIONS + conversation
    outline = Outline.decode(rows.get([outline_key]).get(outline_key), head.last)
    for message, origin in _with_origins(rows, head, _between(rows, target)):
        ids, left, place = [message.id], None, origin and origin.place
        if intent["tombstones"]:
            ids += [marks.of_place(place), *marks.of_words(message.text, message.at)] if place else []
            ids += marks.left_by(message, by_rule=intent.get("by_rule", False))
            kept_of = keys.digest(origin.id, head.salt) if origin and intent["keep_facts"] else None
            left = tombstone(conversation, message.sequence, kept_of)
        group: Writes = {
            keys.message(conversation, message.sequence): None,
            keys.entry(message.sequence): None,
            **{keys.message_id(head.salt, id): left for id in ids},
            **{keys.vector(model, message.sequence): None for model in head.embedded},
        }
        if outline:
            outline.exclude(message)
            group[outline_key] = outline.encode()
        yield group


def imported(rows: Rows, head: Head, ids: Sequence[str]) -> dict[str, marks.Imported]:
    """For those of the messages that an import brought, which one."""
    wanted = {keys.message_id(head.salt, id): id for id in ids}
    pointers = {wanted[key]: encoding.decode("id", raw) for key, raw in rows.get(list(wanted)).items()}
    return {id: found for id, pointer in pointers.items() if (found := marks.Imported.of(pointer.get("imported")))}


def _with_origins(
    rows: Rows, head: Head, messages: Iterator[Message]
) -> Iterator[tuple[Message, marks.Imported | None]]:
    while some := list(islice(messages, _POINTERS_AT_ONCE)):
        found = imported(rows, head, [message.id for message in some])
        yield from ((message, found.get(message.id)) for message in some)


def _remains(rows: Rows, head: Head, targets: Sequence[Target]) -> Iterator[Writes]:
    for conversation, first, last in targets:
        for key, _ in rows.scan(keys.parts(conversation, first), keys.parts(conversation, last + 1), page=16):
            yield {key: None}
    for conversation in dict.fromkeys(target.conversation_key for target in targets):
        outline_key = keys.CONVERSATIONS + conversation
        outline = Outline.decode(rows.get([outline_key]).get(outline_key), head.last)
        newest = next(_between(rows, Target(conversation), page=1, reverse=True), None)
        if outline and newest:
            if not outline.exact:
                outline.retime(_between(rows, Target(conversation)))
            outline.last = newest.sequence
            yield {outline_key: outline.encode(), keys.TODO + conversation: TODO_ROW}
        else:
            yield {outline_key: None, keys.TODO + conversation: None}


def _between(rows: Rows, target: Target, *, page: int = 256, reverse: bool = False) -> Iterator[Message]:
    for key, value in rows.scan(*target.bounds, page=page, reverse=reverse):
        if raw := rows.whole(key, value):
            yield encoding.decode_message(raw)


def tombstone(conversation_key: str, sequence: int, kept_of: str | None = None) -> bytes:
    """`kept_of` is a digest of the import that brought the message, if its facts have outlived it."""
    # It keeps the address, so that forgetting the id later still finds facts that outlived the message.
    fields = {"conversation": conversation_key, "sequence": sequence, "erased": True}
    return encoding.encode("id", fields | ({"kept_of": kept_of} if kept_of else {}))
