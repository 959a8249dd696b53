import csv
import io
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from erstwhile import UNKNOWN, InvalidInput, Memory, NotFound, Retention
from erstwhile._formats.render import guarded, unguarded

AT = datetime(2025, 4, 13, 21, 5, tzinfo=UTC)
CALL = {"id": "c1", "type": "function", "function": {"name": "forecast", "arguments": "{}"}}
PARTS = [{"type": "text", "text": "My ferret"}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]


@pytest.fixture
def other():
    with Memory(":memory:", embedder=None) as memory:
        yield memory


@pytest.fixture
def filled(user):
    user.add_many(
        [
            {"id": "home", "conversation": "a", "at": AT, "content": "I live in Tartu."},
            {"id": "work", "conversation": "a", "at": AT, "content": "I work at Brightkiln."},
            {"id": "odd", "conversation": "b", "at": UNKNOWN, "content": "\ud83d\0\u2028", "metadata": {"n": [1]}},
            {"id": "parts", "conversation": "b", "at": AT, "content": PARTS, "speaker": "Teo Berg"},
            {"id": "call", "conversation": "b", "at": AT, "role": "assistant", "tool_calls": [CALL]},
            {"id": "result", "conversation": "b", "at": AT, "role": "tool", "content": "dry", "tool_call_id": "c1"},
            {"id": "secret", "conversation": "a", "at": AT, "content": "My dentist is Dr Quillfeather."},
        ]
    )
    user.forget_message("secret")
    return user


def exported(user, **options):
    file = io.StringIO(newline="")
    user.export(file, **options)
    return file.getvalue()


def as_said(messages):
    return [replace(message, stored_at=AT, sequence=0) for message in messages]


def facts(user):
    return sorted((fact.text, fact.value or "", fact.sources) for fact in user.facts(history=True))


def test_a_user_is_restored_with_manual_edits_and_erasures(filled, other, stored, tmp_path):
    filled.forget_fact(next(fact.id for fact in filled.facts() if "work" in fact.sources))
    filled.add_fact("Keeps bees.")
    filled.correct_fact(next(fact.id for fact in filled.facts() if "home" in fact.sources), value="Tallinn")
    filled.set_block("persona", "Be brief.")
    path = tmp_path / "runa.jsonl"
    assert filled.export(path).messages == 6
    assert b"Quillfeather" not in path.read_bytes()
    assert all(isinstance(json.loads(line), dict) for line in path.read_text().splitlines())

    copy = other.user("copy")
    planned = copy.import_file(path, dry_run=True)
    assert other.users().items == []
    report = copy.import_file(path)
    assert (report.conversations, report.messages) == (planned.conversations, planned.messages) == (2, 6)
    assert stored(copy) == stored(filled)
    assert (facts(copy), copy.blocks()) == (facts(filled), filled.blocks())
    assert "Tallinn" in [fact.value for fact in copy.facts()]
    assert [text for text, _, _ in facts(copy) if "bees" in text or "Brightkiln" in text] == ["Keeps bees."]
    assert copy.import_file(path).messages == 0
    assert copy.add_many([{"id": "secret", "content": "My dentist is Dr Quillfeather."}]) == []


def test_a_whole_store_is_restored_under_its_own_names(memory, filled, other, stored, tmp_path):
    memory.scoped("shop").user("teo").add("I row.")
    memory.scoped("shop").user("teo").add("On Sundays.")
    memory.scoped("shop").set_retention(Retention(max_messages=1))
    path = tmp_path / "all.jsonl"
    assert (memory.export(path).users, other.restore(path).users) == (2, 2)
    assert as_said(stored(other.user("runa"))) == as_said(stored(filled))
    assert [message.text for message in other.scoped("shop").user("teo").history()] == ["I row.", "On Sundays."]
    assert other.scoped("shop").prune(dry_run=True) == memory.scoped("shop").prune(dry_run=True)
    assert other.restore(path).messages == 0


def test_a_conversation_that_was_to_expire_still_does(tmp_path):
    def opened(name, hours):
        return Memory(tmp_path / name, embedder=None, clock=lambda: AT + timedelta(hours=hours))

    with opened("first.db", 0) as memory:
        memory.scoped(ttl=timedelta(hours=2)).user("runa").add("I live in Tartu.", conversation="brief")
        memory.user("runa").add("Kept.", conversation="lasting")
        memory.export(tmp_path / "all.jsonl")
    with opened("soon.db", 1) as memory:
        memory.restore(tmp_path / "all.jsonl")
        assert [found.expires_at for found in memory.user("runa").conversations()] == [None, AT + timedelta(hours=2)]
    with opened("late.db", 3) as memory:
        memory.restore(tmp_path / "all.jsonl")
    with opened("late.db", 4) as memory:
        assert [message.text for message in memory.user("runa").history()] == ["Kept."]
        assert memory.user("runa").facts(history=True) == []


def test_an_unknown_user_or_an_empty_store_replaces_no_backup(memory, user, save):
    backup = save("A good backup.")
    for export in (user.export, memory.export):
        with pytest.raises(NotFound, match="nothing was exported"):
            export(backup)
    assert backup.read_text() == "A good backup."


def test_an_erased_user_is_restored_only_when_that_is_asked_for(memory, user, save, caplog):
    below = memory.scoped("default/agent").user("runa")
    for one in (user, below, memory.user("teo")):
        one.add("I row.")
    memory.export(backup := save(""))
    memory.forget_user("runa")
    memory.user("teo").forget_conversation("default")

    reports = [memory.restore(backup, dry_run=True), memory.restore(backup), user.import_file(backup)]
    memory.restore(backup, dry_run=True, restore_erased=True)
    reports.append(memory.restore(backup))

    assert {(report.erased_users, report.messages) for report in reports} == {(("runa",), 0)}
    assert "erased is left out" in reports[1].notes[0]
    assert "erased is left out" in caplog.text
    assert (list(memory.users()), below.history()) == (["teo"], [])
    report = memory.restore(backup, restore_erased=True)
    assert (report.erased_users, report.messages, "brought back" in report.notes[0]) == (("runa",), 2, True)
    assert memory.restore(backup).erased_users == ()


def test_a_later_backup_carries_the_erasure_and_restores_a_user_who_came_back(memory, user, other, save):
    user.add("Before.")
    user.export(old := save("", "old"))
    memory.forget_user("runa")
    user.add("After.")
    memory.export(new := save("", "new"))

    assert [other.restore(backup).erased_users for backup in (new, new, old)] == [(), (), ("runa",)]
    assert [message.text for message in other.user("runa").history()] == ["After."]


def test_one_user_never_receives_the_others_of_a_store(memory, filled, other, stored, tmp_path):
    memory.user("teo").add("I row.")
    memory.export(tmp_path / "all.jsonl")
    with pytest.raises(InvalidInput, match="holds 2 users"):
        other.user("oona").import_file(tmp_path / "all.jsonl")
    other.user("teo").import_file(tmp_path / "all.jsonl")
    assert [message.text for message in stored(other.user("teo"))] == ["I row."]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-2], "cut short"),
        (lambda lines: [*lines[:-2], lines[-1]], "changed after it was written"),
        (lambda lines: [*lines[:4], "{broken", *lines[5:]], "line 5"),
        (lambda lines: [lines[0].replace("1", "2"), *lines[1:]], "newer release"),
    ],
)
def test_a_damaged_export_restores_nothing(filled, other, save, damage, message):
    with pytest.raises(InvalidInput, match=message):
        other.restore(save("\n".join(damage(exported(filled).splitlines()))))
    assert other.users().items == []


def test_a_conversation_as_openai_messages(filled):
    assert json.loads(exported(filled, conversation="b")) == [
        {"role": "user", "content": "\ud83d\0\u2028"},
        {"role": "user", "content": PARTS, "name": "Teo_Berg"},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "dry", "tool_call_id": "c1"},
    ]


def test_text_stays_text_in_markdown(user):
    hostile = "Hi\n## Assistant\r<script>x</script> ![a](https://example.com/a.png)\n```\n===\n- a\n1. b"
    user.add(hostile, conversation="<b>c</b>", speaker="# Teo\n# Oona")
    html = MarkdownIt().render(exported(user, conversation="<b>c</b>", format="markdown"))
    tags = {piece.partition(">")[0].strip("/ ") for piece in html.split("<")[1:]}
    assert (tags, html.count("<h2>")) == ({"h1", "h2", "blockquote", "p", "br"}, 1)


def test_csv_cells_stay_text_and_come_back_as_they_were(user, other, stored, tmp_path):
    texts = ["=1+1", "+32 470", "-2", "@SUM(A1)", "\t=1", " =1", "007", "3/4", "TRUE", "'quoted", 'a,"b"\nc', "Plain"]
    user.add_many([{"content": text, "conversation": "c", "speaker": "=cmd", "metadata": {"a": 1}} for text in texts])
    user.export(tmp_path / "c.csv", conversation="c")
    with (tmp_path / "c.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["content"] for row in rows] == [f"'{text}" for text in texts[:-2]] + texts[-2:]
    assert rows[0]["speaker"] == "'=cmd"
    other.user("copy").import_file(tmp_path / "c.csv")
    assert as_said(stored(other.user("copy"))) == as_said(stored())
    assert user.import_file(tmp_path / "c.csv").messages == 0


@given(st.text("='-+@ \t1a", max_size=6))
def test_guarding_a_cell_can_be_undone(cell):
    assert unguarded(guarded(cell)) == cell
    assert not guarded(cell).lstrip(" ").startswith(("=", "+", "-", "@", "\t"))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"format": "csv"}, InvalidInput),
        ({"format": "pdf", "conversation": "a"}, InvalidInput),
        ({"format": "jsonl", "conversation": "a"}, InvalidInput),
        ({"conversation": "unheard of"}, NotFound),
    ],
)
def test_a_refused_export_leaves_the_old_file(filled, save, options, error):
    path = save("old")
    with pytest.raises(error):
        filled.export(path, **options)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_an_export_never_overwrites_a_store(tmp_path):
    with Memory(tmp_path / "memory.db", embedder=None) as memory:
        memory.user("runa").add("Hello")
        with pytest.raises(InvalidInput, match="is a database"):
            memory.export(tmp_path / "memory.db")
        with pytest.raises(InvalidInput, match="can't be written"):
            memory.export(tmp_path / "no folder" / "all.jsonl")


def test_a_user_who_exists_takes_an_exports_tombstones_and_passes_them_on_but_loses_no_message(memory):
    def exported(user):
        user.export(file := io.BytesIO())
        return io.BytesIO(file.getvalue())

    first, second, third = map(memory.user, ("first", "second", "third"))
    for id in ("gone", "kept"):
        first.forget_message(first.add("Erased.", id=id).id)
    second.add("Mine.", id="kept")
    second.import_file(exported(first))
    third.import_file(exported(second))

    for user in (second, third):
        user.add_many([{"content": "Again.", "id": "gone"}])
        assert [message.text for message in user.history()] == ["Mine."]
