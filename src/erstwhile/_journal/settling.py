"""Bringing a partition to rest: what was left half done is finished or undone, and what has expired is erased."""

import logging
import time
from collections.abc import Collection
from dataclasses import replace

from erstwhile._errors import Conflict, Unavailable
from erstwhile._journal import encoding, erasure, keys
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.head import Head
from erstwhile._journal.outline import Outline
from erstwhile._journal.records import FACT_KINDS
from erstwhile._journal.rows import Writes

log = logging.getLogger("erstwhile")

# How long a head must stand still before its writer counts as gone. A wrong guess only costs time: two can share
# an erasure, and a writer whose stage was undone starts again. No clock of another machine is trusted.
_ERASURE_PATIENCE = 0.05
_STAGE_PATIENCE = 3.0


def at_rest(access: PartitionAccess, head: Head, *, writing: bool) -> bool:
    """Readers may pass a staged batch, which they can't see. Nobody passes an erasure."""
    expired = head.expires is not None and head.expires <= access.clock().timestamp()
    return not (head.erasure or expired or (writing and head.stage))


def settle(access: PartitionAccess, head: Head | None, *, writing: bool) -> Head | None:
    if head is None or at_rest(access, head, writing=writing):
        return head
    removed = False
    with access.cache.lock(access.name):
        while (head := access.read_head()) and not at_rest(access, head, writing=writing):
            try:
                removed |= _step(access, head)
            except Conflict:
                continue
    if removed:
        try:
            access.rows.store.scrub()
        except Unavailable as error:
            log.warning("%s", error)
    return head


def _step(access: PartitionAccess, head: Head) -> bool:
    """Wait for whoever is at work, or take their place. True if rows were removed."""
    if head.erasure:
        if _moves(access, head, _ERASURE_PATIENCE):
            return False
        erasure.finish(access, head)
    elif head.stage:
        if not head.stage.get("abandoned") and _moves(access, head, _STAGE_PATIENCE):
            return False
        undo_stage(access, head)
    else:
        return _expire(access, head)
    return True


def _moves(access: PartitionAccess, head: Head, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        time.sleep(0.025)
        current = access.rows.head(head)
        if current is None or current.raw != head.raw:
            return True
    return False


def undo_stage(access: PartitionAccess, head: Head) -> None:
    head = access.commit(replace(head, stage={**(head.stage or {}), "abandoned": True}), {})
    for undo_key, raw in access.rows.under(keys.UNDO):
        written: list[str] = encoding.decode("undo", raw)["keys"]
        writes: Writes = {key: None for key in written if not key.startswith(keys.TODO)}
        for key, staged in access.rows.get([key for key in written if key.startswith(keys.CONVERSATIONS)]).items():
            if before := Outline.decode(staged, head.last):
                writes[key] = before.encode()
        head = access.commit(head, writes | {undo_key: None})
    head = access.commit(replace(head, stage=None), {})
    if head.last == 0 and not _has_more_than(access, head, ()):
        erasure.finish(access, erasure.begin_everything(access, head))


def _expire(access: PartitionAccess, head: Head) -> bool:
    now = access.clock().timestamp()
    expiry = {
        key.removeprefix(keys.CONVERSATIONS): outline.expires
        for key, raw in access.rows.under(keys.CONVERSATIONS)
        if (outline := Outline.decode(raw, head.last))
    }
    due = [key for key, expires in expiry.items() if expires is not None and expires <= now]
    if due and len(due) == len(expiry) and not _has_more_than(access, head, due):
        erasure.finish(access, erasure.begin_everything(access, head))
        return True
    due = due[: erasure.TARGETS_PER_INTENT]
    targets = [erasure.Target(key) for key in due]
    if quoting := erasure.echoes(access.rows, head, targets)[: erasure.TARGETS_PER_INTENT]:
        # The head stays expired, so the conversations themselves follow in a later step.
        erasure.finish(access, erasure.begin(access, head, quoting, keep_facts=False, tombstones=False))
        return True
    for key in due:
        del expiry[key]
    head = replace(head, expires=min((expires for expires in expiry.values() if expires is not None), default=None))
    if not due:
        access.commit(head, {})
        return False
    erasure.finish(access, erasure.begin(access, head, targets, keep_facts=False, tombstones=False))
    return True


def _has_more_than(access: PartitionAccess, head: Head, conversation_keys: Collection[str]) -> bool:
    """Whether the user has settings, blocks, members, or facts that came from anywhere but these conversations."""
    going = set(conversation_keys)
    rows = (row for kind in ("block", "member", *FACT_KINDS) for row in access.rows.under(keys.records(kind)))
    return bool(head.settings) or any(keys.scope_of(key) not in going for key, _ in rows)
