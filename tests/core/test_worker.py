import threading
from concurrent.futures import ThreadPoolExecutor

from erstwhile import Completion, Memory, ModelError, ModelUnavailable, Usage, WorkReport
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, ScriptedLLM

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
