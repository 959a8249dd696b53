"""Facts are learned while another process keeps writing for the same user."""

from datetime import UTC, datetime
from itertools import count

from erstwhile import Memory
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from erstwhile.testing._conformance.interference import Interfering


def opened(store, extractor=None):
    return Memory(store, embedder=None, llm=None, extractor=extractor or SentenceExtractor())


def in_month(month):
    return datetime(2024, month, 1, tzinfo=UTC)


def test_a_batch_is_read_although_another_writer_never_pauses(monkeypatch, caplog):
    monkeypatch.setattr("erstwhile._journal.rows._CONFLICT_SECONDS", 2)
    store, reads, is_stored = InMemoryStore(), count(), []
    rival = opened(store).user("runa")

    class Busy(Interfering):
        def get(self, partition, keys):
            if is_stored and next(reads) % 15 == 0:
                rival.add(f"I counted to {next(reads)}.", conversation="other")
            return super().get(partition, keys)

    class Noting(SentenceExtractor):
        def read(self, text, question):
            is_stored.append(True)
            return super().read(text, question)

    user = opened(Busy(store, lambda _, commit: commit()), Noting()).user("runa")
    user.add_many([{"content": f"I live in Town{number}."} for number in range(70)])

    assert not caplog.records
    assert [fact.value for fact in rival.facts() if fact.relation == "lives_in"] == ["Town69"]


def test_a_statement_that_arrives_during_judging_is_judged_too():
    store = InMemoryStore()
    rival, waiting = opened(store).user("runa"), ["I live in Bern."]
    rival.add("I live in Oslo.", at=in_month(1))

    class Interrupted(SentenceExtractor):
        def judge(self, text, question, earlier):
            if waiting:
                rival.add(waiting.pop(), at=in_month(2))
            return ["corrects" if "Bern" in known.text else "replaces" for known in earlier]

    opened(store, Interrupted()).user("runa").add("I live in Lima.", at=in_month(3))

    (bern,) = [fact for fact in rival.facts(history=True) if fact.value == "Bern"]
    assert (bern.status, bern.valid_at) == ("ended", None)  # It never held.
