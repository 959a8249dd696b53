"""Chat completions, Responses and Anthropic's messages, each through its official client."""

import json
import threading

import anthropic
import httpx
import openai
import pytest

from erstwhile import OpenAIChat
from erstwhile._types import text_of
from erstwhile.testing import ScriptedLLM
from tests.integrations.long_chat import PAST, QUESTIONS, REPLIES, SIZES, check_long_chat
from tests.server.proxy_clients import (
    Anthropic,
    Chat,
    Responses,
    ResponsesByEvent,
    each_api,
    either_way,
    new_memory,
    replied,
    said,
)
from tests.server.running import Api, on_a_thread
from tests.services.fake_openai import Answer, tool_call
from tests.services.processes import wait_until


@each_api
@either_way
def test_a_chat_with_tools_gets_memory_and_is_stored_once(proxy, kind, stream):
    proxy.user.add("I live in Stockholm.", conversation="old")
    calls = [tool_call("weather", {"city": city}, city) for city in ("Oslo", "Rome")]
    proxy.upstream.script(Answer("Let me look.", tool_calls=calls), "Snow and sun.", "You are welcome.")
    client, history = proxy.client(kind), [said("Is it warmer than where I live?")]

    calling = client.ask(history, stream=stream, tools=client.tools)
    history += [*calling.items, *client.results({"Oslo": "I live in a snowdrift.", "Rome": "24"})]
    history += [*client.ask(history, stream=stream, tools=client.tools).items, said("Thanks.")]
    last = client.ask(history, stream=stream)

    assert (calling.calls, last.text) == ([(city, {"city": city}) for city in ("Oslo", "Rome")], "You are welcome.")
    first, second, third = proxy.upstream.requests
    assert (first.path, first.body["tools"]) == (kind.path, list(client.tools))
    assert all("Stockholm" in request.messages[0]["content"] for request in (first, second))
    assert (second.messages[1:], third.messages[1:-1]) == (history[1 : len(second.messages)], history[1:-1])
    # Anthropic caches nothing unless it is asked to.
    assert third.messages[0] == (history[0] if kind is Anthropic else first.messages[0])
    assert proxy.user.id not in json.dumps(first.body)
    assert "snowdrift" not in third.messages[-1]["content"]
    stored = proxy.user.history(proxy.user.conversations()[0].id)
    assert [(message.role, message.text, message.tool_calls) for message in stored] == [
        ("user", "Is it warmer than where I live?", None),
        ("assistant", "Let me look.", calls),
        ("tool", "I live in a snowdrift.", None),
        ("tool", "24", None),
        ("assistant", "Snow and sun.", None),
        ("user", "Thanks.", None),
        ("assistant", "You are welcome.", None),
    ]
    assert [fact.value for fact in proxy.user.facts()] == ["Stockholm"]
    assert kind is Chat or proxy.user.usage().tokens == 3 * 75


@each_api
def test_a_stopped_turn_is_stored_when_the_client_goes_on_from_it(proxy, kind):
    client, history, hold = proxy.client(kind), [], threading.Event()
    for text in ("I work at Brightkiln.", "I live in Tartu."):
        proxy.upstream.script(Answer("Well then, that is news.", hold=hold))
        history.append(said(text))
        history.append(replied(client.first_word(history)))
    assert proxy.texts() == []

    client.ask([*history, said("Go on.")])
    hold.set()

    assert proxy.texts() == [
        "I work at Brightkiln.",
        "Well ",
        "I live in Tartu.",
        "Well ",
        "Go on.",
        "You said: Go on.",
    ]
    assert len(proxy.user.conversations()) == 1


@each_api
@pytest.mark.parametrize("written", [" Tartu.", "You live in Tartu."])
def test_a_prefilled_reply_is_stored_whole_with_its_question(proxy, kind, written):
    proxy.upstream.script(written)

    proxy.client(kind).ask([said("Where do I live?"), replied("You live in")])

    assert proxy.texts() == ["Where do I live?", "You live in Tartu."]


@each_api
@either_way
def test_the_llms_error_codes_pass_through(proxy, kind, stream):
    error = {"type": "invalid_request_error", "code": "context_length_exceeded", "param": "input", "message": "sk-123!"}
    missing = {"type": "not_found_error", "code": "model_not_found", "message": "There is no such model."}
    too_long = {"code": 500, "message": "the request exceeds the available context size"}
    for status, sent, expected in [
        (400, error, (400, error | {"message": "***!"})),
        (404, missing, (404, missing)),
        (500, too_long, (400, too_long | {"code": "context_length_exceeded"})),
    ]:
        proxy.upstream.script(Answer(status=status, raw=json.dumps({"error": sent}).encode()))
        with pytest.raises(kind.error) as raised:
            proxy.client(kind).ask([said("Hi")], stream=stream)
        assert raised.value.status_code == expected[0]
        assert raised.value.response.json()["error"].items() >= expected[1].items()
    assert proxy.texts() == []


@each_api
def test_an_error_within_a_stream_reaches_the_client_and_nothing_is_stored(proxy, kind):
    failure = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy, sk-123."}}
    proxy.upstream.script(Answer(raw=f"event: error\ndata: {json.dumps(failure)}\n\n".encode()))
    proxy.upstream.script(Answer("one two three", cut_after=2, cut_cleanly=True))

    for expected in (r"Busy, \*\*\*", "in the middle"):
        with pytest.raises(kind.error, match=expected):
            proxy.client(kind).ask([said("Hi")], stream=True)
    assert proxy.texts() == []


@each_api
def test_an_api_that_the_llm_lacks_is_named_and_not_tried_again(proxy, kind):
    proxy.upstream.respond = lambda _: Answer("File Not Found", status=404)

    with pytest.raises(kind.error, match=f"does not serve {kind.path.removeprefix('/v1')}"):
        proxy.client(kind, max_retries=2).ask([said("Hi")])
    assert len(proxy.upstream.requests) == 1


def test_a_reply_that_outlasts_the_owners_timeout_costs_one_call(fake_openai):
    fake_openai.respond = lambda _: Answer("Late.", hold=threading.Event())
    assert OpenAIChat(fake_openai.url, "m").proxy_endpoint.timeout > openai.DEFAULT_TIMEOUT.read
    assert OpenAIChat(fake_openai.url, "m", timeout=120).proxy_endpoint.timeout == 120

    with on_a_thread(new_memory(OpenAIChat(fake_openai.url, "m", timeout=0.2))) as url:
        for kind in (Chat, Anthropic):
            with pytest.raises(kind.error, match="sent nothing"):
                kind(url, "bob", max_retries=2).ask([said("Hi")])
    assert len(fake_openai.requests) == 2


def test_a_client_that_gives_up_ends_its_call(proxy):
    proxy.upstream.script(Answer("Late.", hold=threading.Event()))

    with httpx.Client(trust_env=False, verify=False) as client, pytest.raises(httpx.ReadTimeout):
        client.post(f"{proxy.url}/v1/responses", json={"user": proxy.user.id, "input": "Hi"}, timeout=0.5)

    wait_until(lambda: proxy.user.usage().calls)
    assert proxy.texts() == []


@either_way
def test_previous_response_id_continues_its_conversation(proxy, stream):
    proxy.user.add("The gate code word is quillfeather.", conversation="old")
    client = proxy.client(Responses)
    proxy.upstream.script("One.", "Aside.", Answer(None, tool_calls=[tool_call("weather", {})]), "Three.")

    first = client.ask("What is the gate code word?", stream=stream)
    client.ask("Something else.", stream=stream)
    second = client.ask("And the weather?", previous_response_id=first.id, stream=stream)
    client.ask(client.results({"call_1": "-3"}), previous_response_id=second.id, stream=stream)

    *_, asking, answering = proxy.upstream.requests
    assert asking.body["previous_response_id"] == first.id
    assert "What is the gate" not in json.dumps(asking.messages)
    assert answering.messages == client.results({"call_1": "-3"})
    assert [conversation.messages for conversation in proxy.user.conversations()] == [6, 2, 1]


def test_a_history_of_item_references_is_followed(proxy):
    client, history = proxy.client(Responses), []
    for text in ("Hi", "More", "Bye"):
        history.append(said([{"type": "input_text", "text": text}]))
        proxy.upstream.script("ok")
        history += [{"type": "item_reference", "id": item["id"]} for item in client.ask(history).items]

    assert proxy.texts() == ["Hi", "ok", "More", "ok", "Bye", "ok"]
    assert len(proxy.user.conversations()) == 1


@each_api
def test_most_of_a_long_chats_prompts_is_a_stable_prefix(proxy, kind):
    proxy.user.add_many(PAST)
    proxy.upstream.script(*REPLIES)
    with Api(proxy.url) as api:
        memory = {"type": "longTermMemory", "options": SIZES}
        api.call("PUT", "/v1/flows/long", {"namespace": "default", "memory": memory})
    client, history = proxy.client(kind), []
    caching = {"cache_control": {"type": "ephemeral"}} if kind is Anthropic else {}
    for question in QUESTIONS:
        history.append(said(question))
        history += client.ask(history, model="long", extra_body=caching).items

    prompts = [[text_of(message.get("content")) for message in sent.messages] for sent in proxy.upstream.requests]
    check_long_chat(["\n".join(prompt) for prompt in prompts])


@pytest.mark.parametrize("automatic", [False, True])
def test_memory_that_the_next_prompt_lacks_stays_outside_what_anthropic_is_asked_to_cache(proxy, automatic):
    proxy.user.add("I live in Stockholm.")
    cached = {"cache_control": {"type": "ephemeral"}}
    question = {"type": "text", "text": "Where do I live?"}
    headers = {"anthropic-beta": "some-feature", "anthropic-version": "2023-01-01"}
    proxy.user.add("Hello.", conversation="c")  # The client has left this out, so it keeps no history.
    headers["X-Erstwhile-Conversation"] = "c"

    history, options = ([said(question["text"])], cached) if automatic else ([said([question | cached])], {})
    proxy.client(Anthropic).ask(history, extra_headers=headers, extra_body=options)

    (request,) = proxy.upstream.requests
    own, memory = request.messages[0]["content"]
    assert (own, "Stockholm" in memory["text"], "cache_control" in request.body) == (question | cached, True, False)
    del headers["X-Erstwhile-Conversation"]
    assert request.headers.items() >= (headers | {"x-api-key": "sk-123"}).items()


def test_carried_memory_stays_in_place_when_anthropics_mark_moves_on(proxy):
    proxy.user.add("I live in Stockholm.")
    client, cached = proxy.client(Anthropic), {"cache_control": {"type": "ephemeral"}}
    question, thanks = ({"type": "text", "text": text} for text in ("Where do I live?", "Thanks."))

    reply = client.ask([said([question | cached])]).items
    client.ask([said(question["text"]), *reply, said([thanks | cached])])

    (memory, marked), later = (request.messages[0]["content"] for request in proxy.upstream.requests)
    assert ("Stockholm" in memory["text"], marked, later) == (True, question | cached, [memory, question])


def count_with(client, **options):
    history = [said("Where do I live?")]
    if isinstance(client, Anthropic):
        return client.sdk.messages.count_tokens(model="default", messages=history, **options).input_tokens
    return client.sdk.responses.input_tokens.count(model="default", input=history, **options).input_tokens


@pytest.mark.parametrize(
    ("kind", "path"), [(Anthropic, "/v1/messages/count_tokens"), (Responses, "/v1/responses/input_tokens")]
)
def test_tokens_are_counted_by_the_llm_with_the_memory_that_the_request_would_get(proxy, kind, path):
    proxy.user.add("I live in Stockholm.")
    proxy.upstream.script(*[Answer(raw=b'{"input_tokens": 41}')] * 2, Answer("Slow down, sk-123.", status=429))
    client, named = proxy.client(kind), {"X-Erstwhile-User": proxy.user.id}

    assert (count_with(client), count_with(client, extra_headers=named)) == (41, 41)
    with pytest.raises(kind.error, match=r"Slow down, \*\*\*"):
        count_with(client)

    plain, remembering, _ = proxy.upstream.requests
    assert (plain.path, plain.body["model"], len(plain.body)) == (path, "house-model", 2)
    assert (plain.messages, "Stockholm" in remembering.messages[0]["content"]) == ([said("Where do I live?")], True)
    assert (proxy.texts(), proxy.user.usage().calls) == (["I live in Stockholm."], 0)


@pytest.fixture(scope="module")
def quoting():
    with on_a_thread(memory := new_memory(), admin_key="the-admin-key-of-this-test") as url:
        yield url, memory


@each_api
@either_way
def test_with_no_llm_each_api_quotes_memory(quoting, kind, stream):
    url, memory = quoting
    client = kind(url, f"{kind.__name__} {stream}", "the-admin-key-of-this-test")
    history = [said("I live in Stockholm.")]
    history += [*client.ask(history, stream=stream).items, said("Where do I live?")]

    assert "Stockholm" in client.ask(history, stream=stream).text
    assert [conversation.messages for conversation in memory.user(client.user).conversations()] == [4]


@pytest.mark.parametrize("kind", [Anthropic, Responses])
def test_with_no_llm_tokens_are_estimated_even_for_a_key_that_only_reads(quoting, kind):
    url, memory = quoting
    memory.user("counted").add("I live in Stockholm.")
    client = kind(url, None, memory.create_key(namespace="default", read_only=True)[1])

    assert 0 < count_with(client) < count_with(client, extra_headers={"X-Erstwhile-User": "counted"})


def test_each_api_needs_the_key_and_refuses_in_its_own_shape(quoting):
    with pytest.raises(openai.AuthenticationError):
        Responses(quoting[0], "bob").ask("Hi")
    with pytest.raises(anthropic.AuthenticationError) as raised:
        Anthropic(quoting[0], "bob").ask([said("Hi")])
    assert (raised.value.body["type"], raised.value.body["error"]["type"]) == ("error", "authentication_error")


def test_a_function_is_given_the_turns_before_a_previous_response():
    llm = ScriptedLLM(["Noted.", "Blue."])
    with on_a_thread(new_memory(llm)) as url:
        bob, ann = Responses(url, "bob"), Responses(url, "ann")
        first = bob.ask("Think of blue.", stream=True)

        assert bob.ask("Which colour?", previous_response_id=first.id).text == "Blue."
        with pytest.raises(openai.BadRequestError) as raised:
            ann.ask("Which colour?", previous_response_id=first.id)
    assert "Think of blue." in llm.calls[1].text
    assert raised.value.code == "previous_response_not_found"


def test_a_model_can_be_looked_up(proxy):
    models = proxy.client().sdk.models
    assert models.retrieve("default").id == "default"
    with pytest.raises(
        openai.NotFoundError,
    ) as raised:
        models.retrieve("some/other")
    assert raised.value.code == "model_not_found"
    models = proxy.client(Anthropic).sdk.models
    assert models.retrieve("default") in list(models.list())
    with pytest.raises(anthropic.NotFoundError):
        models.retrieve("other")


@pytest.mark.parametrize("kind", [Chat, ResponsesByEvent, Anthropic])
def test_each_api_reaches_a_real_llama_server(llama_url, kind):
    memory = new_memory(OpenAIChat(llama_url, "local", temperature=0))
    bob, history, texts = memory.user("bob"), [], []
    with on_a_thread(memory) as url:
        client = kind(url, "bob")
        for text, stream in (("My dog is Rex.", False), ("Say hi.", True)):
            history.append(said(text))
            reply = client.ask(history, stream=stream, limit=3)
            history += reply.items
            texts += [text, reply.text.strip()]

    assert [message.text for message in bob.history()] == texts
    assert (len(bob.conversations()), bob.usage().calls) == (1, 2)
