"""What a user has written in spaces, those that they have left included: for their export, and for erasing it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from erstwhile._facts.entries import source_of
from erstwhile._facts.stored import authors_of, statements_in
from erstwhile._journal import encoding, membership
from erstwhile._journal.backup import SHARED
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import FACT_KINDS, Changes, Record, Span
from erstwhile._ops import block_lines
from erstwhile._privacy.outlasting import erase_spans
from erstwhile._runtime import UserRuntime
from erstwhile._types import Erased, Message


def exported(user: UserRuntime) -> Iterator[dict[str, Any]]:
    for pointer in sorted(membership.pointers(user.partition), key=lambda record: record.name):
        space = user.journal.space(pointer.name)
        row = {"kind": SHARED, "space": pointer.name}
        for message in _messages(space, user.id):
            yield row | {"message": encoding.message_fields(message)}
        for record in _fact_records(space, user.id):
            for said in statements_in(record):
                yield row | {"fact": replace(said, vector=b"").to_json()}
        for block in space.records("block", None):
            if lines := block_lines.lines_of(block.data, user.id):
                yield row | {"block": {"name": block.name, "lines": lines}}


def erase(shared: UserRuntime, author: str) -> Erased:
    """They are struck off first, so nothing of theirs can follow."""
    space = shared.partition
    membership.strike_off(space, author, for_good=True)
    if (head := space.head()) is None:
        return Erased()
    # Facts can outlive their messages, and other members' links to those go by the place where the message was.
    outlived = {r.depends[0] for r in _fact_records(space, author) if r.expired and r.depends and r.depends[0].last}
    erased = erase_spans(space, shared.secrets, list(_runs(space, author)), head.salt)
    space.erase_spans(sorted(outlived), salt=head.salt, keep_facts=False)
    space.change(lambda: _without_the_rest(space, author))
    space.scrub()
    return erased


def erase_outlived(space: Partition, author: str, conversation: str | None, chosen: Callable[[str], bool]) -> None:
    """The facts that retention has kept of their messages with the `chosen` ids, in one conversation or in any."""
    if (head := space.head()) is None:
        return
    records = [record for record in _fact_records(space, author, conversation) if record.expired and record.depends]
    ids = [id for record in records if chosen(id := _message_of(record))]
    # A link has also expired when only its earlier message has.
    gone = set(ids) - space.messages_by_id(ids).keys()
    going = [r for r in records if _message_of(r) in gone and conversation in (None, r.depends[0].conversation)]
    if going:
        places = sorted({record.depends[0] for record in going if record.depends[0].last})
        space.unguarded().erase_spans(places, salt=head.salt, keep_facts=False)
        space.change(lambda: Changes(delete=going))  # A restore leaves them no place.
        space.scrub()


def _message_of(record: Record) -> str:
    return record.name.partition("/")[2]


def _messages(space: Partition, author: str) -> Iterator[Message]:
    return (message for message in space.messages(None, page=256) if message.author == author)


def _runs(space: Partition, author: str) -> Iterator[Span]:
    open_runs: dict[str, Span] = {}
    for message in space.messages(None, page=256):
        run = open_runs.pop(message.conversation, None)
        if message.author == author:
            open_runs[message.conversation] = run._replace(last=message.sequence) if run else Span.of([message])
        elif run:
            yield run
    yield from open_runs.values()


def _fact_records(space: Partition, author: str, conversation: str | None = None) -> list[Record]:
    """With the edits of the same messages, which hold digests of their words. Links belong to no conversation."""
    if conversation is None:
        records = [record for kind in FACT_KINDS for record in space.all_records(kind)]
    else:
        records = [one for kind in FACT_KINDS for scope in (conversation, None) for one in space.records(kind, scope)]
    sources = {source_of(record) for record in records if author in {*authors_of(record), record.data.get("only")}}
    return [record for record in records if source_of(record) in sources]


def _without_the_rest(space: Partition, author: str) -> Changes:
    """Facts that no stored message gave, and lines of blocks."""
    own = (block for block in space.records("block", None) if author in block.data.get("by", {}))
    blocks = [replace(block, data=block_lines.without(block.data, [author])) for block in own]
    emptied = [block for block in blocks if not block.data["text"].strip()]
    return Changes(put=[b for b in blocks if b not in emptied], delete=[*emptied, *_fact_records(space, author)])
