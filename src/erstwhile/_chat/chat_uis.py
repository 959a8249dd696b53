"""What Open WebUI and LibreChat send in the user's name, known by a few marks of their default prompts."""

import re
from collections.abc import Sequence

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
    # LibreChat's titles.
    ("", "concise, 5-word-or-less title for the conversation"),
    ("Analyze this conversation and provide:", "title in the detected language"),
    ("Please generate a concise title", "conversation that starts with"),
)
_WITH_SOURCES = re.compile(r"\s*### Task:\s+Respond to the user query using the provided context")
_QUERY_AGAIN = re.compile(r"\s*<user_query>.*?</user_query>", re.DOTALL)
_TEMPORARY = ("temporary:", "local:")


def is_task(messages: Sequence[ChatMessage]) -> bool:
    """Such a request has a system prompt and one message at most, so a person who quotes one in a chat is not meant."""
    if len(messages) > 2 or any(message["role"] == "assistant" for message in messages):
        return False
    texts = [text_of(message.get("content")).lstrip() for message in messages]
    return any(
        text.startswith(start) and mark in text and not _WITH_SOURCES.match(text)
        for text in texts
        for start, mark in _TASKS
    )


def is_temporary(chat_id: str) -> bool:
    """Open WebUI itself keeps nothing of such a chat."""
    return chat_id == "local" or chat_id.startswith(_TEMPORARY)


def as_typed(message: ChatMessage) -> ChatMessage:
    """Without the files and search results that Open WebUI puts before the newest message, and leaves out later."""

    def typed(text: str) -> str:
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
