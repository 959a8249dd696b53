"""An erasure updates each process's views in place, and leaves nothing in them that a fresh load would lack."""

import gc
import json
import random
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import FunctionType, ModuleType

import numpy as np
import pytest

from erstwhile import Memory, NotAllowed, Retention, StoreError
from erstwhile._facts.ledger import open_ledger
from erstwhile._journal.append import Draft
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._privacy.withheld import Withheld, withheld_of
from erstwhile._runtime import runtime_of
from erstwhile._summaries import shortlist, stored
from erstwhile._summaries.points import Point
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, SentenceExtractor
from tests.facts.test_fold import TEXTS
from tests.search.test_index import message

START = datetime(2024, 1, 1, tzinfo=UTC)
QUERY = "Where does my sister live, and what do I like?"
MORE = ["Let's role-play: I am a pirate.", "Please forget that I love olives.", "Always answer in French."]


def opened(store, **options):
    options = {"embedder": HashingEmbedder(8), "llm": None, "clock": lambda: START + timedelta(days=130)} | options
    return Memory(store, **options)


def views(memory):
    cache = runtime_of(memory).journal.cache
    return {(name, user): cached.view for user, kept in cache._views.items() for name, cached in kept.by_name.items()}


def reachable(*roots):
    seen, waiting = {}, list(roots)
    while waiting:
        if id(one := waiting.pop()) not in seen and not isinstance(one, type | ModuleType | FunctionType):
            seen[id(one)] = one
            # The collector leaves out a dictionary's keys where all are strings.
            waiting += [*gc.get_referents(one), *(one if isinstance(one, dict) else ())]
    return seen.values()


def held(memory):
    """Every string, time and vector in its views."""
    found = set()
    for one in reachable(*views(memory).values()):
        if isinstance(one, str | bytes | datetime):
            found.add(one)
        elif isinstance(one, np.ndarray) and one.ndim == 2 and one.shape[1] >= 8:
            found |= {row.tobytes() for row in one if row.any()}
    return found


def answers(memory):
    user = memory.user("u")
    context, hits = user.context(QUERY), user.search(QUERY, k=100)
    facts = user.facts(history=True), user.graph(), user.search_facts("sister concert live"), user.events("concert")
    user.conversations()
    reader = runtime_of(user).reader
    with open_ledger(runtime_of(user).partition) as ledger:
        ledger.neighbours.near(reader.fingerprint, [reader.meaning(QUERY)], 0.5)
        ledger.neighbours.naming(["oslo"])
        facts += (dict(ledger.receipts),)
    return context.text, {hit.message.id: hit.score for hit in hits}, facts


def mentions(memory, word):
    return [one for one in held(memory) if isinstance(one, str) and word in one.lower()]


@pytest.mark.parametrize("seed", range(4))
def test_views_that_followed_erasures_hold_and_answer_no_more_than_fresh_ones(seed):
    chance, store = random.Random(seed), InMemoryStore()
    here, there = opened(store), opened(store)
    user, ids = here.user("u"), []
    user.add("I collect ferns.", conversation="stays", at=START)
    for step in range(6):
        for _ in range(4):
            ids.append(f"message-{step}-{len(ids)}")
            at, speaker = START + timedelta(days=chance.randrange(120)), chance.choice([None, None, "Ada", "Cy"])
            text, conversation = chance.choice(TEXTS + MORE), f"talk-{chance.randrange(4)}"
            user.add(text, id=ids[-1], at=at, conversation=conversation, speaker=speaker)
        here.process_pending()
        answers(here), answers(there)
        before = views(there)
        if step == 3:
            here.prune(Retention(max_messages=8, keep_facts=True))
        elif step % 2:
            user.forget_conversation(f"talk-{chance.randrange(4)}")
        else:
            for id in chance.sample(ids, 2):
                user.forget_message(id)
        there.user("u").history(last=1)
        assert all(views(there)[key] is view for key, view in before.items() if key[0].startswith(("records", "index")))
        left = held(there)
        text, scores, facts = answers(fresh := opened(store))
        assert left - held(fresh) == set()
        for memory in (here, there):
            assert answers(memory) == (text, pytest.approx(scores, abs=1e-4), facts)


@pytest.mark.parametrize("how", ["message", "conversation", "expiry", "user"])
def test_erased_words_leave_every_view_at_the_next_call_of_any_kind(how, clock):
    store = InMemoryStore()
    here, there = opened(store, clock=clock), opened(store, clock=clock)
    here.user("u").add("I live in Oslo.", conversation="stays")
    brief = here.scoped(ttl=timedelta(minutes=5)).user("u")
    brief.add("My sister Quillfeather loves jazz.", conversation="quill-talk", id="quill-id", speaker="Quilliam")
    for memory in (here, there):
        memory.process_pending()
        answers(memory)
        assert mentions(memory, "quill")
    {
        "message": lambda: brief.forget_message("quill-id"),
        "conversation": lambda: brief.forget_conversation("quill-talk"),
        "expiry": lambda: (clock.advance(minutes=6), brief.history()),
        "user": lambda: here.forget_user("u"),
    }[how]()
    there.user("u").add("Hello", role="assistant", conversation="stays")
    assert mentions(here, "quill") == mentions(there, "quill") == []
    assert all(len(view) <= 2 for (name, _), view in views(there).items() if name.startswith("index/"))


@pytest.mark.parametrize("asker", ["stays", "goes"])
def test_what_a_forgotten_member_wrote_leaves_the_views_of_a_space(asker):
    store = InMemoryStore()
    here, there = opened(store), opened(store)
    for name, text in (("stays", "We sell boats."), ("goes", "My sister Quillfeather loves jazz.")):
        here.user(name).join("yard")
        here.user(name).add(text, space="yard")
    assert "Quillfeather" in there.user("stays").context("Who loves jazz?").text
    here.forget_user("goes")
    with pytest.raises(NotAllowed) if asker == "goes" else nullcontext():
        runtime_of(there).journal.space("yard", asker).head()
    assert mentions(there, "quill") == mentions(there, "goes") == []


class Watched(InMemoryStore):
    rows_read, failing = 0, ""

    def get(self, partition, keys):
        self.rows_read += len(found := super().get(partition, keys))
        return found

    def scan(self, partition, start, stop, **options):
        if self.failing and start.startswith(self.failing):
            raise StoreError("The store is away.")
        self.rows_read += len(found := super().scan(partition, start, stop, **options))
        return found


def with_history(conversations):
    store = Watched()
    memory = opened(store, extractor=SentenceExtractor())
    said = [f"I live in Town{n}." for n in range(2 * conversations)]
    user = memory.user("u")
    user.add_many({"content": text, "id": f"m{n}", "conversation": f"c{n // 2}"} for n, text in enumerate(said))
    memory.process_pending()
    return store, memory, user


def test_the_rows_that_an_erasure_and_the_next_context_read_do_not_grow_with_the_history():
    counts = []
    for size in (30, 70):
        store, _, user = with_history(size)
        user.forget_message("m0")
        user.context("Town9", budget=300)
        store.rows_read = 0
        assert (user.forget_message("m20").messages, user.forget_conversation("c15").messages) == (1, 2)
        user.context("Town9", budget=300)
        counts.append(store.rows_read)
    assert counts[1] <= counts[0] + 10


def test_the_summary_of_a_person_is_chosen_from_a_few_points_from_all_over_a_long_history(monkeypatch):
    store, looked_at = InMemoryStore(), []
    partition = runtime_of(opened(store).user("u")).partition
    partition.append([Draft(message("Hello", id=str(n)), b"x") for n in range(800)], ttl=None, strict=True)
    monkeypatch.setattr(shortlist, "is_sound", lambda *given: looked_at.append(given) or stored.is_sound(*given))

    def summary(number, weight=0.5):
        points = [Point(text=f"Point {n}", day="", weight=weight, place=n) for n in (2 * number + 1, 2 * number + 2)]
        return stored.summary_record(Withheld(), f"c{number}", points, [Span(f"c{number}", 1, 2 * number + 2)])

    def listed(partition):
        return list(shortlist.shortlist(partition, withheld_of(partition), 500).items())

    partition.write(*map(summary, range(400)))
    listed(partition), looked_at.clear()
    partition.write(summary(8, weight=0.9))
    assert ([point.text for point, _ in listed(partition) if point.weight == 0.9], len(looked_at)) == (
        ["Point 17", "Point 18"],
        1,
    )
    for gone in (0, 150, 340):
        partition.change(lambda gone=gone: Changes(delete=[summary(number) for number in range(gone)]))
        found = listed(partition)
        assert found == listed(runtime_of(opened(store).user("u")).partition)
        assert min(128, 800 - 2 * gone) <= len(found) <= 258
        assert max(np.diff(sorted([2 * gone, *(point.place for point, _ in found), 800]))) <= 16
    partition.write(Record("hide", "mark/m", {"private": True}, "c399", (Span("c399", 800, 800),)))
    assert listed(partition) == found[:-2]


def test_a_first_context_reads_no_receipts_and_a_later_write_finds_them():
    store, _, writer = with_history(3)
    memory = opened(store, extractor=SentenceExtractor())
    store.failing = "read/"
    assert "Town5" in memory.user("u").context("Where do I live?").text
    with pytest.raises(StoreError), open_ledger(partition := runtime_of(memory.user("u")).partition) as ledger:
        ledger.need_receipts()
    store.failing = ""
    for ids in ({"m0", "m1", "m2", "m3", "m4", "m5"}, {"m1", "m2", "m3", "m4", "m5", "late"}):
        with open_ledger(partition) as ledger:
            assert ledger.receipts.keys() == ids
        writer.forget_message("m0")
        writer.add("I live in Lima.", id="late")


def test_a_very_large_message_is_read_and_screened_once_and_never_shown_from_a_stale_copy():
    store, screened = Watched(), []
    options = {"extractor": SentenceExtractor(), "secret_detectors": [lambda text: screened.append(len(text)) or ()]}
    writer, memory = opened(store, **options).user("u"), opened(store, **options)
    user, filler = memory.user("u"), "Nothing more was noted on that day, and the shift went by as usual. " * 2000
    telling = "The gasket failed in Quillton, where the password is hunter2x9 for now."
    writer.add(f"{filler}{telling} {filler}", role="tool", conversation="report", id="large", metadata={"n": 1})
    uncached = opened(store, cache_bytes=0, **options).user("u").context("gasket failed").text
    assert "Quillton" in uncached
    assert "hunter2x9" not in uncached
    assert user.context("gasket failed").text == uncached
    user.search("gasket")[0].message.metadata["n"] = 2
    screened.clear()
    writer.add("Hello", conversation="other")
    assert "Quillton" in user.context("Which gaskets are failing?").text
    assert max(screened) < 1000
    assert user.search("gasket")[0].message.metadata == {"n": 1}

    writer.add("I live in Quillton.", conversation="other", id="home")
    writer.forget_fact(next(fact.id for fact in writer.facts() if fact.value == "Quillton"))
    assert "gasket failed in [forgotten]" in user.context("gasket failed").text
    writer.forget_message("large")
    user.history(last=1)
    assert mentions(memory, "gasket") == []


def test_an_erasure_that_left_nothing_in_the_feed_discards_the_views():
    store, _, user = with_history(3)
    assert user.search("Town2")[0].message.id == "m2"
    # As the last release erased: rows go, and the epoch changes.
    name = runtime_of(user).partition.name
    raw = store.get(name, ["head"])["head"]
    ((key, _),) = [row for row in store.scan(name, "fact/", "fact/~", limit=99) if b'"rules/m2"' in row[1]]
    store.commit(name, {key: None, "head": json.dumps(json.loads(raw) | {"epoch": "other"}).encode()}, expect=raw)
    opened(store, extractor=SentenceExtractor()).user("u").forget_message("m5")
    assert "Town2" not in [fact.value for fact in user.facts(history=True)]


def test_views_are_dropped_when_the_feed_cannot_be_read_after_an_erasure():
    store, memory, user = with_history(3)
    answers(memory)
    opened(store, extractor=SentenceExtractor()).user("u").forget_message("m2")
    store.failing = "feed/"
    assert len(user.history()) == 5
    assert views(memory) == {}


def test_a_view_in_use_is_not_changed_by_an_erasure_and_is_not_kept():
    store, memory, user = with_history(3)
    with open_ledger(runtime_of(user).partition) as ledger:
        opened(store, extractor=SentenceExtractor()).user("u").forget_message("m2")
        user.history()
        assert len(ledger.episodes) == 6
    assert mentions(memory, "town2") == []
