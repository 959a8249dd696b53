"""Putting stored text into a prompt so that it can't pass for a line of the prompt."""

import json
import re
from collections.abc import Sequence

from erstwhile._context.tokens import attachments, billed_text
from erstwhile._facts.wording import Note, worded
from erstwhile._parts import tool_uses
from erstwhile._text.role_names import passes_for_role
from erstwhile._types import Message, role_of

# What JSON leaves as it is, but a reader may take for a line break, or can't encode.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_GAP = r"[\s\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]*+"
_WRAPPER = re.compile(f"<(?={_GAP}/?{_GAP}memory)", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"\w[\w' -]{0,40}(?<! )")


def quote(text: str) -> str:
    """The text as one JSON string, on one line."""
    escaped = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
    return _WRAPPER.sub(r"\\u003c", escaped)


def one_line(text: str) -> str:
    """For our own wording with stored text inside it."""
    return _WRAPPER.sub("‹", _UNSAFE.sub("\ufffd", " ".join(text.split())))


def noted(line: str, notes: Sequence[Note]) -> str:
    return f"{line} {one_line(worded(notes))}" if notes else line


def label(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) and not passes_for_role(name) else quote(name)


def sender(message: Message) -> str:
    role = role_of(message)
    if message.space is not None:
        return signed(role, message.speaker, message.author)
    if message.speaker is None:
        return role.capitalize()
    return label(message.speaker) if role == "user" else f"{label(message.speaker)} ({role})"


def signed(role: str, speaker: str | None, author: str | None) -> str:
    """Who said something in a space. A member can name any speaker, so their own id is always shown."""
    who = label(speaker) if speaker else "Someone" if role == "user" else role.capitalize()
    details = [role] if speaker and role != "user" else []
    details += [f"written by {label(author)}"] if author not in (None, speaker) and author else []
    return f"{who} ({', '.join(details)})" if details else who


def shown_text(message: Message) -> str:
    """A message's words and tool calls, with a mark for each attachment."""
    chat_message = message.to_openai()
    if role_of(message) != "tool" and (uses := tool_uses(message.content)):
        # Or a tool's words would pass for the sender's.
        results = (f" [tool result: {use.result}]" for use in uses if use.result)
        calls = [use.as_call() for use in uses if use.name]
        text = billed_text({"content": message.text, "tool_calls": calls}) + "".join(results)
    else:
        text = billed_text(chat_message)
    return text + " [attachment]" * attachments(chat_message)
