"""An application's own extractor, and what outlasts a change of extractor."""

import re
from contextlib import closing, suppress

import pytest

from erstwhile import Claim, InvalidInput, Memory, Reading
from erstwhile.stores import InMemoryStore, open_store
from erstwhile.testing import SentenceExtractor
from erstwhile.testing._conformance.interference import Crash, crashing
from tests.facts.helpers import values
from tests.release import layouts
from tests.release.make_fixture import opened
from tests.release.test_formats import unpacked


class LastWords:
    """Cuts its claims and names its relations unlike any other extractor."""

    fingerprint = "last-words"

    def __init__(self):
        self.texts = []

    def read(self, text, question):
        self.texts.append(text)
        found = re.finditer(r"\w+ (\w+)\.", text)
        return Reading(claims=[Claim(span=one.span(), relation="mentions", value=one.span(1)) for one in found])

    def judge(self, text, question, earlier):
        return ["ends" if text == f"no more {known.value}" else None for known in earlier]


def test_its_claims_and_verdicts_become_facts():
    user = Memory(InMemoryStore(), embedder=None, extractor=LastWords()).user("runa")
    user.add("I keep bees. I love jazz.")
    ending = user.add("no more bees")
    assert {(fact.value, fact.ended_by) for fact in user.timeline()} == {("jazz", None), ("bees", "no more bees")}
    user.forget_message(ending.id)
    assert values(user.facts()) == ["bees", "jazz"]


@pytest.mark.parametrize("answer", [None, Reading(claims=[Claim(span=(0, 99))]), ZeroDivisionError()])
def test_one_that_fails_loses_no_message_and_is_asked_again(answer, caplog):
    class Failing(SentenceExtractor):
        def read(self, text, question):
            if isinstance(answer, Exception):
                raise answer
            return answer

    store = InMemoryStore()
    failing = Memory(store, embedder=None, extractor=Failing())
    failing.user("runa").add("I live in Oslo.")
    assert "give no facts until" in caplog.text
    assert [failure.task for failure in failing.process_pending().failures] == ["extractor"]
    mended = Memory(store, embedder=None, extractor=SentenceExtractor())
    mended.process_pending()
    assert values(mended.user("runa").facts()) == ["Oslo"]


def test_what_is_no_extractor_is_refused():
    with pytest.raises(InvalidInput, match="fingerprint, read and judge"):
        Memory(InMemoryStore(), extractor=len)


def test_each_message_is_read_once_and_none_that_was_written_with_facts_off():
    store, extractor = InMemoryStore(), LastWords()
    first = Memory(store, embedder=None, extractor=SentenceExtractor())
    first.user("runa").add("I keep bees.")
    first.user("runa").configure(facts=False)
    first.user("runa").add("I keep wasps.")
    first.user("runa").configure(facts=True)
    first.process_pending()
    second = Memory(store, embedder=None, extractor=extractor)
    second.user("runa").add("I love jazz.")
    for _ in range(2):
        second.process_pending()
    assert sorted(extractor.texts) == ["I keep bees.", "I love jazz."]
    assert values(second.user("runa").facts(), "mentions") == ["bees", "jazz"]


def vouched_for(memory):
    kept = [*memory.user("bob").facts(history=True), *memory.user("pruned").facts()]
    return {fact.value: (fact.id, fact.pinned) for fact in kept}


def check_what_outlasts(store, extractors):
    with opened(store) as memory:
        before = vouched_for(memory)
    for extractor in extractors:
        with opened(store, extractor=extractor) as memory:
            assert not memory.process_pending().failures
            after = vouched_for(memory)
            assert "olives" not in memory.user("bob").context("What do I love?").text
        for value in ("California", "jazz", "opera", "peanuts", "bees"):
            assert after[value] == before[value], value
        assert {"olives", "opra"}.isdisjoint(after)


@pytest.mark.parametrize("extractors", [[None], [LastWords()], [LastWords(), None]])
@pytest.mark.parametrize("version", [1, 2])
def test_ids_pins_corrections_and_what_was_forgotten_outlast_it(tmp_path, version, extractors):
    check_what_outlasts(unpacked(version, "memory.db", tmp_path), extractors)


@pytest.mark.parametrize("layout", layouts.ALL)
def test_format_1_is_read_again_on_every_store_even_after_a_crash(tmp_path, layout):
    with closing(open_store(layout(layouts.rows_of(unpacked(1, "memory.db", tmp_path))))) as store:
        before = vouched_for(opened(store))
        with pytest.raises(Crash):
            opened(crashing(store, after=9), extractor=LastWords()).process_pending()
        assert vouched_for(opened(store))["jazz"] == before["jazz"]
        check_what_outlasts(store, [LastWords()])


def test_reading_again_renews_dates_and_tone_and_keeps_the_topic(monkeypatch):
    store, said = InMemoryStore(), {"content": "I loved the invoice you sent yesterday!", "id": "m"}
    first = Memory(store, embedder=None, extractor=SentenceExtractor(), topics=["invoice"])
    (right,) = first.user("other").add_many([said])
    with monkeypatch.context() as older_release:
        older_release.setattr("erstwhile._ops.findings.stored_dates", lambda *_: ())
        older_release.setattr("erstwhile._text.tags.tagger.sentiment_of", lambda _: "negative")
        older_release.setattr("erstwhile._worker.reading.stored_dates", lambda *_: ())
        first.user("runa").add_many([said])
        first.process_pending()
    runa = first.user("runa")
    assert (runa.message("m").dates, len(runa.search("invoice", tags={"sentiment": "negative"}))) == ((), 1)

    Memory(store, embedder=None, extractor=LastWords()).process_pending()

    assert (runa.message("m").dates, runa.message("m").tags) == (right.dates, right.tags)
    assert [len(runa.search("invoice", tags={"sentiment": tone})) for tone in ("negative", "positive")] == [0, 1]
    assert runa.conversations()[0].tags == {name: {value: 1} for name, value in right.tags.items()}


def test_reading_again_goes_on_from_wherever_it_was_cut_short():
    for commits in range(1, 12):
        store = InMemoryStore()
        first = Memory(store, embedder=None, extractor=SentenceExtractor())
        first.user("runa").add_many([{"content": text} for text in ("I keep bees.", "no more bees", "I love jazz.")])
        first.process_pending()
        with suppress(Crash):
            Memory(crashing(store, after=commits), embedder=None, extractor=LastWords()).process_pending()
        second = Memory(store, embedder=None, extractor=LastWords())
        second.process_pending()
        found = {(fact.value, fact.status) for fact in second.user("runa").timeline()}
        assert found == {("bees", "ended"), ("jazz", "current")}, commits
