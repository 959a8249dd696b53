"""What a message costs in tokens."""

import json

from erstwhile._context.estimate import estimate_tokens as estimate_tokens
from erstwhile._errors import InvalidInput
from erstwhile._parts import is_attachment, tool_uses
from erstwhile._ports import TokenCounter
from erstwhile._types import ChatMessage, text_of

# What a message's role and separators cost in a chat API, and a rough price for an image or a file.
MESSAGE_TOKENS = 4
ATTACHMENT_TOKENS = 500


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
    """The text of a message that a model reads, its tool calls and their results included."""
    uses = tool_uses(message.get("content"))
    calls = message.get("tool_calls") or [use.as_call() for use in uses if use.name]
    own = text_of(message.get("content")) + (json.dumps(calls, ensure_ascii=False) if calls else "")
    return "\n".join(filter(None, (own, *(use.result for use in uses))))


def attachments(message: ChatMessage) -> int:
    content = message.get("content")
    if not isinstance(content, list):
        return 0
    return sum(map(is_attachment, content)) + sum(use.attachments for use in tool_uses(content))


def content_tokens(message: ChatMessage, count: TokenCounter) -> int:
    return count(billed_text(message)) + ATTACHMENT_TOKENS * attachments(message)
