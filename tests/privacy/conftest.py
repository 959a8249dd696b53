import pytest

from erstwhile import Agent, Memory
from erstwhile._tools import TOOLS
from erstwhile.integrations import mem0
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def open_memory(store, clock):
    return lambda **options: Memory(store, clock=clock, **{"embedder": None, "llm": None} | options)


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def bob(memory):
    return memory.user("bob")


@pytest.fixture
def shown(open_memory, clock):
    """All that a model could be shown for a request of Bob's in a new conversation, by each way out."""

    def gather(request, **options):
        clock.advance(hours=1)
        memory, llm = open_memory(**options), ScriptedLLM(lambda _: "Fine.")
        memory.process_pending()
        bob, tools = memory.user("bob"), {tool.name: tool for tool in TOOLS}
        found = {
            "context": bob.context(request, conversation="elsewhere").text,
            "context of nothing": bob.context("").text,
            "summary": getattr(bob.summary(), "text", ""),
            "recall tool": tools["recall"].run(bob, {"query": request}),
            "facts tool": tools["facts"].run(bob, {"history": True}),
            "mem0": str(mem0.Memory(memory).search(request, user_id="bob", threshold=0)),
            "agent": str([found.hit.message.text for found in Agent("Al", memory=memory).recall(request)]),
            "quoted answer": bob.chat(request, conversation="quoting").text,
        }
        open_memory(llm=llm, **options).user("bob").chat(request, conversation="asking")
        for conversation in ("quoting", "asking"):
            bob.forget_conversation(conversation)
        return found | {"prompt": llm.calls[0].text}

    return gather


@pytest.fixture
def leaks(shown):
    return lambda words, request, **options: [way for way, text in shown(request, **options).items() if words in text]
