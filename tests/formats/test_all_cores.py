"""A large import shares its work with child processes, and stores just what one process would."""

import json
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

import pytest

from erstwhile import InvalidInput, Memory
from erstwhile._formats import pipeline
from erstwhile._ops import children, transfer_target
from erstwhile._ops.children import Children
from erstwhile._ops.findings import Examiner
from erstwhile._runtime import runtime_of
from erstwhile.stores import SQLiteStore

BATCH = 5
TEXTS = [
    ("user", "We flew to Lisbon last Friday, and I loved it!"),
    ("user", "My password is hunter2x9, by the way."),
    ("user", "Vor drei Tagen bin ich nach Köln gezogen. 我昨天去了北京 \ud800"),
    ("user", [{"type": "text", "text": "Dinner is tomorrow at 8pm."}]),
    ("assistant", "What is your PIN?"),
    ("user", "4821"),
    ("user", "The Who"),
]


def lines(count=45):
    """The answer 4821 opens a batch, and the last id was in the batch before."""
    at = "2024-03-29T23:30:00+01:00"
    said = [(min(number, count - 1 - BATCH) if number == count - 1 else number) for number in range(count)]
    fields = ({"id": f"m{n}", "role": TEXTS[n % 7][0], "content": TEXTS[n % 7][1], "at": at} for n in said)
    return "".join(json.dumps({**one, "conversation": "c"}) + "\n" for one in fields)


def imported(path, **options):
    clock = lambda: datetime(2025, 1, 1, tzinfo=UTC)  # noqa: E731
    with Memory(":memory:", embedder=None, clock=clock, **options) as memory:
        partition = runtime_of(user := memory.user("u")).partition
        partition.create(salt="ab" * 16, settings={"facts": False})
        report = user.import_file(path, timezone="Europe/Berlin")
        rows = partition.access.rows
        return report, [row for prefix in ("msg/", "idx/", "hide/", "conv/") for row in rows.under(prefix)]


@pytest.fixture(autouse=True)
def processes(monkeypatch):
    """Those that were started, of which none may be left."""
    started, threads, start = [], threading.active_count(), subprocess.Popen

    def noted(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(children.subprocess, "Popen", noted)
    monkeypatch.setattr(pipeline, "_BATCH_MESSAGES", BATCH)
    monkeypatch.setattr(transfer_target, "spare_cores", lambda: 1)
    yield started
    assert all(process.returncode is not None for process in started)
    assert threading.active_count() <= threads


def leave_all_to_children(monkeypatch):
    begin = Children.begin

    def patient(self, batch):
        finish = begin(self, batch)
        while self._children and self._waiting and not self._is_over:
            time.sleep(0.002)
        return finish

    monkeypatch.setattr(pipeline, "_LARGE_SOURCE_BYTES", 0)
    monkeypatch.setattr(Children, "begin", patient)


@pytest.mark.parametrize("options", [{}, {"secrets": "mask", "topics": ["travel", "security"]}])
def test_children_store_the_same_rows(save, monkeypatch, processes, caplog, options):
    alone = imported(path := save(lines()), **options)
    assert not processes
    assert (alone[0].messages, alone[0].existing) == (44, 1)
    assert any(b'"secret":true' in value for _, value in alone[1])

    leave_all_to_children(monkeypatch)
    monkeypatch.setattr(Examiner, "_examine", None)

    assert imported(path, **options) == alone
    assert len(processes) == 1
    assert not caplog.records


@pytest.mark.parametrize("fault", ["no program", "dies at once", "dies at work"])
def test_what_a_child_fails_to_do_is_done_by_the_parent(save, monkeypatch, caplog, fault):
    alone = imported(path := save(lines()))
    leave_all_to_children(monkeypatch)
    if fault == "no program":
        monkeypatch.setattr(sys, "executable", str(path.parent / "python"))
    else:
        dying = "import pickle, sys; pickle.load(sys.stdin.buffer); pickle.dump(None, sys.stdout.buffer)"
        dying += "; sys.stdout.flush(); sys.stdin.buffer.read(1)"
        monkeypatch.setattr(children, "_PROGRAM", dying if fault == "dies at work" else "")

    assert imported(path) == alone
    assert caplog.text.count("goes on with one core") == 1


def test_no_process_is_started_for_nothing_or_for_the_applications_own_code(user, save, monkeypatch, processes):
    user.configure(facts=False)
    user.import_file(path := save(lines()))
    leave_all_to_children(monkeypatch)

    assert user.import_file(path).messages == 0
    assert user.import_file(save(lines(60), "more"), dry_run=True).messages
    _, rows = imported(path, secrets="mask", secret_detectors=[lambda text: [(11, 17)] * ("Lisbon" in text)])

    assert not processes
    assert any(b"We flew to [secret]" in value for _, value in rows)


@pytest.mark.parametrize(("executable", "frozen"), [("/usr/bin/uwsgi", False), ("", False), ("python3", True)])
def test_a_program_that_is_no_python_is_not_run(monkeypatch, executable, frozen):
    monkeypatch.setattr(sys, "executable", executable)
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    assert children.spare_cores() == 0


def test_an_import_that_is_cut_short_keeps_its_whole_batches_and_resumes(user, save, stored, monkeypatch):
    def interrupt(progress):
        if progress.added >= 10:
            raise KeyboardInterrupt

    monkeypatch.setattr(pipeline, "_LARGE_SOURCE_BYTES", 0)
    user.configure(facts=False)
    listed = "[" + ",".join(lines(80).splitlines()[:-1])
    with pytest.raises(KeyboardInterrupt):
        user.import_file(save(listed + "]"), progress=interrupt)
    assert len(stored()) == 10
    with pytest.raises(InvalidInput, match="The 65 messages before it are stored"):
        user.import_file(save(listed + ", {"))
    assert user.import_file(save(listed + "]")).messages == 4
    assert [message.id for message in stored()] == [f"m{number}" for number in range(79)]


def test_imports_at_once_start_no_more_processes_than_one_does(save, monkeypatch, processes):
    alone, meanwhile = imported(path := save(lines())), []
    monkeypatch.setattr(pipeline, "_LARGE_SOURCE_BYTES", 0)

    def import_another(_):
        if processes and not meanwhile:
            meanwhile.append(imported(path))

    with Memory(":memory:", embedder=None) as memory:
        memory.user("u").configure(facts=False)
        memory.user("u").import_file(path, progress=import_another)
    assert (meanwhile, len(processes)) == ([alone], 1)
    imported(path)
    assert len(processes) == 2


def test_a_script_needs_no_guard_and_runs_once(save, tmp_path):
    script = """
import time, erstwhile
from erstwhile._ops import children, transfer_target
transfer_target.spare_cores, begin, shared = lambda: 1, children.Children.begin, []
def patient(self, batch):
    finish = begin(self, batch)
    while self._waiting and not self._is_over:
        time.sleep(0.002)
    shared.append(not self._is_over)
    return finish
children.Children.begin = patient
open("runs", "a").write("x")
print(erstwhile.Memory(":memory:", embedder=None).user("u").import_file("export").messages, shared)
"""
    save("".join(json.dumps({"content": f"Note {n}." + " " * 1000, "role": "tool"}) + "\n" for n in range(501)))
    run = subprocess.run([sys.executable, save(script, "app.py")], cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr, (tmp_path / "runs").read_text()) == ("501 [True, True]\n", "", "x")


def test_a_busy_writer_in_another_process_does_not_keep_a_batch_out(save, tmp_path, monkeypatch):
    """It gets in before each commit that takes as long to prepare as a whole batch does."""
    monkeypatch.setattr(pipeline, "_BATCH_MESSAGES", 500)
    commit, met = SQLiteStore.commit, []
    with Memory(tmp_path / "m.db", embedder=None) as memory, Memory(tmp_path / "m.db", embedder=None) as other:
        other.user("u").configure(facts=False)

        def overtaken(store, partition, writes, *arguments, **options):
            if len(writes) > 100:
                met.append(other.user("u").add("Hello.", conversation="live"))
                assert len(met) < 5
            return commit(store, partition, writes, *arguments, **options)

        monkeypatch.setattr(SQLiteStore, "commit", overtaken)
        assert memory.user("u").import_file(save(lines(80))).messages == 79
        assert sum(one.messages for one in memory.user("u").conversations()) == 79 + len(met) > 79
