"""`get` and `scan`."""

import random
from contextlib import closing

from erstwhile._ports import MAX_KEY_CHARS, MAX_VALUE_BYTES, MAX_WRITES, Store
from erstwhile.testing._conformance.base import Connect, Suite, rows_of


class Reads(Suite):
    def test_a_new_store_is_empty(self, store: Store) -> None:
        assert store.get("p", ["head", "a"]) == {}
        assert store.scan("p", "", "~", limit=5) == []
        assert list(store.partitions()) == []

    def test_any_bytes_come_back_on_another_connection(self, store: Store, connect: Connect) -> None:
        values = [b"OK", b"0", b" ", b"\0", b"a\0b", b"\xff\xfe", b"\xed\xa0\x80", b"base64:QQ==", b"\\x41", b"NULL"]
        values += [b"$v", b"%s '\"", b"a\r\n", "\ufeff白露 🐝".encode(), bytes(range(256))]
        rows = {f"k{number:02}": value for number, value in enumerate(values)} | {"k" * MAX_KEY_CHARS: b"long"}
        store.commit("p", rows, expect=None)
        with closing(connect()) as other:
            assert other.get("p", list(rows)) == rows
            assert rows_of(other, "p") == rows
            assert {type(value) for value in other.get("p", list(rows)).values()} == {bytes}

    def test_get_takes_no_keys_repeated_keys_and_thousands(self, store: Store) -> None:
        rows = {f"k{number}": b"%d" % number for number in range(0, 5200, 60)}
        store.commit("p", rows, expect=None)
        assert store.get("p", []) == {}
        assert store.get("p", ("k0", "k0", "absent")) == {"k0": b"0"}
        assert store.get("p", [f"k{number}" for number in range(5200)]) == rows

    def test_scans_follow_byte_order_and_leave_out_the_stop(self, store: Store) -> None:
        chance = random.Random(1)
        keys = sorted({"".join(chance.choices("-./09_az", k=chance.randint(1, 3))) for _ in range(MAX_WRITES)})
        store.commit("p", {key: key.encode() for key in keys}, expect=None)
        bounds = ["", "~", *keys, *(key + "~" for key in keys[::3]), *(key + "-" for key in keys[::3])]
        ranges = [("", "~"), ("", ""), ("~", ""), (keys[3], keys[3]), (keys[3], keys[4]), ("a/", "a/~")]
        for start, stop in ranges + [(chance.choice(bounds), chance.choice(bounds)) for _ in range(40)]:
            inside = [(key, key.encode()) for key in keys if start <= key < stop]
            limit = chance.choice([1, 2, 7, 1000])
            assert store.scan("p", start, stop, limit=limit) == inside[:limit], (start, stop)
            assert store.scan("p", start, stop, limit=limit, reverse=True) == inside[::-1][:limit], (start, stop)

    def test_reads_span_as_many_of_the_databases_pages_as_they_need(self, store: Store) -> None:
        chance = random.Random(2)
        rows = {f"k{number:02}": chance.randbytes(MAX_VALUE_BYTES) for number in range(33)}
        keys = list(rows)
        for first in range(0, len(keys), 3):
            store.commit("p", {key: rows[key] for key in keys[first : first + 3]}, expect=None)
        # Compared outside the assertion, or a failure would print megabytes.
        whole = {
            "get": store.get("p", keys) == rows,
            "scan": store.scan("p", "", "~", limit=30) == list(rows.items())[:30],
            "reverse": store.scan("p", "", "~", limit=99, reverse=True) == list(rows.items())[::-1],
        }
        assert whole == {"get": True, "scan": True, "reverse": True}
