"""What the adapters share: the memory for a prompt, and storing a turn."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from erstwhile._aio import AsyncUser
from erstwhile._context.carrying import Carrying, Placed
from erstwhile._context.prompting import Prompting
from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._ops import context, read, shared_turns, spaces
from erstwhile._ops.write import Writer
from erstwhile._runtime import runtime_of
from erstwhile._seat import seat_of
from erstwhile._tools import encodable
from erstwhile._types import Message
from erstwhile._user import User

AnyUser: TypeAlias = User | AsyncUser
Fields: TypeAlias = dict[str, Any]
"""A message as `User.add_many` takes it."""
Placement: TypeAlias = Literal["user", "system"]
"""Memory changes with each turn. In the user's messages, it leaves what came before to a provider's prompt cache."""

NOT_KEPT = "[What memory returned here is not kept.]"

log = logging.getLogger("erstwhile")


def sync_user(user: object) -> User:
    found = user.sync if isinstance(user, AsyncUser) else user
    if not isinstance(found, User):
        raise checks.wrong("user", user, 'a User, such as Memory().user("ada")')
    return found


def checked_budget(budget: object) -> int:
    return checks.count("budget", budget, least=1)


def checked_placement(placement: Placement) -> Placement:
    if placement not in ("user", "system"):
        raise InvalidInput('placement must be "user", for the newest user message, or "system".')
    return placement


def checked_carry(carry: object, placement: Placement = "user") -> int | None:
    checked = checks.optional_count("carry", carry)
    return checked if placement == "user" else 0


def placed_memory(
    user: User, query: str, *, conversation: str, budget: int, prompt: Sequence[str], carrying: Carrying
) -> Placed:
    """The context for `query`, without the conversation's messages whose texts are in the `prompt` already."""
    runtime = runtime_of(user)
    in_prompt = read.ids_in_prompt(runtime, conversation, [*prompt, NOT_KEPT])
    prompting = Prompting(budget=budget, in_prompt=in_prompt, spaces=seat_of(user).reads)
    _, placed = context.place(runtime, query, conversation, prompting, runtime.local_now(), carrying)
    return Placed([encodable(text) for text in placed.carried], encodable(placed.passing))


def memory_for(user: User, said: Sequence[Fields], *, conversation: str, budget: int, carry: int | None) -> Placed:
    """`placed_memory` for the last question in a prompt's messages."""
    texts = [fields["content"] for fields in said]
    query = "\n".join(texts[index] for index in question_span([fields["role"] for fields in said]))
    carrying = Carrying([fields["content"] for fields in said if fields["role"] == "user"], carry)
    return placed_memory(user, query, conversation=conversation, budget=budget, prompt=texts, carrying=carrying)


def store(user: User, conversation: str, messages: Iterable[Mapping[str, Any]]) -> None:
    """All or none. A message whose id is stored or was erased is left as it is."""
    runtime, space = runtime_of(user), seat_of(user).writes
    writer = Writer(runtime)
    turn = writer.read([{**fields, "conversation": conversation} for fields in messages])

    def commit(said: Sequence[Message]) -> list[Any]:
        return writer.commit(writer.drafts(said), strict=False)

    if space is None:
        commit(turn)
    else:
        shared_turns.store(runtime, spaces.written_to(runtime, space), turn, commit, {})


def stable_id(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def tool_call(id: str | None, name: str, arguments: object) -> dict[str, Any]:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False, default=str)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def calls_of(message: Message) -> list[tuple[str, str, str]]:
    """The id, name and arguments of each tool call."""
    functions = [(call.get("id"), call.get("function") or {}) for call in message.tool_calls or ()]
    return [(str(id), str(function.get("name")), function.get("arguments") or "{}") for id, function in functions]


def question_span(roles: Sequence[str]) -> range:
    """Where the last unbroken run of the user's messages is. It is empty, and at the end, if they said nothing."""
    end = next((index + 1 for index in reversed(range(len(roles))) if roles[index] == "user"), len(roles))
    start = end
    while start and roles[start - 1] == "user":
        start -= 1
    return range(start, end)
