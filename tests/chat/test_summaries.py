import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import Memory, Summary, Unavailable
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM, SentenceExtractor


def small_talk(count, start=0):
    return [{"content": f"Remark {n} on the weather.", "role": "assistant"} for n in range(start, start + count)]


def test_an_extractive_summary_is_dated_ordered_and_tells_the_tenses(open_memory, clock):
    memory = open_memory()
    bob = memory.user("bob")
    bob.add("I'm moving to Berlin in two months.", at="2024-02-10", conversation="c2")
    bob.add("I went to Rome last week. I live in Tartu.", at="2024-01-10", conversation="c1")
    memory.process_pending()
    assert bob.summary().text == (
        "[2024-01-10] User: I went to Rome last week. (past, 2024-01-01)\nUser: I live in Tartu.\n"
        "[2024-02-10] User: I'm moving to Berlin in two months. (planned for 2024-04)"
    )
    clock.advance(days=100)
    assert "(was planned for 2024-04)" in bob.summary("c2").text


@pytest.mark.parametrize("at_once", [400, 7])
@pytest.mark.parametrize(
    ("line", "filler"),
    [
        ("Station {} reported heavy {} along the northern ridge.", "Thanks!"),
        ("Die Station {} meldet starken {} entlang des Kamms.", "Danke!"),
        ("第{}号气象站报告北面山脊一带有{}。", "谢谢"),
    ],
)
def test_a_long_chat_is_summarised_from_all_over_in_lines(line, filler, at_once):
    rng = random.Random(1)
    texts = [line.format(n, "".join(rng.choices("bcdfgklm", k=6))) if n % 2 else filler for n in range(400)]
    with Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor()) as memory:
        bob = memory.user("bob")
        bob.configure(facts=False)
        for start in range(0, 400, at_once):
            bob.add_many([{"content": text} for text in texts[start : start + at_once]])
            lines = bob.summarize("default").text.splitlines()
    places = [texts.index(line.partition("User: ")[2]) for line in lines]
    assert places == sorted(places)
    assert {place // 100 for place in places if place % 2} == {0, 1, 2, 3}
    assert all(place % 2 for place in places)


def test_a_context_quotes_a_summary_line_by_line(open_memory):
    bob = open_memory().user("bob")
    bob.add("I live in Tartu. I work at a bakery.", at="2024-01-10", conversation="c1")
    bob.summarize("c1")
    text = bob.context("Hello", conversation="c1", policy=Summary()).text
    assert '"[2024-01-10] User: I live in Tartu."\n  "User: I work at a bakery."' in text


def test_the_important_is_kept_before_the_trivial(open_memory):
    memory = open_memory(summary_chars=120)
    bob = memory.user("bob")
    bob.add("I am allergic to peanuts.")
    for start in range(0, 300, 50):
        bob.add_many(small_talk(50, start))
        memory.process_pending()
    assert "peanuts" in bob.summary("default").text
    assert "peanuts" in bob.summary().text


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1, max_size=400), max_size=8), st.integers(50, 300), st.none() | st.text(max_size=900))
def test_a_summary_never_exceeds_its_limit(texts, limit, said):
    llm = None if said is None else ScriptedLLM(lambda _: f"Word {said}")
    memory = Memory(InMemoryStore(), embedder=None, llm=llm, summary_chars=limit, extractor=SentenceExtractor())
    bob = memory.user("bob")
    bob.add_many([{"content": f"I like {text}", "conversation": f"c{n % 2}"} for n, text in enumerate(texts)])
    assert len(bob.summarize().text) <= limit
    assert len(bob.summary("c0").text) <= limit


def test_the_owner_chooses_how_often(open_memory):
    memory = open_memory(ScriptedLLM(lambda _: "They talked."), summarize_every=4)
    bob = memory.user("bob")
    lagged = []
    for message in small_talk(5):
        bob.add(**message)
        memory.process_pending()
        lagged.append(bob.summary("default").lags)
    assert lagged == [True, True, True, False, True]
    never = open_memory(summarize_every=0)
    never.user("ann").add("I live in Tartu.")
    never.process_pending()
    assert never.user("ann").summary().text == ""


def test_a_short_conversation_is_summarised_once_it_has_gone_quiet(open_memory, clock):
    llm = ScriptedLLM(["They talked."])
    memory = open_memory(llm)
    memory.user("bob").add_many(small_talk(3))
    for minutes, calls in ((0, 0), (29, 0), (2, 1), (60, 1)):
        clock.advance(minutes=minutes)
        assert not memory.process_pending().failures
        assert len(llm.calls) == calls
    assert "Nothing is waiting" in memory.doctor()[1].detail


def test_erasing_a_message_redoes_only_its_segment(open_memory):
    llm = ScriptedLLM(lambda messages: "Quillfeather came up." if "Quillfeather" in str(messages) else "Weather.")
    memory = open_memory(llm)
    bob = memory.user("bob")
    bob.add_many([*small_talk(25), {"content": "Dr Quillfeather", "role": "assistant", "id": "x"}, *small_talk(34, 25)])
    memory.process_pending()
    assert (len(llm.calls), "Quillfeather" in bob.summary().text) == (3, True)
    assert bob.forget_message("x").summaries == 2
    assert bob.summary().text == bob.summary("default").text == ""
    memory.process_pending()
    assert len(llm.calls) == 4
    assert [bob.summary(name).text for name in (None, "default")] == ["[2024-02-19] Weather."] * 2
    assert not bob.summary().lags


def test_summaries_can_be_searched(open_memory):
    memory = open_memory()
    bob = memory.user("bob")
    bob.add("I keep bees on the roof.", conversation="bees")
    bob.add("I play the oboe in a quartet.", conversation="music")
    memory.process_pending()
    assert [found.conversation for found in bob.search_summaries("quartets")] == ["music"]
    assert bob.search_summaries("submarine") == []


class TestRacingTheSummariser:
    @pytest.fixture
    def while_summarising(self, open_memory):
        def run(interfere):
            def model(_):
                if len(llm.calls) == 1:
                    interfere(open_memory().user("bob"))
                return "They talked."

            llm = ScriptedLLM(model)
            memory = open_memory(llm)
            memory.user("bob").add_many(small_talk(20))
            memory.process_pending()
            return memory.user("bob")

        return run

    def test_a_message_added_meanwhile_survives(self, while_summarising):
        bob = while_summarising(lambda bob: bob.add("gate B14"))
        text = bob.context(conversation="default", policy=Summary()).text
        assert ["They talked." in text, "gate B14" in text] == [True, True]

    def test_a_conversation_cleared_meanwhile_stays_empty(self, while_summarising):
        bob = while_summarising(lambda bob: bob.forget_conversation("default"))
        assert (bob.history(), bob.summary("default").text, bob.summary().text) == ([], "", "")

    def test_a_failed_write_leaves_the_history_unchanged(self, while_summarising, store, open_memory, monkeypatch):
        def refuse(*_, **__):
            raise Unavailable("The store is down.")

        with pytest.raises(Unavailable):
            while_summarising(lambda _: monkeypatch.setattr(store, "commit", refuse))
        bob = open_memory().user("bob")
        assert (len(bob.history()), bob.summary("default").text) == (20, "")
