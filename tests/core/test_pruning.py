import threading
from datetime import timedelta

from erstwhile import Memory, PruneReport, Retention
from erstwhile._ops import background
from erstwhile.stores import InMemoryStore

MONTH = timedelta(days=30)


def ids(user):
    return [message.id for message in user.history()]


def test_a_dry_run_reports_what_the_real_run_removes(memory, bob):
    for id, conversation, at in (("1", "a", "2020"), ("2", "b", "2020"), ("3", "b", "2024"), ("4", "b", "2020")):
        bob.add("Hello", id=id, conversation=conversation, at=f"{at}-02-10")
    expected = PruneReport(users=1, messages=3, conversations=1)
    assert memory.prune(Retention(max_age=MONTH), dry_run=True) == expected
    assert len(ids(bob)) == 4
    assert memory.prune(Retention(max_age=MONTH)) == expected
    assert ids(bob) == ["3"]


def test_the_narrowest_stored_rule_wins(memory):
    for name in ("ann", "bob"):
        memory.user(name).add_many([{"content": "Hi", "id": f"{c}{n}", "conversation": c} for c in "xy" for n in "123"])
    memory.set_retention(Retention(max_messages=1))
    memory.user("bob").set_retention(Retention(max_messages=2))
    memory.user("bob").set_retention(Retention(), conversation="x")
    memory.prune()
    assert ids(memory.user("ann")) == ["y3"]
    assert ids(memory.user("bob")) == ["x1", "x2", "x3", "y2", "y3"]


def test_facts_can_outlive_their_transcript_and_are_still_forgotten_with_it(memory, bob):
    bob.add("I live in Tartu.", id="home", at="2020-01-01")
    bob.add("I play the oboe.", id="music", at="2020-01-01", conversation="music")
    memory.prune(Retention(max_age=MONTH, keep_facts=True))
    assert ids(bob) == []
    assert {(fact.value, fact.expired_sources) for fact in bob.facts()} == {("Tartu", ("home",)), ("oboe", ("music",))}
    assert bob.forget_message("home").facts == 1
    assert bob.forget_conversation("music").facts == 1
    assert bob.facts() == []


def test_facts_go_with_their_transcript_by_default(memory, bob):
    bob.add("I live in Tartu.", at="2020-01-01")
    memory.prune(Retention(max_age=MONTH))
    assert bob.facts(history=True) == []


def test_the_worker_erases_what_has_expired_without_anyone_reading_it(clock):
    store = InMemoryStore()
    memory = Memory(store, embedder=None, ttl=timedelta(hours=1), clock=clock)
    memory.user("bob").add("I live in Tartu.")
    memory.process_pending()
    clock.advance(minutes=40)
    memory.user("bob").add("Still here.")
    clock.advance(minutes=40)
    memory.process_pending()
    assert len(ids(memory.user("bob"))) == 2
    clock.advance(minutes=40)
    memory.process_pending()
    assert all(name.startswith("documents/") for name in store.partitions())


def test_the_running_worker_applies_stored_rules(memory, bob):
    class OneRound(threading.Event):
        def wait(self, timeout):
            self.set()

    bob.add("Hello", at="2020-01-01")
    memory.set_retention(Retention(max_age=MONTH))
    background.work_until(OneRound(), memory._runtime)
    assert ids(bob) == []
