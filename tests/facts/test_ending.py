"""Ending a fact from code, and undoing a wrong ending."""

from datetime import timedelta

import pytest

from erstwhile import InvalidInput, Memory, NotFound
from erstwhile.testing import SentenceExtractor
from tests.facts.helpers import day, values


class Renamed(SentenceExtractor):
    fingerprint = "renamed"


@pytest.fixture
def memory(tmp_path, clock):
    with Memory(tmp_path / "memory.db", embedder=None, clock=clock, extractor=SentenceExtractor()) as opened:
        yield opened


def test_an_ended_fact_stays_in_the_history_until_it_is_told_again(user, clock):
    first = user.add("I live in Oslo.", at=day("2023-01-01"))
    user.add("I live in Oslo.", at=day("2023-06-01"))
    ended = user.end_fact(user.facts()[0].id, at=day("2023-03-01"))
    assert (ended.status, ended.invalid_at, user.facts()) == ("ended", day("2023-03-01"), [])
    assert values(user.facts(as_of=day("2023-02-01"))) == ["Oslo"]
    user.forget_message(first.id)
    assert user.facts() == []
    user.add("I live in Oslo.")
    assert [fact.status for fact in user.timeline()] == ["ended", "current"]


def test_a_fact_that_was_just_added_can_be_ended_replaced_and_reopened(user):
    team = user.add_fact("The account is on Team.")
    scale = user.add_fact("The account is on Scale.", replaces=team.id)
    assert [fact.id for fact in user.facts()] == [scale.id]
    assert user.timeline()[0].ended_by == "The account is on Scale."
    assert (user.end_fact(scale.id).status, user.facts()) == ("ended", [])
    assert [user.reopen_fact(fact.id).status for fact in (scale, team)] == ["current", "current"]
    assert user.end_fact(team.id).status == "ended"


@pytest.mark.parametrize(("text", "days"), [("I'm moving to Lima next month.", 45), ("I moved to Lima in 2015.", 0)])
def test_a_plan_or_an_old_story_also_replaces_what_it_names(tmp_path, clock, text, days):
    with Memory(tmp_path / "model.db", embedder=None, clock=clock) as memory:
        user = memory.user("runa")
        old = user.add_fact("The account is on Team.")
        user.add_fact(text, replaces=old.id)
        clock.advance(days=days)
        assert old.id not in [fact.id for fact in user.facts()]


def test_a_fact_holds_until_its_time(user, clock):
    until = clock.now + timedelta(days=14)
    fact = user.add_fact("The trial is running.", until=until, pinned=True)
    assert (fact.status, fact.invalid_at) == ("current", until)
    assert "The trial is running. (until 2024-03-04)" in user.context("trial").text
    clock.advance(days=15)
    assert (user.facts(), user.timeline()[0].status) == ([], "ended")


def test_what_cannot_end_is_refused_and_nothing_changes(user):
    fact, event = user.add_fact("I row."), user.add_fact("I ran a marathon.", category="events")
    before = user.timeline()
    for call in (
        lambda: user.end_fact(event.id),
        lambda: user.end_fact(fact.id, at=day("2001-01-01")),
        lambda: user.add_fact("I sail.", replaces=fact.id, at=day("2001-01-01")),
        lambda: user.add_fact("I sail.", until=day("2001-01-01")),
    ):
        with pytest.raises(InvalidInput):
            call()
    with pytest.raises(NotFound):
        user.add_fact("I sail.", replaces="nothing")
    assert user.timeline() == before


def test_a_declared_relation_has_one_value_for_each_subject_also_among_earlier_facts(user, tmp_path, clock):
    def plan(to, subject, value):
        to.add_fact(f"{subject} is on {value}.", subject=subject, relation="plan", value=value)

    plan(user, "Acme", "Team")
    plan(user, "Brill", "Free")
    with Memory(tmp_path / "memory.db", embedder=None, clock=clock, extractor=Renamed(), one_valued=["plan"]) as app:
        plan(app.user("runa"), "Acme", "Enterprise")
    assert values(user.facts()) == ["Enterprise", "Free"]


def test_an_undone_ending_survives_reading_again_and_later_news_still_counts(user, tmp_path, clock):
    user.add_many([{"content": f"I work at {place}."} for place in ("Lidl", "Costa")])
    assert user.reopen_fact(user.timeline()[0].id).status == "current"
    with Memory(tmp_path / "memory.db", embedder=None, clock=clock, extractor=Renamed()) as again:
        again.process_pending()
    assert values(user.facts()) == ["Costa", "Lidl"]
    user.add("I work at Airbus.")
    assert values(user.facts()) == ["Airbus"]


def test_an_ending_before_the_last_telling_leaves_one_fact(user):
    for date in ("2023-01-01", "2023-06-01"):
        user.add("I live in Oslo.", at=day(date))
    user.end_fact(user.facts()[0].id, at=day("2023-03-01"))
    assert [(fact.invalid_at, len(fact.sources)) for fact in user.timeline()] == [(day("2023-03-01"), 2)]
