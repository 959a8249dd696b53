"""Chat turns that are shared with a space.

What the user says is copied there. The reply never is, since it may draw on private memory. The user's own message
is then only a transcript, or it would go on telling what another member has since ended.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from erstwhile._journal import membership
from erstwhile._journal.append import Outcome
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Span
from erstwhile._ops import contributions, shared_replies
from erstwhile._ops.idempotency import derived_id
from erstwhile._ops.replace import choose_versions
from erstwhile._ops.shared_replies import Origin
from erstwhile._ops.write import Writer
from erstwhile._privacy.marks import is_private
from erstwhile._privacy.outlasting import erase_spans
from erstwhile._privacy.withheld import withheld_of
from erstwhile._runtime import UserRuntime
from erstwhile._types import Message, role_of

SHARED_WITH = "shared_with"
"""The metadata key of a user's own message that has a copy in a space, whose name is the value."""


def store(
    user: UserRuntime,
    space: UserRuntime,
    messages: Sequence[Message],
    commit: Callable[[Sequence[Message]], list[Outcome]],
    metadata: Mapping[str, Any],
) -> list[Outcome]:
    """`commit` stores the turn as the user's own. Its last question is shared, with `metadata` in place of its own."""
    space.partition.head()
    asked = next((message for message in reversed(messages) if role_of(message) == "user"), None)
    if asked is None or is_private(asked):
        return commit(messages)
    own = replace(asked, metadata={**asked.metadata, "remember": False, SHARED_WITH: space.id})
    outcomes = commit([own if message is asked else message for message in messages])
    # One that is sent again may have been stored as private, or been erased.
    stored = user.partition.messages_by_id([asked.id]).get(asked.id)
    is_marked = stored is not None and stored.metadata.get(SHARED_WITH) == space.id
    # In the space, with no question before it, a bare password would not be known for one.
    if stored and is_marked and asked.id not in withheld_of(user.partition).bare_secrets:
        writer = Writer(space)
        copy = replace(asked, id=_copy_id(user, asked.id), content=stored.content, metadata=metadata)
        writer.commit(writer.drafts([copy]), strict=False)
    return outcomes


def follow_edits(user: UserRuntime, *, current: Sequence[Message], replaced: Sequence[Message]) -> None:
    """As `choose_versions`, for the copies."""
    gone = {_copy_id(user, message.id) for message in replaced}
    for space, copies in _copies(user, [*current, *replaced]):
        going = [copy for copy in copies if copy.id in gone]
        choose_versions(space, current=[copy for copy in copies if copy.id not in gone], replaced=going)


def erase_copies(user: UserRuntime, ids: Sequence[str]) -> None:
    """It goes by ids alone, since the user's own message may have expired before its copy, or the other way round."""
    wanted = [_copy_id(user, id) for id in ids]
    for space in _ever_joined(user):
        found = space.find_ids(wanted)
        _erase(user, space, [copy for copy in found.values() if copy and copy.author == user.id])
        if gone := {id for id, copy in found.items() if copy is None}:
            contributions.erase_outlived(space, user.id, None, gone.__contains__)
        shared_replies.erase(user.on(space), [Origin(space.user, user.id, message=id) for id in found])


def erase_copies_of_conversation(user: UserRuntime, conversation: str) -> None:
    """What the user has written straight to a space's conversation of the same name stays."""
    for space in _ever_joined(user):
        own = (message for message in space.messages(conversation, page=256) if message.author == user.id)
        _erase(user, space, [message for message in own if _is_copy(message.id)])
        contributions.erase_outlived(space, user.id, conversation, _is_copy)
        shared_replies.erase(user.on(space), [Origin(space.user, user.id, conversation, copied=True)])


def _ever_joined(user: UserRuntime) -> list[Partition]:
    pointers = membership.pointers(user.partition) if user.partition.space is None else []
    return [user.journal.space(pointer.name) for pointer in pointers]


def _erase(user: UserRuntime, space: Partition, copies: Sequence[Message]) -> None:
    if copies and (head := space.head()):
        erase_spans(space, user.secrets, [Span.of([copy]) for copy in copies], head.salt)


def _copies(user: UserRuntime, messages: Iterable[Message]) -> Iterator[tuple[UserRuntime, list[Message]]]:
    """Also in spaces that the user has left."""
    ids: dict[str, list[str]] = {}
    for message in messages:
        if isinstance(name := message.metadata.get(SHARED_WITH), str):
            ids.setdefault(name, []).append(_copy_id(user, message.id))
    for name, some in ids.items():
        space = user.on(user.journal.space(name))
        if copies := [copy for copy in space.partition.messages_by_id(some).values() if copy.author == user.id]:
            yield space, copies


def _copy_id(user: UserRuntime, id: str) -> str:
    """Two members' own messages may have the same id."""
    return shared_replies.COPY + derived_id(user.id, id)


def _is_copy(id: str) -> bool:
    return id.startswith(shared_replies.COPY)
