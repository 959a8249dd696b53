import json

import pytest
from click.testing import CliRunner

from erstwhile._cli import main
from tests.facts.helpers import day


@pytest.fixture
def run(user, tmp_path):
    user.add("I live in Tartu. My sister Maja works at Klarna.", at=day("2023-01-01"))
    user.add("I've moved to Ghent. I saw Muse live yesterday.", at=day("2024-01-01"))

    def invoke(*arguments, code=0):
        options = ["--store", str(tmp_path / "memory.db"), "--user", "runa", "--embedder", "none"]
        result = CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.output) if "--json" in arguments else result.output

    return invoke


def test_facts_are_listed_now_and_as_of_a_date(run):
    assert "Ghent" in run("facts")
    assert "Tartu" not in run("facts")
    assert [fact["value"] for fact in run("facts", "home", "--as-of", "2023-06-01", "--json")] == ["Tartu"]
    assert "No facts" in run("facts", "--category", "plans")


def test_facts_are_added_corrected_and_pinned(run):
    (added,) = run("facts", "--add", "I keep bes", "--json")
    assert "I keep bees" in run("facts", "--correct", added["id"], "I keep bees")
    assert "pinned" in run("facts", "--pin", added["id"])
    assert "pinned" not in run("facts", "--unpin", added["id"])
    assert "no fact with the id" in run("facts", "--pin", "nonesuch", code=1)


def test_a_relation_that_the_environment_declares_one_valued_is_replaced(run, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_ONE_VALUED", "tier")
    for tier in ("Bronze", "Gold"):
        run("facts", "--add", f"Tier: {tier}", "--subject", "Globex", "--relation", "tier", tier)
    assert [fact["value"] for fact in run("facts", "--subject", "Globex", "--json")] == ["Gold"]
    assert "go with --add" in run("facts", "--relation", "tier", "Gold", code=2)


def test_the_timeline_shows_changes_and_counts_events(run):
    assert [fact["status"] for fact in run("timeline", "--relation", "lives_in", "--json")] == ["ended", "current"]
    assert run("timeline", "--events", "concerts", "--since", "2023-01-01").endswith("1 event\n")


def test_the_graph_shows_paths_and_aliases(run):
    assert [edge["target"] for edge in run("graph", "me", "--to", "Klarna", "--json")["edges"]] == ["Maja", "Klarna"]
    assert "Maja is also: user's sister" in run("graph")


def test_facts_are_replaced_ended_and_reopened(run):
    (team,) = run("facts", "--add", "The account is on Team.", "--json")
    (scale,) = run("facts", "--add", "The account is on Scale.", "--replaces", team["id"], "--json")
    assert "Team" not in run("facts")
    assert [run("facts", flag, scale["id"], "--json")[0]["status"] for flag in ("--end", "--reopen")] == [
        "ended",
        "current",
    ]
    assert "--add" in run("facts", "--replaces", team["id"], code=2)
