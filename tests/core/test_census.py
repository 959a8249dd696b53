"""Counts and pointers across users, held to what reading every user gives."""

import random
import threading
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import count

import pytest

from erstwhile import Damaged, InvalidInput
from erstwhile._inputs.messages import UNKNOWN
from erstwhile._journal import settling
from erstwhile._journal.catalog import Mark
from erstwhile._journal.census import counting
from erstwhile._ops import background, chats, recency, statistics
from erstwhile._ops.write import Writer
from erstwhile._ports import HEAD, MAX_COMMIT_BYTES, MAX_WRITES
from erstwhile._runtime import runtime_of
from erstwhile._types import Completion
from erstwhile._zones import Period
from erstwhile.stores import InMemoryStore
from erstwhile.testing._conformance.base import Clock, everything, open_memory, rows_of
from erstwhile.testing._conformance.census import check_census
from erstwhile.testing._conformance.interference import Crash, Interfering, crashing

START = datetime(2024, 1, 20, 23, tzinfo=UTC)
TEXTS = ("I booked a flight to Rome.", "The doctor was awful.", "What does the invoice say?", "ok")
FEBRUARY = Period(datetime(2024, 2, 1), datetime(2024, 3, 1))  # noqa: DTZ001


class Watched(InMemoryStore):
    """Holds commits to the limits of the strictest store, and counts calls and the rows that they read."""

    def __init__(self):
        super().__init__()
        self.used = Counter()

    def get(self, partition, keys):
        self.used.update(calls=1, rows=len(found := super().get(partition, keys)))
        return found

    def scan(self, *arguments, **options):
        self.used.update(calls=1, rows=len(found := super().scan(*arguments, **options)))
        return found

    def commit(self, partition, writes, *, expect):
        assert len(writes) <= MAX_WRITES
        assert sum(len(value or b"") for value in writes.values()) <= MAX_COMMIT_BYTES
        self.used.update(["calls", f"commits to {partition.partition('/')[0] if '/' in partition else 'a user'}"])
        super().commit(partition, writes, expect=expect)


@pytest.fixture
def store():
    return Watched()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(settling, "_STAGE_PATIENCE", 0.0)
    monkeypatch.setattr(settling, "_ERASURE_PATIENCE", 0.0)


def count_now(memory):
    counting.catch_up(runtime_of(memory).journal)


def daily(days, conversation="long", start=START):
    return [
        {"content": TEXTS[n % 4], "at": start + timedelta(days=n), "conversation": conversation, "id": f"m{n}"}
        for n in range(days)
    ]


def census_rows(store):
    names = (name for name in store.partitions() if name.startswith("census/"))
    return {(name, key): value for name in names for key, value in rows_of(store, name).items() if key != HEAD}


def any_period(chance):
    def bound():
        day = datetime(2024, 1, 15) + timedelta(days=chance.randrange(70))  # noqa: DTZ001
        return chance.choice([None, day, day, day, day, day + timedelta(hours=7), day.replace(tzinfo=UTC)])

    return Period(bound(), bound())


def any_message(chance):
    at = START + timedelta(hours=chance.randrange(1400))
    return {
        "content": chance.choice(TEXTS),
        "at": chance.choice([at, at, at, at.astimezone(timezone(timedelta(hours=9))), UNKNOWN]),
        "conversation": f"c{chance.randrange(chance.choice([2, 40]))}",
        "metadata": chance.choice([{}, {"chat_id": f"c{chance.randrange(3)}"}, {"chat_id": 7}]),
    }


def any_step(chance, memory, clock):
    user = memory.user(id := f"user {chance.randrange(chance.choice([2, 14]))}")
    match chance.choice([*["add"] * 6, "ttl", "wait", "zone", "llm", "message", "conversation", "user", "count"]):
        case "add":
            user.add_many([any_message(chance) for _ in range(chance.choice([1, 1, 3, 40]))], defer=True)
        case "ttl":
            memory.scoped("default", ttl=timedelta(seconds=100)).user(id).add_many([any_message(chance)], defer=True)
        case "wait":
            clock.advance(70)
        case "zone":
            user.configure(timezone=chance.choice(["Asia/Tokyo", "-08:00", "auto"]))
        case "llm":
            runtime_of(user).meter().record([{"role": "user", "content": "Hi"}], Completion("Yes"), new_user=True)
        case "message" if history := user.history():
            user.forget_message(chance.choice(history).id)
        case "conversation":
            user.forget_conversation("c0")
        case "user":
            memory.forget_user(id)
        case "count":
            count_now(memory)


@pytest.mark.parametrize("seed", range(3))
def test_any_history_is_counted_as_it_is_read(store, seed):
    chance, clock = random.Random(seed), Clock()
    memory = open_memory(store, clock=clock)
    for _ in range(90):
        any_step(chance, memory, clock)
        if chance.random() < 0.2:
            check_census(memory, chance.choice([Period(), any_period(chance), any_period(chance)]))

    check_census(memory, Period())
    for chat in ("c0", "c2"):
        having = [id for id in memory.users() if chat in map(chats.chat_of, memory.user(id).history())]
        assert set(having) <= set(chats.users_in(runtime_of(memory), chat))
    for id in memory.users():
        memory.forget_user(id)
    assert census_rows(store) == {}


def test_the_busiest_of_a_period_may_be_far_down_every_rank(store):
    memory = open_memory(store)
    for number in range(30):
        memory.user(f"busy {number}").add_many([{"content": "ok", "at": "2024-02-20"}] * 5, defer=True)
    memory.user("quiet").add_many([{"content": "ok", "at": at} for at in ("2024-01-31", "2024-02-01")], defer=True)

    found = statistics.of_everyone(runtime_of(memory), Period(until=datetime(2024, 2, 2)))  # noqa: DTZ001

    assert (found.users, found.top_users) == (1, [statistics.TopUser("quiet", 2, 0)])


def test_asking_takes_no_more_of_the_store_with_more_users(store):
    memory, used = open_memory(store), []
    runtime = runtime_of(memory)
    for numbers in (range(200), range(200, 600)):
        for number in numbers:
            memory.user(f"u{number}").add_many(daily(1, f"c{number}", START + timedelta(days=12)), defer=True)
        count_now(memory)
        store.used.clear()
        assert statistics.of_everyone(runtime, Period()).users == numbers.stop
        assert statistics.of_everyone(runtime, FEBRUARY).conversations == numbers.stop
        assert next(recency.of_everyone(runtime, None, Period()))
        assert chats.users_in(runtime, "c7") == ["u7"]
        used.append(store.used.copy())

    assert used[1].keys() == {"calls", "rows"}
    assert all(used[1][name] <= used[0][name] * 1.05 for name in used[0])


def test_an_add_never_writes_to_the_census_and_its_count_reads_only_what_is_new(store):
    user, used = (memory := open_memory(store)).user("runa"), []
    for size in (20, 200):
        user.add_many([{"content": "ok", "conversation": f"c{n % 100}"} for n in range(size)], defer=True)
        memory.process_pending()
        store.used.clear()
        for _ in range(3):
            user.add_many([{"content": "ok", "conversation": "c0"}], defer=True)
        assert {name: n for name, n in store.used.items() if "commits" in name} == {
            "commits to catalog": 1,
            "commits to a user": 3,
        }
        store.used.clear()
        count_now(memory)
        used.append(store.used.copy())

    assert used[0] == used[1]


def test_the_worker_counts_a_user_once_their_chat_has_had_time_to_end(store, monkeypatch):
    runtime, marked = runtime_of(memory := open_memory(store)), []
    memory.user("runa").add("ok")
    memory.process_pending()
    memory.user("runa").add("ok")

    for age in (10.0, 400.0):
        monkeypatch.setattr(Mark, "age", age)
        background.count(threading.Event(), runtime)
        marked.append(b"uncounted" in everything(store))

    assert marked == [True, False]
    assert b'"messages":2' in b"".join(census_rows(store).values())


def test_the_worker_does_not_wait_with_many_new_users_as_after_an_import(monkeypatch):
    monkeypatch.setattr(counting, "_FEW_WAITING", 1)
    monkeypatch.setattr(Mark, "age", 10.0)
    runtime = runtime_of(memory := open_memory(InMemoryStore()))
    catalog = runtime.journal.catalog
    names = {runtime_of(memory.user(f"u{n}")).partition.name: f"u{n}" for n in range(40)}
    shard = max(catalog.census, key=lambda shard: sum(catalog.census_of(name) is shard for name in names))
    known, *new = (name for name in names if catalog.census_of(name) is shard)
    memory.user(names[known]).add("ok")
    memory.process_pending()
    for name in (known, *new):
        memory.user(names[name]).add("ok")

    background.count(threading.Event(), runtime)

    assert [name for name, _ in catalog.marks(shard)] == [known]


def test_a_space_is_no_user(store):
    (memory := open_memory(store)).user("runa").join("hive")
    memory.user("runa").add("ok", conversation="own")
    memory.user("runa").add("ok", conversation="shared", space="hive")

    check_census(memory, Period())

    assert statistics.of_everyone(runtime_of(memory), Period()).messages == 1
    assert chats.users_in(runtime_of(memory), "shared") == []
    assert b"uncounted" not in everything(store)


def prepared():
    """A user of whom one count is stored, and whose next takes several commits."""
    memory = open_memory(store := InMemoryStore())
    memory.user("runa").add_many([{"content": "ok", "at": "2023-12-24", "conversation": "kept"}], defer=True)
    count_now(memory)
    memory.user("runa").add_many(daily(50), defer=True)
    return store, memory


CHANGES = {
    "add": lambda memory: memory.user("runa").add_many([{**daily(1)[0], "id": "late"}], defer=True),
    "message": lambda memory: memory.user("runa").forget_message("m30"),
    "conversation": lambda memory: memory.user("runa").forget_conversation("long"),
    "user": lambda memory: memory.forget_user("runa"),
    "zone": lambda memory: memory.user("runa").configure(timezone="Asia/Tokyo"),
}


@pytest.mark.parametrize("act", ["count", "conversation", "user"])
def test_a_crash_at_any_commit_leaves_no_wrong_count(act):
    for after in count(1):
        store, memory = prepared()
        if act != "count":
            count_now(memory)
        try:
            CHANGES.get(act, count_now)(open_memory(crashing(store, after=after)))
        except Crash:
            check_census(memory, FEBRUARY)
            check_census(memory, Period())
            memory.forget_user("runa")
            assert census_rows(store) == {}
        else:
            assert after > 4
            return


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("counted", [False, True], ids=["alone", "and counted"])
def test_a_change_just_before_any_commit_of_a_count_is_not_undone(change, counted):
    for before in count(1):
        store, memory = prepared()

        def around(number, commit, before=before, memory=memory, store=store):
            if number == before:
                CHANGES[change](memory)
                if counted:
                    count_now(memory)
            commit()
            if number >= before and change in ("conversation", "user"):
                assert not any("2024-0" in key for _, key in census_rows(store))

        count_now(open_memory(watched := Interfering(store, around)))
        if watched.commits < before:
            assert before > 4
            return
        check_census(memory, Period())


@pytest.mark.parametrize("change", ["add", "message"])
def test_a_count_just_before_any_commit_of_a_change_does_not_miss_it(change):
    for before in count(1):
        store, memory = prepared()
        count_now(memory)

        def around(number, commit, before=before, memory=memory):
            if number == before:
                count_now(memory)
            commit()

        CHANGES[change](open_memory(watched := Interfering(store, around)))
        check_census(memory, Period())
        if watched.commits < before:
            return


def test_the_census_holds_no_id_or_text_and_what_expires_leaves_it(store):
    memory = open_memory(store, clock=(clock := Clock()), ttl=timedelta(seconds=5))
    memory.user("quill-user").add("Quill is my cat.", conversation="quill-chat", metadata={"chat_id": "quill-id"})
    count_now(memory)
    assert census_rows(store)
    assert "quill" not in str(census_rows(store)).lower()

    clock.advance(5)

    assert statistics.of_everyone(runtime_of(memory), Period()).messages == 0
    assert all(name.startswith("documents/") for name in store.partitions())


@pytest.mark.parametrize("row", ["head", "all", "user", "outline"])
@pytest.mark.parametrize("erasing", [False, True])
def test_a_damaged_count_is_made_again_and_stops_no_erasure(row, erasing):
    store, memory = prepared()
    count_now(memory)
    (name,) = [name for name in store.partitions() if name.startswith("census/")]
    rows = rows_of(store, name)
    store.commit(name, {key: b"{" for key in rows if key.endswith(row)}, expect=rows[HEAD])

    CHANGES["user" if erasing else "add"](memory)

    assert (b"day/2024" in everything(store)) != erasing
    check_census(memory, Period())


def test_a_damaged_user_is_never_silently_left_out_and_holds_up_no_worker():
    store, memory = prepared()
    rows = rows_of(store, name := runtime_of(memory.user("runa")).digest)
    store.commit(name, {key: b"{" for key in rows if key.startswith("conv/")}, expect=rows[HEAD])

    memory.process_pending()

    with pytest.raises(Damaged):
        statistics.of_everyone(runtime_of(memory), Period())
    memory.forget_user("runa")
    check_census(memory, Period())


def test_restored_tags_that_no_shared_row_has_room_for_are_still_counted(store):
    writer = Writer(runtime_of((memory := open_memory(store)).user("runa")))
    drafts = writer.drafts(writer.read([{"content": "ok", "at": START}] * 20))
    tagged = [replace(one.message, tags={"topic": f"{n}" + "x" * 500}) for n, one in enumerate(drafts)]
    writer.commit([replace(one, message=message) for one, message in zip(drafts, tagged, strict=True)], defer=True)

    check_census(memory, Period())

    assert len(statistics.of_everyone(runtime_of(memory), Period()).tags["topic"]) == 20
    assert "xxx" not in str(census_rows(store))


def test_pages_of_conversations_follow_each_other(store):
    runtime = runtime_of(memory := open_memory(store))
    for number in range(40):
        memory.user(f"u{number % 9}").add("ok", conversation=f"c{number}", at=["2024-01-01", UNKNOWN][number % 2])
    listed = list(recency.of_everyone(runtime, None, Period()))

    assert len(listed) == 40
    for start in (0, 19, 39):
        assert list(recency.of_everyone(runtime, listed[start][0], Period())) == listed[start + 1 :]
    for cursor in ("x", "1.é.2", f"{'9' * 19}.a.b"):
        with pytest.raises(InvalidInput, match="after"):
            list(recency.of_everyone(runtime, cursor, Period()))
