import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from erstwhile import Memory
from erstwhile._cli import main
from tests.formats.samples import FLOWISE_ROWS, WHATSAPP, json_lines
from tests.services.processes import wait_until

COMMAND = [sys.executable, "-c", "from erstwhile._cli import main; main()"]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def run(store):
    def run(*arguments, store=store, **options):
        arguments = [*map(str, arguments), "--store", str(store), "--embedder", "none"]
        return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)

    return run


def test_import_prints_what_it_added_as_json(run, save):
    reports = [json.loads(run("import", save(WHATSAPP), "--user", "u", "--json").stdout) for _ in range(2)]
    assert [(report["conversations"], report["messages"]) for report in reports] == [(1, 3), (0, 0)]
    assert (reports[0]["skipped"], set(reports[0]["assumed"])) == ({"system notice": 1}, {"timezone", "me"})


def test_without_a_terminal_import_goes_on_and_says_what_it_assumed(run):
    result = run("import", "-", input="03/04/2025, 21:05 - Runa: Hello\n")
    assert result.exit_code == 0
    assert "Added 1 message to 1 new conversation" in result.stdout
    assert "--month-first" in result.stdout


@pytest.mark.parametrize("options", [[], ["--column", "content"], ["--user-per-session"], ["--timezone", "Moon"]])
def test_a_failed_import_says_why_in_plain_words(run, save, options):
    result = run("import", save("Dear diary"), *options)
    assert (result.exit_code != 0, "Error: " in result.stderr, result.stdout) == (True, True, "")


def test_a_store_is_exported_and_restored(run, save, tmp_path):
    run("import", save(FLOWISE_ROWS), "--user-per-session", "--namespace", "shop")
    assert "2 users, 5 messages" in run("export", tmp_path / "all.jsonl", "--all").stdout
    copy = tmp_path / "copy.db"
    assert json.loads(run("import", tmp_path / "all.jsonl", "--json", store=copy).stdout)["users"] == 2
    printed = run("export", "--user", "c3", "--conversation", "c3", "--namespace", "shop", store=copy).stdout
    assert json.loads(printed) == [{"role": "user", "content": "Hello"}]


def test_on_a_terminal_import_asks_about_the_date_and_the_user(save, store):
    path = save("03/04/2025, 21:05 - Runa: Hello\n03/04/2025, 21:06 - Teo: Hi\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"month\n2\n")
    arguments = [*COMMAND, "import", path, "--store", store, "--embedder", "none"]
    subprocess.run(arguments, stdin=terminal, stdout=terminal, stderr=terminal, check=True, timeout=120)
    os.close(terminal)
    os.close(keyboard)
    with Memory(store, embedder=None) as memory:
        assert [(m.speaker, m.at.month) for m in memory.user("default").history()] == [("Runa", 3), (None, 3)]


def test_ctrl_c_keeps_what_was_imported_and_a_second_run_resumes(run, save, store):
    texts = [f"Line {number}" for number in range(5000)]
    path = save(json_lines(*({"conversation": "c", "content": text} for text in texts)))
    arguments = [*COMMAND, "import", path, "--store", store, "--embedder", "none"]
    with Memory(store, embedder=None) as memory:
        user = memory.user("default")
        # A test run in the background inherits a disregard for SIGINT.
        with subprocess.Popen(
            arguments,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            wait_until(lambda: user.history(last=1), what="the first batch")
            child.send_signal(signal.SIGINT)
            complaint = child.communicate()[1]
        assert (child.returncode, "Traceback" in complaint, "Interrupted" in complaint) == (130, False, True)
        assert run("import", path, "--no-embed").exit_code == 0
        assert [message.text for message in user.history()] == texts


def test_a_mistyped_user_or_store_fails_and_leaves_the_backup(run, save, tmp_path):
    run("import", save(WHATSAPP), "-u", "runa")
    run("export", backup := tmp_path / "backup.jsonl", "-u", "runa")
    good = backup.read_bytes()

    assert run("export", backup, "-u", "rnua").exit_code != 0
    assert run("export", backup, "--all", store=tmp_path / "mistyped.db").exit_code != 0
    assert backup.read_bytes() == good


def test_import_names_an_erased_user_and_the_flag_that_restores_them(run, save, tmp_path):
    run("import", save(WHATSAPP), "-u", "runa")
    run("export", backup := tmp_path / "backup.jsonl", "--all")
    run("forget", "-u", "runa", "--all")

    said = run("import", backup).stdout

    assert all(words in said for words in ("no messages", "--restore-erased", "Erased users: runa"))
    assert "Added 3 messages" in run("import", backup, "--restore-erased").stdout


def test_an_import_is_redone_listed_and_undone(run, save):
    file = save("03/04/2025, 21:05 - Runa: Hello\n")
    run("import", file, "--no-embed")
    assert "Took out 1 message" in run("import", file, "--no-embed", "--redo", "--month-first").stdout
    (listed,) = json.loads(run("imports", "list", "--json").stdout)
    assert listed["id"] in run("imports", "list").stdout
    assert "Removed 1 message" in run("imports", "undo", listed["id"]).stdout
    assert "has nothing from the import" in run("imports", "undo", listed["id"]).stderr
