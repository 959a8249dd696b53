"""Appending messages: all of a batch or none of it, and none of it twice."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Literal, TypeAlias

from erstwhile._errors import AlreadyExists, Conflict, StoreError
from erstwhile._journal import encoding, keys
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.erasure import TODO_ROW
from erstwhile._journal.guides import Guide
from erstwhile._journal.head import Head, new_token, require_epoch
from erstwhile._journal.marks import Imported
from erstwhile._journal.outline import Outline
from erstwhile._journal.records import KINDS, Record, Span
from erstwhile._journal.rows import Writes, batches, split
from erstwhile._journal.settling import at_rest, settle
from erstwhile._journal.whereabouts import noting, offset_told
from erstwhile._ports import HEAD
from erstwhile._types import Message

log = logging.getLogger("erstwhile")

Status: TypeAlias = Literal["added", "present", "erased", "conflict"]


@dataclass(frozen=True, slots=True)
class Draft:
    """A message with what is derived from it alone. The journal numbers it, and makes the records depend on it.

    They also depend on the `sources`: ids of messages in the same batch, which have no number yet either. `zone` names
    the speaker's zone, where the caller said more than the stored time shows.
    """

    message: Message
    entry: bytes
    records: tuple[Record, ...] = ()
    sources: tuple[str, ...] = ()
    zone: str | None = None
    imported: Imported | None = None
    guide: Guide | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of a draft. `address` is where the message with its id is, or was."""

    status: Status
    message: Message
    address: keys.Address


@dataclass
class _Plan:
    outcomes: list[Outcome] = field(default_factory=list)
    added: list[tuple[Draft, Outcome, str, str]] = field(default_factory=list)


class Append:
    """One call's batch. `attempt` raises Conflict when it must be called again."""

    def __init__(
        self,
        access: PartitionAccess,
        user: str,
        drafts: Sequence[Draft],
        *,
        ttl: float | None,
        strict: bool,
        epoch: str | None,
        bulk: bool = False,
    ) -> None:
        self._access, self._user, self._drafts, self._ttl, self._strict = access, user, drafts, ttl, strict
        self._epoch = epoch
        self._at_once = bulk and getattr(access.rows.store, "takes_large_commits", False)
        # Marks this call's rows, so that a retry can tell its own success from an earlier call's.
        self._call = new_token()

    def attempt(self) -> tuple[list[Outcome], Head]:
        head, found = self._read()
        plan = self._plan(head, found)
        if plan.added:
            require_epoch(head, self._epoch)
            head = self._access.filed(head, work=True, uncounted=True)
            try:
                head = self._write(head, plan, found)
            except Conflict:
                # A busy writer would always come before so large a commit is ready. Staging makes that one wait.
                self._at_once = False
                self._withdraw_if_lost(head)
                raise
        return plan.outcomes, head

    def _read(self) -> tuple[Head, dict[str, bytes]]:
        access = self._access
        head = access.cache.head(access.name)
        if head and at_rest(access, head, writing=True):
            # Rows read beside an unchanged head are as fresh as rows read after it.
            found = access.rows.get([HEAD, *self._keys(head)])
            if found.get(HEAD) == head.raw:
                access.admit(head)
                return head, found
        head = settle(access, access.read_head(), writing=True)
        return (head, access.rows.get(self._keys(head))) if head else (Head(user=self._user), {})

    def _keys(self, head: Head) -> list[str]:
        conversations = {draft.message.conversation for draft in self._drafts}
        ids = {draft.message.id for draft in self._drafts}
        return [
            *(keys.CONVERSATIONS + keys.conversation_key(head.salt, name) for name in conversations),
            *(keys.message_id(salt, id) for salt in head.salts for id in ids),
        ]

    def _plan(self, head: Head, found: dict[str, bytes]) -> _Plan:
        plan = _Plan()
        seen: dict[str, tuple[str, keys.Address]] = {}
        for draft in self._drafts:
            message = draft.message
            id_key, content = keys.message_id(head.salt, message.id), _content_digest(head.salt, message)
            status: Status = "added"
            if id_key in seen:
                earlier, address = seen[id_key]
                status = "present" if earlier == content else "conflict"
            elif raw := found.get(id_key) or _under_former_salts(head, found, message.id):
                status, address = self._compare(head, raw, content)
            else:
                conversation = keys.conversation_key(head.salt, message.conversation)
                address = keys.Address(conversation, head.last + len(plan.added) + 1)
                seen[id_key] = (content, address)
                outcome = Outcome(status, replace(message, sequence=address.sequence), address)
                plan.added.append((draft, outcome, id_key, content))
                plan.outcomes.append(outcome)
                continue
            if status == "conflict" and self._strict:
                raise AlreadyExists(
                    f"The message id {message.id!r} already has other content, so nothing was stored. Use another id."
                )
            plan.outcomes.append(Outcome(status, replace(message, sequence=address.sequence), address))
        return plan

    def _compare(self, head: Head, raw: bytes, content: str) -> tuple[Status, keys.Address]:
        row = encoding.decode("id", raw)
        address = keys.Address(row["conversation"], row["sequence"])
        if address.sequence > head.last:
            raise Conflict("Another writer has begun since the head was read.")
        if row.get("erased"):
            return "erased", address
        if row["content"] != content:
            return "conflict", address
        return ("added" if row["call"] == self._call else "present"), address

    def _write(self, head: Head, plan: _Plan, found: dict[str, bytes]) -> Head:
        expires = None if self._ttl is None else self._access.clock().timestamp() + self._ttl
        groups = self._groups(head, plan, found, expires)
        pending = iter([{k: v for group in groups for k, v in group.items()}]) if self._at_once else batches(groups)
        first = list(islice(pending, 2))
        soonest = min((time for time in (head.expires, expires) if time is not None), default=None)
        last = head.last + len(plan.added)
        told = [(outcome.message, draft.zone or offset_told(outcome.message)) for draft, outcome, *_ in plan.added]
        if len(first) == 1:
            return self._access.commit(
                replace(noting(head, told), last=last, expires=soonest), first[0], announce=_records_in(first[0])
            )

        # Undo rows of a published batch are deleted afterwards, so a crash may have left some.
        head = clear_undo(self._access, head)
        head = replace(head, stage={"call": self._call, "feed": head.feed, "feed_token": head.feed_token})
        for number, batch in enumerate(chain(first, pending)):
            undo = {keys.undo(number): encoding.encode("undo", {"keys": list(batch)})}
            head = self._access.commit(head, batch | undo, announce=_records_in(batch) or None)
        head = self._access.commit(replace(noting(head, told), stage=None, last=last, expires=soonest), {}, announce=[])
        try:
            return clear_undo(self._access, head)
        except StoreError as error:
            # The batch is published, so the call has succeeded. The next staged batch deletes these rows.
            log.info("The undo rows of a published batch were left behind: %s", error)
            return head

    def _groups(self, head: Head, plan: _Plan, found: dict[str, bytes], expires: float | None) -> Iterator[Writes]:
        def stored(conversation: str) -> Outline | None:
            return Outline.decode(found.get(keys.CONVERSATIONS + conversation), head.last)

        outlines: dict[str, Outline] = {}
        numbered = {outcome.message.id: outcome.message for outcome in plan.outcomes}
        for draft, outcome, id_key, content in plan.added:
            conversation = outcome.address.conversation_key
            if conversation not in outlines:
                outlines[conversation] = stored(conversation) or Outline(id=outcome.message.conversation)
            outlines[conversation].include(outcome.message)
            yield from self._message_rows(head, _with_sources(draft, numbered), outcome, id_key, content)
        for conversation, outline in outlines.items():
            before = stored(conversation)
            if self._access.is_space and before:
                # One writer's TTL must not cut short what the others wrote, before or since.
                outline.expires = max(before.expires, expires) if before.expires and expires else None
            elif expires is not None:
                outline.expires = expires
            yield {
                keys.CONVERSATIONS + conversation: outline.encode(before=before),
                keys.TODO + conversation: TODO_ROW,
            }

    def _message_rows(self, head: Head, draft: Draft, outcome: Outcome, id_key: str, content: str) -> Iterator[Writes]:
        message, (conversation, sequence) = outcome.message, outcome.address
        parts = keys.parts(conversation, sequence)
        encoded = encoding.encode("message", encoding.message_fields(message))
        document, document_pieces = split(encoded, parts + "m")
        guide = draft.guide.rows(encoded, parts) if draft.guide else {}
        entry, entry_pieces = split(conversation.encode() + draft.entry, parts + "x")
        for key, piece in (document_pieces | entry_pieces | guide).items():
            yield {key: piece}
        pointer = {"conversation": conversation, "sequence": sequence, "content": content, "call": self._call}
        group: Writes = {
            keys.message(conversation, sequence): document,
            keys.entry(sequence): entry,
            id_key: encoding.encode("id", pointer | ({"imported": draft.imported} if draft.imported else {})),
        }
        records = list(draft.records)
        if message.role == "user" and not head.settings.get("facts", True):
            # An empty receipt, so that turning facts on doesn't reach back.
            records.append(Record("read", message.id, {}, message.conversation))
        for record in records:
            group[record.key(head.salt)] = replace(record, depends=(*record.depends, Span.of([message]))).encode()
        yield group

    def _withdraw_if_lost(self, head: Head) -> None:
        """Take back the catalog's pointer when another writer created the partition first."""
        if head.raw is None and (winner := self._access.read_head()) and winner.salt != head.salt:
            self._access.catalog.withdraw(self._access.name, head)

    def owns(self, head: Head) -> bool:
        return head.stage is not None and head.stage["call"] == self._call


def clear_undo(access: PartitionAccess, head: Head) -> Head:
    for batch in batches({key: None} for key, _ in access.rows.under(keys.UNDO)):
        head = access.commit(head, batch)
    return head


def _under_former_salts(head: Head, found: Mapping[str, bytes], id: str) -> bytes | None:
    return next(filter(None, (found.get(keys.message_id(salt, id)) for salt in head.former_salts)), None)


def _with_sources(draft: Draft, numbered: Mapping[str, Message]) -> Draft:
    if not draft.sources:
        return draft
    spans = [Span.of([numbered[id]]) for id in draft.sources]
    return replace(draft, records=tuple(replace(one, depends=(*one.depends, *spans)) for one in draft.records))


def _records_in(batch: Writes) -> list[str]:
    return [key for key in batch if key.partition("/")[0] in KINDS]


def _content_digest(salt: str, message: Message) -> str:
    """Another member's same words are another message."""
    author = "" if message.author is None else json.dumps(message.author)
    if isinstance(message.content, str) and not message.tool_calls:
        return keys.digest(f"{author}t{message.content}", salt, chars=16)
    return keys.digest(f"{author}j" + json.dumps([message.content, message.tool_calls], sort_keys=True), salt, chars=16)
