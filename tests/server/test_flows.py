import json
import threading
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from erstwhile import Memory, OpenAIChat, Unavailable, WorkReport
from erstwhile._cli import main
from erstwhile._ops import background
from erstwhile.server import _worker
from tests.services import zep_stand_in
from tests.services.fake_openai import FakeOpenAI
from tests.services.fixtures import shared
from tests.services.processes import free_port, fresh_name, wait_until


def contents(request):
    return [message["content"] for message in request.messages]


def node(name, category="", **inputs):
    data = {"id": f"{name}_0", "name": name, "label": name.title(), "category": category, "inputs": inputs}
    return {"id": f"{name}_0", "position": {"x": 1, "y": 2}, "type": "customNode", "data": data}


def redis_node():
    url = shared("redis").fresh_url()
    return "RedisBackedChatMemory", {}, url, url


def mongodb_node():
    url, name = shared("mongodb").url, fresh_name()
    ours = urlsplit(url)._replace(path="/shop").geturl()
    options = {"databaseName": "shop", "collectionName": name}
    return "MongoDBAtlasChatMemory", options, url, f"{ours}{'&' if '?' in ours else '?'}prefix={name}"


def dynamodb_node():
    server, table = shared("dynamodb"), fresh_name()
    options = {"tableName": table, "region": "eu-north-1"}
    return "DynamoDBChatMemory", options, f"endpoint=http://127.0.0.1:{server.port}", server.table_url(table)


def upstash_node():
    url = shared("upstash").url
    address = urlsplit(url)
    return "upstashRedisBackedChatMemory", {"baseURL": f"http://127.0.0.1:{address.port}"}, address.password, url


@pytest.fixture
def zep(monkeypatch):
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_ZEP", zep_stand_in.API_KEY)
    with zep_stand_in.Zep() as running:
        yield running


def test_nodes_have_flowises_labels_and_defaults(api):
    nodes = {found["type"]: found for found in api.items("/v1/nodes")}

    def defaults(type):
        return {option["name"]: option["default"] for option in nodes[type]["options"]}

    assert nodes["RedisBackedChatMemory"]["label"] == "Redis-Backed Chat Memory"
    assert defaults("bufferWindowMemory").items() >= {"k": 4, "sessionId": "", "memoryKey": "chat_history"}.items()
    assert defaults("conversationSummaryBufferMemory")["maxTokenLimit"] == 2000
    assert defaults("ZepMemory").items() >= {"k": 10, "aiPrefix": "ai", "humanPrefix": "human"}.items()


def test_a_flow_comes_back_filled_in_and_can_be_sent_again(api):
    saved = api.flow("Shop-1", "bufferWindowMemory", {"k": "2", "sessionId": ""}, canvas={"x": [1.5, None]})

    assert (saved["namespace"], saved["memory"]["options"]["k"]) == ("default/flows/Shop-1", 2)
    assert api.call("PUT", "/v1/flows/Shop-1", saved) == api.call("GET", "/v1/flows/Shop-1") == saved
    api.predict("Hi", "Shop-1")
    assert api.call("DELETE", "/v1/flows/Shop-1", erase=True)["messages"] == 2
    assert api.send_json("DELETE", "/v1/flows/default", erase=True).status_code == 409
    api.call("DELETE", "/v1/flows/default")
    assert [flow["id"] for flow in api.items("/v1/flows")] == ["default"]


def test_a_wrong_flow_is_explained_and_a_secret_is_never_kept_or_echoed(api):
    for body, words in [
        ({"memory": {"type": "mem0"}}, "no memory of that type"),
        ({"memory": {"type": "bufferWindowMemory", "options": {"k": "many"}}}, "k: Input should be a valid integer"),
        ({"memory": {"type": "bufferMemory", "options": {"k": 1}}}, "has no option 'k'"),
        ({"memory": {"type": "upstashRedisBackedChatMemory"}}, "baseURL: It is missing"),
        ({"model": {"temperature": 3}}, "model.temperature: Input should be less than or equal to 2"),
        ({"model": {"max_tokens": True}}, "model.max_tokens: It must be a number"),
        ({"model": {"url": "llm.example"}}, "starts with http://"),
        ({"prompt": {"style": "plain"}}, "'sections' or 'numbered'"),
        ({"model": {"credential": "sk-hunter2"}}, "never the secret"),
        ({"model": {"url": "https://me:hunter2@llm.example"}}, "no password"),
        ({"model": {"api_key": "hunter2"}}, "has no option 'api_key'"),
        ({"access": {"allowed_origins": ["shop.example/chat"]}}, "An origin has no path"),
        ({"access": {"overrides": ["baseURL"]}}, "access.overrides"),
    ]:
        response = api.put("/v1/flows/f", json=body)
        assert (response.status_code, words in response.text, "hunter2" in response.text) == (400, True, False)
    assert api.get("/v1/flows/f").status_code == 404


def test_a_flows_model_gets_its_own_credential_and_never_the_servers(serve, fake_openai, monkeypatch):
    api = serve(llm=OpenAIChat(fake_openai.url, "house-model", api_key="house-key"))
    with FakeOpenAI() as theirs:
        model = {"url": theirs.url, "name": "big", "temperature": "0.5"}
        assert "ERSTWHILE_CREDENTIAL_SHOP" in api.flow(model=model | {"credential": "shop"})["warnings"][0]
        assert api.post("/api/v1/prediction/f", json={"question": "Hi"}).status_code == 502
        monkeypatch.setenv("ERSTWHILE_CREDENTIAL_SHOP", "shop-key")
        api.predict("Hi")
        assert api.call("POST", "/v1/connection-test", {"model": model})["ok"]
        api.flow("tuned", model={"temperature": 1})
        api.predict("Hi", "tuned")

    assert [request.headers.get("authorization") for request in theirs.requests] == ["Bearer shop-key", None]
    assert (theirs.requests[0].body["model"], theirs.requests[0].body["temperature"]) == ("big", 0.5)
    assert fake_openai.requests[0].headers["authorization"] == "Bearer house-key"
    assert api.items("/v1/credentials") == ["shop"]
    assert not any("-key" in api.get(path).text for path in ("/v1/flows", "/v1/backup", "/v1/credentials"))


@pytest.mark.parametrize(
    ("memory", "options"),
    [("conversationSummaryMemory", {}), ("conversationSummaryBufferMemory", {"maxTokenLimit": 30})],
)
def test_summary_nodes_keep_an_early_turn_in_view(api, memory, options):
    api.flow(memory=memory, options=options)
    for text in ["I adopted a tortoise named Ferdinand.", "Fine.", "Go on.", "Right."]:
        reply = api.call("POST", "/v1/chat", {"text": text}, user="bob", flow="f")

    assert "summary" in [source["kind"] for source in reply["context"]["sources"]]
    assert "Ferdinand" in reply["prompt"][0]["content"]


@pytest.mark.parametrize("make", [redis_node, mongodb_node, dynamodb_node, upstash_node])
def test_a_store_node_keeps_messages_in_its_store_and_erasure_reaches_them(chatting, fake_openai, monkeypatch, make):
    type, options, credential, store = make()
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_DB", credential)
    flow = chatting.flow(memory=type, options=options | {"credential": "db"}, prompt={"template": "Be brief."})
    assert chatting.call("POST", "/v1/connection-test", {"memory": flow["memory"]})["ok"]

    for session, text in [("s1", "one"), ("s1", "two"), ("s2", "other")]:
        chatting.predict(text, chatId=session)

    assert contents(fake_openai.requests[1])[1:] == ["one", "You said: one", "two"]
    assert chatting.memory.namespaces() == []
    with Memory(store, namespace=flow["namespace"], embedder=None) as direct:
        assert len(direct.user("s1").history()) == 4
        assert chatting.delete("/api/v1/chatmessage/f?sessionId=s2").json()["affected"] == 2
        assert list(direct.users()) == ["s1"]
        assert chatting.call("DELETE", "/v1/user", user="s1")["messages"] == 4
        assert list(direct.users()) == []


def test_redis_window_size_counts_the_latest_messages(chatting, fake_openai, redis_url, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    chatting.flow(memory="RedisBackedChatMemory", options={"windowSize": "2"}, prompt={"template": "Be brief."})

    for text in ("one", "two", "three"):
        chatting.predict(text, chatId="s")

    assert contents(fake_openai.requests[2])[1:] == ["two", "You said: two", "three"]


@pytest.fixture
def in_redis(api, redis_url, monkeypatch):
    """The flow f's memory in Redis, where Ann and Bob have each had one turn."""
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    flow = api.flow(memory="RedisBackedChatMemory")
    for user in ("ann", "bob"):
        api.predict("I keep bees.", chatId=user)
    with Memory(redis_url, namespace=flow["namespace"], embedder=None) as direct:
        yield direct


def test_a_store_that_never_answered_gives_503_and_holds_no_erasure_up(api, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", f"redis://:hunter22@127.0.0.1:{free_port()}?timeout=0.2")
    flow = api.flow(memory="RedisBackedChatMemory")
    api.add("bob", "hello")

    tested = api.post("/v1/connection-test", json={"memory": flow["memory"]})
    predicted = api.post("/api/v1/prediction/f", json={"question": "Hi"})

    assert (tested.json()["ok"], predicted.status_code) == (False, 503)
    assert "hunter22" not in tested.text + predicted.text
    assert api.call("DELETE", "/v1/user", user="bob")["messages"] == 1


def test_erasure_says_which_store_it_could_not_reach_and_can_be_repeated(api, in_redis, monkeypatch):
    api.add("bob", "hello")
    with monkeypatch.context() as down:
        down.setenv("ERSTWHILE_CREDENTIAL_REDIS", f"redis://:hunter22@127.0.0.1:{free_port()}?timeout=0.2")
        failed = api.delete("/v1/user?user=bob")
        down.delenv("ERSTWHILE_CREDENTIAL_REDIS")
        with pytest.raises(Unavailable, match="ERSTWHILE_CREDENTIAL_REDIS"):
            api.memory.forget_user("bob")

    assert (failed.status_code, "except in the flow store" in failed.text) == (503, True)
    assert "hunter22" not in failed.text
    assert api.texts("bob") == []
    assert api.call("DELETE", "/v1/user", user="bob")["messages"] == 2
    assert list(in_redis.users()) == ["ann"]


def test_erasure_reaches_a_store_that_its_flow_has_left(api, in_redis):
    api.flow(memory="bufferMemory")
    assert api.call("DELETE", "/v1/user", user="ann")["messages"] == 2

    api.call("DELETE", "/v1/flows/f")
    assert api.memory.forget_user("bob").messages == 2
    assert list(in_redis.users()) == []


def test_deleting_a_flow_can_erase_its_users_in_each_store_that_it_has_used(api, in_redis):
    api.flow(memory="bufferMemory")
    api.predict("I row.", chatId="cy")
    api.add("ann", "Said elsewhere.")
    api.flow("inner", namespace="default/flows/f/inner")
    assert api.delete("/v1/flows/f?erase=true").status_code == 409
    api.call("DELETE", "/v1/flows/inner")

    assert api.call("DELETE", "/v1/flows/f", erase=True)["messages"] == 6

    assert (list(in_redis.users()), api.items("/v1/users", namespace="default/flows/f")) == ([], [])
    assert api.texts("ann") == ["Said elsewhere."]
    assert api.delete("/v1/flows/f").status_code == 404


def test_a_store_that_is_gone_for_good_is_released_from_the_command_line(serve, tmp_path, redis_url, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--store", str(tmp_path / "memory.db")])

    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    api = serve(tmp_path / "memory.db")
    api.flow(memory="RedisBackedChatMemory")
    api.predict("I keep bees.", chatId="bob")
    listed = run("flows", "stores", "--json").stdout
    assert redis_url not in listed
    (store,) = json.loads(listed)
    assert store["flows"] == ["f"]
    monkeypatch.delenv("ERSTWHILE_CREDENTIAL_REDIS")

    assert store["id"] in api.delete("/v1/user?user=bob").text
    assert [run("flows", "release", store["id"]).exit_code for _ in range(2)] == [0, 1]
    assert api.delete("/v1/user?user=bob").status_code == 200


def test_process_pending_reaches_the_namespaces_below_in_any_store(api, in_redis):
    api.call("POST", "/v1/messages", {"content": "I row on Sundays."}, user="cy", namespace="default/boats")
    api.call("POST", "/v1/messages", {"content": "I row on Sundays."}, user="cy", namespace="other")

    assert api.call("POST", "/v1/process-pending")["failures"] == []

    places = [("ann", {"flow": "f"}), ("cy", {"namespace": "default/boats"}), ("cy", {"namespace": "other"})]
    assert [api.call("GET", "/v1/summary", user=user, **at)["lags"] for user, at in places] == [False, False, True]


@pytest.mark.parametrize("type", ["ZepMemory", "ZepMemoryCloud"])
def test_zep_gives_the_history_and_is_reached_by_every_erasure(chatting, fake_openai, zep, type):
    options = {"baseURL": zep.url if type == "ZepMemory" else zep.cloud_url, "credential": "zep", "k": 2}
    chatting.flow(memory=type, options=options)

    def in_zep():
        return json.dumps([zep.sessions, zep.messages])

    for chat, text in [("a", "apple"), ("b", "banana"), ("c", "cherry")]:
        chatting.predict(text, chatId=chat, overrideConfig={"sessionId": "s"})
    assert contents(fake_openai.requests[2])[1:] == ["banana", "You said: banana", "cherry"]

    chatting.call("DELETE", "/api/v1/chatmessage/f", chatId="a")
    assert ("apple" in in_zep(), "banana" in in_zep()) == (False, True)
    zep.failures += [500] * 2
    assert chatting.post("/api/v1/prediction/f", json={"question": "damson", "chatId": "s"}).status_code == 503
    assert len(chatting.rows()) == 4
    zep.failures.clear()
    chatting.flow(memory="bufferMemory")
    chatting.memory.forget_user("s")
    assert "banana" not in in_zep()


def test_zep_takes_no_ttl_since_it_could_not_keep_to_one(api):
    memory = {"type": "ZepMemory", "options": {"sessionTTL": 60}}

    assert "no option 'sessionTTL'" in api.put("/v1/flows/f", json={"memory": memory}).text


def test_the_worker_uses_each_flows_own_model(serve, fake_openai, monkeypatch):
    monkeypatch.setattr(_worker, "INTERVAL_SECONDS", 0.02)
    fake_openai.respond = lambda _: '{"facts": []}'
    api = serve(worker=True, clock=None)
    api.flow(memory="longTermMemory", model={"url": fake_openai.url})
    old = {"at": "2024-01-01"}

    api.call("POST", "/v1/messages", {"messages": [{"content": "I keep bees.", **old}] * 40}, user="ann")
    api.call("POST", "/v1/messages", {"messages": [{"content": "I keep hens.", **old}] * 40}, user="bob", flow="f")

    wait_until(lambda: fake_openai.requests and api.call("GET", "/v1/summary", user="ann")["text"], seconds=20)
    assert "bees" not in json.dumps([request.messages for request in fake_openai.requests])


def test_users_are_counted_while_the_worker_is_in_a_long_pass(serve, monkeypatch):
    working, counted = threading.Event(), threading.Event()

    def long_pass(runtime, *, stopped, **options):
        working.set()
        wait_until(stopped, seconds=60)
        return WorkReport()

    monkeypatch.setattr(_worker, "INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(background, "COUNT_SECONDS", 0.02)
    monkeypatch.setattr(background, "process_one", long_pass)
    monkeypatch.setattr(background, "count", lambda stop, runtime: working.is_set() and counted.set())
    serve(worker=True).call("POST", "/v1/messages", {"content": "I keep bees."}, user="ann")

    assert counted.wait(30)


def test_a_flow_whose_memory_uses_no_facts_pays_for_none(serve, fake_openai):
    fake_openai.respond = lambda _: '{"facts": []}'
    api = serve()
    for flow, memory in (("buffer", "bufferMemory"), ("long", "longTermMemory")):
        api.call("PUT", f"/v1/flows/{flow}", {"memory": {"type": memory}, "model": {"url": fake_openai.url}})
        api.call("POST", "/v1/messages", {"content": f"I keep {flow} hives."}, user="bob", flow=flow)
    api.call("POST", "/v1/process-pending")

    (asked,) = [json.dumps(request.messages) for request in fake_openai.requests if "response_format" in request.body]
    assert "long hives" in asked


def test_a_chatflow_is_imported_under_its_id_and_what_cannot_run_is_named(chatting, fake_openai):
    id = "0c7d1f0e-5a51-4b6e-9d55-6f2f4f1f7a10"
    nodes = [
        node("chatOpenAI", modelName="gpt-x", temperature="0.9", maxTokens="", basepath=fake_openai.url, stop="END"),
        node("bufferWindowMemory", "Memory", k="1", sessionId="", memoryKey="chat_history"),
        node("conversationChain", model="{{chatOpenAI_0.data.instance}}", systemMessagePrompt='Say {{"a": 1}}.'),
        node("calculator", "Tools"),
        node("mem0", "Memory"),
        node("bufferMemory", "Memory"),
        "junk",
    ]
    path, exported = f"/v1/flows/{id}/import", {"nodes": nodes, "edges": []}
    assert chatting.call("POST", path, exported, dry_run=True)["flow"]["id"] == id
    assert chatting.get(f"/v1/flows/{id}").status_code == 404

    imported = chatting.call("POST", path, exported)

    assert [found["name"] for found in imported["unsupported"]] == ["calculator", "mem0", "bufferMemory", "unknown"]
    assert any("left out: stop" in note for note in imported["notes"])
    assert imported["flow"]["canvas"]["positions"]["memory"] == {"x": 1, "y": 2}
    for text in ("one", "two", "three"):
        assert chatting.predict(text, id, chatId="s")["memoryType"] == "Buffer Window Memory"
    assert contents(fake_openai.requests[2]) == ['Say {"a": 1}.', "two", "You said: two", "three"]
    assert (fake_openai.requests[2].body["model"], fake_openai.requests[2].body["temperature"]) == ("gpt-x", 0.9)
    other = {"name": "New", "flowData": json.dumps({"nodes": nodes[1:]})}
    assert chatting.post(path, json=exported).status_code == 200
    assert chatting.post(path, json=other).status_code == 409
    assert chatting.call("POST", path, other, replace=True)["flow"]["name"] == "New"


def test_an_agent_flows_llm_node_brings_its_memory(api):
    llm = node(
        "llmAgentflow",
        llmModel="chatOpenAI",
        llmModelConfig={"modelName": "gpt-x"},
        llmMessages=[{"role": "system", "content": "Be brief."}],
        llmEnableMemory=True,
        llmMemoryType="windowSize",
        llmMemoryWindowSize="",
    )

    flow = api.call("POST", "/v1/flows/a/import", {"nodes": [llm]})["flow"]

    assert (flow["memory"]["options"]["k"], flow["model"]["name"]) == (20, "gpt-x")
    assert flow["prompt"]["template"] == "Be brief."


def test_imported_flowise_chats_carry_on(chatting, fake_openai):
    row = {"chatflowid": "old", "sessionId": "s", "chatId": "s", "createdDate": "2024-01-01T00:00:00.000Z"}
    rows = [row | {"role": "userMessage", "content": "hello"}, row | {"role": "apiMessage", "content": "hi"}]

    assert chatting.call("POST", "/v1/import/flowise", rows, flow="f")["messages"] == 2
    chatting.predict("again", chatId="s")

    assert contents(fake_openai.requests[0])[1:] == ["hello", "hi", "again"]
    assert len(chatting.rows()) == 4
