"""`commit`: all or nothing, and only under the expected head."""

import random

import pytest

from erstwhile._errors import Conflict
from erstwhile._ports import HEAD, MAX_COMMIT_BYTES, MAX_WRITES, Store
from erstwhile.testing._conformance.base import Suite, rows_of


class Commits(Suite):
    @pytest.mark.parametrize("expect", [None, b"other", b"ONE", b"one ", b"one\0"])
    def test_a_commit_under_the_wrong_head_changes_nothing(self, store: Store, expect: bytes | None) -> None:
        before = {HEAD: b"one", "changed": b"old", "deleted": b"old"}
        store.commit("p", before, expect=None)
        rows: dict[str, bytes | None] = {"changed": b"new", "deleted": None, "added": b"new"}
        for writes in (rows, rows | {HEAD: b"two"}, rows | {HEAD: None}, {}):
            with pytest.raises(Conflict):
                store.commit("p", writes, expect=expect)
        assert rows_of(store, "p") == before

    def test_expecting_a_head_that_is_absent_creates_nothing(self, store: Store) -> None:
        with pytest.raises(Conflict):
            store.commit("p", {HEAD: b"two", "a": b"1"}, expect=b"one")
        assert list(store.partitions()) == []

    def test_a_commit_sent_twice_conflicts_with_itself(self, store: Store) -> None:
        store.commit("p", {HEAD: b"one"}, expect=None)
        with pytest.raises(Conflict):
            store.commit("p", {HEAD: b"one"}, expect=None)

    def test_a_commit_need_not_write_the_head(self, store: Store) -> None:
        store.commit("p", {"a": b"1"}, expect=None)
        assert rows_of(store, "p") == {"a": b"1"}
        store.commit("p", {HEAD: b"\xff\0"}, expect=None)
        store.commit("p", {"b": b"2"}, expect=b"\xff\0")
        store.commit("p", {}, expect=b"\xff\0")
        assert rows_of(store, "p") == {"a": b"1", "b": b"2", HEAD: b"\xff\0"}

    def test_a_deleted_head_is_absent_again(self, store: Store) -> None:
        store.commit("p", {HEAD: b"one", "a": b"1"}, expect=None)
        store.commit("p", {HEAD: None}, expect=b"one")
        with pytest.raises(Conflict):
            store.commit("p", {"b": b"2"}, expect=b"one")
        store.commit("p", {HEAD: b"two"}, expect=None)
        assert rows_of(store, "p") == {"a": b"1", HEAD: b"two"}

    def test_the_largest_commit_fits(self, store: Store) -> None:
        chance = random.Random(3)
        rows = {f"k{number:02}": chance.randbytes(MAX_COMMIT_BYTES // MAX_WRITES - 3) for number in range(MAX_WRITES)}
        store.commit("p", rows, expect=None)
        assert [key for key, value in rows_of(store, "p").items() if rows[key] == value] == list(rows)
        store.commit("p", dict.fromkeys(rows), expect=None)
        assert rows_of(store, "p") == {}

    def test_random_commits_match_a_dictionary(self, store: Store) -> None:
        chance = random.Random(4)
        model: dict[str, bytes] = {}
        values = [None, None, b"text", b"\xfe binary", b"longer " * 300]
        for _ in range(60):
            writes = {key: chance.choice(values) for key in chance.sample([HEAD, *"abcdef"], chance.randint(1, 5))}
            expect = chance.choice([model.get(HEAD), model.get(HEAD), chance.choice(values)])
            if expect == model.get(HEAD):
                store.commit("p", writes, expect=expect)
                model = {key: value for key, value in {**model, **writes}.items() if value is not None}
            else:
                with pytest.raises(Conflict):
                    store.commit("p", writes, expect=expect)
            assert rows_of(store, "p") == model
