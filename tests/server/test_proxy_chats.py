"""What people do in a chat UI, and what the UI does behind their backs."""

import random
import threading
from dataclasses import dataclass, field
from itertools import count

import openai
import pytest

from erstwhile import Completion
from erstwhile._chat.proxied import Proxied, ProxyRequest
from erstwhile._flows.flow import Flow
from erstwhile._runtime import runtime_of
from erstwhile.testing import ScriptedLLM
from tests.server.proxy_clients import new_memory, replied, said
from tests.services.fake_openai import Answer, tool_call
from tests.services.processes import wait_until

OPENING = "Hello."
SUB_AGENT = "You are a sub-agent working on a specific task."
SOURCES = "### Task:\nRespond to the user query using the provided context.\n<context>I live in a PDF.</context>\n\n"


def talk(client, history, *texts, **options):
    for text in texts:
        history = [*history, said(text)]
        history += client.ask(history, **options).items
    return history


def values(user):
    return sorted(fact.value for fact in user.facts())


def by_conversation(user):
    return sorted([message.text for message in user.history(found.id)] for found in user.conversations())


def test_an_edit_replaces_the_earlier_version_until_the_client_goes_back_to_it(proxy):
    client, user = proxy.client(), proxy.user
    opening = talk(client, [], OPENING)
    first = talk(client, opening, "I work at Brightkiln.")
    user.summarize(user.conversations()[0].id)

    talk(client, opening, "I live in Bergen.")

    assert values(user) == ["Bergen"]
    assert "Brightkiln" not in proxy.upstream.requests[-1].messages[-1]["content"]
    assert "Brightkiln" not in user.context("Do I work at Brightkiln?").text
    assert "I work at Brightkiln." in proxy.texts()

    talk(client, first, "Go on.")

    assert values(user) == ["Brightkiln"]
    assert "Bergen" not in user.context("Do I live in Bergen?").text
    assert len(user.conversations()) == 1


@pytest.mark.parametrize("headers", [{}, {"X-Erstwhile-Conversation": "c"}])
@pytest.mark.parametrize("left_by", ["an edit", "a regeneration"])
def test_a_branch_that_was_left_gives_no_facts_until_the_client_goes_back(proxy, headers, left_by):
    client, chat = proxy.client(), {"extra_headers": headers}
    proxy.upstream.respond = lambda _: f"Reply {len(proxy.upstream.requests)}."
    opening = talk(client, [], OPENING, "Let us plan.", **chat)
    first = talk(client, opening, "Where to?", "I work at Brightkiln.", "I live in Oslo.", **chat)

    other = talk(client, opening, "What for?" if left_by == "an edit" else "Where to?", **chat)
    talk(client, other, "Do I work at Brightkiln, or live in Oslo?", **chat)

    assert values(proxy.user) == []
    assert "I live in Oslo" not in str(proxy.upstream.requests[-1].messages)
    talk(client, first, "Go on.", **chat)
    assert values(proxy.user) == ["Brightkiln", "Oslo"]


def test_what_an_edited_message_had_ended_holds_again(proxy):
    client = proxy.client()
    opening = talk(client, [], "I live in Oslo.")
    talk(client, opening, "I live in Bergen.")
    assert values(proxy.user) == ["Bergen"]

    talk(client, opening, "Tell me of Bergen.")

    assert values(proxy.user) == ["Oslo"]


@pytest.mark.parametrize(
    ("headers", "left"),
    [
        ({"X-OpenWebUI-Chat-Id": "c"}, ["Bergen"]),
        ({"X-Erstwhile-Conversation": "c", "X-Erstwhile-History": "whole"}, ["Bergen"]),
        ({"X-Erstwhile-Conversation": "c"}, ["Bergen", "Brightkiln"]),
    ],
)
def test_a_first_message_is_only_an_edit_from_a_client_that_sends_whole_histories(proxy, headers, left):
    for text in ("I work at Brightkiln.", "I live in Bergen."):
        talk(proxy.client(), [], text, extra_headers=headers)

    assert values(proxy.user) == left


@pytest.mark.parametrize("same_reply", [False, True])
@pytest.mark.parametrize("side_by_side", [False, True])
def test_chats_that_open_alike_stay_apart(proxy, same_reply, side_by_side):
    client, greetings = proxy.client(), ["Hi there.", "Hi there." if same_reply else "Good day."]
    proxy.upstream.respond = lambda request: greetings.pop(0) if request.said == OPENING else "ok"
    one = talk(client, [], OPENING)
    other = side_by_side and talk(client, [], OPENING)
    one = talk(client, one, "I live in Oslo.")
    other = talk(client, other or talk(client, [], OPENING), "I work at Brightkiln.")

    chats = talk(client, one, "yes"), talk(client, other, "yes")

    assert by_conversation(proxy.user) == sorted([message["content"] for message in chat] for chat in chats)
    assert values(proxy.user) == ["Brightkiln", "Oslo"]


def test_a_regenerated_first_turn_stays_one_conversation(proxy):
    proxy.upstream.script("a", "b", "c", "d")
    for _ in range(3):
        history = talk(proxy.client(), [], "I live in Oslo.")
    talk(proxy.client(), history, "More.")

    assert by_conversation(proxy.user) == [["I live in Oslo.", "a", "b", "c", "More.", "d"]]


def test_a_stopped_opening_does_not_bring_back_its_erased_repeat(proxy):
    client, hold = proxy.client(), threading.Event()
    proxy.upstream.script(Answer("Well then.", hold=hold), "Sorry to hear of your diabetes.", "ok", "ok")
    client.first_word([said("I have diabetes.")])
    wait_until(lambda: proxy.user.usage().calls)
    history = talk(client, [], "I have diabetes.")
    proxy.user.forget_conversation(proxy.user.conversations()[0].id)

    talk(client, history, "Go on.", "And then?")
    hold.set()

    assert proxy.texts() == ["Go on.", "And then?", "ok"]  # As for a regeneration, that one reply is not kept.


def test_a_turn_that_is_not_to_be_stored_gets_memory_and_never_comes_in_later(proxy):
    client = proxy.client()
    history = talk(client, [], OPENING)
    proxy.user.add("I live in Oslo.")
    history = talk(client, history, "My secret is where I live.", extra_headers={"X-Erstwhile-Store": "false"})
    assert "Oslo" in proxy.upstream.requests[-1].messages[-1]["content"]

    talk(client, history, "Bye.", "Really.")

    assert not any("secret" in text for text in proxy.texts())
    assert [conversation.messages for conversation in proxy.user.conversations()] == [6, 1]


@pytest.mark.parametrize(
    ("messages", "headers"),
    [
        ([said("### Task:\nName this chat.\n<chat_history>\nUSER: I have diabetes\n</chat_history>")], {}),
        ([said("Provide a concise, 5-word-or-less title for the conversation.\nUser: I have diabetes")], {}),
        ([said("Analyze this conversation and provide: a title in the detected language. I have diabetes")], {}),
        ([{"role": "system", "content": "Available Tools: []\nchoose and return the correct tool"}, said("Query")], {}),
        ([said("Review the completed conversation turn.\nExisting memories:\n(none)\nI have diabetes")], {}),
        ([{"role": "system", "content": SUB_AGENT}, said("Look up diabetes."), replied("Done."), said("More.")], {}),
        ([said("ann: what do you know of my diabetes?")], {"X-OpenWebUI-Chat-Id": "channel:1"}),
        ([said("A template of the owner's own. I have diabetes")], {"X-OpenWebUI-Task": "title_generation"}),
    ],
)
def test_a_uis_own_task_passes_untouched_and_is_not_stored(proxy, messages, headers):
    proxy.user.add("I have diabetes")
    create = proxy.client().sdk.chat.completions.with_raw_response.create

    response = create(model="m", messages=messages, user=proxy.user.id, extra_headers=headers)

    assert (response.headers["X-Erstwhile-Not-Stored"], proxy.upstream.requests[0].messages) == ("task", messages)
    assert (proxy.texts(), proxy.user.usage().calls) == (["I have diabetes"], 1)


def test_open_webuis_headers_name_the_user_and_the_chat(proxy):
    def send(history, chat):
        headers = {"X-OpenWebUI-User-Id": proxy.user.id, "X-OpenWebUI-Chat-Id": chat, "X-OpenWebUI-Task": ""}
        return proxy.client().ask(history, user=openai.omit, extra_headers=headers).items

    interpreter = "\n\n#### Code Interpreter\n\nYou have access to a Python code interpreter."
    proxy.upstream.respond = lambda _: "ok"
    reply = send([said(f"{SOURCES}Sum it up.{interpreter}")], "c1")
    send([said("Sum it up."), *reply, said("### Task: tidy my desk")], "c1")
    send([said("I live in hiding.")], "temporary:1")

    assert "a PDF" in proxy.upstream.requests[0].said
    assert [message.text for message in proxy.user.history("c1")] == proxy.texts()
    assert proxy.texts() == ["Sum it up.", "ok", "### Task: tidy my desk", "ok"]


def test_the_sources_that_open_webui_sends_after_a_tool_are_no_question(proxy):
    client, history = proxy.client(), [said("Is it warm?")]
    proxy.upstream.script(Answer(None, tool_calls=[tool_call("weather", {})]), "Yes.", "ok")
    history += [*client.ask(history).items, *client.results({"call_1": "24"})]
    history += client.ask([*history, said(SOURCES)]).items
    talk(client, history, "Good.")

    assert by_conversation(proxy.user) == [["Is it warm?", "", "24", "Yes.", "Good.", "ok"]]


def test_the_first_message_after_a_compaction_is_no_edit(proxy):
    chat = {"extra_headers": {"X-OpenWebUI-Chat-Id": "c"}}
    talk(proxy.client(), [], "I work at Brightkiln.", **chat)
    summary = {"role": "system", "content": "[CONVERSATION SUMMARY]\nThey told of their work."}
    talk(proxy.client(), [summary], "I live in Bergen.", "Go on.", **chat)

    assert values(proxy.user) == ["Bergen", "Brightkiln"]
    assert [conversation.messages for conversation in proxy.user.conversations()] == [6]


def test_a_placeholder_that_a_ui_left_unfilled_names_nobody(proxy):
    with pytest.raises(openai.BadRequestError, match="placeholder"):
        talk(proxy.client(), [], "Hi", extra_headers={"X-Erstwhile-User": "{{LIBRECHAT_USER_ID}}"})


@dataclass
class Tab:
    """One chat of a simulated client. `left` holds the branches that it can go back to."""

    name: str | None
    history: list = field(default_factory=list)
    left: list = field(default_factory=list)
    stored: set = field(default_factory=set)
    sent: set = field(default_factory=set)


class Person:
    """Says, edits, regenerates, stops, prefills and goes back, in several chats that all open with the same word."""

    def __init__(self, seed, named):
        self.random, self.numbers = random.Random(seed), count(100)
        self.user = new_memory(ScriptedLLM([])).user("bob")
        self.tabs = [Tab(f"c{n}" if named else None) for n in range(3)]

    def act(self):
        tab = self.random.choice(self.tabs)
        action = self.random.choice(["say"] * 4 + ["edit", "edit", "regenerate", "back"]) if tab.history else "open"
        new = said(f"My number is {next(self.numbers)}.")
        if action == "open":
            self.send(tab, [said(OPENING)])
        elif action == "regenerate":
            self.send(tab, tab.history[:-1])
        elif action == "edit" and len(tab.history) > 2:
            tab.left.append(tab.history)
            self.send(tab, [*tab.history[: self.random.randrange(2, len(tab.history), 2)], new])
        elif action == "back" and tab.left:
            tab.left.append(tab.history)
            self.send(tab, [*tab.left.pop(0), new])
        else:
            self.send(tab, [*tab.history, new])

    def send(self, tab, history):
        outcome, reply = self.random.choice(["whole"] * 4 + ["stopped", "prefilled"]), f"R{next(self.numbers)} says so."
        begun = [replied(reply[:4])] if outcome == "prefilled" else []
        request = ProxyRequest(messages=[*history, *begun], conversation=tab.name, whole_history=bool(tab.name))
        proxied = Proxied(runtime_of(self.user), Flow(id="default"), request, None)
        texts = [message["content"] for message in history]
        tab.sent = set(texts[2::2])
        if outcome == "stopped":
            proxied.turn.call.count_unfinished([reply[:6]])
            proxied.note_stopped()
        else:
            proxied.finish(Completion(reply[4:] if begun else reply))
            tab.stored |= set(texts[2::2])
        tab.history = [*history, replied(reply[:6] if outcome == "stopped" else reply)]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("seed", [1, 3, 9, 11])
def test_a_client_that_edits_regenerates_stops_and_branches(seed, named):
    person = Person(seed, named)
    for _ in range(30):
        person.act()

    questions = [[text for text in texts if text.startswith("My")] for texts in by_conversation(person.user)]
    assert sorted(map(sorted, filter(None, questions))) == sorted(sorted(t.stored) for t in person.tabs if t.stored)
    assert all(texts.count(OPENING) == 1 for texts in by_conversation(person.user))
    assert len(person.user.conversations()) <= len(person.tabs)
    expected = set().union(*(tab.stored & tab.sent for tab in person.tabs))
    assert {fact.quote for fact in person.user.facts(history=True)} == expected
