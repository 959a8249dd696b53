"""Finding what is new in a history that a client sends whole each time, and which conversation it continues."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from erstwhile._journal import marks
from erstwhile._models.llm_replies import strip_thinking
from erstwhile._privacy.marks import QUESTION_CHARS
from erstwhile._runtime import UserRuntime
from erstwhile._types import ChatMessage, Message, text_of

_LOOK_BACK = 200
_COMPARED = 50
_COMMON_CHARS = 40

Signature = tuple[str, str, tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Continuation:
    """`new` is what follows the client's last reply, unless `answered` shows that it was stored with a reply before.

    With `erased`, it held a message that was erased. That is left out, and the reply, which may repeat it, is not kept.
    """

    conversation: str
    new: list[ChatMessage]
    answered: Signature | None = None
    in_prompt: frozenset[str] = frozenset()
    erased: bool = False


def signature(message: Mapping[str, Any]) -> Signature:
    text = text_of(message.get("content"))
    calls = tuple(str(call.get("id")) for call in message.get("tool_calls") or ())
    return message["role"], (strip_thinking(text) if message["role"] == "assistant" else text).strip(), calls


def continuation(
    user: UserRuntime, sent: Sequence[ChatMessage], conversation: str | None, *, retry: bool
) -> Continuation:
    """Messages are new by their place, not their text: someone may well say the same thing twice.

    What comes before the last reply is never stored. It was stored then, has been erased since, or is an example.
    """
    turns = [message for message in sent if message["role"] not in ("system", "developer")]
    cut = next((place + 1 for place in reversed(range(len(turns))) if turns[place]["role"] == "assistant"), 0)
    first, new = max(0, cut - _COMPARED), turns[cut:]
    signs = [_as_stored(user, turns, place) for place in range(first, len(turns))]
    before, wanted = signs[: cut - first], signs[cut - first :]
    stored = _latest(user, conversation) if before or retry or conversation else {}
    shown = {*before, *wanted}
    in_prompt = frozenset(message.id for said in stored.values() for message, sign in said if sign in shown)
    name, after, reply = (
        _place(stored, before) if before else (*_last_turn(stored, wanted), 0) if retry else (None, [], 0)
    )
    gone = _erased(user, wanted, conversation or (name if reply else None), reply)
    if gone:
        fresh = [message for message, sign in zip(new, wanted, strict=True) if sign not in (*gone, *after)]
        return Continuation(
            conversation=conversation or (name if before else None) or _new_name(),
            new=fresh,
            in_prompt=in_prompt if before else frozenset(),
            erased=True,
        )
    # The same history again, as when a reply is regenerated or a request is retried.
    repeated = len(after) > len(new) and after[: len(new)] == wanted and after[len(new)][0] == "assistant"
    if not before and not repeated:
        name = None
    return Continuation(
        conversation=conversation or name or _new_name(),
        new=[] if repeated else new,
        answered=after[len(new)] if repeated else None,
        in_prompt=in_prompt if before else frozenset(),
    )


def _as_stored(user: UserRuntime, turns: Sequence[ChatMessage], place: int) -> Signature:
    role, text, calls = signature(turns[place])
    question = text_of(turns[place - 1].get("content"))[-QUESTION_CHARS:] if place and role == "user" else ""
    return role, user.secrets.as_stored(text, question), calls


def _new_name() -> str:
    return f"chat-{uuid.uuid4().hex[:12]}"


def _erased(user: UserRuntime, wanted: Sequence[Signature], conversation: str | None, reply: int) -> list[Signature]:
    """Those that were erased from after the sequence `reply`. The same words after a later reply are said anew."""
    by_mark = {
        marks.of_turn("tool" if sign[0] == "function" else sign[0], sign[1], conversation): sign for sign in wanted
    }
    return [by_mark[mark] for mark, sequence in user.partition.erased(by_mark).items() if sequence >= reply]


def _latest(user: UserRuntime, conversation: str | None) -> dict[str, list[tuple[Message, Signature]]]:
    """Oldest first, by conversation, the last written first."""
    found: dict[str, list[tuple[Message, Signature]]] = {}
    for message in islice(user.partition.messages(conversation, reverse=True, page=_LOOK_BACK), _LOOK_BACK):
        found.setdefault(message.conversation, []).append((message, signature(message.to_openai())))
    return {name: messages[::-1] for name, messages in found.items()}


def _place(
    stored: Mapping[str, list[tuple[Message, Signature]]], before: Sequence[Signature]
) -> tuple[str | None, list[Signature], int]:
    """The conversation in which most of `before` leads up to its last reply, and what was stored after that.

    Last comes the reply's sequence, or 0 if it is short and matches alone, as "OK" would in any conversation.
    """
    best: tuple[int, str | None, list[Signature], int] = (0, None, [], 0)
    for name, messages in stored.items():
        signs = [sign for _, sign in messages]
        for end in range(len(signs), 0, -1):
            pairs = zip(reversed(signs[max(0, end - _COMPARED) : end]), reversed(before), strict=False)
            if (length := sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))) > best[0]:
                sure = length > 1 or len(before) == 1 or len(messages[end - 1][0].text) > _COMMON_CHARS
                best = (length, name, signs[end:], messages[end - 1][0].sequence if sure else 0)
    return best[1:]


def _last_turn(
    stored: Mapping[str, list[tuple[Message, Signature]]], wanted: Sequence[Signature]
) -> tuple[str | None, list[Signature]]:
    name = next(iter(stored), None)
    return name, [sign for _, sign in stored[name][-len(wanted) - 1 :]] if name else []
