"""Exporting, restoring and expiring a space."""

import io
from datetime import timedelta

import pytest

from erstwhile import InvalidInput, Member, Memory, NotAllowed, Retention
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
