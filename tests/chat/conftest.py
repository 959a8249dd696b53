import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def open_memory(store, clock):
    """Each call is like a new process on the same store."""
    return lambda llm=None, **options: Memory(store, llm=llm, clock=clock, **{"embedder": None} | options)
