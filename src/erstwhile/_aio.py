"""Memory, User and Space for asyncio. Each call runs its synchronous twin in a thread, and adds nothing of its own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, overload

from erstwhile._chat.turn import ReplyStream
from erstwhile._memory import Memory
from erstwhile._space import Space
from erstwhile._types import Content, Reply
from erstwhile._user import User

P = ParamSpec("P")
R = TypeVar("R")


def _awaited(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def delegate(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(method, self.sync, *args, **kwargs)

    return delegate


class AsyncReplyStream(AsyncIterator[str]):
    """A reply in pieces. The turn is stored when the last piece has been read, and `reply` is set from then on."""

    def __init__(self, stream: ReplyStream) -> None:
        self._stream = stream
        self.context = stream.context

    @property
    def reply(self) -> Reply | None:
        return self._stream.reply

    async def __anext__(self) -> str:
        piece = await asyncio.to_thread(next, self._stream, None)
        if piece is None:
            raise StopAsyncIteration
        return piece


class AsyncUser:
    """User, with every method awaited. A call that is cancelled still runs to its end."""

    def __init__(self, user: User) -> None:
        self.sync = user

    @property
    def id(self) -> str:
        return self.sync.id

    @overload
    async def chat(self, text: Content, *, stream: Literal[False] = False, **options: Any) -> Reply: ...
    @overload
    async def chat(self, text: Content, *, stream: Literal[True], **options: Any) -> AsyncReplyStream: ...
    async def chat(self, text: Content, *, stream: bool = False, **options: Any) -> Reply | AsyncReplyStream:
        """As `User.chat`. With `stream`, await the call and then iterate with `async for`."""
        if stream:
            return AsyncReplyStream(await asyncio.to_thread(lambda: self.sync.chat(text, stream=True, **options)))
        return await asyncio.to_thread(lambda: self.sync.chat(text, stream=False, **options))

    add = _awaited(User.add)
    add_fact = _awaited(User.add_fact)
    add_many = _awaited(User.add_many)
    blocks = _awaited(User.blocks)
    configure = _awaited(User.configure)
    context = _awaited(User.context)
    conversations = _awaited(User.conversations)
    correct_fact = _awaited(User.correct_fact)
    edit_block = _awaited(User.edit_block)
    end_fact = _awaited(User.end_fact)
    events = _awaited(User.events)
    export = _awaited(User.export)
    facts = _awaited(User.facts)
    failures = _awaited(User.failures)
    forget_block = _awaited(User.forget_block)
    forget_conversation = _awaited(User.forget_conversation)
    forget_fact = _awaited(User.forget_fact)
    forget_message = _awaited(User.forget_message)
    graph = _awaited(User.graph)
    history = _awaited(User.history)
    import_file = _awaited(User.import_file)
    imports = _awaited(User.imports)
    join = _awaited(User.join)
    leave = _awaited(User.leave)
    message = _awaited(User.message)
    pin_fact = _awaited(User.pin_fact)
    reopen_fact = _awaited(User.reopen_fact)
    search = _awaited(User.search)
    search_facts = _awaited(User.search_facts)
    search_summaries = _awaited(User.search_summaries)
    set_block = _awaited(User.set_block)
    set_retention = _awaited(User.set_retention)
    settings = _awaited(User.settings)
    spaces = _awaited(User.spaces)
    summarize = _awaited(User.summarize)
    summary = _awaited(User.summary)
    timeline = _awaited(User.timeline)
    undo_import = _awaited(User.undo_import)
    usage = _awaited(User.usage)


class AsyncSpace:
    """Space, with every method awaited."""

    def __init__(self, space: Space) -> None:
        self.sync = space

    @property
    def name(self) -> str:
        return self.sync.name

    @property
    def member(self) -> str | None:
        return self.sync.member

    add = _awaited(Space.add)
    add_fact = _awaited(Space.add_fact)
    add_many = _awaited(Space.add_many)
    blocks = _awaited(Space.blocks)
    configure = _awaited(Space.configure)
    context = _awaited(Space.context)
    conversations = _awaited(Space.conversations)
    correct_fact = _awaited(Space.correct_fact)
    edit_block = _awaited(Space.edit_block)
    end_fact = _awaited(Space.end_fact)
    events = _awaited(Space.events)
    export = _awaited(Space.export)
    facts = _awaited(Space.facts)
    failures = _awaited(Space.failures)
    forget_block = _awaited(Space.forget_block)
    forget_conversation = _awaited(Space.forget_conversation)
    forget_fact = _awaited(Space.forget_fact)
    forget_message = _awaited(Space.forget_message)
    graph = _awaited(Space.graph)
    history = _awaited(Space.history)
    import_file = _awaited(Space.import_file)
    imports = _awaited(Space.imports)
    members = _awaited(Space.members)
    message = _awaited(Space.message)
    pin_fact = _awaited(Space.pin_fact)
    reopen_fact = _awaited(Space.reopen_fact)
    search = _awaited(Space.search)
    search_facts = _awaited(Space.search_facts)
    search_summaries = _awaited(Space.search_summaries)
    set_block = _awaited(Space.set_block)
    set_retention = _awaited(Space.set_retention)
    settings = _awaited(Space.settings)
    summarize = _awaited(Space.summarize)
    summary = _awaited(Space.summary)
    timeline = _awaited(Space.timeline)
    undo_import = _awaited(Space.undo_import)
    usage = _awaited(Space.usage)


class AsyncMemory:
    """Memory, with every method that touches the store awaited. It takes Memory's arguments, or a Memory."""

    def __init__(self, store: Any = None, **options: Any) -> None:
        self.sync = store if isinstance(store, Memory) and not options else Memory(store, **options)

    @property
    def namespace(self) -> str:
        return self.sync.namespace

    def user(self, id: str) -> AsyncUser:
        return AsyncUser(self.sync.user(id))

    def space(self, name: str, *, member: str | None = None) -> AsyncSpace:
        return AsyncSpace(self.sync.space(name, member=member))

    def scoped(self, namespace: str | None = None, **options: Any) -> Self:
        return type(self)(self.sync.scoped(namespace, **options))

    audit = _awaited(Memory.audit)
    close = _awaited(Memory.close)
    create_key = _awaited(Memory.create_key)
    doctor = _awaited(Memory.doctor)
    export = _awaited(Memory.export)
    forget_space = _awaited(Memory.forget_space)
    forget_user = _awaited(Memory.forget_user)
    import_flowise = _awaited(Memory.import_flowise)
    list_keys = _awaited(Memory.list_keys)
    namespaces = _awaited(Memory.namespaces)
    process_pending = _awaited(Memory.process_pending)
    prune = _awaited(Memory.prune)
    restore = _awaited(Memory.restore)
    revoke_key = _awaited(Memory.revoke_key)
    set_retention = _awaited(Memory.set_retention)
    spaces = _awaited(Memory.spaces)
    undo_import = _awaited(Memory.undo_import)
    users = _awaited(Memory.users)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
