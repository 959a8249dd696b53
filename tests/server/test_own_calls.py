"""Turns of a client that calls its model itself."""

import pytest

from tests.server.proxy_clients import replied, said
from tests.server.running import Api


@pytest.fixture
def talk(proxy):
    with Api(proxy.url) as api:

        def talk(history, text, reply="Fine.", *, stopped=False, **chat):
            body = {"history": history, "turn": [said(text)], **chat}
            talk.memory = api.call("POST", "/v1/turn/begin", body, user=proxy.user.id)
            if not stopped:
                api.call("POST", "/v1/turn/end", body | {"turn": [said(text), replied(reply)]}, user=proxy.user.id)
            return [*history, said(text), replied(reply)]

        talk.api = api
        yield talk


def values(user):
    return sorted(fact.value for fact in user.facts())


def test_chats_that_share_the_default_conversation_edit_only_themselves(proxy, talk):
    first = talk(talk([], "Hi."), "I work at Brightkiln.")
    opening = talk([], "Hi.")
    talk(opening, "I live in Oslo.")
    talk(first, "Go on.")
    assert values(proxy.user) == ["Brightkiln", "Oslo"]

    talk(opening, "I live in Bergen.")
    for reply in ("One.", "Two."):
        talk([], "Where do I work?", reply)

    assert sorted(fact.value for fact in proxy.user.facts(history=True)) == ["Bergen", "Brightkiln"]
    assert "Brightkiln" in str(talk.memory)
    assert [proxy.texts().count(text) for text in ("Hi.", "Where do I work?", "One.", "Two.")] == [2, 1, 1, 1]


def test_a_client_that_sends_no_history_has_each_turn_stored_and_recalled(proxy, talk):
    for text, reply in (("Paint it.", "Blue?"), ("yes", "Twice?"), ("yes", "Done.")):
        talk([], text, reply)

    assert proxy.texts() == ["Paint it.", "Blue?", "yes", "Twice?", "yes", "Done."]
    assert "Twice?" in talk.memory["passing"]


def test_a_stopped_turn_is_stored_when_the_client_goes_on_from_it(proxy, talk):
    history = talk(talk([], "Hi.", conversation="c"), "I live in Oslo.", "Os", stopped=True, conversation="c")
    assert values(proxy.user) == []

    talk(history, "Go on.", conversation="c")

    assert proxy.texts() == ["Hi.", "Fine.", "I live in Oslo.", "Os", "Go on.", "Fine."]


def test_regenerating_does_not_bring_back_an_erased_question(proxy, talk):
    opening = talk([], "Hi.", conversation="c")
    talk(opening, "I live in Oslo.", conversation="c")
    proxy.user.forget_conversation("c")

    history = talk(opening, "I live in Oslo.", "Oslo it is.", conversation="c")
    talk(history, "Bye.", conversation="c")

    assert proxy.texts() == ["Bye.", "Fine."]


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ({"turn": [said("Hi.")]}, "Send both"),
        ({"turn": [said("Hi."), replied("Yes.")], "whole_history": True}, "Name its conversation"),
    ],
)
def test_a_turn_that_makes_no_sense_is_refused(proxy, talk, body, remedy):
    response = talk.api.post("/v1/turn/end", params={"user": proxy.user.id}, json=body)

    assert (response.status_code, remedy in response.text, proxy.texts()) == (400, True, [])
