from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.answers import outcomes, verdict
from erstwhile import Memory
from erstwhile._chat.quoting.asked import parted, read_question
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor

MARK = "I'm Mark. I live in Boston and I run a small bakery"
NOTHING = "No language model is set, so I can only quote memory. It holds nothing on that."


@pytest.fixture
def told(open_memory):
    def user(*texts):
        bob = open_memory().user("bob")
        for month, text in enumerate(texts, 1):
            bob.add(text, at=f"2023-{month:02}-01", conversation="before")
        return bob

    return user


def lines(reply):
    return reply.text.splitlines()[1:]


@pytest.mark.parametrize("request_", ["Please forget that I live in Boston.", "Can you forget where I live?"])
def test_a_request_to_forget_is_not_answered_with_the_very_thing(told, request_):
    bob = told("I live in Boston.")
    assert bob.chat(request_).endswith("I will not bring that up again.")
    assert bob.facts() == []


def test_the_attribute_that_is_asked_for_answers(told):
    bob = told(MARK)
    (job,) = lines(bob.chat("What's my job?"))
    assert "bakery" in job.partition(". On ")[0]
    assert lines(bob.chat("do you remember who I am?"))[0].startswith("- Name: Mark.")
    everything = bob.chat("What do you know about me?")
    assert all(value in everything for value in ("Name: Mark", "Lives in: Boston", "bakery"))


@pytest.mark.parametrize(
    "question",
    [
        "What's my sister's name?",
        "What's my barber's name?",
        "Where does my barber live?",
        "Where does Carl live?",
        "Where does she live?",
        "What's your name?",
        "¿Cómo se llama mi hermana?",
        "What's my blood type?",
    ],
)
def test_what_was_never_told_is_not_answered_with_the_speakers_own(told, question):
    assert told(MARK).chat(question) == NOTHING


@pytest.mark.parametrize("question", ["wats my city", "where i live", "Kindly tell me where I live."])
def test_a_question_needs_no_question_mark(told, question):
    assert lines(told(MARK).chat(question))[0].startswith("- Lives in: Boston.")


def test_each_person_gets_their_own_values_and_all_of_them(told):
    bob = told("I'm allergic to peanuts and shellfish.", "My son is allergic to eggs.", "My sister Ana lives in Leeds.")
    own, his = bob.chat("What am I allergic to?"), bob.chat("What is my son allergic to?")
    assert [word in own for word in ("peanuts", "shellfish", "eggs")] == [True, True, False]
    assert [word in his for word in ("peanuts", "eggs")] == [False, True]
    assert bob.chat("Where do I live?") == NOTHING
    assert "Ana" in bob.chat("What's my sister's name?")
    assert "Leeds" in bob.chat("And where does she live?")


def test_a_message_that_tells_and_asks_is_answered_with_its_news(told):
    bob = told("I live in Boston.")
    reply = bob.chat("I've moved to Bristol. Where do I live?")
    new, old = lines(reply)
    assert new.startswith("- Lives in: Bristol. Just now you said")
    assert old.startswith("- Lives in: Boston (no longer so).")


@pytest.mark.parametrize("erased", [0, 1])
def test_such_an_answer_goes_with_either_message(told, erased):
    bob = told("I live in Boston.")
    reply = bob.chat("I've moved to Bristol. Where do I live?")
    bob.forget_message((reply.quoted[0], reply.question)[erased].id)
    assert [message.role for message in bob.history()] == ["user"]


def test_a_quote_that_holds_something_outdated_comes_with_the_later_words_and_goes_with_them(told):
    bob = told(MARK, "I've moved to Bristol.")
    reply = bob.chat("What's my job?")
    assert '("I live in Boston" has changed since: "I\'ve moved to Bristol." (2023-02-01))' in reply
    assert [message.text for message in reply.quoted] == [MARK]
    bob.forget_message(bob.history("before")[1].id)
    assert not any("Bristol" in message.text for message in bob.history())


def test_it_says_who_said_it(told):
    bob = told("I went to a Coldplay concert yesterday.")
    bob.add("Try Nonna, a small restaurant by the river.", role="assistant", at="2023-03-01")
    assert lines(bob.chat("When did you tell me about this restaurant?")) == [
        '- On 2023-03-01 I said: "Try Nonna, a small restaurant by the river."'
    ]


def test_i_is_whoever_asks(open_memory):
    group = open_memory().user("group")
    group.add("I live in Oslo.", speaker="Ada")
    group.add("I live in Lima.", speaker="Ben")
    (own,), (other,) = (lines(group.chat(q, speaker="Ben")) for q in ("Where do I live?", "Where does Ada live?"))
    assert own.endswith('you said: "I live in Lima."')
    assert other.endswith('Ada said: "I live in Oslo."')


def test_what_only_may_answer_is_quoted_without_a_headline(told):
    opening, line = told("I drink my coffee black.").chat("How do I take my tea?").splitlines()
    assert "not sure" in opening
    assert line == '- On 2023-01-01 you said: "I drink my coffee black."'


def test_the_extractor_reads_a_message_once():
    read = []

    class Counting(SentenceExtractor):
        def read(self, text, question):
            read.append(text)
            return super().read(text, question)

    bob = Memory(InMemoryStore(), embedder=None, extractor=Counting()).user("bob")
    for text in ("I live in Oslo.", "Where do I live?"):
        bob.chat(text)
        assert read.count(text) == 1


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["my", "where", "do", "I", "she", "sister's", "?", ",", "¿", "的", ".", "\n", "é"])))
def test_parting_a_message_loses_no_word(words):
    text = " ".join(words)
    assert "".join("".join(part.split()) for part, _ in parted(text)) == "".join(text.split())
    assert read_question(text, ()).text == text


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("\n- Allergic to: nuts, eggs.", "right"),
        ("\n- Allergic to: nuts.", "wrong"),
        ("\n- Name: Mark.\n- Allergic to: nuts, eggs.", "wrong"),
        ("\n- Allergic to: nuts, eggs.\n- Allergic to: milk.", "wrong"),
        ("\n- Allergic to: nuts, eggs.\n- Allergic to: milk (no longer so).", "right"),
        ('not sure\n- you said: "milk"', "wrong"),
        ('not sure\n- you said: "hay fever"', "beside the point"),
        ("Nothing.", "no answer"),
    ],
)
def test_the_benchmarks_verdicts(answer, expected):
    assert verdict(answer, ["nuts", "eggs"], ["milk"]) == expected


def test_the_development_set_meets_the_targets_even_without_an_embedder():
    path = Path(__file__).parents[2] / "benchmarks" / "answers_sets" / "development.txt"
    verdicts = [found for found, _, _ in outcomes(path, Memory(InMemoryStore(), embedder=None))]
    assert verdicts.count("right") > 0.85 * len(verdicts)
    assert verdicts.count("wrong") < 0.03 * len(verdicts)


def test_a_prohibition_gets_no_headline_that_says_the_opposite(told):
    (line,) = lines(told("Never push straight to main.").chat("What do you know about me?"))
    assert line == '- On 2023-01-01 you said: "Never push straight to main."'
