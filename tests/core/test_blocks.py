from concurrent.futures import ThreadPoolExecutor

import pytest

from erstwhile import Block, Erased, InvalidInput, Memory, VersionMismatch, Window


def test_a_block_is_in_every_context(bob):
    assert bob.set_block("persona", "Be brief.") == Block(name="persona", text="Be brief.", max_chars=2000, version=1)
    assert "Be brief." in bob.context("anything").text
    assert "Be brief." in bob.context(policy=Window(0)).messages[0]["content"]


def test_a_block_that_does_not_fit_is_named(bob):
    bob.set_block("persona", "word " * 300)
    assert "'persona'" in bob.context(budget=100).notes[0]


def test_an_edit_from_an_old_version_is_refused(bob):
    bob.set_block("human", "Likes tea.", version=0)
    bob.edit_block("human", "tea", "coffee", version=1)
    with pytest.raises(VersionMismatch, match="version 2"):
        bob.set_block("human", "Likes milk.", version=1)
    assert bob.blocks()[0].text == "Likes coffee."


def test_the_limit_holds_and_nothing_is_cut(bob):
    bob.set_block("human", "12345", max_chars=6)
    with pytest.raises(InvalidInput, match="limit is 6"):
        bob.edit_block("human", "", "6")
    with pytest.raises(InvalidInput, match="0 times"):
        bob.edit_block("human", "absent", "x")
    assert bob.blocks()[0].text == "12345"


def test_racing_edits_are_all_kept(tmp_path):
    def add_line(number):
        with Memory(tmp_path / "memory.db", embedder=None) as memory:
            return memory.user("bob").edit_block("notes", "", f"line {number}")

    with ThreadPoolExecutor(4) as pool:
        last = max(pool.map(add_line, range(12)), key=lambda block: block.version)
    assert (last.version, sorted(last.text.splitlines())) == (12, sorted(f"line {n}" for n in range(12)))


def test_forgetting_a_block(bob):
    bob.set_block("human", "Likes tea.")
    assert (bob.forget_block("human"), bob.forget_block("human"), bob.blocks()) == (Erased(blocks=1), Erased(), [])
