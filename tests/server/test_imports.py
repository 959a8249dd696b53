"""Undoing imports over HTTP, and what Flowise's flows bring with them."""

import json
import re

import pytest

from erstwhile import Memory
from tests.formats.samples import FLOWISE_ROWS
from tests.server.running import Api, events, on_a_thread
from tests.server.test_flows import node

CHAT = "03/04/2025, 21:05 - Runa: Hello\n03/04/2025, 21:06 - Teo: Hi\n"


@pytest.fixture(scope="module")
def api():
    with Memory(":memory:", embedder=None) as memory, on_a_thread(memory) as url, Api(url) as api:
        yield api


def test_an_import_is_listed_redone_and_undone(api):
    first = api.post("/v1/import?user=bob&name=WhatsApp Chat with Teo.txt", content=CHAT).json()
    (listed,) = api.call("GET", "/v1/imports", user="bob")
    assert (listed["id"], listed["messages"], listed["title"]) == (first["id"], 2, "Teo")

    redone = api.post("/v1/import?user=bob&redo=true&me=Runa", content=CHAT).json()
    assert api.post(f"/v1/import?user=bob&replaces={first['id']}", content=CHAT).status_code == 404

    assert (redone["replaced"], redone["messages"]) == (2, 2)
    assert api.call("DELETE", "/v1/import", user="ada", id=redone["id"])["messages"] == 0
    assert api.call("DELETE", "/v1/import", user="bob", id=redone["id"])["messages"] == 2
    assert api.call("GET", "/v1/imports", user="bob") == []


def test_an_import_into_many_users_is_undone_only_when_all_are_asked_for(serve):
    api = serve()
    id = api.call("POST", "/v1/import/flowise", FLOWISE_ROWS)["id"]
    assert api.delete(f"/v1/import?id={id}").status_code == 400
    assert api.delete(f"/v1/import?id={id}&all_users=true&user=s1").status_code == 400
    admin = api.using(api.call("POST", "/v1/keys", {"scope": "admin"})["key"])
    own = api.using(admin.call("POST", "/v1/keys", {"scope": "user", "user": "s1"})["key"])

    assert own.delete(f"/v1/import?id={id}&all_users=true").status_code == 403
    assert own.call("DELETE", "/v1/import", id=id)["messages"] == 4
    assert admin.call("DELETE", "/v1/import", id=id, all_users=True)["messages"] == 1


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("import?user=a", CHAT, 'use the order "month first"'),
        ("import?user=a&day_first=false", CHAT.replace("03/", "13/"), 'the order "month first" does not fit'),
        ("import?user=a", "Wann;Was\n1;2\n", 'with the columns option for "content"'),
        ("import?user=a&format=csv", "Wann;Was\n1;2\n", "the columns option"),
        ("import?user=a", '{"said": "Hi"}', "the columns option"),
        ("import?user=a", "Wann,message\n1,Hi\n", 'the columns option for "at"'),
        ("import?user=a", "time,message\n2025-01-01 10:00 CST,Hi\n", "the time zone option"),
        ("import?user=a", "role,message\nuser,Café\n".encode("cp1252"), "the encoding option"),
        ("import?user=a&encoding=ascii", "role,message\nuser,Café\n", "the encoding option"),
        ("import?user=a&columns=[1]", CHAT, "each field to a header"),
        ("import/flowise?user=a", CHAT, "not from Flowise"),
        ("restore?restore_erased=false", CHAT, "the user option"),
    ],
)
def test_no_answer_names_a_flag_or_a_call(api, path, body, words):
    plain = api.post(f"/v1/{path}&dry_run=true", content=body)
    streamed = api.post(f"/v1/{path}&dry_run=true&stream=true", content=body)
    last = events(streamed)[-1][1] if streamed.status_code == 200 else streamed.json()
    for said in (json.dumps(plain.json()), json.dumps(last)):
        assert json.dumps(words)[1:-1] in said
        assert not re.search(r"--\w|Python|Memory\.|`", said)


def link(name):
    return f"{{{{{name}_0.data.instance}}}}"


def imported(api, nodes, edges=()):
    drawn = [{"source": f"{source}_0", "target": f"{target}_0"} for source, target in edges]
    return api.call("POST", "/v1/flows/f/import", {"nodes": nodes, "edges": drawn}, dry_run=True)


@pytest.mark.parametrize("by_edges", [True, False])
def test_connected_nodes_are_taken_and_loose_ones_named(api, by_edges):
    wiring = {} if by_edges else {"model": link("chatOpenAI"), "memory": link("conversationSummaryMemory")}
    nodes = [
        node("bufferWindowMemory", "Memory", k=1),
        node("chatPromptTemplate", "Prompts", systemMessagePrompt="A draft."),
        node("chatOllama", "Chat Models", modelName="for-summaries"),
        node("conversationSummaryMemory", "Memory", model=link("chatOllama")),
        node("chatOpenAI", "Chat Models", modelName="for-answers"),
        node("toolAgent", "Agents", systemMessage="You sell {{kilns}}.", **wiring),
    ]
    edges = [("chatOpenAI", "toolAgent"), ("conversationSummaryMemory", "toolAgent")] * by_edges

    result = imported(api, nodes, edges)

    flow = result["flow"]
    assert (flow["memory"]["type"], flow["model"]["name"]) == ("conversationSummaryMemory", "for-answers")
    assert flow["prompt"]["template"] == "You sell {kilns}."
    loose = [one["name"] for one in result["unsupported"] if "not connected" in one["reason"]]
    assert loose == ["bufferWindowMemory", "chatPromptTemplate"]


def test_a_loose_memory_does_not_stand_in_for_a_connected_one_that_cannot_run(api):
    nodes = [node("bufferMemory", "Memory"), node("mem0", "Memory"), node("conversationChain", memory=link("mem0"))]
    assert imported(api, nodes)["flow"]["memory"]["type"] == "longTermMemory"


@pytest.mark.parametrize(
    ("human", "ending"),
    [
        ("{input}", "You translate into Dutch."),
        ("Be formal with: {sentence}", "like this:\n\nBe formal with: [the user's latest message]"),
    ],
)
def test_a_prompt_template_brings_its_values_and_the_users_part(api, human, ending):
    values = json.dumps({"language": "Dutch", "sentence": "{{question}}"})
    texts = {"systemMessagePrompt": "You translate into {language}.", "humanMessagePrompt": human}
    nodes = [
        node("toolAgent", systemMessage="Overruled.", chatPromptTemplate=link("chatPromptTemplate")),
        node("chatPromptTemplate", promptValues=values, **texts),
    ]
    template = imported(api, nodes)["flow"]["prompt"]["template"]
    assert template.startswith("You translate into Dutch.")
    assert template.endswith(ending)


@pytest.mark.parametrize("prefix", ["llm", "agent"])
def test_an_agent_flows_messages_lose_their_html(api, prefix):
    def variable(name):
        return f'<span class="variable" data-type="mention" data-id="{name}">{{{{ {name} }}}}</span>'

    messages = [
        {
            "role": "system",
            "content": f"<p>Sell <strong>A &amp; B</strong>.</p><ul><li><p>To {variable('$vars.who')}</p></li></ul>",
        },
        {"role": "developer", "content": "<rules>Be brief.</rules>"},
        {"role": "user", "content": f"<p>In French: {variable('question')}</p>"},
    ]
    inputs = {f"{prefix}Model": "chatOpenAI", f"{prefix}Messages": messages}
    draft = node("llmAgentflow", llmModel="chatOpenAI") | {"id": "draft"}
    nodes = [draft, node("startAgentflow"), node(f"{prefix}Agentflow", **inputs)]

    result = imported(api, nodes, [("startAgentflow", f"{prefix}Agentflow")])

    template = result["flow"]["prompt"]["template"]
    assert template.startswith("Sell **A & B**.\n\n- To {{ $vars.who }}\n\n<rules>Be brief.</rules>\n\n")
    assert template.endswith("In French: [the user's latest message]")
    assert any("{{ $vars.who }}" in note for note in result["notes"])
    assert [one["id"] for one in result["unsupported"]] == ["draft"]
