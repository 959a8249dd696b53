"""Whatever is passed for a public argument, the call works or raises one of our own errors."""

import inspect
import io
from datetime import date, datetime, timedelta

import pytest

import erstwhile
from erstwhile import Agent, ErstwhileError, Memory, Retention, User
from erstwhile.stores import InMemoryStore, copy_store

ODD = [
    *(None, True, -1, 0, 10**400, 1.5, float("nan"), b"x", "", "\0", "\ud800", object(), int),
    *([], [None], [[]], {}, {1: 2}, {"a": None}, {"a"}, date(2024, 1, 1), datetime.min, timedelta.max),  # noqa: DTZ901
]
CHAT = b'[{"role": "user", "content": "Hello"}]'


def _memory():
    memory = Memory(InMemoryStore(), embedder=None)
    memory.user("bob").add("I keep bees.", id="m")
    return memory


def _usual(name, memory):
    """A fit value for a required argument."""
    makers = {
        "store": InMemoryStore,
        "target": InMemoryStore,
        "memory": lambda: memory,
        "agents": lambda: [Agent(name, memory=memory) for name in ("Ann", "Ben")],
        "file": io.BytesIO,
        "source": lambda: io.BytesIO(CHAT),
        "messages": list,
        "retention": Retention,
        "base_url": lambda: "http://127.0.0.1:1/v1",
    }
    return makers.get(name, lambda: "m")()


def _methods(kind, make):
    names = [name for name, _ in inspect.getmembers(kind, inspect.isfunction) if not name.startswith("_")]
    return {f"{kind.__name__}.{name}": lambda memory, name=name: getattr(make(memory), name) for name in names}


def _used_memory(**options):
    options = {"store": InMemoryStore(), "embedder": None} | options
    with Memory(**options) as memory:
        memory.user("bob").add("I keep bees.")


_used_memory.__signature__ = inspect.signature(Memory)
PLAIN = "Agent Buffer Category LongTerm OpenAIChat OpenAIEmbedder Summary SummaryBuffer Window converse"
CALLS = {
    **_methods(Memory, lambda memory: memory),
    **_methods(User, lambda memory: memory.user("bob")),
    **_methods(Agent, lambda memory: Agent("Ann", memory=memory)),
    **{name: lambda _, name=name: getattr(erstwhile, name) for name in PLAIN.split()},
    "Memory": lambda _: _used_memory,
    "copy_store": lambda _: copy_store,
}


@pytest.mark.parametrize("name", CALLS)
def test_an_odd_argument_raises_no_foreign_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ERSTWHILE_EMBEDDER", "none")
    memory = _memory()
    call = CALLS[name](memory)
    parameters = inspect.signature(call).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    foreign = {}
    for parameter in parameters:
        for value in ODD:
            # Each of these is a fit value that does what it says.
            if (parameter.name, value) in (("turns", 10**400), ("progress", int)):
                continue
            arguments = {needed: _usual(needed, memory) for needed in required}
            if name == "copy_store":
                arguments["source"] = memory._runtime.journal.store
            try:
                call(**arguments | {parameter.name: value})
            except ErstwhileError:
                pass
            except Exception as error:  # noqa: BLE001
                foreign[f"{parameter.name}={value!r:.20}"] = repr(error)[:60]
    assert foreign == {}
