"""Turns that go on about a forgotten fact without naming it."""

import pytest

from erstwhile.testing import ScriptedLLM
from tests.privacy.forgetful import Forgetful

TOLD = "I live in Tartu."


@pytest.fixture
def memory(open_memory):
    return open_memory(extractor=Forgetful())


def talk(bob, *turns, conversation="own"):
    roles = ("user", "assistant")
    bob.add_many(
        [{"content": text, "role": roles[n % 2], "conversation": conversation} for n, text in enumerate(turns)]
    )


def forget(bob, by_asking=False):
    if by_asking:
        bob.add("Forget the town.", conversation="asking")
    else:
        bob.forget_fact(bob.facts(history=True)[0].id)


def turns_shown(bob, conversation="own"):
    return [turn["content"] for turn in bob.context("", conversation=conversation).messages if turn["role"] != "system"]


@pytest.mark.parametrize("by_asking", [False, True])
@pytest.mark.parametrize(
    "turns",
    [
        ["Lovely.", "Is it far from the sea?", "Two hours by the Estonian railway."],
        ["Lovely.", "Well, how cold do winters get there?", "Estonian winters are harsh."],
        ["Lovely.", "¿Y eso queda lejos del mar?", "Estonian coasts are near."],
        ["How long have you been there?", "Six Estonian winters.", "A long time."],
        ["Since when?", "Last winter.", "An Estonian year, then."],
        ["How is the Estonian weather?", "Oh, the weather stays grey for months.", "Pity."],
        ["Which part of Tartu?", "By the Estonian museum.", "Nice."],
        ["Lovely.", "Any Estonian museums?", "Tartu has twenty. Start with the toys."],
        ["Home of the oldest Estonian university!", "Can I study at an Estonian university?", "Yes."],
        ["Lovely.", "Is it big?", "No.", "Does it have trams?", "Only one Estonian city does."],
    ],
)
def test_they_are_hidden_until_the_subject_changes(bob, turns, by_asking):
    others = ["Name a river.", "The Orinoco.", "Is it long?", "Very."]
    talk(bob, TOLD, *turns, *others)
    forget(bob, by_asking)
    assert turns_shown(bob)[1:] == ["[forgotten]"] * len(turns) + others
    assert "Estonian" not in bob.context("Estonian winters, museum, university, railway?").text


@pytest.mark.parametrize(
    "turns",
    [
        ["Lovely. What do you do for work?", "Nursing on a ward, mostly nights.", "Hard work."],
        ["Lovely.", "Book the dentist for Friday, it is urgent.", "Done."],
        ["Lovely.", "This weekend is the regatta.", "Good luck."],
        ["Lovely.", "Remember that the boiler leaks.", "Noted."],
    ],
)
def test_another_subject_is_shown(bob, turns):
    talk(bob, TOLD, *turns)
    forget(bob)
    assert turns_shown(bob)[2:] == turns[1:]


def test_so_is_what_is_said_after_it_was_forgotten(bob, clock):
    talk(bob, TOLD, "Lovely.")
    forget(bob)
    clock.advance(minutes=1)
    talk(bob, "Is it Friday?", "Yes.")
    assert turns_shown(bob)[2:] == ["Is it Friday?", "Yes."]


@pytest.mark.parametrize("by_asking", [False, True])
def test_the_message_that_only_ended_it_is_hidden_with_its_reply(bob, by_asking):
    talk(bob, TOLD)
    talk(bob, "Sold the Estonian flat.", "Farewell, Baltic.", "Name a river.", "The Orinoco.", conversation="later")
    forget(bob, by_asking)
    assert turns_shown(bob, "later") == ["[forgotten]", "[forgotten]", "Name a river.", "The Orinoco."]


def test_an_llms_summary_of_them_is_made_again(open_memory, clock):
    def repeat(prompt):
        return '{"facts": []}' if "JSON" in str(prompt) else "Estonian." if "Estonian" in str(prompt) else "Talk."

    memory = open_memory(llm=ScriptedLLM(repeat), extractor=Forgetful())
    bob = memory.user("bob")
    for turns in ([TOLD, "Lovely."], ["Is it Estonian?", "Yes."]):
        talk(bob, *turns)
        clock.advance(hours=1)
        memory.process_pending()
    assert "Estonian" in bob.summary("own").text
    forget(bob)
    memory.process_pending()
    assert "Estonian" not in bob.summary("own").text + bob.summary().text
