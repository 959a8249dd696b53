"""Another name counts for as long as the fact that gives it does."""

import pytest

from tests.facts.helpers import triples


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def subjects(user, open_memory):
    """Of the facts with that relation, from the cached view and a fresh one alike."""

    def of(relation):
        assert user.facts(history=True) == open_memory().user(user.id).facts(history=True)
        return sorted((fact.subject, fact.value) for fact in user.facts() if fact.relation == relation)

    return of


@pytest.fixture
def alias(say, script, user, subjects):
    script.tells("Bob lebt in Oslo", "lives_in", "Oslo", subject="Bob")
    script.tells("Robert lebt in Lima", "lives_in", "Lima", subject="Robert")
    script.tells("Bob ist Robert", "same_as", "Robert", subject="Bob")
    for text in ("Bob lebt in Oslo", "Robert lebt in Lima", "Bob ist Robert", "wie gesagt, Bob ist Robert"):
        say(text)
    assert subjects("lives_in") == [("Bob", "Lima")]
    (fact,) = user.timeline(relation="same_as")
    return fact


APART = [("Bob", "Oslo"), ("Robert", "Lima")]


def test_ending_it_parts_the_two_and_reopening_joins_them(alias, user, subjects):
    user.end_fact(alias.id)
    assert subjects("lives_in") == APART
    assert [entity.name for entity in user.graph("Robert").entities] == ["Robert", "Lima"]
    user.reopen_fact(alias.id)
    assert subjects("lives_in") == [("Bob", "Lima")]


def test_forgetting_it_parts_them(alias, user, subjects):
    user.forget_fact(alias.id)
    assert subjects("lives_in") == APART


@pytest.mark.parametrize("how", ["ends", "corrects", "forgets", "a denial"])
def test_a_later_message_parts_them_until_it_is_erased_or_if_it_asks_to_forget_for_good(
    alias, say, script, user, subjects, how
):
    if how == "a denial":
        script.tells("Robert ist ein anderer", "same_as", "Robert", subject="Bob", state="was")
    else:
        script.judges("Robert ist ein anderer", how, "Bob ist Robert")
    later = say("Robert ist ein anderer")
    assert subjects("lives_in") == APART
    user.forget_message(later.id)
    assert subjects("lives_in") == (APART if how == "forgets" else [("Bob", "Lima")])


def test_a_relatives_name_that_is_to_be_forgotten_is_no_longer_their_subject(say, script, user, subjects):
    script.tells("Schwester heißt Maja", "has_sister", "Maja")
    script.tells("Schwester lebt in Lima", "lives_in", "Lima", role="sister")
    script.judges("vergiss ihren Namen", "forgets", "Maja")
    say("meine Schwester heißt Maja")
    say("meine Schwester lebt in Lima")
    assert subjects("lives_in") == [("Maja", "Lima")]
    say("vergiss ihren Namen")
    assert triples(user.facts(history=True)) == {("user's sister", "lives_in", "Lima")}
    assert "Maja" not in user.context("Wo lebt meine Schwester? Lima?").text
