"""The end of a conversation, within limits that never part a tool call from its results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from erstwhile._context.tokens import billed_text, content_tokens
from erstwhile._parts import tool_uses
from erstwhile._ports import TokenCounter
from erstwhile._types import Message


@dataclass(frozen=True, kw_only=True)
class Limits:
    messages: int | None = None
    exchanges: int | None = None
    chars: int | None = None
    tokens: int | None = None


def newest(
    newest_first: Iterable[Message], limits: Limits, count: TokenCounter, *, partial: bool, paired: bool = True
) -> list[Message]:
    """The newest messages within the limits, oldest first.

    `partial` says that older ones were left out already. Without `paired`, tool results may come without their call.
    """
    measures: list[tuple[int | None, Callable[[Message], int]]] = [
        (limits.messages, lambda _: 1),
        (limits.chars, lambda message: len(billed_text(message.to_openai()))),
        (limits.tokens, lambda message: content_tokens(message.to_openai(), count)),
    ]
    left = {measure: limit for limit, measure in measures if limit is not None}
    taken: list[Message] = []
    exchanges = 0
    for message in newest_first:
        left = {measure: room - measure(message) for measure, room in left.items()}
        if exchanges == limits.exchanges or any(room < 0 for room in left.values()):
            partial = True
            break
        taken.append(message)
        exchanges += message.role == "user" and not _answers(message)
    taken.reverse()
    return list(with_their_calls(taken)) if partial and paired else taken


def with_their_calls(messages: Iterable[Message]) -> Iterator[Message]:
    """The messages, without those tool results whose call is not among them."""
    calls: set[object] = set()
    for message in messages:
        if message.tool_calls:
            calls |= {None, *(str(call.get("id")) for call in message.tool_calls)}
        calls |= {use.id for use in tool_uses(message.content) if use.name}
        if _answers(message) <= calls:
            yield message


def unanswered(messages: Sequence[Message], *, user_follows: bool) -> set[str]:
    """The ids of the messages with a tool call whose result is missing, and can't come any more."""
    found: set[str] = set()
    results: set[str | None] = set()
    closed = user_follows
    for message in reversed(messages):
        if answered := _answers(message):
            results |= answered
            continue
        calls = {str(call.get("id")) for call in message.tool_calls or ()}
        if closed and None not in results and not calls <= results:
            found.add(message.id)
        closed = True
    return found


def _answers(message: Message) -> set[str | None]:
    """The ids of the calls in other messages whose results it holds. None stands for whichever came last."""
    if message.role == "assistant":
        return set()
    ids: set[str | None] = {use.id for use in tool_uses(message.content) if use.name is None}
    return ids or ({message.tool_call_id} if message.role == "tool" else set())
