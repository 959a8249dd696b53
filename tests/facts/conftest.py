import pytest

from erstwhile import Memory


@pytest.fixture
def memory(tmp_path, clock):
    with Memory(tmp_path / "memory.db", embedder=None, clock=clock) as opened:
        yield opened


@pytest.fixture
def user(memory):
    return memory.user("runa")
