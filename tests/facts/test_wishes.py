"""What is a wish to have a fact forgotten, and what only sounds like one."""

import pytest

from tests.facts.helpers import homes


@pytest.mark.parametrize("question", ["I forget, where do I live?", "Forget it, where do I live?"])
def test_to_be_forgetful_is_not_to_ask_for_forgetting(user, question):
    user.add("I live in Graz.")
    user.add(question)
    assert homes(user) == {"Graz": "current"}


@pytest.mark.parametrize(
    "text",
    [
        "Remove the peanuts from the recipe",
        "Skip the peanuts",
        "Delete the peanuts",
        "You always forget my peanut allergy",
        "Don't mention my allergy in the email",
        "Delete the paragraph about peanuts",
        "Forget about peanuts for a moment, I need help with taxes",
        "Enlève les cacahuètes de la recette",
    ],
)
def test_nor_is_a_complaint_or_a_command_about_something_else(user, text):
    user.add("I'm allergic to peanuts.", conversation="first")
    user.add(text, conversation="later")
    assert "peanuts" in [fact.value for fact in user.facts() if fact.relation == "allergic_to"]


@pytest.mark.parametrize(
    "text",
    ["Remove the peanut allergy from your records.", "Delete my allergy.", "Don't keep what I said about peanuts."],
)
def test_a_request_to_forget_needs_no_such_word(user, text):
    user.add("I'm allergic to peanuts.", conversation="first")
    user.add(text, conversation="later")
    assert user.facts(history=True) == []


@pytest.mark.parametrize(
    "text",
    [
        "I forgot to say, please forget that I live in Graz, ok?",
        "I forgot earlier. Can you forget where I live?",
        "I forgot to ask: can you forget that I live in Graz?",
    ],
)
def test_a_forgetful_remark_does_not_cancel_a_request_to_forget(user, text):
    user.add("I live in Graz.")
    user.add(text)
    assert homes(user) == {}
