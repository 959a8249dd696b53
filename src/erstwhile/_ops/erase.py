"""Erasing messages, conversations and users, wherever they are: also in flows' own stores and in Zep."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby

from erstwhile._errors import Damaged, MissingExtra, Stale, StoreError, Unavailable
from erstwhile._facts import edits
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.service import count_facts
from erstwhile._flows.stores import FlowStore, FlowStores
from erstwhile._flows.zep_copy import with_zep
from erstwhile._inputs import checks
from erstwhile._journal import last_turns, membership
from erstwhile._journal.records import Changes, Span
from erstwhile._namespaces import visitors_of, within
from erstwhile._ops import contributions, rights, shared_replies, shared_turns
from erstwhile._ops.api_keys import ApiKeys
from erstwhile._ops.shared_replies import Origin
from erstwhile._privacy.marks import ending_marks
from erstwhile._privacy.outlasting import erase_spans, erasing, whole
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import Erased, Message

log = logging.getLogger("erstwhile")

_CHOICES = {"facts", "recall", "timezone", membership.SETTING}


def message(user: UserRuntime, id: str) -> Erased:
    rights.require_author_of_message(user, id)
    shared_turns.erase_copies(user, [id])
    spans: list[Span] = []
    with suppress(Damaged):
        spans = [Span.of([found]) for found in user.partition.messages_by_id([id]).values()]

    def erase() -> Erased:
        erased = erasing(user.partition, user.secrets, spans, partial(user.partition.erase_message, id))
        if user.partition.member is not None and not erased:
            contributions.erase_outlived(user.partition, user.partition.member, None, lambda other: other == id)
        return erased

    erased = counted(user, erase, lambda: user.partition.find_ids([id]))
    return erased + shared_replies.erase(user, [Origin(user.id, user.partition.member, message=id)])


def conversation(user: UserRuntime, name: str) -> Erased:
    """A member erases only their own messages in it."""
    shared_turns.erase_copies_of_conversation(user, name)

    def erase() -> Erased:
        erased = erasing(user.partition, user.secrets, [whole(name)], partial(user.partition.erase_conversation, name))
        if user.partition.member is not None:
            contributions.erase_outlived(user.partition, user.partition.member, name, lambda _: True)
        return erased

    erased = counted(user, erase, lambda: user.partition.conversation(name))
    return erased + shared_replies.erase(user, [Origin(user.id, user.partition.member, name)])


def fact(user: UserRuntime, id: str) -> Erased:
    rights.require_author_of_fact(user, id)

    def endings() -> Changes:
        with open_ledger(user.partition) as ledger:
            found = ledger.episodes.get(id)
            return Changes(put=list(ending_marks(ledger, found, user.partition.member)) if found else ())

    user.partition.change(endings)  # First, since forgetting takes away the links that lead to them.
    if not edits.forget(user.partition, id, user.now()):
        return Erased()
    return Erased(facts=1) + shared_replies.erase(user, [Origin(user.id, fact=id)])


def messages(user: UserRuntime, ids: Sequence[str]) -> None:
    """Many at once, and none that is added meanwhile."""
    if (head := user.partition.head()) and (found := user.partition.messages_by_id(ids)):
        shared_turns.erase_copies(user, list(found))
        spans = [Span.of([message]) for message in found.values()]
        with_zep(user, lambda: erase_spans(user.partition, user.secrets, spans, head.salt))
        shared_replies.erase(user, [Origin(user.id, user.partition.member, message=id) for id in found])


def messages_and_what_they_leave_empty(user: UserRuntime, chosen: Sequence[Message]) -> None:
    """A conversation's or a user's id can be personal too, so each goes when nothing else is kept under it."""
    partition, ids = user.partition, {message.id for message in chosen}
    shared_turns.erase_copies(user, list(ids))

    def erase() -> None:
        if (head := partition.head()) is None:
            return
        spans: list[Span] = []
        emptied: list[str] = []
        for name in {message.conversation for message in chosen}:
            stored = partition.messages(name, page=256)
            runs = [(goes, list(run)) for goes, run in groupby(stored, key=lambda message: message.id in ids)]
            if all(goes for goes, _ in runs):
                emptied.append(name)
            else:
                spans += [Span.of(run) for goes, run in runs if goes]
        for name in emptied:
            erasing(partition, user.secrets, [whole(name)], partial(partition.erase_conversation, name))
        erase_spans(partition, user.secrets, spans, head.salt)
        has_chosen = _CHOICES & partition.settings().keys() or membership.pointers(partition)
        if not (partition.conversations() or any(_derived(user)) or has_chosen):
            _everything(user)

    with_zep(user, erase)


def forget_user(runtime: Runtime, id: str, stores: FlowStores) -> Erased:
    """One place that is down does not keep the user in the others, and the call can be repeated."""
    namespace, id = runtime.namespace, checks.name("The user id", id)
    erased = _forget_in_store(runtime, namespace, id)
    reached = [store for store in stores.used() if within(visitors_of(store.namespace), namespace)]
    erased += _in_each(reached, "user", lambda store: _forget_in_flow_store(stores, store, namespace, id))
    # Last, so that a user's own key can repeat a call that failed.
    ApiKeys(runtime).forget_user(id)
    return erased


def forget_space(runtime: Runtime, name: str, stores: FlowStores) -> Erased:
    """Also in a store that a flow has left, or else moving its people would bring the space back."""
    namespace, erased = runtime.namespace, space_in_one_store(runtime.space(name))
    reached = [store for store in stores.used() if not store.is_zep and within(namespace, store.namespace)]
    return erased + _in_each(
        reached, "space", lambda store: space_in_one_store(stores.runtime(store).within(namespace).space(name))
    )


def _in_each(stores: Sequence[FlowStore], what: str, erase: Callable[[FlowStore], Erased]) -> Erased:
    erased, failures = Erased(), []
    for store in stores:
        try:
            erased += erase(store)
        except (StoreError, MissingExtra) as error:
            failures.append(f"the flow store {store.id} of {store.namespace!r} ({error})")
    if failures:
        raise Unavailable(
            f"The {what} is erased, except in {' and '.join(failures)}. Repeat the call to finish. "
            "If a store is gone for good: erstwhile flows release ID"
        )
    return erased


def space_in_one_store(space: UserRuntime) -> Erased:
    """The users' pointers go last, since erasing one of them must find the space for as long as it holds anything."""
    users, whole = shared_replies.holders(space), [Origin(space.id)]
    pointers = [(user.partition, user.partition.record("member", space.id)) for user in users]
    # Also before, since the roster goes with the space, and a call that is repeated would find nobody.
    erased = shared_replies.erase(space, whole, users) + _everything(space) + shared_replies.erase(space, whole, users)
    for user, pointer in pointers:
        if pointer:
            membership.unpoint(user, pointer)
    space.partition.scrub()
    return erased


def _with_contributions(user: UserRuntime) -> Erased:
    """Their own partition goes last, since it is all that says where they have written."""
    erased = Erased()

    def require_no_space() -> None:
        if membership.pointers(user.partition):
            raise Stale("The user has joined a space meanwhile.")

    last_turns.leave(user.partition, user.now())
    while True:
        for pointer in membership.pointers(user.partition):
            space = user.on(user.journal.space(pointer.name))
            erased += counted(space, partial(contributions.erase, space, user.id), lambda: True)
            erased += shared_replies.erase(space, [Origin(space.id, user.id)])
            membership.unpoint(user.partition, pointer)
        if membership.take_back(user.partition):
            continue
        with suppress(Stale):
            return erased + _everything(user, require_no_space)


def _forget_in_store(runtime: Runtime, namespace: str, id: str) -> Erased:
    below = [name for name in runtime.journal.namespaces() if name != namespace and within(name, namespace)]
    return sum((_with_contributions(runtime.within(name).user(id)) for name in (*below, namespace)), Erased())


def _forget_in_flow_store(stores: FlowStores, store: FlowStore, namespace: str, id: str) -> Erased:
    known = within(store.namespace, namespace)
    if not store.is_zep:
        return _forget_in_store(stores.runtime(store), store.namespace if known else namespace, id)
    for visitor in (False, True) if known else (True,):
        stores.zep_session(store, id, visitor=visitor).clear()
    return Erased()


def _everything(user: UserRuntime, check: Callable[[], object] = lambda: None) -> Erased:
    try:
        facts, summaries, blocks = _derived(user)
    except Damaged:
        user.partition.head()  # Raises for a user whom a newer release has written, who is left untouched.
        log.warning("This user's facts and summaries could not be counted, because a row is damaged.")
        facts = summaries = blocks = 0
    return replace(user.partition.erase_everything(check), facts=facts, summaries=summaries, blocks=blocks)


def counted(user: UserRuntime, erase: Callable[[], Erased], is_stored: Callable[[], object]) -> Erased:
    def counting() -> Erased:
        before, erased = _derived(user), erase()
        facts, summaries, blocks = (max(0, had - has) for had, has in zip(before, _derived(user), strict=True))
        return replace(erased, facts=facts, summaries=summaries, blocks=blocks)

    return with_zep(user, counting, needed=is_stored)


def _derived(user: UserRuntime) -> tuple[int, int, int]:
    summaries = user.partition.count_records("sum")
    return count_facts(user.partition), summaries, len(user.partition.records("block", None))
