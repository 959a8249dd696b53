"""The routes that the app finds conversations, facts, changes and the source of an answer with."""

import pytest

from erstwhile._chat.passage import passage_behind


def add(api, conversation, *messages):
    return api.call("POST", "/v1/messages", {"conversation": conversation, "messages": messages}, user="ann")["items"]


def test_a_conversation_is_listed_only_if_one_message_meets_every_filter(api):
    early, late = add(
        api,
        "c1",
        {"content": "Morning", "speaker": "Bo", "at": "2024-01-01T10:00:00Z", "metadata": {"title": "Plans for Oslo"}},
        {"content": "Evening", "speaker": "Cy", "at": "2024-03-01T10:00:00Z"},
    )
    add(api, "c10", {"content": "Hello", "speaker": "Cy", "at": "2023-01-01T10:00:00Z"})

    def found(**filters):
        return [(one["id"], one["match"] and one["match"]["id"]) for one in api.items("/v1/conversations", **filters)]

    assert found(since="2024-02-01T00:00", until="2024-02-02T00:00") == []
    assert found(speaker="Bo", since="2024-02-01T00:00") == []
    assert found(speaker="Cy", since="2024-01-01T00:00") == [("c1", late["id"])]
    assert found(contains="oslo") == found(conversation="c1") == [("c1", None)]
    assert [one["title"] for one in api.items("/v1/conversations")] == ["Plans for Oslo", None]
    assert api.items("/v1/messages", user="ann", conversation="c1", until="2024-02-01T00:00") == [early]
    assert api.items("/v1/speakers") == ["Cy", "Bo"]


@pytest.mark.parametrize(("query", "found"), [("Yor", 1), ("liv yor", 1), ("zur", 1), ("ork", 0), ("?", 0)])
def test_facts_are_found_by_the_beginnings_of_their_words(api, query, found):
    for text in ("I live in York.", "I studied in Zürich."):
        api.call("POST", "/v1/facts", {"text": text}, user="ann")

    assert len(api.items("/v1/facts", user="ann", query=query, history=True)) == found


def test_changes_say_what_ended_what_in_whose_words_until_they_are_undone(api):
    _, moved = add(
        api,
        "c",
        {"content": "I live in Ghent.", "at": "2023-01-10T12:00:00Z"},
        {"content": "I've moved to Lisbon.", "at": "2023-09-15T12:00:00Z"},
    )
    rowing = api.call("POST", "/v1/facts", {"text": "I row.", "at": "2023-01-01T00:00:00Z"}, user="ann")
    api.call("POST", "/v1/fact/end", user="ann", id=rowing["id"])

    by_hand, told = api.items("/v1/changes", user="ann")

    assert (by_hand["ended"]["id"], by_hand["successor"], by_hand["source"]) == (rowing["id"], None, None)
    assert (told["ended"]["value"], told["successor"]["value"]) == ("Ghent", "Lisbon")
    assert (told["words"], told["source"], told["role"]) == ("I've moved to Lisbon.", moved["id"], "user")
    api.call("POST", "/v1/fact/reopen", user="ann", id=told["ended"]["id"])
    assert api.items("/v1/changes", user="ann") == [by_hand]


@pytest.mark.parametrize(
    ("reply", "passage"),
    [
        ("Your locker's code is 4471.", "The code for my locker is 4471."),
        ("You left the bike at the station.", "My bike is at the station."),
        ("I don't know about your locker.", None),
    ],
)
def test_the_passage_behind_a_reply_shares_more_with_it_than_the_question_does(api, reply, passage):
    ann = api.memory.user("ann")
    sources = [
        ann.add("My bike is at the station. The locker is blue."),
        ann.add("Hi. The code for my locker is 4471."),
    ]

    found = passage_behind(reply, "What about my locker?", sources, quotes=False)

    assert (found and found.text) == passage


def test_the_passage_behind_a_reply_can_come_from_a_space(chatting, fake_openai):
    for user in ("ann", "bo"):
        chatting.call("PUT", "/v1/space/member", user=user, space="acme")
    chatting.call("POST", "/v1/messages", {"content": "Our invoices go to Lena."}, user="bo", space="acme")
    fake_openai.script("Invoices go to Lena.")
    reply = chatting.call("POST", "/v1/chat", {"text": "Who gets our invoices?"}, user="ann")["message"]

    def passage():
        return chatting.call("GET", "/v1/message/context", user="ann", id=reply["id"])["passage"]

    assert (passage()["text"], passage()["message"]["author"]) == ("Our invoices go to Lena.", "bo")
    chatting.call("DELETE", "/v1/space/member", user="ann", space="acme")
    assert passage() is None
