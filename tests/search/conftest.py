import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore


def _user(embedder, clock):
    with Memory(InMemoryStore(), embedder=embedder, clock=clock) as memory:
        yield memory.user("bob")


@pytest.fixture
def by_words(clock):
    yield from _user(None, clock)


@pytest.fixture
def by_meaning(clock):
    yield from _user("default", clock)


@pytest.fixture(params=[None, "default"], ids=["words", "words and meaning"])
def user(request, clock):
    yield from _user(request.param, clock)
