"""Counting tokens without a vocabulary."""

import json
import re

from erstwhile._errors import InvalidInput
from erstwhile._ports import TokenCounter
from erstwhile._types import ChatMessage, text_of

# What a message's role and separators cost in a chat API, and a rough price for an image or a file.
MESSAGE_TOKENS = 4
ATTACHMENT_TOKENS = 500

_PIECE = re.compile(r"'?[A-Za-z]{1,10}|\d{1,3}|[!-/:-@\[-`{-~]{1,2}|[\u0370-\u06ff]{1,2}|\n+| {2,8}|[^ ]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def estimate_tokens(text: str) -> int:
    """About what current tokenizers give, leaning high, and never under a token for four characters."""
    pieces = _PIECE.subn("", text)[1]
    if not text.isascii():
        pieces += len(_ASTRAL.findall(text))
    return max(pieces, -(-len(text) // 4))


def checked_counter(counter: object) -> TokenCounter:
    remedy = "token_counter must be a function from a text to a whole number, such as lambda text: len(encode(text))."
    if not callable(counter):
        raise InvalidInput(remedy)

    def count(text: str) -> int:
        tokens = counter(text)
        if not hasattr(tokens, "__index__") or tokens < 0:
            raise InvalidInput(remedy)
        return int(tokens)

    return count


def billed_text(message: ChatMessage) -> str:
    """The text of a message that a model reads, its tool calls included."""
    calls = message.get("tool_calls")
    return text_of(message.get("content")) + (json.dumps(calls, ensure_ascii=False) if calls else "")


def attachments(message: ChatMessage) -> int:
    content = message.get("content")
    return sum(not isinstance(part.get("text"), str) for part in content) if isinstance(content, list) else 0


def content_tokens(message: ChatMessage, count: TokenCounter) -> int:
    return count(billed_text(message)) + ATTACHMENT_TOKENS * attachments(message)
