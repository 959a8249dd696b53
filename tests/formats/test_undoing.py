"""Undoing an import, and redoing it with other options."""

import io
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import InvalidInput, Memory, NotFound, Retention
from erstwhile._journal import erasure, settling
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from erstwhile.testing._conformance.base import everything, open_memory, texts
from erstwhile.testing._conformance.interference import Crash, crashing
from tests.formats.samples import EVERY_FORMAT, FLOWISE_ROWS, as_bytes, json_lines, zipped

CHAT = (
    "03/04/2025, 21:05 - Runa: I keep bees.\n03/04/2025, 21:06 - Teo: ok\n"
    "05/04/2025, 08:00 - Teo: My code is Larkspur.\n05/04/2025, 08:01 - Teo: ok\n"
)
RIGHT = {"day_first": False, "timezone": "America/Lima", "me": "Runa"}


@pytest.fixture
def memory():
    with Memory(":memory:", embedder=None, extractor=SentenceExtractor()) as memory:
        yield memory


def opened(content):
    return io.BytesIO(as_bytes(content))


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_every_format_can_be_undone_and_imported_again(load, memory, user, name):
    first = load(EVERY_FORMAT[name])
    (listed,) = user.imports()
    assert (listed.id, listed.messages, listed.conversation) == (load.report.id, len(first), first[0].conversation)

    assert user.undo_import(listed.id).messages == len(first)

    assert (list(memory.users()), user.imports(), user.facts()) == ([], [], [])
    assert not user.undo_import(listed.id)
    assert [message.id for message in load(EVERY_FORMAT[name])] == [message.id for message in first]


def test_importing_again_with_other_options_says_how_to_apply_them(load):
    before = load(CHAT)
    assert load(CHAT, **RIGHT) == before
    assert load.report.id is None
    assert "--redo" in load.report.notes[0]
    load(CHAT)
    assert load.report.notes == ()


def test_a_redo_gives_what_a_right_import_would_have(load, memory, user):
    load(CHAT)
    right = memory.user("right")
    right.import_file(opened(CHAT), **RIGHT)

    redone = load(zipped({"_chat.txt": CHAT}), "renamed.zip", redo=True, **RIGHT)

    assert [(m.id, m.at.isoformat(), m.speaker) for m in redone] == [
        (m.id, m.at.isoformat(), m.speaker) for m in right.history()
    ]
    assert redone[0].at.isoformat() == "2025-03-04T21:05:00-05:00"
    assert [(fact.subject, fact.text) for fact in user.facts()] == [(fact.subject, fact.text) for fact in right.facts()]
    assert (load.report.replaced, load.report.messages, load.report.conversations) == (4, 4, 1)


def test_a_dry_run_tells_what_a_redo_does_and_changes_nothing(load):
    before = load(CHAT)
    assert load(CHAT, redo=True, dry_run=True, **RIGHT) == before
    report = load.report
    assert (report.replaced, report.messages, report.conversations, report.existing, report.id) == (4, 4, 1, 0, None)


def test_only_the_imports_own_messages_go(load, user):
    user.add("Before.", conversation="c", id="m0")
    load(json_lines(*({"conversation": "c", "id": f"m{n}", "content": ["Before.", "One."][n]} for n in (0, 1))))
    first = load.report.id
    user.add("Between.", conversation="c")
    load(json_lines(*({"conversation": "c", "id": f"m{n}", "content": ["", "One.", "Two."][n]} for n in (1, 2))))
    assert [one.id for one in user.imports()] == [load.report.id, first]

    user.undo_import(first)

    assert texts(user.history()) == ["Before.", "Between.", "Two."]


def test_the_same_file_in_another_user_stays(memory):
    reports = [memory.user(name).import_file(opened(CHAT)) for name in ("runa", "teo")]
    assert memory.undo_import(reports[0].id).messages == len(memory.user("teo").history()) == 4


@pytest.mark.parametrize(
    "options",
    [{"me": "Nobody"}, {"day_first": False}, {"columns": {"content": "Missing"}}, {"format": "telegram"}],
)
def test_a_redo_that_cannot_be_read_removes_nothing(load, stored, options):
    table = "time,speaker,message\n03/04/2025,Runa,One\n13/04/2025,Teo,Two\n"
    before = load(table)
    with pytest.raises(InvalidInput):
        load(table, redo=True, **options)
    assert stored() == before


def test_a_mended_file_replaces_the_import_that_is_named(load):
    load("role,message\nuser,Onw\n")
    wrong = load.report.id
    with pytest.raises(NotFound, match="no import 'abc'"):
        load("role,message\nuser,One\n", replaces="abc")
    assert texts(load("role,message\nuser,One\n", replaces=wrong)) == ["One"]
    assert texts(load("role,message\nuser,Two\n", redo=True)) == ["One", "Two"]
    assert "nothing was replaced" in load.report.notes[0]


@pytest.mark.parametrize("time", ["", "03/04/2025 21:05", "2025-04-03T21:05Z"])
def test_what_was_erased_or_forgotten_stays_out_of_a_mended_file(load, user, time):
    def table(*said):
        return "time,role,message\n" + "".join(f"{time},user,{text}\n" for text in said)

    rest = ["ok", "My code is Larkspur.", "I take lithium.", "ok"]
    first = load(table("Onw", *rest))
    wrong = load.report.id
    user.forget_message(first[1].id)
    user.forget_message(first[2].id)
    user.forget_fact(next(fact.id for fact in user.facts() if "lithium" in fact.text))
    mended, right = table("Zero", "One", *rest), {"day_first": False, "timezone": "Asia/Tokyo"}

    load(mended, replaces=wrong, dry_run=True, **right)
    assert (load.report.messages, load.report.erased) == (4, 2)
    for again in ({"replaces": wrong}, {}, {"redo": True}):
        assert texts(load(mended, **again, **right)) == ["Zero", "One", "ok", "I take lithium."]
        assert load.report.erased == 2
        assert [fact.text for fact in user.facts() if "lithium" in fact.text] == []


def test_a_newer_file_may_say_again_what_was_erased_at_another_time(load, user):
    user.forget_message(load(CHAT)[1].id)
    newer = load(CHAT + "05/04/2025, 08:02 - Teo: ok\n", replaces=load.report.id)
    assert [(one.text, one.at.minute) for one in newer if one.text == "ok"] == [("ok", 1), ("ok", 2)]


TABLE = "Wann,Wer,message\n03/04/2025 00:30 CST,Runa,ok\n04/04/2025 00:30 CST,Téo,ok\n05/04/2025 00:30 CST,Téo,Café\n"
READINGS = st.fixed_dictionaries(
    {
        "day_first": st.booleans(),
        "timezone": st.sampled_from(["America/Chicago", "Asia/Shanghai"]),
        "encoding": st.sampled_from([None, "cp1252"]),
        "columns": st.fixed_dictionaries({}, optional={"at": st.just("Wann"), "speaker": st.just("Wer")}),
    }
)


@settings(max_examples=25)
@given(READINGS, READINGS, st.integers(0, 2))
def test_an_erased_message_stays_erased_whatever_the_options(first, second, erased):
    user = open_memory(InMemoryStore()).user("runa")
    user.import_file(opened(TABLE), **first)
    user.forget_message(user.history()[erased].id)

    report = user.import_file(opened(TABLE), redo=True, **second)

    assert [text[:2] for text in texts(user.history())] == [t for n, t in enumerate(["ok", "ok", "Ca"]) if n != erased]
    assert report.erased == 1


def test_an_erased_line_stays_out_of_a_later_export_that_is_read_the_other_way(load, user):
    user.forget_message(load(CHAT)[2].id)
    user.undo_import(load.report.id)
    later = CHAT.split("\n", 1)[1] + "05/05/2025, 08:02 - Runa: New\n"
    assert texts(load(later, day_first=False)) == ["ok", "ok", "New"]


@pytest.mark.parametrize("columns", [None, {"speaker": "Wer"}])
def test_a_forgotten_fact_stays_forgotten(load, user, columns):
    table = "Wer,message\nRuna,I take lithium. I keep bees.\nRuna,Should I take lithium?\n"
    load(table)
    for fact in user.facts():
        if "lithium" in fact.text:
            user.forget_fact(fact.id)

    for _ in range(2):
        load(table, redo=True, columns=columns)
        assert [fact.text for fact in user.facts()] == ["I keep bees"]
        recalled = user.context("What about lithium and bees?").text
        assert "Should I [forgotten]?" in recalled
        assert "lithium" not in recalled


def test_an_interrupted_import_and_its_resumption_are_one(load, user):
    content = json_lines(*({"conversation": "c", "role": "assistant", "content": f"{n}"} for n in range(510)))

    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(content, progress=interrupt)
    assert [one.messages for one in user.imports()] == [500]
    load(content)
    assert [(one.id, one.messages) for one in user.imports()] == [(load.report.id, 510)]


def test_a_redo_that_dies_at_any_commit_can_be_repeated(monkeypatch):
    monkeypatch.setattr(settling, "_STAGE_PATIENCE", 0.0)
    monkeypatch.setattr(settling, "_ERASURE_PATIENCE", 0.0)
    monkeypatch.setattr(erasure, "TARGETS_PER_INTENT", 1)
    for after in count(1):
        user = open_memory(store := InMemoryStore()).user("runa")
        user.add("Mine.")
        user.import_file(opened(CHAT))
        user.forget_message(user.history()[3].id)
        try:
            open_memory(crashing(store, after=after)).user("runa").import_file(opened(CHAT), redo=True, **RIGHT)
        except Crash:
            user.import_file(opened(CHAT), redo=True, **RIGHT)
        else:
            assert after > 8
            break
        assert texts(user.history()) == ["Mine.", "I keep bees.", "ok", "ok"]
        assert [message.at.month for message in user.history()[1:]] == [3, 3, 5]
        assert b"larkspur" not in everything(store)


def test_a_restored_user_keeps_their_imports_and_erasures(load, user, save):
    user.forget_message(load(TABLE)[2].id)
    user.export(backup := save("", "backup"))
    with pytest.raises(InvalidInput, match="replaces no import"):
        user.import_file(backup, redo=True)

    other = open_memory(InMemoryStore())
    assert other.restore(backup).id is None
    assert other.user("runa").imports() == user.imports()
    report = other.user("runa").import_file(opened(TABLE), redo=True, columns={"speaker": "Wer"})

    assert (report.replaced, report.messages, report.erased) == (2, 2, 1)


def test_a_flowise_import_is_undone_for_all_of_its_sessions(memory):
    memory.user("s1").add("Mine.")
    report = memory.import_flowise(opened(FLOWISE_ROWS))

    assert memory.undo_import(report.id).messages == len(FLOWISE_ROWS)

    assert (list(memory.users()), texts(memory.user("s1").history())) == (["s1"], ["Mine."])


@pytest.mark.parametrize("left", [0, 2])
def test_an_undo_takes_the_facts_that_outlived_its_messages_and_a_redo_keeps_them(load, memory, user, left):
    user.add("I keep goats.")
    load(CHAT, me="Runa")
    memory.prune(Retention(max_messages=left, keep_facts=True))
    id, facts = load.report.id, user.facts()
    assert "I keep bees" in [fact.text for fact in facts]
    load(CHAT, me="Runa", redo=True)
    assert {fact.text for fact in user.facts()} == {fact.text for fact in facts}

    assert user.undo_import(id).facts

    assert [fact.text for fact in user.facts()] == ["I keep goats"]
