import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from erstwhile import Completion, Memory, ModelError, ModelUnavailable, Retention, Usage, WorkReport
from erstwhile._ops import background
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, ScriptedLLM, SentenceExtractor
from erstwhile.testing._conformance.base import everything
from erstwhile.testing._conformance.interference import Interfering

# An old conversation is due for its summary, and an assistant's words are never sent for extraction.
OLD = {"at": "2020-01-01", "role": "assistant"}


def test_deferred_and_remote_vectors_wait_for_the_worker():
    store = InMemoryStore()
    Memory(store, embedder=HashingEmbedder()).user("bob").add_many([{"content": "a"}, {"content": "b"}], defer=True)
    remote = Memory(store, embedder=HashingEmbedder(local=False))
    remote.user("ann").add("c")
    assert remote.process_pending().embedded == 3
    assert remote.process_pending() == WorkReport()


def test_a_model_that_is_set_later_gets_the_old_messages():
    store = InMemoryStore()
    plain = Memory(store, embedder=None)
    plain.user("bob").add("Hello")
    plain.process_pending()
    assert Memory(store, embedder=HashingEmbedder()).process_pending().embedded == 1


def test_a_job_that_keeps_failing_is_parked_in_sight_and_can_be_retried():
    llm = ScriptedLLM([ModelError("Bad reply.")] * 3 + ["They talked."])
    memory = Memory(InMemoryStore(), embedder=None, llm=llm)
    bob = memory.user("bob")
    bob.add("Hello there", **OLD)
    assert [[f.parked for f in memory.process_pending().failures] for _ in range(4)] == [[False], [False], [True], []]
    assert [(f.task, f.error, f.parked) for f in bob.failures()] == [("summaries", "Bad reply.", True)]
    assert not memory.process_pending(retry_parked=True).failures
    assert (bob.failures(), bob.summary("default").text) == ([], "[2020-01-01] They talked.")


def test_an_outage_parks_nothing_and_is_not_hammered():
    llm = ScriptedLLM([ModelUnavailable("Down.")] * 5 + ["They talked."] * 2)
    memory = Memory(InMemoryStore(), embedder=None, llm=llm)
    for name in ("ann", "bob"):
        memory.user(name).add("Hello there", **OLD)
    assert all(memory.process_pending().failures for _ in range(5))
    assert len(llm.calls) == 5
    assert not memory.process_pending().failures
    assert not any(memory.user(name).summary("default").lags for name in ("ann", "bob"))


def test_usage_is_counted_for_each_user_and_stops_at_the_cap():
    store, llm = InMemoryStore(), ScriptedLLM(lambda _: Completion("They talked.", 700, 300))
    memory = Memory(store, embedder=None, llm=llm, llm_token_cap=1000)
    memory.user("bob").add_many([{"content": "Hello there", "conversation": name, **OLD} for name in "ab"])
    memory.user("ann").add("Hello there", **OLD)
    (failure,) = memory.process_pending().failures
    assert (failure.user, "cap of 1,000" in failure.error) == ("bob", True)
    one_call = Usage(calls=1, prompt_tokens=700, completion_tokens=300)
    assert memory.user("bob").usage() == memory.user("ann").usage() == one_call
    assert not Memory(store, embedder=None, llm=llm).process_pending().failures
    assert memory.user("bob").usage().calls == 2


def test_two_workers_do_not_pay_twice_and_both_return_caught_up():
    store, entered, release = InMemoryStore(), threading.Event(), threading.Event()

    def slow(_):
        entered.set()
        assert release.wait(30)
        return "They talked."

    llm = ScriptedLLM(slow)
    first, second = (Memory(store, embedder=None, llm=llm) for _ in range(2))
    first.user("bob").add("Hello there", **OLD)

    def work(memory):
        memory.process_pending()
        return memory.user("bob").summary("default").lags

    with ThreadPoolExecutor(2) as pool:
        one = pool.submit(work, first)
        assert entered.wait(30)
        other = pool.submit(work, second)
        threading.Timer(0.3, release.set).start()
        assert (one.result(), other.result(), len(llm.calls)) == (False, False, 1)


class Choosy(HashingEmbedder):
    """Refuses a whole batch for one text in it, as an endpoint does."""

    refuses = "poison"

    def embed(self, texts):
        if any(self.refuses in text for text in texts):
            raise ModelError("The endpoint answered 400.")
        return super().embed(texts)


def test_a_message_that_the_embedder_refuses_holds_up_no_other():
    memory = Memory(InMemoryStore(), embedder=Choosy(local=False))
    for name in "abcdef":
        memory.user(name).add_many([{"content": text} for text in ("one", "poison", "three")])
    report = memory.process_pending()
    assert report.embedded == 12
    assert sorted(failure.user for failure in report.failures) == list("abcdef")
    assert memory.process_pending() == WorkReport()
    hits = memory.user("a").search("three")
    assert (hits[0].message.text, hits.notes) == ("three", ())


def test_an_embedder_that_refuses_everything_leaves_the_work_waiting():
    embedder = Choosy(local=False)
    embedder.refuses = ""
    memory = Memory(InMemoryStore(), embedder=embedder)
    for name in "ab":
        memory.user(name).add("Hello")
    assert len(memory.process_pending().failures) == 1
    embedder.refuses = "poison"
    assert memory.process_pending().embedded == 2


def test_a_capped_user_fails_one_round_of_the_running_worker_and_not_each():
    memory = Memory(InMemoryStore(), embedder=None, llm=ScriptedLLM(lambda _: "They talked."), llm_token_cap=1)
    memory.user("bob").add("Hello there", **OLD)
    assert [len(background.process(memory._runtime, wait=False).failures) for _ in range(3)] == [1, 0, 0]
    assert len(memory.process_pending().failures) == 1


@pytest.mark.parametrize("prefix", ["head", "msg/"])
def test_a_damaged_user_keeps_no_other_from_their_work_or_retention(prefix, caplog):
    store = InMemoryStore()
    memory = Memory(store, embedder=None)
    users = sorted((memory.user(name) for name in "abc"), key=lambda user: user._partition.name)
    for user in users:
        user.add("Hello")
    memory.process_pending()
    name = users[0]._partition.name
    ((key, value),) = store.scan(name, prefix, prefix + "~", limit=1)
    store.commit(name, {key: value[1:]}, expect=store.get(name, ["head"])["head"])
    assert Memory(store, embedder=HashingEmbedder()).process_pending().embedded == 2
    memory.set_retention(Retention(max_messages=0))
    background.apply_retention(threading.Event(), [memory._runtime])
    assert [user.history() for user in users[1:]] == [[], []]
    assert "damaged" in caplog.text


@pytest.mark.parametrize("thinking", ["", "<think>The user said", "the user said that they are not", "He rows. He is"])
def test_a_model_that_thinks_its_tokens_away_is_asked_once_more_with_room(thinking):
    llm = ScriptedLLM([Completion(thinking, 10, 300, truncated=True), Completion("They talked.", 10, 900)])
    memory = Memory(InMemoryStore(), embedder=None, llm=llm)
    memory.user("bob").add("Hello there", **OLD)
    assert not memory.process_pending().failures
    assert llm.calls[1].max_tokens > llm.calls[0].max_tokens + 3000
    assert memory.user("bob").usage() == Usage(calls=2, prompt_tokens=20, completion_tokens=1200)
    assert memory.user("bob").summary("default").text.endswith("They talked.")


@pytest.mark.parametrize(("thinks", "wasted"), [(2000, 1), (9000, 2)])
def test_the_room_that_a_model_needs_is_remembered(thinks, wasted):
    def think(_):
        limit = llm.calls[-1].max_tokens
        return "They talked." if limit > thinks else Completion("the user said", 10, limit, truncated=True)

    llm = ScriptedLLM(think)
    memory = Memory(InMemoryStore(), embedder=None, llm=llm)
    for name in ("ann", "bob", "cy"):
        memory.user(name).add("Hello there", **OLD)
        assert not memory.scoped().process_pending().failures

    assert len(llm.calls) == 3 + wasted


def test_a_reply_that_is_always_cut_off_is_never_kept():
    llm = ScriptedLLM(lambda _: Completion("Bob rows. The user said that they are not", 10, 50, truncated=True))
    store = InMemoryStore()
    memory = Memory(store, embedder=None, llm=llm)
    memory.user("bob").add("Hello there", **OLD)

    (failure,) = memory.process_pending().failures

    assert ("cut off" in failure.error, len(llm.calls)) == (True, 2)
    assert b"rows" not in everything(store)


def test_work_is_not_lost_to_a_writer_whose_clock_is_behind(monkeypatch):
    store = InMemoryStore()
    worker = Memory(store, embedder=HashingEmbedder())
    worker.user("bob").add("Hello")
    worker.process_pending()

    def slow_writer(number, commit):
        commit()
        if number == 1:  # Its ticket is filed, looks an hour old, and its message is yet to come.
            monkeypatch.undo()
            worker.process_pending()

    an_hour_ago = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_ago)
    Memory(Interfering(store, slow_writer), embedder=None).user("bob").add("Hello again")
    assert worker.process_pending().embedded == 1


def test_the_doctor_knows_that_a_new_extractor_is_work():
    class Newer(SentenceExtractor):
        fingerprint = "newer"

    store = InMemoryStore()
    older, newer = (Memory(store, embedder=None, extractor=one) for one in (SentenceExtractor(), Newer()))
    older.user("bob").add("I keep bees.")
    older.process_pending()
    assert "to be read again" in str(newer.doctor())
    newer.process_pending()
    assert "Nothing is waiting" in str(newer.doctor())
