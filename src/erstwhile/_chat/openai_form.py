"""Messages of any API as OpenAI's chat API takes them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from erstwhile._parts import as_openai, words_of
from erstwhile._types import ChatMessage, text_of


def in_openai_form(messages: Iterable[Mapping[str, Any]]) -> list[ChatMessage]:
    """Also joins the pieces of one reply, which the Responses API gives as an item each."""
    found: list[ChatMessage] = []
    for given in messages:
        for message in as_openai(given):
            content = message.get("content")
            if message["role"] != "user" and isinstance(content, list) and None not in map(words_of, content):
                message["content"] = text_of(content)
            if found and _are_one_reply(found[-1], message):
                found[-1] = _joined(found[-1], message)
            else:
                found.append(message)
    return found


def without_open_calls(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Chat APIs refuse a call that has no result."""
    answered = {message.get("tool_call_id") for message in messages if message["role"] == "tool"}
    found = []
    for message in messages:
        calls = [call for call in message.get("tool_calls") or () if {None, call.get("id")} & answered]
        rest = {name: value for name, value in message.items() if name != "tool_calls"}
        if calls or message["role"] != "assistant" or message.get("content"):
            found.append(rest | {"tool_calls": calls} if calls else rest)
    return found


def _are_one_reply(first: ChatMessage, second: ChatMessage) -> bool:
    is_whole = all(message.get("content") and not message.get("tool_calls") for message in (first, second))
    is_text = not any(isinstance(message.get("content"), list) for message in (first, second))
    return first["role"] == second["role"] == "assistant" and is_text and not is_whole


def _joined(first: ChatMessage, second: ChatMessage) -> ChatMessage:
    text = "\n".join(message["content"] for message in (first, second) if message.get("content"))
    calls = [*(first.get("tool_calls") or ()), *(second.get("tool_calls") or ())]
    return {**first, "content": text or (None if calls else "")} | ({"tool_calls": calls} if calls else {})
