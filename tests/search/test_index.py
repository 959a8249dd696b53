"""The stored formats, and the index that is built from them."""

import subprocess
import sys
from collections import Counter
from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import Damaged, DateSpan, Memory, Message
from erstwhile._journal.packs import Pack
from erstwhile._journal.packs import _encode as encode_pack
from erstwhile._search import index as index_module
from erstwhile._search import postings as postings_module
from erstwhile._search.arrays import Column, highest
from erstwhile._search.entry import make_entry
from erstwhile._search.index import Index
from erstwhile._search.postings import Postings
from erstwhile._search.vectors import embed_messages
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, SentenceExtractor
from tests.search.chats import day, long_text, small_talk


def message(content, **fields):
    given = {"id": "m", "conversation": "c", "role": "user", "at": day(2024, 1, 5), "stored_at": day(2024, 1, 5)}
    return Message(content=content, **given | fields)


def test_an_entry_is_stored_the_same_way_for_good():
    span = DateSpan(day(2024, 1, 4), day(2024, 1, 5), "day", "yesterday")
    entry = make_entry(message("I went sailing yesterday", speaker="Ada", metadata={"n": 1}, dates=(span,)))
    assert entry[:20].hex() == "010101000a0000000300000000506a96310e0600"
    assert entry[20:].hex() == "6887708d5c39070074390700c7fc6f898b495de826d65d1d569368b6e48ce0e1362a34e5"


def test_an_entry_holds_no_readable_text():
    entry = make_entry(message("marzipan", speaker="quentin", metadata={"hospital": "bethlem"}))
    assert not any(word in entry for word in (b"marz", b"quen", b"hosp", b"beth"))


@pytest.mark.parametrize("damage", [lambda raw: b"\x02" + raw[1:], lambda raw: raw[:-1], lambda raw: raw[:20]])
def test_a_damaged_or_newer_row_is_named(damage):
    said, index = message("I live in Oslo"), Index()
    with pytest.raises(Damaged, match="search entry"):
        Index().add_entries([(1, "c", damage(make_entry(said)))])
    index.add_entries([(1, "c", make_entry(said))])
    with pytest.raises(Damaged, match="stored vector"):
        index.add_vectors([(1, damage(embed_messages(HashingEmbedder(), [said])[0]))])


def test_vector_rows_are_never_empty_or_too_large():
    rows = embed_messages(HashingEmbedder(16_384), [message(None), message(" "), message(long_text("x", 50))])
    assert all(0 < len(row) <= 200_000 for row in rows)


def test_vectors_may_come_late_twice_or_without_an_entry():
    said, index = [message("apples"), message("pears")], Index()
    first, second = embed_messages(HashingEmbedder(), said)
    index.add_entries([(2, "c", make_entry(said[0])), (5, "c", make_entry(said[1]))])
    for rows in ([(1, first), (5, second), (9, first)], [(2, first), (5, second)]):
        index.add_vectors(rows)
    assert (index.space.rows.values.tolist(), index.without_vectors) == ([2, 1], 0)


@given(st.lists(st.lists(st.lists(st.integers(0, 30), max_size=6), min_size=1, max_size=5), max_size=8), st.booleans())
def test_postings_are_those_of_a_plain_count(batches, crowded):
    postings, rows = Postings(), [list(range(100, 3000)) if crowded else []]
    postings.add(np.array(rows[0], np.uint32), np.ones(len(rows[0]), int))
    for batch in batches:
        owners = [len(rows) + 1 + n for n, terms in enumerate(batch) for _ in terms]
        postings.add(np.array([term for terms in batch for term in terms], np.uint32), np.array(owners, int))
        rows += batch
    for term, (found, counts) in enumerate(postings.find(list(range(32)))):
        expected = Counter(row for row, terms in enumerate(rows, start=1) for held in terms if held == term)
        assert list(zip(found.tolist(), counts.tolist(), strict=True)) == sorted(expected.items())


SAID = st.fixed_dictionaries(
    {
        "conversation": st.sampled_from("aab"),
        "words": st.lists(st.sampled_from(["fig", "oak", "elm", "yew", "ash", "fir"]), max_size=4),
        "hours": st.none() | st.sampled_from([0, 1, 5, 10]),
        "speaker": st.sampled_from([None, "Ada", "Ada Byron", "Cy"]),
        "dated": st.booleans(),
        "vectors": st.sampled_from([None, 0, 1, 2]),
    }
)


def grow(index, rows):
    index.add_entries((sequence, conversation, entry) for sequence, conversation, entry, _ in rows)
    index.add_vectors((sequence, vectors) for sequence, _, _, vectors in rows if vectors)


def as_rows(said, first):
    for sequence, one in enumerate(said, first):
        at = None if one["hours"] is None else day(2024, 1, 5) + timedelta(hours=one["hours"])
        dates = (DateSpan(day(2000 + sequence, 1, 4), day(2100, 1, 5), "day", "then"),) * one["dated"]
        entry = make_entry(message(" ".join(one["words"]), at=at, speaker=one["speaker"], dates=dates))
        count, vector = one["vectors"], np.float32(0.5).tobytes() + bytes([sequence, 1])
        yield sequence, one["conversation"], entry, None if count is None else bytes([1, count, 2, 0]) + vector * count


def contents(index):
    """All that it holds, with names in place of the numbers that it gave them."""
    held = {name: value.values.tolist() for name, value in vars(index).items() if isinstance(value, Column)}
    names = [None, *index.speakers]
    held["speaker"] = [names[number] for number in held["speaker"]]
    held["by name"] = {word: {names[n] for n in some} for word, some in index.speakers_by_name.items()}
    held["conversation"] = index.conversations.keys_of(held["conversation"])
    held["_last_row"] = dict(zip(index.conversations.keys_of(slice(None)), held["_last_row"], strict=True))
    assert not index.conversations._keys._buffer[len(index.conversations) + 1 :].view(np.uint8).any()
    for name in ("terms", "facets"):
        postings = getattr(index, name)
        terms = sorted({term for segment in postings._segments for term in segment.terms.tolist()})
        held[name] = terms, [(rows.tolist(), counts.tolist()) for rows, counts in postings.find(terms)]
    if space := index.space:
        held["space"] = space.rows.values.tolist(), space._bytes.values.tolist(), space.mean(0, 0).tolist()
        assert not space._bytes._buffer[len(space) :].any()
    assert not index.term_order._buffer[index.total_length :].any()
    return held, index.total_length, index.without_vectors, set(index.speakers)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.lists(SAID, max_size=12), st.lists(st.integers(1, 30), min_size=1, max_size=5)), max_size=4)
)
def test_an_index_that_closed_up_holds_just_what_a_new_one_does(steps):
    small = patch.multiple(index_module, _LONGEST_SITTING=3, _FORGOTTEN_AFTER=4)
    with small, patch.multiple(postings_module, _ALWAYS_MERGED=0, _MERGE_RATIO=1):
        index, rows, first = Index(), [], 1
        for said, erased in steps:
            grow(index, added := list(as_rows(said, first)))
            rows, first = [row for row in rows + added if row[0] not in erased], first + len(said)
            grow(fresh := Index(), rows)
            if not index.remove(erased):
                assert fresh.space is None
                index = fresh
            assert contents(index) == contents(fresh)


def test_sittings_end_at_a_pause_and_at_their_longest():
    hours = [("a", 0), ("b", 0), ("a", 1), ("a", None), ("b", 7), ("a", 20), ("a", 21), ("a", 28)]
    said = [{"conversation": c, "hours": h, "words": [], "speaker": None, "dated": 0, "vectors": 0} for c, h in hours]
    for cut in range(len(said)):
        with patch.object(index_module, "_LONGEST_SITTING", 3):
            grow(index := Index(), list(as_rows(said[:cut], 1)))
            grow(index, list(as_rows(said[cut:], cut + 1)))
        assert index.sitting.values.tolist() == [0, 1, 2, 1, 1, 3, 4, 4, 5]
        assert index.turn.values.tolist() == [0, 0, 0, 1, 2, 0, 3, 4, 0]
        assert index.before.values.tolist() == [0, 0, 0, 1, 3, 2, 4, 6, 7]
        assert index.after.values.tolist() == [0, 3, 5, 4, 6, 0, 7, 8, 0]


def test_an_index_that_grew_ranks_like_one_built_at_once():
    store, query = InMemoryStore(), "Why is the bus late, and does my printer jam?"
    with Memory(store, embedder=HashingEmbedder()) as writer, Memory(store, embedder=HashingEmbedder()) as reader:
        for n, said in enumerate(small_talk(rounds=5)):
            writer.user("bob").add(**{**said, "conversation": f"c{n % 3}", "content": f"{said['content']} {'x' * n}"})
            grown = writer.user("bob").search(query)
        fresh = reader.user("bob").search(query)
    assert [hit.message for hit in grown] == [hit.message for hit in fresh]
    assert [hit.score for hit in grown] == pytest.approx([hit.score for hit in fresh], abs=1e-4)


def test_sparse_counts_rank_like_the_table(monkeypatch):
    with Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor()) as memory:
        (user := memory.user("bob")).add_many(small_talk(rounds=3))
        queries = ["Why is the bus late, and does my printer jam?", "printer bus", "xylophone"]
        by_table = [list(user.search(query)) for query in queries]
        monkeypatch.setattr("erstwhile._search.matches._LARGEST_TABLE", -1)
        assert [list(user.search(query)) for query in queries] == by_table != [[]] * 3


class CountingStore(InMemoryStore):
    def __init__(self):
        super().__init__()
        self.reads = []

    def get(self, partition, keys):
        self.reads.append(found := super().get(partition, keys))
        return found

    def scan(self, *bounds, **options):
        self.reads.append(found := super().scan(*bounds, **options))
        return found


def test_a_warm_search_takes_one_round_trip_and_an_add_causes_no_rebuild():
    store = CountingStore()
    with Memory(store, embedder=HashingEmbedder()) as memory:
        user = memory.user("bob")
        user.add_many(small_talk(rounds=10))
        user.search("printer")
        store.reads.clear()
        user.search("bus")
        assert len(store.reads) == 1
        added = user.add("I bought a theremin.")
        store.reads.clear()
        assert user.search("theremin")[0].message == added
        assert sum(map(len, store.reads)) < 25


def test_a_write_that_needs_no_model_imports_nothing_heavy(tmp_path):
    program = (
        "import sys, erstwhile; erstwhile.Memory();"
        "erstwhile.Memory(embedder=None).user('b').add('Hello', role='assistant');"
        "print([name for name in ('numpy', 'onnxruntime', 'httpx', 'huggingface_hub') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_packed_rows_give_the_same_index_as_loose_ones():
    said = [
        {"conversation": f"{n // 2 % 3:016d}", "words": ["fig"] * n, "hours": n, "dated": n % 2, "vectors": n % 3}
        | {"speaker": [None, "Ada", "Ada Byron"][n % 3]}
        for n in range(9)
    ]
    rows, packed = list(as_rows(said, 4)), Index()
    grow(loose := Index(), rows)

    def packs(values):
        numbered = list(zip((row[0] for row in rows), values, strict=True))
        return [Pack.decode("0" * 10, encode_pack("0" * 10, 1, some)) for some in (numbered[:4], numbered[4:])]

    packed.add_packed_entries(packs(conversation.encode() + entry for _, conversation, entry, _ in rows), 12)
    packed.add_packed_vectors(packs(row[3] for row in rows))
    assert contents(packed) == contents(loose)


@given(st.integers(1, 3000), st.integers(1, 3), st.sampled_from([1, 2, 50, 10**6]), st.randoms())
def test_the_highest_are_those_of_a_sort(size, count, distinct, chance):
    values = np.random.default_rng(chance.getrandbits(32)).integers(distinct, size=size + count).astype(np.float32)
    places = highest(values, count)
    assert (len(set(places)), sorted(values[places])) == (count, sorted(values)[-count:])
