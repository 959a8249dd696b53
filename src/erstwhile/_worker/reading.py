"""Reads the messages that no write has read for facts: deferred ones, and all of them after a change of extractor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Final

from erstwhile._extract.learner import Learner
from erstwhile._extract.reader import Reader
from erstwhile._facts.entries import id_for, source_of
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.receipts import Receipt
from erstwhile._facts.stored import statements_in, with_data
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import FACT_KINDS, Changes, Record
from erstwhile._journal.whereabouts import zone_of
from erstwhile._privacy.marks import gives_facts, marks_for
from erstwhile._search.entry import make_entry
from erstwhile._text.dates import stored_dates
from erstwhile._text.tags.sample import sample
from erstwhile._text.tags.tagger import tone_of
from erstwhile._types import Message

_PAGE: Final = 128


def catch_up(
    partition: Partition, backlog: Backlog, head: Head, reader: Reader, progress: Callable[[int], object]
) -> Iterator[None]:
    """Yields after each page, so that the caller can stop. Each page is stored, so a later pass goes on from there.

    All are read before any is judged, since an import may bring the newest messages first.
    """
    fingerprint, wanted = reader.fingerprint, head.settings.get("facts", True)
    done = head.read.get(fingerprint, 0)
    if done >= head.last and fingerprint in head.read:
        return
    if fingerprint not in head.read:
        backlog.renew_outlines()
    waiting = []
    messages = partition.messages(None, after=done, before=head.last + 1, page=_PAGE)
    while page := list(islice(messages, _PAGE)):
        _mark(partition, page, reader, head.epoch)
        if fingerprint not in head.read:
            entries = backlog.entries(page)
            page = [_annotated_anew(backlog, message, entries.get(message.sequence), head) for message in page]
        asked = [(message.id, message.conversation) for message in page if wanted and gives_facts(message)]
        receipts = {record.name: Receipt.of(record) for record in partition.records_at("read", asked)}
        unread = {id for id, _ in asked if id not in receipts or receipts[id].reader not in ("", fingerprint)}
        Learner(partition, reader, head.epoch).read(page, unread)
        waiting += [id for id, _ in asked if id in unread or receipts[id].asked is None]
        progress(len(page) - len(unread) // 2)
        yield
    if not wanted:
        return
    if fingerprint not in head.read:
        _renew_vectors(partition, reader, head.epoch)
    for start in range(0, len(waiting), _PAGE):
        some = partition.messages_by_id(waiting[start : start + _PAGE])
        Learner(partition, reader, head.epoch).judge(sorted(some.values(), key=lambda message: message.sequence))
        progress(len(some) // 2)
        yield
    backlog.mark_read(head, fingerprint, head.last)


def _annotated_anew(backlog: Backlog, message: Message, stored_entry: bytes | None, head: Head) -> Message:
    """Its topic stays, since this process may not have the list that it was chosen from."""
    text, at = message.text, message.at and zone_of(head).with_rules(message.at)
    renewed = replace(message, tags={**message.tags, **tone_of(sample(text))}, dates=stored_dates(text, at))
    if (entry := make_entry(renewed)) != stored_entry or renewed != message:
        backlog.annotate(renewed, entry, epoch=head.epoch)
    return renewed


def _mark(partition: Partition, page: Sequence[Message], reader: Reader, epoch: str) -> None:
    """Messages that format 1 stored have none of the marks that a write gives now."""
    marks: list[Record] = []
    last: dict[str, Message] = {}
    for message in page:
        known = last.get(message.conversation)
        previous = partial(partition.message_before, message) if known is None else partial(lambda found: found, known)
        marks += marks_for(message, previous, reader.secrets)
        last[message.conversation] = message
    if marks:
        stored = {record.name for record in partition.records_at("hide", [(m.name, m.conversation) for m in marks])}
        partition.write(*(mark for mark in marks if mark.name not in stored), epoch=epoch)


def _renew_vectors(partition: Partition, reader: Reader, epoch: str) -> None:
    """A statement with no message can't be read again, but must still be found by those that change it."""
    vectors: dict[str, bytes] = {}

    def renewed(record: Record) -> Record:
        statements = statements_in(record)
        vectors.update({said.text: reader.meaning(said.text) for said in statements if said.text not in vectors})
        kept = (
            replace(said, fact_id=id_for(source_of(record), said), vector=vectors[said.text]) for said in statements
        )
        return with_data(record, statements=[said.to_json() for said in kept], space=reader.fingerprint)

    def plan() -> Changes:
        with open_ledger(partition) as ledger:
            sources = {entry.source for entry in ledger.slots if entry.reader != reader.fingerprint}
            records = [record for source in sources for record in ledger.records(source)]
        old = (r for r in records if r.data.get("space", r.data.get("reader")) != reader.fingerprint)
        return Changes(put=[renewed(r) for r in old if r.kind in FACT_KINDS and r.data.get("statements")])

    plan()  # Its vectors are kept, so the model does its work while nobody waits for this user.
    partition.change(plan, epoch=epoch)
