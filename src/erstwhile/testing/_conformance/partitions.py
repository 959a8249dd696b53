"""Partitions are apart, are listed, and leave nothing behind."""

from erstwhile._ports import HEAD, Store
from erstwhile.testing._conformance.base import Suite, rows_of


class Partitions(Suite):
    def test_partitions_with_similar_names_are_apart(self, store: Store) -> None:
        names = ["a", "a/b", "a/b/c", "a-", "a.", "a_", "a0", "ab", "b"]
        for name in names:
            store.commit(name, {HEAD: name.encode(), "b/c": name.encode(), "c": name.encode()}, expect=None)
        store.commit("a/b", dict.fromkeys([HEAD, "b/c", "c"]), expect=b"a/b")
        names.remove("a/b")
        assert sorted(store.partitions()) == sorted(names)
        for name in names:
            assert rows_of(store, name) == dict.fromkeys([HEAD, "b/c", "c"], name.encode())

    def test_a_partition_without_rows_is_not_listed(self, store: Store) -> None:
        store.commit("emptied", {"a": b"1"}, expect=None)
        store.commit("headless", {"a": b"1"}, expect=None)
        store.commit("emptied", {"a": None}, expect=None)
        store.commit("never", {"a": None, HEAD: None}, expect=None)
        store.commit("checked", {}, expect=None)
        store.scrub()
        assert list(store.partitions()) == ["headless"]

    def test_check_passes_and_leaves_no_row(self, store: Store) -> None:
        findings = store.check()
        assert findings
        assert [finding for finding in findings if finding.level == "failure"] == []
        assert list(store.partitions()) == []
