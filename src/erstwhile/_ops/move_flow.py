"""The people whom a flow left behind in a store that it used before, and moving them to the one that it uses now."""

import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice

from erstwhile._errors import InUse, MissingExtra, NotFound, StoreError, Unavailable
from erstwhile._flows.flow import Flow
from erstwhile._flows.nodes import MEMORIES
from erstwhile._flows.registry import Flows
from erstwhile._flows.stores import FlowStore
from erstwhile._journal import handover, last_turns, membership
from erstwhile._journal.backup import dump
from erstwhile._journal.documents import ERASED_USERS
from erstwhile._journal.partition import Partition
from erstwhile._ops.session_ttl import apply_ttl
from erstwhile._ops.transfer_target import TransferTarget
from erstwhile._runtime import Runtime, UserRuntime

SERVERS_STORE = "server"
_ATTEMPTS = 5


@dataclass(frozen=True, kw_only=True)
class LeftBehind:
    """`store` is `server`, or the id of a flow's own. With `shared`, calls that name no flow read these people too.

    `problem` says why the store could not be read.
    """

    store: str
    label: str
    people: int = 0
    messages: int = 0
    shared: bool = False
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class Moved:
    people: int
    messages: int


def left_behind(flows: Flows, flow: Flow) -> list[LeftBehind]:
    found = []
    for name, store in _earlier_stores(flows, flow).items():
        label = MEMORIES[store.type].label if store else "the server's store"
        try:
            held = [one for runtime in flows.places(flow.namespace, store) for one in runtime.journal.everything()]
            if held and not _is_in_use(flows, flow, store):
                shared = store is None and flow.namespace == flows.home.namespace
                found.append(LeftBehind(store=name, label=label, **asdict(_size(held)), shared=shared))
        except (StoreError, MissingExtra) as error:
            found.append(LeftBehind(store=name, label=label, problem=str(error)))
    return found


def move(flows: Flows, flow: Flow, source: str) -> Moved:
    """Each person leaves the old store only once the new one holds all of them, so the call can be repeated."""
    stores = _earlier_stores(flows, flow)
    if source not in stores:
        raise NotFound("This flow has left nobody in that store, or another flow still uses it.")
    if flow.database:
        flows.stores.use(flow.database)
    olds, news = (flows.places(flow.namespace, store) for store in (stores[source], flow.database))
    if _are_one_store(olds[0], news[0]):
        return Moved(people=0, messages=0)
    size = _size([one for old in olds for one in old.journal.everything()])
    for old, new in zip(olds, news, strict=True):
        rules = [runtime.journal.documents("retention") for runtime in (old, new)]
        if (rule := rules[0].get(old.namespace)) and rules[1].get(old.namespace) is None:
            rules[1].put(old.namespace, rule)
        _copy_notes_of_erasure(old, new)
        # Spaces go first, since only their members' own partitions lead an erasure to them.
        for space in list(old.journal.spaces()):
            _move(old.on(space), new.space(space.user))
        for user in list(old.users()):
            with membership.kept_aside(new.user(user.id).partition):
                _move(user, new.user(user.id))
    apply_ttl(flows, flow, before=None)
    return size


def _earlier_stores(flows: Flows, flow: Flow) -> dict[str, FlowStore | None]:
    in_use = [one.database for one in flows.all() if one.namespace == flow.namespace]
    used = [store for store in flows.databases() if store is None or store.namespace == flow.namespace]
    return {store.id if store else SERVERS_STORE: store for store in used if store not in in_use}


def _is_in_use(flows: Flows, flow: Flow, store: FlowStore | None) -> bool:
    """Two credentials can lead to one database. Both then show the same head, which holds random tokens."""
    try:
        olds, news = (flows.places(flow.namespace, one) for one in (store, flow.database))
        pairs = ((user, new.user(user.id)) for old, new in zip(olds, news, strict=True) for user in old.users())
        return any(one.partition.head() == other.partition.head() for one, other in islice(pairs, 3))
    except (StoreError, MissingExtra):
        return False


def _are_one_store(one: Runtime, other: Runtime) -> bool:
    probes, token = one.journal.documents("probes"), secrets.token_hex(8)
    probes.put(token, {})
    try:
        return other.journal.documents("probes").get(token) is not None
    finally:
        probes.delete(token)


def _size(held: list[Partition]) -> Moved:
    messages = sum(conversation.messages for one in held for conversation in one.conversations())
    return Moved(people=sum(one.space is None for one in held), messages=messages)


def _copy_notes_of_erasure(old: Runtime, new: Runtime) -> None:
    """Or else an earlier export could bring those users back in the new store, or a client their last turns."""
    ours, theirs = (runtime.journal.documents(ERASED_USERS) for runtime in (old, new))
    for name, note in ours.all().items():
        if note.get("catalog") == old.journal.catalog.name:
            theirs.put(name, note)
    for name, note in last_turns.standing(old.journal.store, old.now()):
        if note.get("catalog") == old.journal.catalog.name:
            last_turns.add(new.journal.store, name, note, old.now())


def _move(old: UserRuntime, new: UserRuntime) -> None:
    # Order is that of storing. So what was said since the swap first goes behind the earlier messages.
    if head := new.partition.head():
        joined = {name for one in (old, new) for name in membership.spaces_in(one.partition.settings())}
        old.partition.configure({**head.settings, **({membership.SETTING: sorted(joined)} if joined else {})})
        old.partition.write(*new.partition.records("block", None), *new.partition.records("member", None))
        _hand_over(new, old)
    _hand_over(old, new)


def _hand_over(giver: UserRuntime, taker: UserRuntime) -> None:
    erased = giver.journal.documents(ERASED_USERS)
    was_erased = erased.get(giver.partition.name) is not None
    for _ in range(_ATTEMPTS):
        if (given := handover.claim(giver.partition)) is None:
            if not was_erased and erased.get(giver.partition.name) is not None:
                taker.partition.erase_everything()
            return
        _repeat_erasures(giver.partition, taker.partition)
        taker.partition.create(salt=given.salt, settings=given.settings)
        if taker.partition.space is None:  # Their spaces have moved already, and an erasure must find those.
            taker.partition.write(*membership.pointers(giver.partition))
        held = handover.claim(taker.partition)
        TransferTarget(taker, live=True).restore(dump(giver.partition), lambda *_: None)
        if held and held.epoch == taker.partition.epoch():
            _check_copy(giver.partition, taker.partition, given.last)
            if handover.drop(giver.partition, given):
                return
    raise Unavailable("A person's memory kept changing while it was moved. Nothing is lost. Move the rest again.")


def _repeat_erasures(giver: Partition, taker: Partition) -> None:
    """What was erased after an earlier attempt had copied it."""
    for ids in _in_pages(message.id for message in taker.messages(None)):
        for id in [id for id, found in giver.find_ids(ids).items() if found is None]:
            taker.erase_message(id)


def _check_copy(giver: Partition, taker: Partition, last: int) -> None:
    for ids in _in_pages(message.id for message in giver.messages(None, before=last + 1)):
        ours, theirs = giver.messages_by_id(ids), taker.find_ids(ids)
        if any(id not in theirs or ((copy := theirs[id]) and copy.content != ours[id].content) for id in ours):
            raise InUse("The two stores have different messages under one id. Delete one, and move again.")


def _in_pages(ids: Iterator[str]) -> Iterator[list[str]]:
    return iter(lambda: list(islice(ids, 256)), [])
