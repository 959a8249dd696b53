"""Every way to erase a message reaches the copy that a flow gave to Zep."""

import asyncio
import json
import threading

import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from erstwhile import Memory, OpenAIChat, Retention, StoreError
from erstwhile._cli import main
from erstwhile._ops import background
from erstwhile.integrations import mem0
from erstwhile.zep import ZepCloud, ZepServer
from tests.services import zep_stand_in


@pytest.fixture(params=["ZepMemory", "ZepMemoryCloud"])
def api(serve, fake_openai, monkeypatch, tmp_path, request):
    """Bob has said "apple" in the conversation a, and "banana" in b, through the default flow."""
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_ZEP", zep_stand_in.API_KEY)
    monkeypatch.setenv("ERSTWHILE_EMBEDDER", "none")
    fake_openai.respond = lambda _: "Fine."
    with zep_stand_in.Zep() as zep:
        api = serve(tmp_path / "default.db", llm=OpenAIChat(fake_openai.url, "model", retries=0))
        api.options = {"baseURL": zep.url if request.param == "ZepMemory" else zep.cloud_url, "credential": "zep"}
        api.type, api.zep = request.param, zep
        api.client = ZepServer if api.type == "ZepMemory" else ZepCloud
        api.flow("default", api.type, api.options)
        for conversation, text in (("a", "apple"), ("b", "banana")):
            api.call("POST", "/v1/chat", {"text": text, "conversation": conversation}, user="bob")
        api.apple = api.memory.user("bob").history("a")[0].id
        yield api


def in_zep(api):
    held = json.dumps([api.zep.sessions, api.zep.messages])
    return [word for word in ("apple", "banana", "cherry") if word in held]


def command(*arguments):
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0


def through_mcp(api, memory):
    async def forget():
        async with (
            httpx2.AsyncClient(headers={"X-Erstwhile-User": "bob"}, trust_env=False) as http,
            Client(streamable_http_client(f"{api.url}/mcp", http_client=http)) as client,
        ):
            assert not (await client.call_tool("forget", {"kind": "message", "id": api.apple})).is_error

    asyncio.run(forget())


def through_the_worker(api, memory):
    memory.set_retention(Retention(max_messages=2))
    background.apply_retention(threading.Event(), [memory._runtime])


def through_mem0(api, memory):
    memories = mem0.Memory(memory)
    memories.delete(memories.get_all(user_id="bob")["results"][0]["id"])


WAYS = {
    "message": lambda api, memory: memory.user("bob").forget_message(api.apple),
    "conversation": lambda api, memory: memory.user("bob").forget_conversation("a"),
    "prune": lambda api, memory: memory.prune(Retention(max_messages=2)),
    "command": lambda api, memory: command("forget", "-u", "bob", "--message", api.apple),
    "rest": lambda api, memory: api.call("DELETE", "/v1/message", user="bob", id=api.apple),
    "mcp": through_mcp,
    "worker": through_the_worker,
    "mem0": through_mem0,
}


@pytest.mark.parametrize("way", WAYS)
def test_the_erased_message_leaves_zep_and_the_rest_stays(api, way):
    assert in_zep(api) == ["apple", "banana"]

    with Memory() as memory:
        WAYS[way](api, memory)

    assert in_zep(api) == ["banana"]


def test_another_flow_that_shares_the_session_keeps_its_messages(api):
    api.flow("other", api.type, api.options)
    api.call("POST", "/v1/chat", {"text": "cherry"}, user="bob", flow="other")

    api.memory.user("bob").forget_message(api.apple)

    assert in_zep(api) == ["banana", "cherry"]


def test_while_zep_refuses_nothing_is_erased_and_the_call_can_be_repeated(api, monkeypatch):
    bob = api.memory.user("bob")
    with monkeypatch.context() as patch:
        patch.delenv("ERSTWHILE_CREDENTIAL_ZEP")
        assert not bob.forget_message("unknown")
        with pytest.raises(StoreError, match="flows release"):
            bob.forget_message(api.apple)

    assert bob.forget_message(api.apple).messages == 1
    assert in_zep(api) == ["banana"]


def test_repeating_the_call_gives_zep_the_rest_that_it_did_not_take(api, monkeypatch):
    def refuse(*_):
        raise StoreError("Zep is full.")

    bob = api.memory.user("bob")
    with monkeypatch.context() as patch:
        patch.setattr(api.client, "add", refuse)
        with pytest.raises(StoreError, match="did not take back"):
            bob.forget_message(api.apple)
    assert in_zep(api) == []

    bob.forget_message(api.apple)

    assert in_zep(api) == ["banana"]


def test_two_erasures_at_once_do_not_send_back_each_others_messages(api, monkeypatch):
    bob, others = api.memory.user("bob"), ["b"]

    def add_late(self, session, messages, add=api.client.add):
        if others:
            bob.forget_conversation(others.pop())
        add(self, session, messages)

    monkeypatch.setattr(api.client, "add", add_late)
    bob.forget_conversation("a")

    assert in_zep(api) == []
