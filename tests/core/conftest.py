import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore


@pytest.fixture
def memory(clock):
    with Memory(InMemoryStore(), embedder=None, clock=clock) as memory:
        yield memory


@pytest.fixture
def bob(memory):
    return memory.user("bob")
