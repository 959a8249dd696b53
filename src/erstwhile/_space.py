"""Memory that several users share. It is kept as one user's is, so its methods are a user's."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from erstwhile._ops import spaces
from erstwhile._runtime import UserRuntime, runtime_of
from erstwhile._types import Member
from erstwhile._user import User

P = ParamSpec("P")
R = TypeVar("R")


def _of_user(method: Callable[Concatenate[User, P], R]) -> Callable[Concatenate[Any, P], R]:
    @wraps(method)
    def delegate(self: "Space", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return method(as_user(self), *args, **kwargs)

    return delegate


class Space:
    """The messages, facts, summaries and blocks of a team, an account or a project. Get one from `Memory.space`.

    With a `member`, each call is theirs: it needs them to be a member at that moment, has only their rights, and signs
    what it writes. With none, it is the application's. It never reads or writes anyone's own memory.
    """

    def __init__(self, runtime: UserRuntime) -> None:
        self._runtime = runtime

    @property
    def name(self) -> str:
        return self._runtime.id

    @property
    def member(self) -> str | None:
        return self._runtime.partition.member

    def __repr__(self) -> str:
        return f"Space({self.name!r})" if self.member is None else f"Space({self.name!r}, member={self.member!r})"

    def members(self) -> list[Member]:
        """Users become members with `User.join`."""
        return spaces.members(self._runtime)

    # Messages
    add = _of_user(User.add)
    add_many = _of_user(User.add_many)
    message = _of_user(User.message)
    history = _of_user(User.history)
    conversations = _of_user(User.conversations)
    search = _of_user(User.search)
    context = _of_user(User.context)

    # Facts
    facts = _of_user(User.facts)
    timeline = _of_user(User.timeline)
    events = _of_user(User.events)
    search_facts = _of_user(User.search_facts)
    graph = _of_user(User.graph)
    add_fact = _of_user(User.add_fact)
    end_fact = _of_user(User.end_fact)
    reopen_fact = _of_user(User.reopen_fact)
    correct_fact = _of_user(User.correct_fact)
    pin_fact = _of_user(User.pin_fact)

    # Summaries and blocks
    summary = _of_user(User.summary)
    summarize = _of_user(User.summarize)
    search_summaries = _of_user(User.search_summaries)
    blocks = _of_user(User.blocks)
    set_block = _of_user(User.set_block)
    edit_block = _of_user(User.edit_block)

    # Erasure
    forget_message = _of_user(User.forget_message)
    forget_conversation = _of_user(User.forget_conversation)
    forget_fact = _of_user(User.forget_fact)
    forget_block = _of_user(User.forget_block)
    set_retention = _of_user(User.set_retention)

    # Settings, usage and files
    settings = _of_user(User.settings)
    configure = _of_user(User.configure)
    usage = _of_user(User.usage)
    failures = _of_user(User.failures)
    import_file = _of_user(User.import_file)
    imports = _of_user(User.imports)
    undo_import = _of_user(User.undo_import)
    export = _of_user(User.export)


def as_user(whose: User | Space) -> User:
    """For the ways in, which treat the two alike."""
    return User(runtime_of(whose)) if isinstance(whose, Space) else whose
