import json
import shutil
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flowise import Flowise, IMessage, PredictionData

from erstwhile.server import _streams
from tests.server.running import frames
from tests.services.fake_openai import Answer
from tests.services.processes import wait_until

HERE = Path(__file__).parent
ROW_FIELDS = {
    *("id", "role", "chatflowid", "content", "chatType", "chatId", "sessionId", "memoryType", "createdDate"),
    *("executionId", "execution", "sourceDocuments", "usedTools", "fileAnnotations", "agentReasoning"),
    *("reasonContent", "fileUploads", "artifacts", "action", "leadEmail", "followUpPrompts"),
}


def contents(request):
    return [message["content"] for message in request.messages]


def streamed(api, flow="f", **body):
    return api.post(f"/api/v1/prediction/{flow}", json={"question": "Hi", "streaming": True, **body})


def test_the_default_flow_answers_by_quoting_and_shares_its_people_with_the_library(api):
    api.predict("I live in Stockholm.", "default", overrideConfig={"sessionId": "bob"})

    assert "Stockholm" in api.predict("Where do I live?", "default", overrideConfig={"sessionId": "bob"})["text"]
    assert "Stockholm" not in api.predict("Where do I live?", "default")["text"]
    assert [fact.value for fact in api.memory.user("bob").facts()] == ["Stockholm"]


def test_a_prediction_and_its_rows_have_flowises_shape(chatting):
    reply = chatting.predict("Hi", chatId=None, overrideConfig=None, history=[], uploads=[], unknown=1, sessionId="no")

    chat = str(uuid.UUID(reply["chatId"]))
    question, answer = chatting.rows()
    assert reply == {
        "text": "You said: Hi",
        "question": "Hi",
        "chatId": chat,
        "chatMessageId": answer["id"],
        "isStreamValid": False,
        "sessionId": chat,
        "memoryType": "Buffer Memory",
    }
    assert set(question) == ROW_FIELDS
    assert (question["role"], answer["role"], answer["chatflowid"]) == ("userMessage", "apiMessage", "f")
    assert (answer["chatType"], answer["createdDate"]) == ("EXTERNAL", "2024-02-19T12:00:00.000Z")
    assert chatting.predict("Hi")["chatId"] != chat


def test_a_named_session_spans_chats(chatting, fake_openai):
    for chat in ("c1", "c2"):
        reply = chatting.predict(f"in {chat}", chatId=chat, overrideConfig={"sessionId": "shop-9"})

    assert (reply["chatId"], reply["sessionId"]) == ("c2", "shop-9")
    assert [row["chatId"] for row in chatting.rows(sessionId="shop-9")] == ["c1", "c1", "c2", "c2"]
    assert contents(fake_openai.requests[1]) == ["Be brief.", "in c1", "You said: in c1", "in c2"]
    assert chatting.predict("x", overrideConfig={"sessionId": "s"})["chatId"] == "s"


def test_the_nodes_own_session_serves_only_plain_requests_that_name_none(chatting, fake_openai):
    chatting.flow(options={"sessionId": "shop-9"})

    assert [chatting.predict(text)["sessionId"] for text in ("one", "two")] == ["shop-9"] * 2
    assert "one" in json.dumps(fake_openai.requests[1].messages)
    assert chatting.predict("x", chatId="mine")["sessionId"] == "mine"
    assert dict(frames(streamed(chatting)))["metadata"]["sessionId"] != "shop-9"
    assert len(chatting.rows(sessionId="shop-9")) == 4


def test_a_slow_session_and_a_quick_one_do_not_mix(chatting, fake_openai):
    release = threading.Event()
    fake_openai.script(Answer("Hello Runa", hold=release), "Hello Teo")

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(chatting.predict, "I'm Runa", chatId="a")
        wait_until(lambda: fake_openai.requests)
        chatting.predict("I'm Teo", chatId="b")
        release.set()
        slow.result()

    assert [contents(request)[1:] for request in fake_openai.requests] == [["I'm Runa"], ["I'm Teo"]]
    assert [row["content"] for row in chatting.rows(sessionId="a")] == ["I'm Runa", "Hello Runa"]
    assert [row["content"] for row in chatting.rows(sessionId="b")] == ["I'm Teo", "Hello Teo"]


def test_the_window_holds_the_last_k_exchanges(chatting, fake_openai):
    for k, size in [(0, 0), (1, 2), ("2", 4), (9, 10), ("9", 10), ("", 8), (-1, 0)]:
        # A negative size can't be saved, but a Flowise client may send one.
        saved, sent = ({}, {"k": k}) if k == -1 else ({"k": k}, {})
        chatting.flow("f", "bufferWindowMemory", saved, prompt={"template": "Be brief."}, access={"overrides": ["k"]})
        session = f"s{k!r}"
        earlier = [{"role": ("user", "assistant")[n % 2], "content": f"m{n}"} for n in range(10)]
        chatting.call("POST", "/v1/messages", {"messages": earlier, "conversation": session}, user=session, flow="f")

        chatting.predict("now", chatId=session, overrideConfig=sent)

        assert contents(fake_openai.requests[-1])[1:-1] == [f"m{n}" for n in range(10 - size, 10)]


def test_braces_are_text_except_for_the_one_variable(chatting, fake_openai):
    chatting.flow(prompt={"template": 'Answer as {"ok": true}. {chat_history}'})
    fake_openai.script("fine")
    chatting.predict("use {chat_history}, {0} and }", chatId="s")

    chatting.predict("{x}", chatId="s")

    system, question = contents(fake_openai.requests[1])
    assert system.startswith('Answer as {"ok": true}. <memory>')
    assert system.count("use {chat_history}, {0} and }") == system.count("{chat_history}") == 1
    assert question == "{x}"


def test_given_history_precedes_the_stored_and_is_not_saved(chatting, fake_openai):
    chatting.flow()
    chatting.predict("stored", chatId="s")
    history = [{"role": "userMessage", "content": "q"}, {"type": "apiMessage", "message": "a"}]

    chatting.predict("now", chatId="s", history=history)

    assert contents(fake_openai.requests[1])[1:] == ["q", "a", "stored", "You said: stored", "now"]
    assert len(chatting.rows()) == 4


def test_only_enabled_inputs_are_overridden(chatting, fake_openai):
    config = {"systemMessagePrompt": "Rhyme.", "modelName": {"chatOpenAI_0": "big"}, "basepath": fake_openai.url + "x"}

    assert "systemMessagePrompt" in chatting.predict("a", overrideConfig=config)["notes"][0]
    chatting.flow(access={"overrides": ["systemMessagePrompt", "modelName"]})
    assert chatting.predict("b", overrideConfig=config)["notes"][0].endswith(": basepath.")

    assert [(contents(r)[0], r.body["model"]) for r in fake_openai.requests] == [
        ("Be brief.", "house-model"),
        ("Rhyme.", "big"),
    ]


@pytest.mark.parametrize("by_override", [False, True])
def test_a_session_expires_after_its_ttl(api, clock, by_override):
    api.flow(options={} if by_override else {"sessionTTL": "2"})
    api.predict("I keep bees.", chatId="s", overrideConfig={"sessionTTL": 2} if by_override else None)
    assert len(api.rows(sessionId="s")) == 2

    clock.advance(seconds=3)

    assert api.rows(sessionId="s") == api.items("/v1/conversations", flow="f") == []
    assert api.call("POST", "/v1/search", {"query": "bees"}, user="s", flow="f")["items"] == []
    assert api.items("/v1/facts", user="s", flow="f") == []


def test_images_and_text_files_reach_the_model_from_json_and_from_a_form(chatting, fake_openai):
    fake_openai.respond = lambda _: "Seen."
    image = {"data": "data:image/png;base64,UE5H", "type": "file", "name": "a.png", "mime": "image/png"}
    chatting.predict("Look", chatId="s", uploads=[image])
    files = [("files", ("a.png", b"PNG", "image/png")), ("files", ("a.txt", b"notes", "text/plain"))]
    form = {"question": "Look", "overrideConfig": '{"sessionId": "t"}'}
    assert chatting.post("/api/v1/prediction/f", data=form, files=files).json()["sessionId"] == "t"

    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": image["data"]}}]
    assert contents(fake_openai.requests[0])[-1] == parts
    assert contents(fake_openai.requests[1])[-1] == [*parts, {"type": "text", "text": "a.txt:\nnotes"}]
    assert chatting.rows(sessionId="s")[0]["fileUploads"][0]["data"] == image["data"]


def test_errors_have_flowises_shape_and_statuses(chatting, fake_openai):
    fake_openai.script(Answer("down", status=500))
    for flow, body, status in [
        ("f", '{"question": "Hi"}', 502),
        ("unknown", '{"question": "Hi"}', 404),
        ("not%20an%20id", '{"question": "Hi"}', 400),
        ("", '{"question": "Hi"}', 412),
        ("f", "", 412),
        ("f", "{}", 400),
        ("f", "[1]", 400),
        ("f", '{"question": "Hi", "chatId": 7}', 400),
        ("f", '{"question": "Hi", "overrideConfig": {"sessionId": {"a": "b"}}}', 400),
        ("f", '{"question": "Hi", "overrideConfig": {"sessionId": {}}}', 400),
        ("f", '{"question": "Hi", "overrideConfig": {"sessionTTL": "soon"}}', 400),
    ]:
        response = chatting.post(f"/api/v1/prediction/{flow}", content=body)
        error = response.json()
        assert (response.status_code, body) == (status, body)
        assert error == {"statusCode": status, "success": False, "message": error["message"], "stack": {}}
    assert chatting.rows() == []


def test_a_stream_has_flowises_events_in_order(chatting, fake_openai):
    fake_openai.script("Hello there")

    response = streamed(chatting, chatId="c", streaming="true")

    ids = {"chatId": "c", "sessionId": "c", "chatMessageId": chatting.rows()[1]["id"]}
    start, *tokens, metadata, end = frames(response)
    assert start == ("start", tokens[0][1])
    assert ({name for name, _ in tokens}, "".join(text for _, text in tokens)) == ({"token"}, "Hello there")
    assert metadata == ("metadata", {"question": "Hi", "memoryType": "Buffer Memory", **ids})
    assert end == ("end", "[DONE]")
    headers = [response.headers[name] for name in ("content-type", "cache-control", "x-accel-buffering")]
    assert headers == ["text/event-stream", "no-cache", "no"]


def test_a_failed_stream_stores_nothing(chatting, fake_openai):
    fake_openai.script(Answer("down", status=503), Answer("one two three", cut_after=2))

    assert streamed(chatting).status_code == 502
    assert [name for name, _ in frames(streamed(chatting))][-2:] == ["error", "end"]
    assert chatting.rows() == []


@pytest.mark.parametrize("by_button", [False, True])
def test_a_stream_that_is_left_or_stopped_stops_the_model(chatting, fake_openai, monkeypatch, by_button):
    monkeypatch.setattr(_streams, "HEARTBEAT_SECONDS", 0.02)
    fake_openai.script(Answer("word " * 500, piece_delay=0.1))
    body = {"question": "Hi", "chatId": "a+b", "streaming": True}

    with chatting.stream("POST", "/api/v1/prediction/f", json=body) as response:
        lines = response.iter_lines()
        assert any("token" in line for line in lines)
        assert ":heartbeat" in lines
        if by_button:
            chatting.call("PUT", "/api/v1/chatmessage/abort/f/a+b")
            assert [json.loads(line[5:])["event"] for line in lines if "data:" in line][-2:] == ["abort", "end"]

    assert fake_openai.requests[0].abandoned.wait(10)
    assert chatting.rows() == []


def test_rows_are_filtered_and_ordered(api, clock):
    api.flow()
    for day, (session, chat) in enumerate([("s1", "a"), ("s2", "b"), ("s1", "c")]):
        api.predict(f"q{day}", chatId=chat, overrideConfig={"sessionId": session})
        clock.advance(days=1)

    def questions(**params):
        return [row["content"] for row in api.rows(**params) if row["role"] == "userMessage"]

    assert questions() == questions(chatType='["EXTERNAL"]', page=2, limit=1) == ["q0", "q1", "q2"]
    assert api.rows(order="DESC") == api.rows(sort="desc") == api.rows()[::-1]
    assert questions(sessionId="s1") == ["q0", "q2"]
    assert questions(chatId="c") == ["q2"]
    assert questions(startDate="2024-02-20T12:00:00.000Z", endDate="2024-02-20T13:00:00 01:00") == ["q1"]
    assert questions(endDate="2024-02-20") == ["q0", "q1"]
    assert questions(messageId=api.rows()[2]["id"]) == ["q1"]
    assert questions(feedback="true", page=1, limit=1) == ["q1"]
    for nothing in ({"chatType": "INTERNAL"}, {"memoryType": "Zep"}, {"sessionId": ""}, {"feedbackType": "THUMBS_UP"}):
        assert api.rows(**nothing) == []
    assert api.get("/api/v1/chatmessage/f?startDate=soon").status_code == 400


def test_a_scoped_delete_removes_only_its_session_and_all_that_came_of_it(api):
    api.flow(memory="longTermMemory")
    api.predict("My dentist is Dr Quillfeather.", chatId="s1")
    for text in ("one", "two"):
        api.predict(text, chatId="s2")
    api.call("POST", "/v1/process-pending", flow="f")

    for query in (
        "sessionId=",
        "chatId=",
        "sessionId=%20",
        "sessionId=nobody",
        "chatId=nobody",
        "sessionId=&sessionId=s1",
    ):
        assert api.delete(f"/api/v1/chatmessage/f?{query}").json() == {"raw": [], "affected": 0}
    assert api.delete("/api/v1/chatmessage/f?sessionid=s1").status_code == 400
    assert api.delete("/api/v1/chatmessage/f?sessionId=s1&sort=ASC").json() == {"raw": [], "affected": 2}

    assert len(api.rows(sessionId="s2")) == 4
    assert "Quillfeather" not in api.get("/v1/export/all").text
    assert api.items("/v1/users", flow="f") == ["s2"]
    assert api.call("DELETE", "/v1/user", user="nobody")["messages"] == 0
    assert api.call("DELETE", "/v1/user", user="s2")["messages"] == 4


def test_deleting_one_chat_of_a_session_restores_the_earlier_fact(api, clock):
    for chat, text in [("c1", "I live in Tartu."), ("c2", "I've moved to Ghent."), ("c1", "Thanks.")]:
        api.predict(text, "default", chatId=chat, overrideConfig={"sessionId": "bob"})
        clock.advance(days=1)

    assert api.delete("/api/v1/chatmessage/default?chatId=c2").json()["affected"] == 2

    assert [fact["value"] for fact in api.items("/v1/facts", user="bob")] == ["Tartu"]


def test_a_delete_with_no_filter_takes_the_flows_messages_and_no_others(api):
    api.flow("other", namespace="default")
    api.add("bob", "from the library")
    api.predict("to the default flow", "default", chatId="bob")
    api.predict("to another flow", "other", chatId="ann")

    assert api.delete("/api/v1/chatmessage/default").json()["affected"] == 2

    assert api.texts("bob") == ["from the library"]
    assert len(api.rows("other")) == 2


def test_the_python_sdk_works_plain_and_streamed(chatting, fake_openai):
    client = Flowise(chatting.url, chatting.new_key())
    fake_openai.script("plain", "see data:image and more")
    config = {"sessionId": "s"}

    (plain,) = client.create_prediction(PredictionData("f", "one", config, history=[IMessage("hey", "userMessage")]))
    sent = [json.loads(e) for e in client.create_prediction(PredictionData("f", "two", config, streaming=True))]

    assert plain["text"] == "plain"
    assert "".join(event["data"] for event in sent if event["event"] == "token") == "see data:image and more"
    assert contents(fake_openai.requests[1])[1:] == ["one", "plain", "two"]


@pytest.fixture(scope="module")
def node():
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("Node.js is not installed.")
    if not (HERE / "node_modules" / "flowise-sdk").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=HERE, check=True)
    return "node"


def test_the_javascript_sdk_works_plain_and_streamed(chatting, fake_openai, node):
    fake_openai.script("plain", "a streamed 答え")

    command = [node, "flowise_client.cjs", chatting.url, chatting.new_key()]
    printed = subprocess.run(command, cwd=HERE, capture_output=True, check=True).stdout

    assert json.loads(printed) == {"plain": "plain", "streamed": "a streamed 答え", "session": "s"}
    assert contents(fake_openai.requests[1])[1:] == ["one", "plain", "two"]
