import pytest

from erstwhile import Memory
from tests.formats.samples import as_bytes


@pytest.fixture
def memory():
    with Memory(":memory:", embedder=None) as memory:
        yield memory


@pytest.fixture
def user(memory):
    return memory.user("runa")


@pytest.fixture
def save(tmp_path):
    def save(content, name="export"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return path

    return save


@pytest.fixture
def stored(user):
    """A user's messages, in the order written."""

    def stored(whose=user):
        messages = [message for outline in whose.conversations() for message in whose.history(outline.id)]
        return sorted(messages, key=lambda message: message.sequence)

    return stored


@pytest.fixture
def load(user, save, stored):
    """Import some content, and give the messages that the user then has."""

    def load(content, name="export", **options):
        load.report = user.import_file(save(content, name), **options)
        return stored()

    return load
