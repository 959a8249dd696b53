"""Spaces through REST, the proxy, MCP, the commands and the adapters."""

import asyncio
import json

import pytest
from click.testing import CliRunner

from erstwhile import Memory, NotAllowed
from erstwhile._cli import main
from erstwhile._ops import spaces
from erstwhile._runtime import runtime_of
from erstwhile.integrations.spaces import with_spaces
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from erstwhile.testing._conformance.base import everything
from tests.server.running import Api, mcp_client, on_a_thread
from tests.spaces.conftest import with_members


@pytest.fixture
def served(store):
    llm = ScriptedLLM(lambda _: "Noted, in private.")
    memory = with_members(Memory(store, embedder=None, extractor=SentenceExtractor(), llm=llm))
    with on_a_thread(memory) as url, Api(url, memory.create_key()[1]) as admin:
        admin.memory, admin.llm = memory, llm
        admin.key_of = lambda user, **options: memory.create_key(namespace="default", user=user, **options)[1]
        yield admin


def test_a_users_key_reaches_only_their_spaces_with_only_their_rights(served):
    served.call("PUT", "/v1/space/member", {"instructs": True}, space="club", user="dana")
    served.call("POST", "/v1/messages", {"content": "I keep quillfish."}, space="club", user="dana")
    hers = served.call("POST", "/v1/messages", {"content": "I keep bees."}, space="acme", user="dana")["items"][0]
    assert (hers["space"], hers["author"]) == ("acme", "dana")
    with Api(served.url, served.key_of("lee")) as lee:
        assert lee.items("/v1/spaces") == ["acme"]
        assert [fact["author"] for fact in lee.items("/v1/facts", space="acme")] == ["dana"]
        assert "bees" in lee.call("POST", "/v1/context", {"query": "Who keeps bees?"})["text"]
        assert lee.call("POST", "/v1/context", {"query": "Who keeps bees?", "speaker": "sam"})["text"] == ""
        assert lee.call("POST", "/v1/search", {"query": "bees", "spaces": []})["items"] == []
        for method, path, body, query in [
            ("PUT", "/v1/space/member", {}, {"space": "club"}),
            ("PUT", "/v1/space/member", {"instructs": True}, {"space": "acme"}),
            ("DELETE", "/v1/space/member", None, {"space": "acme", "user": "dana"}),
            ("DELETE", "/v1/space", None, {"space": "acme"}),
            ("DELETE", "/v1/message", None, {"space": "acme", "id": hers["id"]}),
            ("POST", "/v1/messages", {"content": "Gone soon.", "ttl": 1}, {"space": "acme"}),
            ("POST", "/v1/prune", {"retention": {"max_messages": 0}}, {"space": "acme"}),
            ("PUT", "/v1/retention", {"max_messages": 0}, {"space": "acme"}),
            ("POST", "/v1/search", {"query": "quillfish", "spaces": ["club"]}, {}),
            ("POST", "/v1/chat", {"text": "Hello."}, {"space": "club"}),
        ]:
            assert lee.send_json(method, path, body, **query).status_code == 403, path
        assert lee.send_json("DELETE", "/v1/user", space="acme").status_code == 400

        required = {"id": "x", "query": "quillfish"}
        for path, methods in served.call("GET", "/openapi.json")["paths"].items():
            names = {each["name"]: each["required"] for each in methods.get("get", {}).get("parameters", ())}
            if "space" in names:
                query = {name: value for name, value in required.items() if names.get(name)}
                assert lee.send_json("GET", path, space="club", **query).status_code == 403, path
        lee.call("DELETE", "/v1/space/member", space="acme")
        assert lee.send_json("GET", "/v1/history", space="acme").status_code == 403


def test_a_read_only_key_changes_nothing_and_the_audit_record_names_the_space(served, store):
    with Api(served.url, served.memory.create_key(read_only=True)[1]) as reader:
        assert [member["user"] for member in reader.items("/v1/space/members", space="acme")] == ["dana", "lee"]
        for method, path in (("PUT", "/v1/space/member"), ("DELETE", "/v1/space/member"), ("DELETE", "/v1/space")):
            assert reader.send_json(method, path, space="acme", user="lee").status_code == 403
    for user in ("dana", "lee"):
        served.call("PUT", "/v1/space/member", space="quillclub", user=user)
        served.call("POST", "/v1/messages", {"content": "Hi."}, {"Idempotency-Key": "k"}, space="quillclub", user=user)
    assert [one["messages"] for one in served.items("/v1/conversations", space="quillclub")] == [2]
    served.call("DELETE", "/v1/space/member", space="quillclub", user="lee")
    assert [(e["effect"], e["action"], e["space"]) for e in served.items("/v1/audit", user="lee")] == [
        ("changed", "leave", "quillclub"),
        ("added", "add", "quillclub"),
        ("changed", "join", "quillclub"),
    ]
    served.call("DELETE", "/v1/space", space="quillclub")
    latest = served.items("/v1/audit", space="quillclub")[0]
    assert (latest["effect"], latest["space"], latest["counts"]["messages"]) == ("erased", None, 2)
    assert b"quill" not in everything(store)


def test_the_proxy_shares_only_the_newest_question_and_follows_an_edit(served):
    def ask(user, texts, **headers):
        messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        headers = {f"X-Erstwhile-{name}": value for name, value in headers.items()}
        return served.send_json("POST", "/v1/chat/completions", {"messages": messages, "user": user}, headers)

    acme, earlier = served.memory.space("acme"), ["I have a private worry.", "Noted, in private."]
    ask("dana", earlier[:1], Conversation="c")
    for animal in ("goats", "bees"):
        assert ask("dana", [*earlier, f"I keep {animal}."], Space="acme", Conversation="c", History="whole").is_success
    assert [message.text for message in acme.history()] == ["I keep goats.", "I keep bees."]
    assert [fact.text for fact in acme.facts()] == ["I keep bees"]
    for headers, is_shown in (({}, True), ({"Spaces": "acme"}, True), ({"Spaces": ""}, False)):
        ask("lee", ["Who has a hive?"], Store="false", **headers)
        assert ("I keep bees" in served.llm.calls[-1].text) == is_shown
    assert ask("sam", ["Hello."], Space="acme").status_code == 403


def test_mcp_tools_say_which_memory_they_write_to(served):
    memory = served.memory
    memory.space("acme").add_fact("Use pnpm.", category="instructions")
    memory.user("lee").join("other")
    memory.user("lee").add("I keep quillfish.", space="other")

    async def talk():
        async with mcp_client(served.url, served.key_of("lee"), **{"X-Erstwhile-Space": "acme"}) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            assert (await client.call_tool("remember", {"text": "I keep goats."})).is_error
            await call("remember", text="I keep bees.", where="space")
            await call("remember", text="I keep secrets.", where="personal")
            return await call("recall", query="What do I keep?"), (await call("context", task="Add lodash"))["context"]

    recalled, context = asyncio.run(talk())
    found = {(fact["text"], fact.get("space")) for fact in recalled["facts"]}
    assert (found, recalled["messages"]) == ({("I keep bees.", "acme"), ("I keep secrets.", None)}, [])
    assert "Use pnpm." in context.partition("A record of the past")[0]
    assert "quillfish" not in context
    assert [entry.space for entry in memory.audit(user="lee")] == [None, "acme"]


def test_the_mcp_command_begins_a_new_space_and_joins_no_other(memory):
    spaces.enter(runtime_of(memory.user("sam")), "new")
    assert memory.user("sam").spaces() == ["new"]
    with pytest.raises(NotAllowed):
        spaces.enter(runtime_of(memory.user("sam")), "acme")


def test_the_commands(monkeypatch, tmp_path):
    def run(*arguments, code=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    monkeypatch.setenv("ERSTWHILE_EMBEDDER", "none")
    assert "must join" in run("add", "Hello.", "-u", "dana", "--space", "acme", code=1)
    run("spaces", "join", "acme", "-u", "dana", "--instructs")
    run("spaces", "join", "acme", "-u", "lee")
    run("add", "I keep bees.", "-u", "dana", "--space", "acme")
    assert run("spaces", "list") == run("spaces", "list", "-u", "lee") == "acme\n"
    assert "in the space acme" in run("search", "bees", "-u", "lee")
    assert "bees" not in run("context", "Who keeps bees?", "-u", "lee", "--spaces", "")
    assert json.loads(run("history", "--space", "acme", "--json"))[0]["author"] == "dana"
    assert "must join" in run("mcp", "-u", "sam", "--space", "acme", code=1)
    run("export", str(tmp_path / "acme.jsonl"), "--space", "acme")
    run("forget", "--space", "acme", "-u", "lee", "--all", code=2)
    assert "1 message" in run("forget", "--space", "acme", "--all")
    run("import", str(tmp_path / "acme.jsonl"), "--restore-erased")
    run("spaces", "leave", "acme", "-u", "lee")
    assert json.loads(run("spaces", "members", "acme", "--json")) == [{"user": "dana", "instructs": True}]


def test_an_adapter_reads_the_spaces_that_it_is_given_and_shares_only_the_question(memory):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart
    from pydantic_ai.models.function import FunctionModel

    from erstwhile.integrations.pydantic_ai import ErstwhileMemory

    def prompt_for(user, text):
        def answer(messages, _):
            seen.append(str(messages))
            return ModelResponse(parts=[TextPart("A private reply.")])

        seen = []
        Agent(FunctionModel(answer), capabilities=[ErstwhileMemory(user, conversation=text)]).run_sync(text)
        return seen[0]

    prompt_for(with_spaces(memory.user("dana"), share_with="acme"), "I keep bees.")
    assert [message.text for message in memory.space("acme").history()] == ["I keep bees."]
    assert "I keep bees" not in prompt_for(with_spaces(memory.user("lee"), []), "Any hives?")
    assert "I keep bees" in prompt_for(memory.user("lee"), "Who keeps bees?")


@pytest.mark.parametrize("erased", ["the source", "the questions"])
def test_an_opening_that_is_copied_for_a_second_chat_keeps_its_marks_and_goes_with_what_it_quotes(
    memory, store, erased
):
    dana = memory.user("dana")
    source = dana.add("I keep quillfish.")
    opening = "What fish do I keep?" if erased == "the source" else "I breed quillbats."
    with on_a_thread(memory) as url, Api(url, memory.create_key()[1]) as api:

        def ask(*texts, **headers):
            messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
            answer = api.call("POST", "/v1/chat/completions", {"messages": messages, "user": "dana"}, headers)
            return answer["choices"][0]["message"]["content"]

        reply, _ = (ask(opening, **{"X-Erstwhile-Space": "acme"}) for _ in range(2))
        assert "quill" in reply
        for text in ("Thanks.", "Goodbye."):
            ask(opening, reply, text)
    questions = [message for message in dana.history() if message.text == opening]
    assert [message.metadata.get("remember") for message in questions] == [False, False]

    if erased == "the source":
        dana.forget_message(source.id)
    else:
        for left, question in zip((1, 0), reversed(questions), strict=True):
            dana.forget_message(question.id)
            assert sum(message.text == reply for message in dana.history()) == left

    assert (b"quillfish" if erased == "the source" else b"quillbat") not in everything(store)
