import asyncio
import json
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from starlette.applications import Starlette
from starlette.routing import Route

from erstwhile import Memory
from erstwhile._mcp import serve_http
from erstwhile.stores import InMemoryStore
from tests.services.processes import free_port

MODES = ["auto", "legacy"]


@pytest.fixture(scope="module")
def served():
    memory, port, started = Memory(InMemoryStore(), embedder=None), free_port(), threading.Event()

    class App:
        async def __call__(self, scope, receive, send):
            await serve_http(memory.user(dict(scope["headers"])[b"x-test-user"].decode()), scope, receive, send)

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            await super().startup(sockets)
            started.set()

    server = Server(uvicorn.Config(Starlette(routes=[Route("/mcp", App())]), port=port, log_level="warning"))
    thread = threading.Thread(target=server.run)
    thread.start()
    assert started.wait(30)
    yield memory, f"http://127.0.0.1:{port}/mcp"
    server.should_exit = True
    thread.join()


@asynccontextmanager
async def connected(url, user, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"x-test-user": user}, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def use_every_tool(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == [
        "remember",
        "recall",
        "facts",
        "edit_block",
        "end_fact",
        "forget",
        "context",
    ]
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["recall", "facts", "context"]
    await call(client, "remember", text="I live in Oslo.")
    cat = (await call(client, "remember", text="I have a cat named Miso."))["remembered"]
    assert (await call(client, "recall", query="What is my cat's name?"))["facts"][0]["id"] == cat["id"]
    assert "Oslo" in (await call(client, "context", task="Where do I live?"))["context"]
    await call(client, "edit_block", name="style", new="Be brief.")
    await call(client, "edit_block", name="style", old="brief", new="kind")
    assert await call(client, "forget", kind="fact", id=cat["id"]) == {"erased": {"facts": 1}}
    known = await call(client, "facts")
    assert [fact["text"] for fact in known["facts"]] == ["I live in Oslo."]
    assert known["blocks"][0]["text"] == "Be kind."


def command(store):
    return ["-m", "erstwhile", "mcp", "--store", str(store), "--user", "ada", "--embedder", "none"]


@pytest.mark.parametrize("mode", MODES)
def test_the_command_serves_the_configured_user(tmp_path, mode):
    async def session():
        started = StdioServerParameters(command=sys.executable, args=command(tmp_path / "m.db"))
        async with Client(started, mode=mode) as client:
            await use_every_tool(client)

    asyncio.run(session())
    with Memory(tmp_path / "m.db", embedder=None) as memory:
        assert list(memory.users()) == ["ada"]
        assert memory.user("ada").facts()[0].value == "Oslo"


def test_standard_output_holds_the_protocol_alone_and_the_command_ends_with_its_input(tmp_path):
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    arguments = [sys.executable, *command(tmp_path / "m.db")]
    done = subprocess.run(arguments, input=request + "\n", capture_output=True, text=True, check=True)
    assert [json.loads(line)["result"]["serverInfo"]["name"] for line in done.stdout.splitlines()] == ["erstwhile"]


@pytest.mark.parametrize("mode", MODES)
def test_every_tool_works_over_http(served, mode):
    async def session():
        async with connected(served[1], f"user-{mode}", mode) as client:
            await use_every_tool(client)

    asyncio.run(session())


def test_concurrent_clients_each_reach_their_own_user(served):
    memory, url = served

    async def session(name):
        async with connected(url, name) as client:
            await call(client, "remember", text=f"My name is {name}.")
            return [fact["text"] for fact in (await call(client, "facts"))["facts"]]

    async def together():
        return await asyncio.gather(*map(session, names))

    names = ["Ines", "Omar", "Petra", "Yusuf"]
    assert asyncio.run(together()) == [[f"My name is {name}."] for name in names]
    assert len(memory.user("Omar").facts()) == 1


def test_an_argument_cannot_name_another_user_or_their_data(served):
    memory, url = served
    secret = memory.user("bob").add("My locker code is 4417.")

    async def session():
        async with connected(url, "eve") as client:
            named = await client.call_tool("recall", {"query": "locker code", "user": "bob"})
            assert named.is_error
            assert "takes no 'user'" in named.content[0].text
            assert (await client.call_tool("forget", {"kind": "message", "id": secret.id})).is_error
            with pytest.raises(MCPError, match="no such tool"):
                await client.call_tool("forget_user", {})

    asyncio.run(session())
    assert memory.user("bob").message(secret.id)


def test_text_that_utf8_cannot_hold_is_still_recalled(served):
    memory, url = served
    memory.user("half").add("The parcel came \ud83d with a \x00 dent.")

    async def session():
        async with connected(url, "half") as client:
            return await call(client, "recall", query="parcel")

    assert asyncio.run(session())["messages"][0]["text"] == "The parcel came \ufffd with a \x00 dent."
