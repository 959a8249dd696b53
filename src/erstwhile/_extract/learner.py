"""Reads stored messages and judges them against what was known. A write and the worker both come this way."""

from base64 import b64encode
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import TypeVar

from erstwhile._extract import forgetting, judge, request_words
from erstwhile._extract.authority import is_permitted
from erstwhile._extract.candidates import LEAST_COSINE, Candidate, Later, candidates
from erstwhile._extract.forget_orders import only_sounds_like_one, topic_of
from erstwhile._extract.own_words import long_reply_before, question_before
from erstwhile._extract.reader import Reader, Told
from erstwhile._extract.rereading import anchored, carried_over
from erstwhile._facts.edits import salt_of
from erstwhile._facts.entries import Entry, source_for
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.markers import digest, markers_in, without
from erstwhile._facts.neighbours import highest_cosines, unit_rows
from erstwhile._facts.receipts import Receipt
from erstwhile._facts.statement import LONG_AGO, Link
from erstwhile._facts.stored import storable
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._journal.timeline import said_since
from erstwhile._models.parallel import on_all_cores
from erstwhile._privacy.marks import gives_facts
from erstwhile._privacy.repeats import Repeats
from erstwhile._privacy.withheld import withheld_of
from erstwhile._types import Message

Links = list[tuple[Entry, Link]]
T = TypeVar("T")

_ALL_LOOKED_AT = 200
_ROUNDS = 4
_MESSAGES_PER_COMMIT = 30
"""Few enough for one commit, so that meeting another writer never undoes much work."""


@dataclass(frozen=True, slots=True)
class _Case:
    """A message that is to be judged. `asked` stands for its candidates."""

    message: Message
    question: str
    receipt: Receipt
    later: Later
    candidates: list[Candidate]
    asked: str


class Learner:
    """Its calls raise Stale if anything of the user was erased since `epoch`, and ModelError if the extractor fails."""

    def __init__(self, partition: Partition, reader: Reader, epoch: str) -> None:
        self._partition, self._reader, self._epoch = partition, reader, epoch
        self._questions: dict[str, str] = {}
        self._has_hidden = self._is_outdated = False
        self._known: object = None
        self._repeats: Repeats | None = None
        self._verdicts: dict[tuple[str, str], Links] = {}
        self._requests: dict[str, list[request_words.Told]] = {}
        """For each request to forget, the earlier sentences that have the words of its matter."""

    def learn(self, messages: Sequence[Message]) -> None:
        """For the messages of one write, in order."""
        told = self._told(messages, {message.id for message in messages})
        if any(found.statements or found.news or found.role_play is not None for _, found in told):
            self._store(told)
            self.judge([message for message, _ in told])
        elif told:
            # With nothing to store first, one commit will do.
            self._judge_and_store([(message, self._receipt(message, found)) for message, found in told])

    def read(self, messages: Sequence[Message], ids: Collection[str]) -> None:
        """Store what those with these ids tell, in place of any earlier reading. They then wait to be judged."""
        if ids:
            self._store(self._told(messages, ids))

    def judge(self, messages: Sequence[Message]) -> None:
        """Store their links, and those of the messages said after them which they bear on."""
        self._judge_and_store([(message, None) for message in messages])

    def _told(self, messages: Sequence[Message], ids: Collection[str]) -> list[tuple[Message, Told]]:
        last: dict[str, Message] = {}
        asked = []
        for message in messages:
            if message.id in ids and gives_facts(message):
                previous = last.get(message.conversation) or self._partition.message_before(message)
                self._questions[message.id] = question_before(previous, message)
                asked.append((message, long_reply_before(previous, message), self._known_secrets(message)))
            last[message.conversation] = message
        return on_all_cores(lambda one: self._read(*one), asked)

    def _known_secrets(self, message: Message) -> Sequence[str]:
        if self._repeats is None:
            # The head that was last seen is no older than the messages in hand.
            self._repeats = Repeats(self._partition, self._reader.secrets, withheld_of(self._partition, fresh=False))
        return self._repeats.known_to(message)

    def _read(self, message: Message, reply: str, known: Sequence[str]) -> tuple[Message, Told]:
        return message, self._reader.read(message, self._questions[message.id], reply, known)

    def _question(self, message: Message) -> str:
        if message.id not in self._questions:
            self._questions[message.id] = question_before(self._partition.message_before(message), message)
        return self._questions[message.id]

    def _receipt(self, message: Message, told: Told) -> Receipt:
        return Receipt.new(message, self._reader.fingerprint, told.passages)

    def _store(self, told: Sequence[tuple[Message, Told]]) -> None:
        for some in _by_commit(told):
            self._partition.change(partial(self._readings, some), epoch=self._epoch)

    def _readings(self, told: Sequence[tuple[Message, Told]]) -> Changes:
        put: list[Record] = []
        delete: list[Record] = []
        with open_ledger(self._partition) as ledger:
            for message, found in told:
                self._records(message, found, ledger.records(source_for(message.id)), put, delete)
        # Receipts go last, so that a crash in a long change leaves their messages to be read again.
        return Changes(put=put + [self._receipt(message, found).record() for message, found in told], delete=delete)

    def _records(
        self, message: Message, told: Told, stored: list[Record], put: list[Record], delete: list[Record]
    ) -> None:
        by_origin = {record.name.partition("/")[0]: record for record in stored}
        old, edit = by_origin.get("rules"), by_origin.get("edit")
        if edit and (placed := anchored(edit, message.text)) != edit:
            put.append(edit := placed)
        own = [category.name for category in self._reader.categories]
        data: dict[str, object] = {}
        if statements := carried_over(told.statements, old, edit, message.text, own):
            data["statements"] = storable(statements)
        if told.news:
            data["news"] = b64encode(told.news).decode()
        if told.role_play is not None:
            mark = {"started": told.role_play, "at": (message.at or message.stored_at).isoformat()}
            data["role_play"] = mark | ({"author": message.author} if message.author else {})
        if data:
            data["reader"] = self._reader.fingerprint
            put.append(Record("fact", f"rules/{message.id}", data, message.conversation, (Span.of([message]),)))
        elif old:
            delete.append(old)

    def _judge_and_store(self, messages: Sequence[tuple[Message, Receipt | None]]) -> None:
        """The model works outside the commits, which would otherwise never get in between a busy user's writes.

        Statements that arrived meanwhile may be candidates, so the messages are then looked at once more.
        """
        for _ in range(_ROUNDS):
            with open_ledger(self._partition) as ledger:
                self._known = ledger.version
                overtaken = self._overtaken(ledger, {message.id for message, _ in messages})
            again = [(m, overtaken[id]) for id, m in self._partition.messages_by_id(sorted(overtaken)).items()]
            cases = list(filter(None, (self._case(*pair) for pair in (*again, *messages))))
            on_all_cores(self._decide, cases)
            self._is_outdated = False
            for some in _by_commit(cases):
                self._partition.change(partial(self._judgements, some), epoch=self._epoch)
            if not self._is_outdated:
                break
            messages = [(message, None) for message, _ in messages]
        if self._has_hidden:
            Backlog(self._partition).reopen(conversations=True)  # Summaries that tell of it must be made again.

    def _case(self, message: Message, receipt: Receipt | None) -> _Case | None:
        """None if it has been judged against the same candidates."""
        source, fingerprint = source_for(message.id), self._reader.fingerprint
        question, known = self._question(message), self._known_secrets(message)
        with open_ledger(self._partition) as ledger:
            if (receipt := receipt or ledger.receipt_of(message)) is None or receipt.reader != fingerprint:
                return None
            text = self._reader.shown(message, question, known)[0]
            own = ledger.entries(source)
            later = Later(text, message.speaker, receipt.order, receipt.passages, own, message.conversation)
            chosen = candidates(ledger, fingerprint, later)
        asked = digest("", " ".join(found.entry.id for found in chosen))
        return None if asked == receipt.asked else _Case(message, question, receipt, later, chosen, asked)

    def _decide(self, case: _Case) -> None:
        message, text = case.message, case.later.text
        if (message.id, case.asked) in self._verdicts:
            return
        judged = judge.links(self._reader, message, case.question, case.later, case.candidates)
        links = [(entry, link) for entry, link in judged if is_permitted(self._partition, link, entry.said)]
        if only_sounds_like_one(text):
            links = [(entry, link) for entry, link in links if link.effect != "forgets"]
        if (topic := topic_of(text)) or any(link.effect == "forgets" for _, link in links):
            told = self._requests[message.id] = (
                request_words.told_before(self._partition, message, topic) if topic else []
            )
            links = request_words.without_bystanders(links, text, told)
        self._verdicts[message.id, case.asked] = links

    def _judgements(self, cases: Sequence[_Case]) -> Changes:
        with open_ledger(self._partition) as ledger:
            self._is_outdated |= ledger.version is not self._known
            # A process with another extractor may have read one again meanwhile.
            stored = self._receipts(ledger, [case.message for case in cases])
            cases = [c for c in cases if stored.get(c.message.id, c.receipt).reader == c.receipt.reader]
            changes = [self._changes(ledger, case) for case in cases]
        return Changes(put=[r for c in changes for r in c.put], delete=[r for c in changes for r in c.delete])

    def _changes(self, ledger: Ledger, case: _Case) -> Changes:
        stored = ledger.records(source_for(case.message.id))
        # A statement that has been forgotten since it was judged must leave no trace in a link.
        links = [
            (entry, link)
            for entry, link in self._verdicts[case.message.id, case.asked]
            if any(entry.id == standing.id for standing in ledger.entries(entry.source))
        ]
        put = [*self._link_records(ledger, case.message, links, stored), *self._request_records(ledger, case)]
        names = {record.name for record in put}
        stale = [record for record in stored if record.name.startswith("link.") and record.name not in names]
        # A link whose other end has outlived its message may be all that is left of a change.
        delete = [old for old in stale if not old.expired]
        return Changes(put=[*put, replace(case.receipt, asked=case.asked).record()], delete=delete)

    def _link_records(self, ledger: Ledger, message: Message, links: Links, stored: list[Record]) -> Iterator[Record]:
        """One for each earlier message, so that erasing either of the two undoes just their links."""
        markers = [marker for record in stored if record.kind == "edit" for marker in markers_in(record.data)]
        for source, group in groupby(sorted(links, key=lambda pair: pair[0].source), lambda pair: pair[0].source):
            some, place = list(group), forgetting.place_of(ledger.records(source))
            name, depends = f"link.{digest('', source)}/{message.id}", (Span.of([message]), *place)
            data = {"links": [replace(link, words=without(markers, link.words)).to_json() for _, link in some]}
            yield Record("fact", name, data, None, depends)
            for entry, link in (pair for pair in some if pair[1].effect == "forgets"):
                self._has_hidden = True
                yield from forgetting.records_for(ledger, message, link, entry, place, salt_of(self._partition))

    def _request_records(self, ledger: Ledger, case: _Case) -> Iterator[Record]:
        message, text = case.message, case.later.text
        if message.id in self._requests:
            self._has_hidden, salt, topic = True, salt_of(self._partition), topic_of(text)
            yield from request_words.request_records(message, text, case.later.own, salt)
            for told in self._requests[message.id]:
                entries = ledger.entries(source_for(told.message.id))
                yield from request_words.told_records(told, entries, message, topic, salt)

    def _overtaken(self, ledger: Ledger, new: Collection[str]) -> dict[str, Receipt]:
        """Those of the judged messages that were said after one of the new statements, and may bear on it."""
        entries = [entry for id in new for entry in ledger.entries(source_for(id))]
        if not entries or (first := min(entry.order for entry in entries)) >= ledger.latest_judged:
            return {}
        reader = self._reader.fingerprint
        later = {
            id: receipt
            for id, receipt in self._receipts_since(ledger, first[0]).items()
            if receipt.order > first and receipt.asked and receipt.reader == reader and id not in new
        }
        return {id: later[id] for id in later.keys() & _bearing_on(ledger, reader, entries, later.values())}

    def _receipts_since(self, ledger: Ledger, time: datetime) -> Mapping[str, Receipt]:
        """At least those. Reading all of a long history's takes seconds, and a late message is seldom very late."""
        few = said_since(self._partition, time) if ledger.lacks_receipts and time > LONG_AGO else None
        return ledger.receipts if few is None else self._receipts(ledger, few)

    def _receipts(self, ledger: Ledger, messages: Sequence[Message]) -> dict[str, Receipt]:
        places = [(message.id, message.conversation) for message in messages if ledger.lacks_receipt_of(message)]
        fetched = map(Receipt.of, self._partition.records_at("read", places) if places else ())
        held = [ledger.receipt_of(message) for message in messages if not ledger.lacks_receipt_of(message)]
        return {receipt.message: receipt for receipt in (*fetched, *held) if receipt}


def _by_commit(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _MESSAGES_PER_COMMIT] for start in range(0, len(items), _MESSAGES_PER_COMMIT))


def _bearing_on(ledger: Ledger, reader: str, entries: Sequence[Entry], receipts: Collection[Receipt]) -> set[str]:
    """Of a few, all are looked at again. Of many, those that lie near one of the entries or contest it."""
    vectors = [entry.said.vector for entry in entries if entry.said.vector]
    passages = [
        (r.message, p.vector) for r in receipts for p in r.passages if vectors and len(p.vector) == len(vectors[0])
    ]
    if len(receipts) <= _ALL_LOOKED_AT or not passages:
        return {receipt.message for receipt in receipts}
    cosines = highest_cosines(unit_rows([vector for _, vector in passages]), unit_rows(vectors))
    near = {message for (message, _), cosine in zip(passages, cosines, strict=True) if cosine >= LEAST_COSINE}
    told = [*ledger.neighbours.near(reader, vectors, LEAST_COSINE)]
    told += [other for entry in entries for other in ledger.in_slot[ledger.slots[entry]]]
    return near | {entry.message for entry in told if entry.message}
