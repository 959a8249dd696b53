"""Whatever has happened, in whichever process, a cached view and a stored snapshot equal a load from the rows."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

import pytest

from erstwhile._journal import packs, rows, segments, settling, snapshots
from erstwhile._journal.head import Head
from erstwhile._memory import Memory
from erstwhile._ports import HEAD, MAX_WRITES, Store
from erstwhile._runtime import runtime_of
from erstwhile._user import User
from erstwhile.stores import InMemoryStore
from erstwhile.testing._conformance.base import Clock, Suite, open_memory, rows_of, texts
from erstwhile.testing._conformance.interference import Crash, crashing
from erstwhile.testing._models import HashingEmbedder

_SENTENCES = ["I live in {place}.", "I work at {place} Mills.", "I like {thing}.", "Is there {thing} in {place}?"]
_PLACES = ["Tartu", "Ghent", "Oslo", "Porto"]
_THINGS = ["olives", "chess", "jazz", "rowing"]


class _World:
    """Two processes with caches, which take random turns at one user."""

    def __init__(self, store: Store, seed: int) -> None:
        self.store, self.chance, self.clock = store, random.Random(seed), Clock()
        self.memories = [self.open(store), self.open(store)]
        self.backup: dict[str, dict[str, bytes]] = {}
        self.steps: list[Callable[[Memory, User], object]] = [
            *[self.add] * 5,
            *[self.add_batch, self.forget_message, self.add_fact, self.change_fact] * 2,
            self.add_expiring,
            self.forget_conversation,
            self.forget_user,
            *[self.work] * 3,
            self.back_up,
            self.restore,
            self.crash,
        ]

    def open(self, store: Store) -> Memory:
        return open_memory(store, embedder=HashingEmbedder(16), clock=self.clock)

    def step(self) -> str:
        step, memory = self.chance.choice(self.steps), self.chance.choice(self.memories)
        self.clock.advance(60)
        step(memory, memory.user("runa"))
        return step.__name__

    def message(self) -> dict[str, Any]:
        words = {"place": self.chance.choice(_PLACES), "thing": self.chance.choice(_THINGS)}
        content = self.chance.choice(_SENTENCES).format(**words)
        return {"content": content, "conversation": self.chance.choice("abc"), "id": self.chance.randbytes(6).hex()}

    def add(self, memory: Memory, user: User) -> None:
        message = self.message()
        user.add(**message)
        assert texts(user.history(message["conversation"], last=1)) == [message["content"]]

    def add_batch(self, memory: Memory, user: User) -> None:
        user.add_many([self.message() for _ in range(self.chance.choice([2, 3, 30]))], defer=self.chance.random() < 0.5)

    def add_expiring(self, memory: Memory, user: User) -> None:
        memory.scoped(ttl=timedelta(seconds=200)).user("runa").add(**self.message())

    def forget_message(self, memory: Memory, user: User) -> None:
        if history := user.history():
            gone = self.chance.choice(history)
            user.forget_message(gone.id)
            assert user.history() == [message for message in history if message != gone]

    def forget_conversation(self, memory: Memory, user: User) -> None:
        user.forget_conversation(self.chance.choice("abc"))

    def forget_user(self, memory: Memory, user: User) -> None:
        memory.forget_user("runa")

    def add_fact(self, memory: Memory, user: User) -> None:
        user.add_fact(f"Collects {self.chance.choice(_THINGS)} posters.")

    def change_fact(self, memory: Memory, user: User) -> None:
        correct = partial(user.correct_fact, importance=0.9)
        changes: list[Callable[[str], object]] = [user.forget_fact, user.pin_fact, correct]
        change = self.chance.choice(changes)
        if facts := sorted(user.facts(), key=lambda fact: fact.text):
            change(self.chance.choice(facts).id)

    def work(self, memory: Memory, user: User) -> None:
        memory.process_pending()

    def crash(self, memory: Memory, user: User) -> None:
        doomed = self.open(crashing(self.store, after=self.chance.randint(1, 4)))
        with suppress(Crash):
            self.chance.choice([self.add_batch, self.forget_conversation, self.work])(doomed, doomed.user("runa"))

    def back_up(self, memory: Memory, user: User) -> None:
        self.backup = {name: rows_of(self.store, name) for name in self.store.partitions()}

    def restore(self, memory: Memory, user: User) -> None:
        """An operator puts an old backup under the running processes, so sequences repeat with other content."""
        for name in {*self.store.partitions(), *self.backup}:
            now, then = rows_of(self.store, name), self.backup.get(name, {})
            keys = sorted((key for key in now | then if now.get(key) != then.get(key)), key=lambda key: key == HEAD)
            for first in range(0, len(keys), MAX_WRITES):
                writes = {key: then.get(key) for key in keys[first : first + MAX_WRITES]}
                self.store.commit(name, writes, expect=now.get(HEAD))


def shorten_histories(monkeypatch: pytest.MonkeyPatch) -> None:
    """A few messages then get packs and a snapshot of several segments."""
    monkeypatch.setattr(rows, "_LONG_HISTORY", 3)
    monkeypatch.setattr(packs, "_PACKED_AFTER", 2)
    monkeypatch.setattr(packs, "_PACK_BYTES", 600)
    monkeypatch.setattr(snapshots, "_RENEWED_AFTER_MESSAGES", 8)
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", 3)
    monkeypatch.setattr(segments, "_KEYS_PER_BUCKET", 16)
    monkeypatch.setattr(segments, "_PIECE_BYTES", 4000)


def without_snapshots(store: Store, user: User) -> Store | None:
    """A copy of the user that can only be loaded from its rows. None if that holds of the store itself."""
    name, copy = runtime_of(user).partition.name, InMemoryStore()
    raw = store.get(name, [HEAD]).get(HEAD)
    if raw is None or not ((head := Head.decode(raw)).packed or head.snapshot):
        return None
    kept = {key: value for key, value in rows_of(store, name).items() if not key.startswith(("pack/", "snap/"))}
    del kept[HEAD]
    for batch in rows.batches({key: value} for key, value in kept.items()):
        copy.commit(name, batch, expect=None)
    copy.commit(name, {HEAD: replace(head, packed={}, snapshot=None, wrote={}).encode()}, expect=None)
    return copy


def _answers(user: User, query: str) -> tuple[Any, ...]:
    hits = user.search(query, k=1000)
    scores = {hit.message.id: hit.score for hit in hits}
    return scores, user.facts(history=True), [(c.id, c.messages) for c in user.conversations()], hits.notes


class Caches(Suite):
    seeds: tuple[int, ...] = (1,)
    """Each is one run of 60 random steps. Add more for a longer hunt."""

    def test_a_cached_view_always_equals_a_fresh_load(self, store: Store, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setattr(settling, "_STAGE_PATIENCE", 0.0)
        shorten_histories(monkeypatch)
        for seed in self.seeds:
            world, done = _World(store, seed), list[str]()
            for _ in range(60):
                done.append(world.step())
                # One at random, so that the other falls behind by several steps.
                cached = world.chance.choice(world.memories).user("runa")
                query = f"{world.chance.choice(_PLACES)} {world.chance.choice(_THINGS)}"
                scores, *rest = _answers(cached, query)
                source = (without_snapshots(store, cached) if len(done) % 2 else None) or store
                fresh_scores, *fresh_rest = _answers(world.open(source).user("runa"), query)
                # Sums taken in another order round differently, which can tip a tie between equal messages.
                assert scores == pytest.approx(fresh_scores, abs=0.02), (seed, done)
                assert rest == fresh_rest, (seed, done)
                assert sum(size for _, size in rest[1]) == len(cached.history()), (seed, done)
            world.memories[0].forget_user("runa")
