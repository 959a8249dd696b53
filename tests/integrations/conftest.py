import os

import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore

os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


@pytest.fixture
def memory(clock):
    return Memory(InMemoryStore(), embedder=None, llm=None, clock=clock)


@pytest.fixture
def user(memory):
    """Ada, who has said one thing in an earlier conversation."""
    ada = memory.user("ada")
    ada.add("I am allergic to peanuts.", conversation="earlier")
    return ada


@pytest.fixture
def said(user):
    return lambda conversation="chat": [(message.role, message.text) for message in user.history(conversation)]
