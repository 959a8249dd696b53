"""What Open WebUI and LibreChat send in the user's name, known by a few marks of their default prompts."""

import re
from collections.abc import Sequence
from typing import Any

from erstwhile._types import ChatMessage, text_of

# How a prompt begins, and something that it holds further on.
_TASKS = (
    # Open WebUI: title, tags, follow-ups, search queries, image prompts, autocompletion, and summaries for compaction.
    ("### Task:", "<chat_history>"),
    ("### Task:", "### Messages Being Compacted"),
    # Its choice of a tool, its emoji in a call, and its merging of several models' replies.
    ("Available Tools:", "choose and return the correct tool"),
    ("Your task is to reflect the speaker's", "emoji"),
    ("You have been provided with a set of responses", "Responses from models:"),
    # Its review of its own memories.
    ("Review the completed conversation turn", "Existing memories:"),
    # LibreChat's titles.
    ("", "concise, 5-word-or-less title for the conversation"),
    ("Analyze this conversation and provide:", "title in the detected language"),
    ("Please generate a concise title", "conversation that starts with"),
)
_WITH_SOURCES = re.compile(r"\s*### Task:\s+Respond to the user query using the provided context")
_QUERY_AGAIN = re.compile(r"\s*<user_query>.*?</user_query>", re.DOTALL)
_INTERPRETER = "\n\n#### Code Interpreter\n\nYou have access to a Python code interpreter"
_SUB_AGENT = "You are a sub-agent working on a specific task"
_SUMMARY = "[CONVERSATION SUMMARY]"
_TEMPORARY = ("temporary:", "local:")


def is_task(messages: Sequence[ChatMessage]) -> bool:
    """Such a request has a system prompt and one message at most, so a person who quotes one in a chat is not meant."""
    if _is_instructed(messages, _SUB_AGENT):  # Its user is another model.
        return True
    if len(messages) > 2 or any(message["role"] == "assistant" for message in messages):
        return False
    texts = [text_of(message.get("content")).lstrip() for message in messages]
    return any(
        text.startswith(start) and mark in text and not _WITH_SOURCES.match(text)
        for text in texts
        for start, mark in _TASKS
    )


def is_compacted(messages: Sequence[ChatMessage]) -> bool:
    """Whether Open WebUI has put a summary in place of the earlier turns."""
    return _is_instructed(messages, _SUMMARY)


def is_shared(chat_id: str) -> bool:
    """Others read a channel of Open WebUI, so no one's memory belongs there."""
    return chat_id.startswith("channel:")


def is_temporary(chat_id: str) -> bool:
    """Open WebUI itself keeps nothing of such a chat."""
    return chat_id == "local" or chat_id.startswith(_TEMPORARY)


def as_typed(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Without the sources and instructions that Open WebUI adds to the newest message, and leaves out later."""
    pairs = ((message, _as_typed(message)) for message in messages)
    # After a tool's result, the sources are a user message of their own.
    return [typed for sent, typed in pairs if typed == sent or not _is_blank(typed["content"])]


def _is_blank(content: str | list[dict[str, Any]]) -> bool:
    return not content if isinstance(content, str) else all(part.get("text") == "" for part in content)


def _is_instructed(messages: Sequence[ChatMessage], mark: str) -> bool:
    return any(message["role"] == "system" and mark in text_of(message.get("content")) for message in messages)


def _as_typed(message: ChatMessage) -> ChatMessage:
    def typed(text: str) -> str:
        text = text.partition(_INTERPRETER)[0]
        if not _WITH_SOURCES.match(text) or "</context>" not in text:
            return text
        rest = text.rpartition("</context>")[2]
        return rest[again.end() if (again := _QUERY_AGAIN.match(rest)) else 0 :].lstrip()

    content = message.get("content")
    if message["role"] != "user" or not content:
        return message
    if isinstance(content, str):
        return {**message, "content": typed(content)}
    parts = [{**part, "text": typed(part["text"])} if isinstance(part.get("text"), str) else part for part in content]
    return {**message, "content": parts}
