import json
from contextlib import closing
from itertools import count

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import AlreadyExists, InvalidInput, Memory, NotFound, OutcomeUnknown, StoreError
from erstwhile._cli import main
from erstwhile.stores import InMemoryStore, copy_store, open_store
from erstwhile.testing import HashingEmbedder
from erstwhile.testing._conformance.base import rows_of
from erstwhile.testing._conformance.interference import Crash, Interfering, crashing
from tests.services.fixtures import shared
from tests.services.servers import PASSWORD


def remembering(store):
    return Memory(store, embedder=HashingEmbedder(), llm=None)


def fill(memory):
    memory.user("runa").add_many([{"content": f"I own boat number {number}."} for number in range(60)])
    memory.user("runa").add("I live in Tartu.", conversation="other", metadata={"scan": "é" * 450_000})
    memory.user("runa").set_block("persona", "Be brief.")
    memory.scoped("shop").user("teo").add("nul\0 and \ud800", id="a")
    memory.scoped("shop").user("teo").add("gone", id="erased")
    memory.scoped("shop").user("teo").forget_message("erased")


def answers(memory):
    runa, teo = memory.user("runa"), memory.scoped("shop").user("teo")
    return runa.history(), runa.facts(), runa.blocks(), runa.search("Tartu"), teo.history(), list(memory.users())


def contents(store):
    return {name: rows_of(store, name) for name in store.partitions()}


@pytest.fixture
def source():
    store = InMemoryStore()
    fill(remembering(store))
    return store


def test_memory_survives_a_tour_of_every_kind_of_store(source, tmp_path):
    names = ["postgres", "redis_cluster", "mongodb_sharded", "dynamodb", "upstash"]
    previous = source
    for target in [*(shared(name).fresh_url() for name in names), tmp_path / "back.db"]:
        copied = copy_store(previous, target)
        assert copied.written == copied.rows == sum(map(len, contents(source).values()))
        previous = target
    with remembering(previous) as memory:
        assert answers(memory) == answers(remembering(source))
        assert memory.scoped("shop").user("teo").add_many([{"content": "gone", "id": "erased"}]) == []


def test_a_copy_cut_short_shows_no_half_user_and_resumes(source):
    for after in count(1):
        target = InMemoryStore()
        try:
            copy_store(source, crashing(target, after=after))
        except Crash:
            assert len(remembering(target).user("runa").history()) in (0, 61)
            there = sum(map(len, contents(target).values()))
            resumed = copy_store(source, target)
            assert (resumed.written, contents(target)) == (resumed.rows - there, contents(source))
        else:
            break
    assert after > 5


def test_lost_replies_do_not_stop_it(source):
    def around(number, commit):
        commit()
        raise OutcomeUnknown("lost")

    target = InMemoryStore()
    copy_store(source, Interfering(target, around))
    assert contents(target) == contents(source)


stores = st.dictionaries(
    st.sampled_from("pq"),
    st.dictionaries(st.sampled_from(["a", "a-", "head", "z"]), st.sampled_from([b"1", b"2"]), min_size=1),
)


@given(stores, stores)
def test_it_completes_a_part_of_the_source_and_leaves_anything_else_untouched(original, existing):
    source, target = InMemoryStore(), InMemoryStore()
    for store, partitions in ((source, original), (target, existing)):
        for name, rows in partitions.items():
            store.commit(name, rows, expect=None)
    if all(rows.items() <= original.get(name, {}).items() for name, rows in existing.items()):
        copy_store(source, target)
        assert contents(target) == original
    else:
        with pytest.raises(AlreadyExists, match="not mixed"):
            copy_store(source, target)
        assert contents(target) == existing


def test_verification_catches_a_target_that_drops_a_commit(source):
    with pytest.raises(StoreError, match="differs"):
        copy_store(source, Interfering(InMemoryStore(), lambda number, commit: number == 2 or commit()))


@pytest.mark.parametrize("user", ["runa", "newcomer"])
def test_verification_catches_a_write_to_the_source(source, user):
    def write(stage, done, total):
        if (stage, done) == ("Copying", total):
            remembering(source).user(user).add("late")

    with pytest.raises(StoreError, match="Stop whatever writes"):
        copy_store(source, InMemoryStore(), progress=write)


def test_a_missing_source_and_a_store_onto_itself_are_refused(source, tmp_path):
    with pytest.raises(NotFound):
        copy_store(tmp_path / "typo.db", tmp_path / "target.db")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(InvalidInput):
        copy_store(source, source)


def test_the_command_reports_resumes_and_hides_the_password(source, tmp_path, postgres_url):
    with closing(open_store(tmp_path / "from.db")) as file:
        rows = copy_store(source, file).rows
    arguments = ["copy", str(tmp_path / "from.db"), postgres_url]
    first, again, wrong = (CliRunner().invoke(main, arguments + more) for more in ([], ["--json"], [postgres_url]))
    assert f"Copied {rows} rows" in first.output
    assert (json.loads(again.output)["rows"], json.loads(again.output)["written"]) == (rows, 0)
    assert (first.exit_code, wrong.exit_code) == (0, 2)
    assert PASSWORD not in first.output + wrong.output
