import json
import sqlite3
import subprocess
import sys

import pytest
from click.testing import CliRunner

from erstwhile._cli import _COMMANDS, main
from erstwhile.stores._sqlite_versions import known_faults


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("ERSTWHILE_EMBEDDER", "none")


def run(*arguments, input=None, code=0):
    result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def as_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_from_adding_to_forgetting():
    added = as_json("add", "I keep bees.", "-u", "bob", "-c", "c1", "--at", "2024-01-05", "--metadata", '{"a": 1}')
    run("add", "-", "-u", "bob", "-c", "c1", "--role", "assistant", input="How many hives?")
    assert as_json("history", "c1", "-u", "bob")[0] == added
    assert "How many hives?" in run("history", "-u", "bob", "--last", "1").stdout
    assert as_json("search", "bees", "-u", "bob")["hits"][0]["message"] == added
    assert "I keep bees." in run("search", "bees", "-u", "bob", "--explain").stdout
    assert 0 < as_json("context", "bees", "-u", "bob", "--budget", "100")["tokens"] <= 100
    assert as_json("users")["items"] == ["bob"]
    assert "c1" in run("conversations", "-u", "bob").stdout
    assert as_json("worker", "--once")["failures"] == []
    assert "I keep bees" in run("summary", "c1", "-u", "bob").stdout
    assert as_json("usage")[0]["calls"] == 0
    assert "Would remove 1 message" in run("prune", "--max-age", "30d", "--dry-run").stdout
    assert as_json("blocks", "human", "--set", "Keeps bees.", "-u", "bob")[0]["version"] == 1
    expected = [(fault.level, fault.subject) for fault in known_faults(sqlite3.sqlite_version_info)]
    assert [(found["level"], found["subject"]) for found in as_json("doctor") if found["level"] != "ok"] == expected
    assert "Erased 1 message, 1 fact" in run("forget", "-u", "bob", "--message", added["id"]).stdout
    assert as_json("forget", "-u", "bob", "--all")["messages"] == 1


def test_adding_an_erased_id_is_not_called_stored():
    run("add", "Hello", "--id", "m")
    run("forget", "-u", "default", "--message", "m")
    assert "nothing was stored" in run("add", "Hello", "--id", "m", code=1).stderr


def test_chat_remembers_across_runs():
    run("chat", input="hi i am bob\n")
    assert "Bob" in run("chat", "what's my name?").stdout


def test_agents_converse():
    lines = as_json("converse", "I keep bees.", "-a", "Ann:A beekeeper.", "-a", "Teo", "--turns", "2")
    assert [line["speaker"] for line in lines] == ["Ann", "Teo", "Ann"]


def test_the_demo_answers_its_questions_with_the_default_model(monkeypatch):
    monkeypatch.delenv("ERSTWHILE_EMBEDDER")
    output = run("demo").stdout
    for recalled in ("allergic to peanuts", "Lilla Ankaret", "Khruangbin", "Tord Gustavsen", "Berlin"):
        assert recalled in output
    endings = [line for line in output.splitlines() if "ended by" in line]
    for change in ("first week at Fennel Labs", "vendí la bici"):
        assert any(change in line for line in endings)


def test_stored_text_cannot_drive_the_terminal():
    run("add", "\x1b[2J[red]bees \udc80")
    for command in (["history"], ["search", "bees"], ["context", "bees"]):
        output = run(*command).stdout
        assert "[red]bees" in output
        assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["add", "Hi", "--user", ""], "empty"),
        (["add", "Hi", "--at", "soon"], "no time"),
        (["add", "Hi", "--metadata", "[1"], "JSON"),
        (["history", "--last", "-1"], "at least 0"),
        (["history", "--within", "ten"], "duration"),
        (["history", "--store", "ftp://host/x"], "ftp"),
        (["context", "--size", "3"], "--budget"),
        (["forget", "-u", "bob"], "what to erase"),
        (["converse", "Hi", "-a", "Ann"], "two agents"),
    ],
)
def test_bad_input_gets_a_message(arguments, named):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code != 0
    assert named in result.stderr


def test_a_damaged_file_gets_no_traceback(tmp_path):
    (tmp_path / "bad.db").write_text("not a database " * 50)
    command = [sys.executable, "-m", "erstwhile", "history", "--store", tmp_path / "bad.db"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "bad.db is damaged" in result.stderr


@pytest.mark.parametrize("name", _COMMANDS)
def test_every_command_has_help(name):
    assert f" {name} " in run(name, "--help").stdout.splitlines()[0]


def test_a_mistyped_store_is_not_passed_off_as_an_empty_one(tmp_path):
    store, mistyped = str(tmp_path / "memory.db"), str(tmp_path / "memroy.db")
    assert not run("add", "I keep bees.", "--store", store).stderr
    assert not run("search", "bees", "--store", store).stderr
    assert "no store at" in run("forget", "-u", "default", "--all", "--store", mistyped).stderr
