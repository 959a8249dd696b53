"""Flowise's chats, which cut across its sessions."""

from erstwhile._journal.census.asking import with_chat
from erstwhile._journal.census.counting import chat_of
from erstwhile._runtime import Runtime

__all__ = ["chat_of", "users_in"]


def users_in(runtime: Runtime, chat: str) -> list[str]:
    """All who have a message of the chat, and perhaps a few who have none."""
    found = filter(None, map(runtime.journal.named, with_chat(runtime.journal, chat)))
    return list(dict.fromkeys(partition.user for partition in found if partition.space is None))
