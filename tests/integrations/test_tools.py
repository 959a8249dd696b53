import json

import pytest

from erstwhile import ErstwhileError
from erstwhile._tools import TOOLS


@pytest.fixture
def call(user):
    by_name = {tool.name: tool for tool in TOOLS}
    return lambda tool, /, **arguments: json.loads(by_name[tool].run(user, arguments))


def test_a_new_fact_ends_the_one_it_replaces_and_a_repeat_adds_none(call, clock):
    first = call("remember", text="I live in Oslo.")
    assert call("remember", text="I live in Oslo.", pinned=True) == {
        "remembered": first["remembered"] | {"pinned": True}
    }
    clock.advance(days=30)
    call("remember", text="The user lives in Rome.", pinned=None)
    homes = {fact["text"]: fact["status"] for fact in call("facts", history=True)["facts"] if "live" in fact["text"]}
    assert homes == {"I live in Oslo.": "ended", "The user lives in Rome.": "current"}
    assert "Oslo" in str(call("facts", as_of="2024-03-01"))
    assert "1 less important" in call("facts", limit=1)["notes"][0]


def test_forgetting_a_fact_names_the_messages_that_still_say_it(call):
    [fact] = call("facts")["facts"]
    [message] = call("forget", kind="fact", id=fact["id"])["still_in_messages"]
    call("forget", kind="message", id=message)
    assert call("recall", query="peanuts") == {"facts": [], "messages": []}


def test_a_long_message_is_cut_to_the_passage_that_matters(user, call):
    user.add("Nothing happened today. " * 2000 + "The spare key is under the heron. " + "All was quiet. " * 2000)
    text = call("recall", query="spare key")["messages"][0]["text"]
    assert "under the heron" in text
    assert len(text) < 1600


def test_the_users_switches_hold_for_tools_too(user, call):
    user.configure(facts=False, recall=False)
    assert "peanuts" not in str([call("recall", query="allergic to peanuts"), call("facts")])
    with pytest.raises(ErstwhileError, match="turned facts off"):
        call("remember", text="I live in Oslo.")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("remember", {}, "needs the argument 'text'"),
        ("remember", {"text": " "}, "characters"),
        ("recall", {"query": 5}, "must be a string"),
        ("recall", {"query": "x", "limit": 0}, "at least 1"),
        ("facts", {"as_of": "last week"}, "ISO 8601"),
        ("edit_block", {"name": "style", "old": "x", "new": "y"}, "stands 0 times"),
        ("forget", {"kind": "user", "id": "ada"}, "kind must be one of"),
        ("forget", {"kind": "block", "id": "none"}, "nothing was erased"),
    ],
)
def test_a_wrong_call_tells_the_model_what_to_change(call, tool, arguments, message):
    with pytest.raises(ErstwhileError, match=message):
        call(tool, **arguments)


def test_a_model_replaces_ends_and_reopens_a_fact(call):
    team = call("remember", text="The account is on Team.")["remembered"]
    scale = call("remember", text="The account is on Scale.", replaces=team["id"], until="2999-01-01")["remembered"]
    assert (scale["until"], "Team" in str(call("facts"))) == ("2999-01-01", False)
    assert call("end_fact", id=scale["id"])["fact"]["status"] == "ended"
    assert call("end_fact", id=scale["id"], undo=True)["fact"]["status"] == "current"
