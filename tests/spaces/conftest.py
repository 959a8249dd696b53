import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def memory(store, clock):
    """Dana and Lee are in the space acme, where she instructs."""
    return with_members(Memory(store, embedder=None, extractor=SentenceExtractor(), clock=clock))


@pytest.fixture
def modelled(clock):
    """The same, with the shipped extractor."""
    return with_members(Memory(InMemoryStore(), embedder=None, clock=clock))


def with_members(memory):
    memory.user("dana").join("acme", instructs=True)
    memory.user("lee").join("acme")
    return memory
