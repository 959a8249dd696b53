import io
import json

import openai
import pytest

from erstwhile import OpenAIChat, Retention
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM
from erstwhile.testing._conformance.base import everything
from tests.services.fake_openai import Answer, tool_call

TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]


def client_for(api, key="anything"):
    return openai.OpenAI(base_url=f"{api.url}/v1", api_key=key, max_retries=0)


def ask(client, messages, *, stream=False, user="bob", model="gpt-x", **options):
    """The reply, as a client would add it to its history."""
    if not stream:
        reply = client.chat.completions.create(model=model, messages=messages, user=user, **options)
        return reply.choices[0].message.model_dump(exclude_none=True)
    with client.chat.completions.stream(model=model, messages=messages, user=user, **options) as chunks:
        message = chunks.get_final_completion().choices[0].message
    calls = [tool_call(c.function.name, json.loads(c.function.arguments), c.id) for c in message.tool_calls or ()]
    return {"role": "assistant", "content": message.content} | ({"tool_calls": calls} if calls else {})


def said(text):
    return {"role": "user", "content": text}


@pytest.fixture
def client(chatting):
    with client_for(chatting) as opened:
        yield opened


def test_memory_joins_the_newest_user_message_and_the_rest_passes_through(chatting, client, fake_openai):
    chatting.add("bob", "I live in Stockholm.")
    messages = [{"role": "system", "content": "Be brief."}, said("Where do I live?")]

    ask(client, messages, temperature=0.25, seed=7)
    ask(client, messages, user="ann")

    for_bob, for_ann = (request.body for request in fake_openai.requests)
    system, question = for_bob["messages"]
    assert system == messages[0]
    assert question["content"].startswith("<memory>")
    assert question["content"].endswith("</memory>\n\nWhere do I live?")
    assert "Stockholm" in question["content"]
    assert for_bob | {"messages": None} == {"model": "gpt-x", "temperature": 0.25, "seed": 7, "messages": None}
    assert for_ann["messages"] == messages


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kept", [100, 3])
def test_each_turn_of_a_resent_history_is_stored_once(chatting, client, fake_openai, stream, kept):
    fake_openai.respond = lambda _: "ok"
    history = []

    for text in ["My locker is B14.", "yes", "and?", "yes", "no"]:
        history.append(said(text))
        history.append(ask(client, history[-kept:], stream=stream))

    assert chatting.texts("bob") == [message["content"] for message in history]
    assert len(chatting.items("/v1/conversations", user="bob")) == 1


def test_what_the_client_sends_is_not_repeated_as_memory(client, fake_openai):
    history = [said("The code word is quillfeather.")]
    fake_openai.script("Noted.")
    history += [ask(client, history), said("What is the code word?")]

    ask(client, history)

    assert "Earlier messages" not in json.dumps(fake_openai.requests[1].messages)
    assert "This conversation" not in json.dumps(fake_openai.requests[1].messages)


def test_a_repeated_request_stores_its_question_once_but_a_repeated_word_twice(chatting, client, fake_openai, clock):
    fake_openai.script("a", "b", "b", "c", "ok", "ok", "ok")
    history = [said("one")]
    history += [ask(client, history), said("two")]
    for _ in range(3):
        ask(client, history)
    ask(client, [said("yes")])
    clock.advance(hours=2)
    ask(client, [said("yes")])
    ask(client, [said("yes")], extra_headers={"x-stainless-retry-count": "1"})

    assert chatting.texts("bob") == ["one", "a", "two", "b", "c", "yes", "ok", "yes", "ok"]


def test_a_reply_is_not_stored_when_what_it_drew_on_is_erased_meanwhile(chatting, fake_openai):
    source = chatting.add("bob", "My dentist is Dr Quillfeather.")

    def erase_then_answer(_):
        chatting.memory.user("bob").forget_message(source["id"])
        return "It is Dr Quillfeather."

    fake_openai.respond = erase_then_answer
    body = {"user": "bob", "messages": [{"role": "user", "content": "Who is my dentist?"}]}

    assert chatting.post("/v1/chat/completions", json=body).status_code == 409
    assert chatting.texts("bob") == []
    assert chatting.call("GET", "/v1/usage", user="bob")["calls"] == 1


def test_a_resent_history_does_not_bring_back_what_was_erased(chatting, client, fake_openai):
    fake_openai.respond = lambda _: "ok"
    history = [said("My dentist is Dr Quillfeather.")]
    history += [ask(client, history), said("Thanks.")]
    chatting.call("DELETE", "/v1/user", user="bob")

    ask(client, history)

    assert chatting.texts("bob") == ["Thanks.", "ok"]


@pytest.mark.parametrize("erase", ["message", "conversation", "user"])
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("opening", [[], ["Hello."]])
def test_regenerating_a_turn_does_not_bring_back_its_erased_message(chatting, client, opening, named, erase):
    bob, history = chatting.memory.user("bob"), []
    options = {"extra_headers": {"X-Erstwhile-Conversation": "c"} if named else {}}
    for text in [*opening, "My dentist is Dr Quillfeather."]:
        history.append(said(text))
        history.append(ask(client, history, **options))
    question, reply = bob.history(last=2)
    if erase == "message":
        bob.forget_message(question.id)
        bob.forget_message(reply.id)
    elif erase == "conversation":
        bob.forget_conversation(question.conversation)
    else:
        chatting.memory.forget_user("bob")
    left = bob.history()

    again = client.chat.completions.with_raw_response.create(model="x", messages=history[:-1], user="bob", **options)

    assert "Quillfeather" in again.parse().choices[0].message.content
    assert again.headers["X-Erstwhile-Not-Stored"] == "erased"
    assert bob.history() == left
    assert erase != "user" or chatting.items("/v1/users") == []


def test_the_tombstones_of_an_erased_users_turns_go_into_an_export_and_join_those_of_the_new_store(serve):
    old, new, texts = serve(InMemoryStore()), serve(InMemoryStore()), ["My dentist is Dr Quillfeather.", "I row."]
    for api, text in zip((old, new), texts, strict=True):
        with client_for(api) as client:
            ask(client, [said(text)])
        api.memory.forget_user("bob")
    old.memory.export(file := io.BytesIO())

    new.memory.restore(io.BytesIO(file.getvalue()))

    with client_for(new) as client:
        for text in texts:
            ask(client, [said(text)])
    assert new.items("/v1/users") == []


def test_the_tombstones_of_an_erased_users_turns_hold_no_words_and_go_after_a_month(serve, clock):
    api = serve(store := InMemoryStore())
    with client_for(api) as client:
        for _ in range(2):
            ask(client, [said("My dentist is Dr Quillfeather.")])
            api.memory.forget_user("bob")
            api.memory.prune()
        assert "documents/last-turns" in store.partitions()
        assert b"quillfeather" not in everything(store)
        clock.advance(days=31)
        api.memory.prune()
        assert "documents/last-turns" not in store.partitions()

        ask(client, [said("My dentist is Dr Quillfeather.")])

    assert "My dentist is Dr Quillfeather." in api.texts("bob")


def test_erased_words_can_be_said_again_later_or_elsewhere(chatting, client):
    bob, history = chatting.memory.user("bob"), []
    for text in ("Hello.", "yes", "Go on."):
        history.append(said(text))
        history.append(ask(client, history))
    bob.forget_message(bob.history()[2].id)

    ask(client, [*history, said("yes")])
    ask(client, [said("yes")], extra_headers={"X-Erstwhile-Conversation": "other"})

    assert chatting.texts("bob").count("yes") == 2


def test_an_opening_that_retention_took_can_be_said_again(chatting, client):
    ask(client, [said("Good morning.")])
    chatting.memory.prune(Retention(max_messages=0))

    ask(client, [said("Good morning.")])

    assert "Good morning." in chatting.texts("bob")


@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_pass_through_and_are_stored(chatting, client, fake_openai, stream):
    call = tool_call("weather", {"city": "Oslo"})
    fake_openai.script(Answer(None, tool_calls=[call]), "Snow.")
    history = [said("Weather?")]

    history.append(ask(client, history, stream=stream, tools=TOOLS))
    history.append({"role": "tool", "tool_call_id": "call_1", "content": "-3"})
    assert ask(client, history, stream=stream, tools=TOOLS)["content"] == "Snow."

    assert history[1]["tool_calls"] == [call]
    assert fake_openai.requests[0].body["tools"] == TOOLS
    (conversation,) = chatting.items("/v1/conversations", user="bob")
    stored = chatting.items("/v1/history", user="bob", conversation=conversation["id"])
    assert [(m["role"], m["tool_calls"]) for m in stored] == [
        ("user", None),
        ("assistant", [call]),
        ("tool", None),
        ("assistant", None),
    ]


def test_the_user_comes_from_a_header_or_the_key_and_is_never_guessed(chatting, client, fake_openai):
    with pytest.raises(openai.BadRequestError, match="X-Erstwhile-User"):
        ask(client, [said("Hi")], user=openai.omit)
    headers = {"X-Erstwhile-User": "%C3%A5sa", "X-Erstwhile-Conversation": "c1", "Idempotency-Key": "k"}
    for _ in range(2):
        ask(client, [said("Hej")], user=openai.omit, extra_headers=headers)
    assert chatting.texts("åsa", conversation="c1") == ["Hej", "You said: Hej"]

    with client_for(chatting, chatting.new_key("user", user="ann")) as anns:
        ask(anns, [said("Mine")], user=openai.omit)
        with pytest.raises(openai.PermissionDeniedError):
            ask(anns, [said("His")])
    assert len(chatting.memory.user("ann").history()) == 2
    assert not any("authorization" in request.headers for request in fake_openai.requests)


def test_a_flows_id_as_the_model_chooses_that_flow(chatting, client, fake_openai):
    assert [model.id for model in client.models.list()] == ["default", "f"]

    ask(client, [said("Hi")], model="f")

    assert fake_openai.requests[0].body["model"] == "house-model"
    assert (chatting.texts("bob"), len(chatting.texts("bob", flow="f"))) == ([], 2)


@pytest.mark.parametrize("stream", [False, True])
def test_unknown_fields_pass_both_ways_untouched(chatting, fake_openai, stream):
    choice = f'{{"{"delta" if stream else "message"}": {{"content": "Hi", "mood": 1.50}}, "finish_reason": "stop"}}'
    raw = f'{{"novel":  null, "choices": [{choice}]}}'
    raw = f"event: chunk\ndata: {raw}\n\ndata: [DONE]\n\n" if stream else raw
    fake_openai.script(Answer(raw=raw.encode()))
    body = {"user": "bob", "messages": [said("Hi") | {"mood": None}], "stream": stream, "novel": {"a": [None]}}

    assert chatting.post("/v1/chat/completions", json=body).text == raw
    assert fake_openai.requests[0].body["novel"] == body["novel"]
    assert fake_openai.requests[0].messages == body["messages"]


def test_it_never_retries_and_never_passes_on_the_llms_key(serve, fake_openai):
    api = serve(llm=OpenAIChat(fake_openai.url, "house-model", api_key="sk-123", retries=2))
    fake_openai.script(Answer("sk-123 is too fast", status=429, headers={"Retry-After": "1"}))

    response = api.post("/v1/chat/completions", json={"user": "bob", "messages": [said("Hi")]})

    assert (response.status_code, response.headers["Retry-After"], len(fake_openai.requests)) == (429, "1", 1)
    assert response.json()["error"]["message"] == "*** is too fast"


def test_failures_keep_their_meaning_and_store_nothing(chatting, client, fake_openai):
    for answer, status in [
        (Answer("bad tools", status=400), 400),
        (Answer("slow down", status=429), 429),
        (Answer("key sk-123 is wrong", status=401), 502),
        (Answer("oops", status=500), 502),
        (Answer(raw=b"<html>"), 502),
        (Answer(cut_after=0), 502),
    ]:
        for stream in (False, True):
            fake_openai.script(answer)
            with pytest.raises(openai.APIStatusError) as raised:
                ask(client, [said("Hi")], stream=stream)
            assert raised.value.status_code == status
            assert "sk-123" not in raised.value.message
    fake_openai.script(Answer("one two three", cut_after=2, cut_cleanly=True))
    with pytest.raises(openai.APIError, match="in the middle"):
        ask(client, [said("Hi")], stream=True)

    assert chatting.items("/v1/users") == []


@pytest.mark.parametrize("stream", [False, True])
def test_without_an_endpoint_it_quotes_memory_or_calls_the_function(serve, stream):
    quoting, scripted = serve(), serve(llm=ScriptedLLM("From a function."))
    source = quoting.add("bob", "I live in Stockholm.")

    with client_for(quoting) as one, client_for(scripted) as other:
        assert "Stockholm" in ask(one, [said("Where do I live?")], stream=stream)["content"]
        assert ask(other, [said("Hi")], stream=stream)["content"] == "From a function."

    quoting.call("DELETE", "/v1/message", user="bob", id=source["id"])
    assert quoting.texts("bob") == ["Where do I live?"]
