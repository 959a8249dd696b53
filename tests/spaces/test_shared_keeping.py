"""Exporting, restoring and expiring a space."""

import io
from datetime import timedelta

import pytest

from erstwhile import InvalidInput, Member, Memory, NotAllowed, Retention
from erstwhile._journal import handover
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from erstwhile.testing._conformance.base import everything
from erstwhile.testing._conformance.interference import Interfering


def opened(store):
    return Memory(store, embedder=None, extractor=SentenceExtractor())


def exported(whose):
    whose.export(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


@pytest.fixture
def filled(memory):
    memory.user("dana").add("I keep quillfish.", space="acme")
    memory.user("dana").add_fact("The quillboat is ours.", space="acme")
    memory.space("acme", member="dana").set_block("rules", "Bring a quillhat.")
    memory.user("lee").add("I keep goats.", space="acme")
    memory.process_pending()
    return memory


@pytest.mark.parametrize("whole", [True, False])
def test_a_restored_space_has_its_members_and_their_erasure_still_reaches_it(filled, whole):
    other = opened(store := InMemoryStore())
    other.restore(exported(filled if whole else filled.space("acme")))
    assert other.space("acme").members() == [Member("dana", instructs=True), Member("lee")]
    assert other.space("acme").facts() == filled.space("acme").facts()
    assert "quillfish" in other.user("lee").context("Who keeps quillfish?").text
    other.forget_user("dana")
    assert b"quill" not in everything(store)


@pytest.mark.parametrize("space_too", [True, False])
def test_an_old_export_does_not_bring_an_erased_member_back(filled, store, space_too):
    old = exported(filled)
    filled.forget_user("dana")
    fresh = InMemoryStore() if space_too else store
    opened(fresh).restore(exported(filled.user("lee")))
    if space_too:  # A store that knows of the erasure, and not of the space.
        opened(fresh).user("dana").add("Hello.")
        opened(fresh).forget_user("dana")
    opened(fresh).restore(old)
    assert b"quill" not in everything(fresh)
    assert b"dana" not in everything(fresh)
    assert [fact.text for fact in opened(fresh).space("acme").facts()] == ["I keep goats"]


def test_an_import_moves_nothing_between_a_user_and_a_space(filled):
    sam = filled.user("sam")
    report = sam.import_file(exported(filled.user("dana")))
    assert any("written in a space" in reason for reason in report.skipped)
    assert (sam.history(), sam.spaces(), sam.context("Who keeps quillfish?").text) == ([], [], "")
    with pytest.raises(InvalidInput, match="a space's"):
        sam.import_file(exported(filled.space("acme")))
    with pytest.raises(InvalidInput, match="a user's own"):
        filled.space("acme").import_file(exported(filled.user("dana")))


def test_retention_and_a_ttl_empty_a_space_and_keep_its_members(memory, clock):
    acme = memory.space("acme")
    memory.scoped(ttl=timedelta(hours=1)).user("lee").add("I keep goats.", space="acme")
    clock.advance(hours=2)
    assert acme.history() == []
    memory.user("lee").add_many([{"content": "One."}, {"content": "Two."}], space="acme")
    memory.set_retention(Retention(max_messages=1))
    assert memory.prune().messages == 1
    assert (len(acme.members()), memory.user("lee").spaces()) == (2, ["acme"])


@pytest.mark.parametrize("at_commit", range(1, 9))
def test_joining_during_ones_erasure_leaves_nothing_that_the_next_erasure_misses(filled, store, at_commit):
    def around(number, commit):
        if number == at_commit:
            filled.user("dana").join("acme")
            filled.user("dana").add("I have more quills.", space="acme")
        commit()

    opened(Interfering(store, around)).forget_user("dana")
    filled.forget_user("dana")
    assert b"quill" not in everything(store)


def test_a_write_needs_a_member_and_leaves_no_trace_without(memory, store):
    before = everything(store)
    for space in ("acme", "nowhere"):
        with pytest.raises(NotAllowed, match="must join"):
            memory.user("sam").add("Hello.", space=space)
    assert (memory.user("sam").leave("acme"), everything(store)) == (False, before)


def forget(whose, message, how):
    return whose.forget_message(message.id) if how == "message" else whose.forget_conversation(message.conversation)


@pytest.mark.parametrize("how", ["message", "conversation"])
@pytest.mark.parametrize("expired", [{"user": "dana"}, {"space": "acme"}, {"user": "dana", "space": "acme"}])
def test_erasing_a_shared_turn_reaches_the_space_after_either_has_expired(memory, store, expired, how):
    dana = memory.user("dana")
    asked = dana.chat("I keep quillfish.", conversation="c", space="acme").question
    memory.prune(Retention(max_messages=0, keep_facts=True), **expired)
    dana.add("I keep bees.", conversation="c", space="acme")
    dana.leave("acme")
    assert len(memory.space("acme").facts()) == 2

    forget(dana, asked, how)

    assert b"quill" not in everything(store)
    assert [fact.text for fact in memory.space("acme").facts()] == ["I keep bees"]


@pytest.mark.parametrize("how", ["message", "conversation"])
def test_a_member_erases_their_own_facts_that_outlived_a_message_and_no_others(memory, store, how):
    hers = memory.user("dana").add("I keep quillfish.", space="acme")
    his = memory.user("lee").add("I keep goats.", space="acme")
    memory.prune(Retention(max_messages=0, keep_facts=True))

    assert [forget(memory.space("acme", member="dana"), one, how).facts for one in (hers, his)] == [1, 0]

    assert b"quill" not in everything(store)
    assert [fact.text for fact in memory.space("acme").facts()] == ["I keep goats"]


def test_a_user_restored_after_a_space_that_they_left_still_erases_their_copy_there(memory):
    dana, other = memory.user("dana"), opened(store := InMemoryStore())
    asked = dana.chat("I keep quillfish.", space="acme").question
    dana.leave("acme")
    for whose in (memory.space("acme"), dana):
        other.restore(exported(whose))

    other.user("dana").forget_message(asked.id)

    assert b"quill" not in everything(store)


@pytest.mark.parametrize("hours", [None, 5])
def test_a_members_ttl_does_not_cut_short_what_others_wrote(memory, clock, hours):
    memory.scoped(ttl=hours and timedelta(hours=hours)).user("dana").add("I keep bees.", space="acme")
    memory.scoped(ttl=timedelta(hours=1)).user("lee").chat("I keep goats.", space="acme")
    clock.advance(hours=2)
    assert memory.user("lee").history() == []
    assert "I keep bees." in [message.text for message in memory.space("acme").history()]
    clock.advance(hours=4)
    assert bool(memory.space("acme").history()) == (hours is None)


@pytest.mark.parametrize("hours", [None, 5])
def test_nor_what_they_add_to_a_conversation_that_began_under_it(memory, clock, hours):
    memory.scoped(ttl=timedelta(hours=1)).user("lee").add("I keep goats.", space="acme")
    memory.scoped(ttl=hours and timedelta(hours=hours)).user("dana").add("I keep bees.", space="acme")
    clock.advance(hours=2)
    assert "I keep bees." in [message.text for message in memory.space("acme").history()]
    clock.advance(hours=4)
    assert bool(memory.space("acme").history()) == (hours is None)


@pytest.mark.parametrize("whole", [True, False])
def test_a_restore_keeps_what_a_member_wrote_after_coming_back_and_nothing_from_before(filled, store, whole):
    def export():
        return exported(filled if whole else filled.space("acme"))

    before = export()
    filled.forget_user("dana")
    filled.user("dana").join("acme")
    filled.user("dana").add("I keep newts.", space="acme")
    since = export()
    space = runtime_of(filled.space("acme")).partition
    assert handover.drop(space, space.head())  # As if the space's rows were lost.

    assert filled.restore(since).erased_users == ()
    assert filled.restore(before).erased_users == ("dana",)

    assert sorted(fact.text for fact in filled.space("acme").facts()) == ["I keep goats", "I keep newts"]
    assert [member.user for member in filled.space("acme").members()] == ["dana", "lee"]
    assert b"quill" not in everything(store)
    filled.forget_user("dana")
    since.seek(0)
    filled.restore(since)
    assert b"newts" not in everything(store)


def test_an_erased_member_comes_back_with_a_space_when_that_is_asked_for(filled):
    other = opened(InMemoryStore())
    other.user("dana").add("Hello.")
    other.forget_user("dana")
    assert other.restore(exported(filled.space("acme")), restore_erased=True).erased_users == ("dana",)
    assert other.space("acme").facts() == filled.space("acme").facts()
