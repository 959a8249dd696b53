"""What is counted across users equals what reading each of them gives, and an erasure reaches it at once."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from erstwhile._memory import Memory
from erstwhile._ops import chats, recency, statistics
from erstwhile._ports import Store
from erstwhile._runtime import runtime_of
from erstwhile._zones import Period
from erstwhile.testing._conformance.base import Suite, everything


def check_census(memory: Memory, period: Period) -> None:
    runtime = runtime_of(memory)
    counted = statistics.of_everyone(runtime, period)
    users = list(runtime.users())
    read = statistics.gather(users, period)
    # Of those with equally many messages, any may take the last places.
    assert replace(counted, top_users=[]) == replace(read, top_users=[])
    assert [top.messages for top in counted.top_users] == [top.messages for top in read.top_users]
    for top in counted.top_users:
        assert [top] == statistics.gather([runtime.user(top.user)], period).top_users

    listed = [(id, found) for _, id, found in recency.of_everyone(runtime, None, period)]
    listed = [(id, found) for id, found in listed if recency.is_in(period, runtime.user(id), found)]
    stored = [(user, found) for user in users for found in user.partition.conversations()]
    wanted = [(user.id, found.id) for user, found in stored if recency.is_in(period, user, found)]
    assert sorted((id, found.id) for id, found in listed) == sorted(wanted)
    ends = [found.last_at or datetime.min.replace(tzinfo=UTC) for _, found in listed]
    assert ends == sorted(ends, reverse=True)


class Census(Suite):
    def test_counts_across_users_follow_adds_and_erasures(self, store: Store, memory: Memory) -> None:
        start = datetime(2024, 1, 1, tzinfo=UTC)
        memory.user("teo").add("I sail.", at=start)
        memory.user("runa").add_many(
            [{"content": "Hello", "at": start + timedelta(days=n), "metadata": {"chat_id": "c"}} for n in range(45)],
            defer=True,
        )
        assert chats.users_in(runtime_of(memory), "c") == ["runa"]
        assert b"day/2024-02-14" in everything(store)

        memory.forget_user("runa")

        left = everything(store)
        assert b"2024-02" not in left
        assert f"/{runtime_of(memory.user('runa')).digest}".encode() not in left
        check_census(memory, Period())
