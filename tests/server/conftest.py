from contextlib import ExitStack

import pytest

from erstwhile import Memory, OpenAIChat
from erstwhile.stores import InMemoryStore
from tests.server.proxy_clients import _shared_proxy, proxy  # noqa: F401
from tests.server.running import Api, on_a_thread


@pytest.fixture
def serve(clock):
    """Starts a server, and gives a client that also has its `memory`."""
    with ExitStack() as running:

        def start(store=None, *, llm=None, embedder=None, clock=clock, **options):
            memory = running.enter_context(Memory(store or InMemoryStore(), embedder=embedder, llm=llm, clock=clock))
            client = running.enter_context(Api(running.enter_context(on_a_thread(memory, **options))))
            client.memory = memory
            client.using = lambda key=None, **headers: running.enter_context(Api(client.url, key, **headers))
            return client

        yield start


@pytest.fixture
def api(serve):
    """With no LLM."""
    return serve()


@pytest.fixture
def chatting(serve, fake_openai):
    """With an LLM, and a buffer flow named f."""
    api = serve(llm=OpenAIChat(fake_openai.url, "house-model", retries=0))
    api.flow(prompt={"template": "Be brief."})
    return api
