"""Packs and snapshots only make a first load quick. They hold nothing that the rows don't, and change no answer."""

import random
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from datetime import datetime, timedelta, timezone
from functools import partial
from itertools import count

import pytest

from erstwhile import Retention
from erstwhile._facts import ledger as ledger_module
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.markers import digest
from erstwhile._journal import handover, keys, segments, timeline
from erstwhile._journal.backlog import Backlog
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore, copy_store, open_store
from erstwhile.testing import HashingEmbedder, SentenceExtractor
from erstwhile.testing._conformance.base import everything, rows_of
from erstwhile.testing._conformance.caches import shorten_histories, without_snapshots
from erstwhile.testing._conformance.interference import Crash, Interfering, crashing
from tests.core.test_views import MORE, START, Watched, answers, held, opened
from tests.facts.test_fold import TEXTS

SECRET = "I collect quillfeathers from Zanzibar."


@pytest.fixture(autouse=True)
def _short_histories(monkeypatch):
    shorten_histories(monkeypatch)


def simple(store, **options):
    return opened(store, **{"extractor": SentenceExtractor(), "embedder": HashingEmbedder(32)} | options)


def partition_of(memory):
    return runtime_of(memory.user("u")).partition


def filled(store, *, work=True, size=12, **options):
    memory = simple(store, **options)
    said = [{"content": f"I live in Town{n}.", "id": f"m{n}", "conversation": f"c{n // 3}"} for n in range(size)]
    memory.user("u").add_many(said[:5])
    memory.scoped(ttl=timedelta(hours=1)).user("u").add(SECRET, id="secret", conversation="hobby")
    memory.user("u").add_many(said[5:])
    if work:
        memory.process_pending()
        assert "views" in partition_of(memory).head().snapshot
    return memory


def copies(store, memory):
    return {key: raw for key, raw in rows_of(store, partition_of(memory).name).items() if key[:5] in ("pack/", "snap/")}


def traces(store, memory):
    """Of the secret: its words, its entry and its vector."""
    rows = rows_of(store, partition_of(memory).name)
    return [b"quillfeather", rows[keys.entry(6)][16:], rows[keys.vector(HashingEmbedder(32).fingerprint, 6)]]


def told(memory):
    user = memory.user("u")
    hits = [(hit.message.id, round(hit.score, 3)) for hit in user.search("Town3 quillfeathers", k=99)]
    return sorted(hits), user.facts(history=True), user.context("Where do I live?").text


def assert_as_from_rows(store):
    memory = simple(store)
    assert told(memory) == told(simple(without_snapshots(store, memory.user("u")) or store))


def plain(value, known):
    """Equal for objects that hold the same, down to their types and zones. `known` has those met so far, by `id`."""
    if is_dataclass(value):
        if id(value) not in known:
            parts = [plain(getattr(value, field.name), known) for field in fields(value) if field.name != "_fact"]
            known[id(value)] = hash(repr(parts))
        return known[id(value)]
    if isinstance(value, dict):
        return sorted(repr((plain(key, known), plain(it, known))) for key, it in value.items())
    if isinstance(value, set | frozenset):
        return type(value), sorted(repr(plain(it, known)) for it in value)
    if isinstance(value, list | tuple):
        return type(value), [plain(it, known) for it in value]
    return value.isoformat() if isinstance(value, datetime) else repr(value)


def contents(ledger):
    found, known = dict(vars(ledger)), {}
    for name in ("in_slot", "_by_id", "_verdicts"):
        found[name] = {key: set(some) for key, some in found[name].items()}
    found["_entries"] = {source: some for source, some in found["_entries"].items() if some}
    found |= {"aliases": vars(ledger.aliases), "neighbours": set(ledger.neighbours._alive)}
    found["_sources"] = ledger._sources.source_at, ledger._sources.all()
    return {
        name: plain(value, known)
        for name, value in found.items()
        if name not in ("version", "read_receipts", "vectors")
    }


@pytest.mark.parametrize("seed", range(3))
def test_what_is_loaded_from_a_snapshot_and_the_feed_is_what_the_rows_give(seed):
    chance, store, ids, thawed = random.Random(seed), InMemoryStore(), [], 0
    user = (writer := opened(store)).user("u")

    def say():
        ids.append(f"message-{len(ids)}")
        at = (START + timedelta(days=chance.randrange(120))).astimezone(timezone(timedelta(hours=2)))
        speaker, conversation = chance.choice([None, None, "Ada"]), f"talk-{chance.randrange(3)}"
        user.add(chance.choice(TEXTS + MORE), id=ids[-1], at=at, conversation=conversation, speaker=speaker)

    changes = [
        lambda: user.pin_fact(chance.choice(user.facts(history=True)).id),
        lambda: user.add_fact("I keep bees \ud83d\ude00 é.", metadata={"hives": [1, 2.5]}),
        lambda: user.forget_message(chance.choice(ids)),
        lambda: user.end_fact(user.add_fact("I row.").id),
        lambda: writer.prune(Retention(max_messages=14, keep_facts=True)),
        lambda: user.forget_fact(chance.choice(user.facts(history=True)).id),
    ]
    for change in changes:
        for _ in range(4):
            say()
        writer.process_pending()
        answers(early := opened(store))
        change()
        say()
        if chance.random() < 0.5:
            writer.process_pending()
        thawed += "views" in (partition_of(writer).head().snapshot or {})
        late, from_rows = opened(store), opened(without_snapshots(store, user))
        text, scores, facts = answers(from_rows)
        for memory in (early, late):
            assert answers(memory) == (text, pytest.approx(scores, abs=1e-4), facts)
            assert held(memory) - held(from_rows) == set()
        with open_ledger(partition_of(late)) as one, open_ledger(partition_of(from_rows)) as other:
            assert contents(one) == contents(other)
    assert thawed >= 2


def test_a_first_context_reads_few_rows_and_a_recent_erasure_leaves_the_snapshot(monkeypatch):
    monkeypatch.setattr(segments, "_PIECE_BYTES", 200_000)
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", 1000)
    monkeypatch.setattr("erstwhile._journal.packs._PACK_BYTES", 200_000)
    counts = []
    for size in (60, 120):
        user = filled(store := Watched(), size=size).user("u")
        user.add("I work at Quill Mills.", id="recent")
        user.forget_message("recent")
        store.rows_read = 0
        assert f"Town{size - 1}" in simple(store).user("u").context("Where do I live?", budget=300).text
        counts.append(store.rows_read)
    assert counts[0] == counts[1] < 80


@pytest.mark.parametrize("most_stretches", [0, 32])
def test_a_first_write_reads_no_receipts_but_those_of_messages_said_after_it(most_stretches, monkeypatch):
    monkeypatch.setattr(timeline, "_STRETCH", 4)
    monkeypatch.setattr(timeline, "_MOST_STRETCHES", most_stretches)
    filled(store := Watched())
    user, store.failing = simple(store).user("u"), "read/"
    user.add("Hello there.")
    user.add("I live in Lima.")
    assert [fact.value for fact in user.facts() if fact.relation == "lives_in"] == ["Lima"]
    store.failing, rows = "", without_snapshots(store, user)
    for source in (store, rows):
        simple(source).user("u").add("I live in Quito.", id="late", at=START)
    links = [
        {key for key in rows_of(source, partition_of(simple(source)).name) if "fact/-" in key}
        for source in (store, rows)
    ]
    assert links[0] == links[1]
    late = keys.record(partition_of(simple(store)).head().salt, "fact", f"link.{digest('', 'message/late')}/m0", None)
    assert late in links[0]


def test_a_first_write_that_is_a_little_late_reads_as_much_of_any_history(monkeypatch):
    monkeypatch.setattr(timeline, "_STRETCH", 4)
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", 1000)
    monkeypatch.setattr("erstwhile._journal.packs._PACK_BYTES", 200_000)
    counts = []
    for size in (40, 80):
        said = [{"content": "Fine.", "at": START + timedelta(hours=n - size)} for n in range(size)]
        said[9] = {"content": "I live in Lima.", "id": "lima", "at": START + timedelta(days=2)}
        (writer := simple(store := Watched())).user("u").add_many(said)
        writer.user("u").add("I live in Oslo.", at=START - timedelta(days=9))
        writer.process_pending()
        user, store.rows_read = simple(store).user("u"), 0
        user.add("I live in Quito.", id="late", at=START + timedelta(days=1))
        counts.append(store.rows_read)
        endings = {fact.value: fact.ended_by for fact in user.facts(history=True)}
        assert endings == {"Oslo": "I live in Quito.", "Quito": "I live in Lima.", "Lima": None}
        assert partition_of(writer).record("fact", f"link.{digest('', 'message/late')}/lima")
    assert counts[0] == counts[1]


def test_an_erased_fact_costs_the_next_reader_only_the_records_that_lay_beside_it(monkeypatch):
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", 8)
    fetched = []
    for size in (40, 80):
        memory = simple(store := Watched())
        memory.user("u").add_many({"content": f"I own thing{n}z.", "id": f"m{n}"} for n in range(size))
        memory.process_pending()
        memory.user("u").forget_message("m20")
        assert b"thing20z" not in everything(store)
        monkeypatch.setattr(store, "get", partial(noting, asked := [], store.get))
        monkeypatch.setattr(store, "failing", "fact/")
        assert len(simple(store).user("u").facts()) == size - 1
        fetched.append(len([key for key in asked if key.startswith("fact/")]))
    assert fetched == [8, 8]


def noting(asked, get, partition, wanted):
    asked += wanted
    return get(partition, wanted)


def test_the_worker_makes_a_snapshot_again_once_several_segments_are_lost():
    memory = simple(InMemoryStore())
    memory.user("u").add_many({"content": f"I own thing{n}z.", "id": f"m{n}"} for n in range(30))
    memory.process_pending()
    lost = []
    for number in (0, 10, 20):
        memory.user("u").forget_message(f"m{number}")
        memory.process_pending()
        lost.append(int(partition_of(memory).head().snapshot.get("lost", "0"), 16).bit_count())
    assert lost == [2, 4, 0]


ERASURES = {
    "message": lambda memory: memory.user("u").forget_message("secret"),
    "conversation": lambda memory: memory.user("u").forget_conversation("hobby"),
    "expiry": lambda memory: (
        simple(runtime_of(memory).journal.store, clock=lambda: START + timedelta(days=200)).user("u").history()
    ),
    "user": lambda memory: memory.forget_user("u"),
}


@pytest.mark.parametrize("how", ERASURES)
def test_no_byte_of_an_erased_message_stays_in_the_file(how, tmp_path):
    store = open_store(tmp_path / "m.db")
    wanted = traces(store, memory := filled(store))
    assert all(trace in b"".join(copies(store, memory).values()) for trace in wanted)
    ERASURES[how](memory)
    assert how == "user" or b"Town1" in b"".join(copies(store, memory).values())
    for _ in range(2):
        left = b"".join(path.read_bytes() for path in tmp_path.glob("m.db*"))
        assert [trace for trace in wanted if trace in left] == []
        assert_as_from_rows(store)
        memory.process_pending()
    assert bool(copies(store, memory)) == (how != "user")
    store.close()


@pytest.mark.parametrize("how", ["forget_fact", "correct_fact"])
def test_the_words_of_a_fact_that_was_taken_back_leave_the_snapshot(how):
    user = (memory := filled(store := InMemoryStore(), work=False)).user("u")
    fact = user.add_fact("Keeps marmosets.")
    memory.process_pending()
    assert b"marmoset" in b"".join(copies(store, memory).values())
    user.forget_fact(fact.id) if how == "forget_fact" else user.correct_fact(fact.id, text="Keeps bees.")
    assert b"marmoset" not in everything(store)


def cloned(store):
    copy_store(store, copy := InMemoryStore())
    return copy


def test_an_erasure_at_any_moment_of_the_workers_writing_leaves_no_trace(monkeypatch):
    monkeypatch.setattr("erstwhile._journal.rows._BYTES_PER_BATCH", 4500)
    memory = filled(original := InMemoryStore())
    wanted = traces(original, memory)
    memory.user("u").add_many({"content": f"I like number {n}."} for n in range(8))
    for moment in count(1):
        store = cloned(original)

        def around(number, commit, moment=moment, store=store):
            if number == moment:
                simple(store).user("u").forget_message("secret")
            commit()

        simple(interfering := Interfering(store, around)).process_pending()
        if interfering.commits < moment:
            break
        assert [trace for trace in wanted if trace.lower() in everything(store)] == [], moment
    assert moment > 10


@pytest.mark.parametrize("crashes", ["worker", "erasure"])
def test_a_crash_at_any_commit_loses_nothing_and_hides_nothing_from_an_erasure(crashes, monkeypatch):
    monkeypatch.setattr("erstwhile._journal.rows._BYTES_PER_BATCH", 4500)
    monkeypatch.setattr("erstwhile._journal.settling._ERASURE_PATIENCE", 0.0)
    wanted = traces(original := InMemoryStore(), filled(original, work=crashes == "erasure", size=8))
    for moment in count(1):
        store = cloned(original)
        doomed = simple(crash := crashing(store, after=moment))
        with suppress(Crash):
            doomed.process_pending() if crashes == "worker" else ERASURES["message"](doomed)
        if crash.commits < moment:
            break
        assert_as_from_rows(store)
        ERASURES["message"](simple(store))
        assert [trace for trace in wanted if trace.lower() in everything(store)] == [], moment
    assert moment > 8


@pytest.mark.parametrize("prefix", ["pack/idx/", "pack/vec/", "snap/"])
@pytest.mark.parametrize("damage", [lambda raw: raw[:-1] + bytes([raw[-1] ^ 1]), lambda raw: b"x"])
@pytest.mark.parametrize("first_to_meet_it", ["reader", "erasure"])
def test_a_damaged_one_is_ignored_and_made_again(prefix, damage, first_to_meet_it, caplog):
    wanted = traces(store := InMemoryStore(), memory := filled(store))
    partition = partition_of(memory)
    harmed = {key: damage(raw) for key, raw in copies(store, memory).items() if key.startswith(prefix)}
    store.commit(partition.name, harmed, expect=partition.head().raw)
    if first_to_meet_it == "erasure":
        ERASURES["message"](simple(store))
        assert not any(trace.lower() in everything(store) for trace in wanted)
    assert_as_from_rows(store)
    assert "will be made again" in caplog.text or first_to_meet_it == "erasure"
    simple(store).process_pending()
    caplog.clear()
    assert_as_from_rows(store)
    assert any(key.startswith(prefix) for key in copies(store, memory))
    assert ("views" in partition.head().snapshot, caplog.text) == (True, "")


@pytest.mark.parametrize("why", ["other rules", "a broken feed"])
def test_an_outdated_snapshot_is_ignored_and_made_again(why, monkeypatch):
    partition = partition_of(filled(store := InMemoryStore()))
    before = partition.head().snapshot
    if why == "other rules":
        newer = replace(ledger_module.LEDGER, version=lambda: "newer")
        monkeypatch.setattr(ledger_module, "LEDGER", replace(newer, thaw=None))
        monkeypatch.setattr("erstwhile._worker.keeping.LEDGER", newer)
    else:
        handover.claim(partition)
    assert_as_from_rows(store)
    simple(store).process_pending()
    after = partition.head().snapshot
    assert after["views"]["facts"][0] == "newer" if why == "other rules" else after["at"][0] != before["at"][0]


def test_an_entry_that_is_written_again_or_too_large_for_a_pack_is_read_from_its_row():
    user = (memory := filled(store := InMemoryStore(), work=False)).user("u")
    user.add_many({"content": text} for text in ["Gaskets fail. " * 200, "Fine.", "Good.", "So."])
    memory.process_pending()
    assert simple(store).user("u").search("gaskets")[0].message.text.startswith("Gaskets")
    backlog, (first, second) = Backlog(partition := partition_of(memory)), user.history()[:2]
    backlog.annotate(first, backlog.entries([second])[2], epoch=partition.epoch())
    assert_as_from_rows(store)


def test_an_export_lacks_them_and_a_copy_of_the_store_uses_them(tmp_path):
    memory = filled(store := InMemoryStore())
    for source, name in ((store, "a.jsonl"), (without_snapshots(store, memory.user("u")), "b.jsonl")):
        simple(source).user("u").export(tmp_path / name)
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()
    copy_store(store, copy := Watched())
    copy.failing = "fact/"
    assert told(simple(copy)) == told(memory)
