import pytest

from erstwhile import Memory
from erstwhile.testing import SentenceExtractor
from tests.facts.helpers import day
from tests.facts.scripted import Script


@pytest.fixture
def memory(tmp_path, clock):
    with Memory(tmp_path / "memory.db", embedder=None, clock=clock) as opened:
        yield opened


@pytest.fixture
def user(memory):
    return memory.user("runa")


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def open_memory(tmp_path, script, clock):
    opened = []

    def open_one(**options):
        options = {"embedder": None, "extractor": SentenceExtractor(), "summarize_every": 0, "clock": clock} | options
        opened.append(Memory(tmp_path / "memory.db", llm=script.llm, **options))
        return opened[-1]

    yield open_one
    for memory in opened:
        memory.close()


@pytest.fixture
def say(memory, user):
    """Each in a conversation of its own, a day after the last."""

    def add(text, after=None):
        number = len(user.conversations()) + 1
        where = {"conversation": f"c{number}", "at": day(f"2024-01-{number:02d}")}
        if after:
            user.add(after, role="assistant", **where)
        message = user.add(text, **where)
        assert not memory.process_pending().failures
        return message

    return add
