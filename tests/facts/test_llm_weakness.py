"""A weak LLM leaves memory as it is with none, and a good one wins from its first call."""

import functools
from datetime import timedelta

import pytest

from erstwhile import Memory
from erstwhile._evaluation.labelled import History, Thread
from erstwhile._evaluation.threads import follow
from erstwhile._extract.local.model import LocalExtractor
from erstwhile.testing import SentenceExtractor
from tests.facts.helpers import day, values
from tests.facts.pupils import perfect, pupil, weak

THREADS = [
    ("replace", "I live in Bremen.", "Bremen", "I've moved to Graz.", "Graz"),
    ("replace", "I work at Hofer.", "Hofer", "I started a new job at Spar today.", "Spar"),
    ("replace", "I drive a Skoda.", "Skoda", "I sold the old car and drive a Kia now.", "Kia"),
    ("end", "I play the cello.", "cello", "I've given up the cello.", None),
    ("end", "I smoke a pipe.", "pipe", "I quit smoking last month.", None),
    ("correct", "My sister is called Ines.", "Ines", "Sorry, my sister's name is Inez.", "Inez"),
    ("end", "I have a cat called Tibbs.", "Tibbs", "Paka wangu amekufa", None),
    ("end", "I keep a dinghy at the lake.", "dinghy", "Irtisanoin venepaikan ja myin sen", None),
    ("add", "I speak Dutch.", "Dutch", "I speak Czech too.", "Czech"),
    ("add", "I am allergic to walnuts.", "walnuts", "I am allergic to latex as well.", "latex"),
    ("keep", "I love oysters.", "oysters", "What wine goes with fish?", None),
    ("keep", "I am learning Go.", "Go", "How do I reverse a list?", None),
]
IDLE = ["I eat deadlines for breakfast.", "Why is the sky blue?"]
TEXTS = [thread[1] for thread in THREADS] + IDLE + [thread[3] for thread in THREADS]
LIFE = {
    "messages": [
        {"id": text, "content": text, "conversation": f"c{n}", "at": day("2024-01-01") + timedelta(days=10 * n)}
        for n, text in enumerate(TEXTS)
    ],
    "threads": [dict(zip(("kind", "first", "old", "later", "new"), thread, strict=True)) for thread in THREADS],
    "idle": IDLE,
}


class Remembering(LocalExtractor):
    """The shipped model, which reads each text once for all the tests."""

    def __init__(self):
        super().__init__()
        self.read, self._judge = functools.cache(super().read), functools.cache(super().judge)

    def judge(self, text, question, earlier):
        return self._judge(text, question, tuple(earlier))


EXTRACTOR = Remembering()


def lived(llm, messages=LIFE["messages"], extractor=EXTRACTOR):
    memory = Memory(":memory:", embedder=None, llm=llm, extractor=extractor, summarize_every=0)
    memory.user("runa").add_many(messages)
    return memory, memory.user("runa"), memory.process_pending()


def apart(*texts):
    return [{"content": text, "conversation": f"c{n}"} for n, text in enumerate(texts)]


def wrong_threads(user):
    history = History(id="life", messages=[], questions=[], threads=[Thread(**thread) for thread in LIFE["threads"]])
    return [one.thread.old for one in follow(history, user.facts(history=True)) if not one.right]


@pytest.fixture(scope="module")
def with_none():
    return lived(None)[1]


@pytest.mark.parametrize("kind", weak())
def test_a_weak_model_is_undone_and_reported(kind, with_none, caplog):
    llm = pupil(weak()[kind])
    _, user, report = lived(llm)
    assert user.facts(history=True) == with_none.facts(history=True)
    (failure,) = report.failures
    assert (user.failures(), failure.parked) == ([failure], True)
    assert "too weak" in failure.error
    assert failure.error in caplog.text
    assert len(llm.calls) < len(TEXTS)


def test_one_that_is_weak_within_a_single_conversation_is_undone_too():
    messages = [message | {"conversation": "one"} for message in LIFE["messages"]]
    _, user, report = lived(pupil(weak()["ends one each time"]), messages)
    assert (len(report.failures), user.facts(history=True)) == (1, lived(None, messages)[1].facts(history=True))


def test_a_perfect_model_wins_also_where_the_local_one_sees_nothing(with_none):
    _, user, report = lived(pupil(perfect(LIFE)))
    assert {"Tibbs", "dinghy"} <= set(wrong_threads(with_none))
    assert (wrong_threads(user), report.failures) == ([], ())
    assert ["deadlines" in str(some.facts(history=True)) for some in (with_none, user)] == [True, False]


def test_it_is_asked_no_more_and_costs_no_other_user_anything():
    memory, user, _ = lived(llm := pupil(weak()["invents quotes"]))
    calls = len(llm.calls)
    user.add("I keep bees.")
    assert (memory.process_pending().failures, len(llm.calls)) == ((), calls)
    memory.user("tom").add("I keep goats.")
    memory.process_pending()
    assert (len(llm.calls), len(user.failures())) == (calls + 1, 1)


@pytest.mark.parametrize("is_renamed", [False, True])
def test_another_model_or_a_retry_reads_it_all_again(is_renamed):
    memory, user, _ = lived(pupil(weak()["forgets all"]))
    good = pupil(perfect(LIFE))
    good.model = "larger" if is_renamed else None
    report = memory.scoped(llm=good).process_pending(retry_parked=not is_renamed)
    assert (wrong_threads(user), report.failures, user.failures()) == ([], (), [])


def test_a_retry_gives_a_weak_model_one_more_chance_and_no_more():
    memory, user, _ = lived(llm := pupil(weak()["invents quotes"]))
    calls = len(llm.calls)
    assert len(memory.process_pending(retry_parked=True).failures) == 1
    assert (len(llm.calls), len(user.failures())) == (2 * calls, 1)


def test_undoing_spares_a_pinned_fact_and_an_earlier_models_answers(open_memory, script):
    memory = open_memory()
    user = memory.user("runa")
    for model, text in (("larger", "Katze heißt Mo"), ("small", "Hund heißt Rex"), ("small", "Esel heißt Io")):
        script.llm.model = model
        script.tells(text, "has", text.split()[-1])
        user.add(text)
        memory.process_pending()
    user.pin_fact(next(fact.id for fact in user.facts() if fact.value == "Rex"))
    script.verbatim = '{"facts": [{"text": "never said"}]}'
    user.add_many(apart("one thing", "two things", "three things"))
    assert memory.process_pending().failures
    assert values(user.facts()) == ["Mo", "Rex"]


@pytest.mark.parametrize("asking", ["unohda asuinpaikkani", "I wish you would not keep my town."])
@pytest.mark.parametrize("is_reworded", [False, True])
def test_undoing_spares_a_request_to_forget_that_only_it_understood(open_memory, script, asking, is_reworded):
    memory = open_memory()
    user = memory.user("runa")
    if is_reworded:
        script.tells("live in Tartu", "lives_in", "in Tartu")
    script.judges(asking, "forgets", "Tartu")
    for text in ("I live in Tartu.", asking):
        user.add(text)
        memory.process_pending()
    script.verbatim = '{"facts": [{"text": "never said"}]}'
    user.add_many(apart("one thing", "two things", "three things"))
    assert memory.process_pending().failures
    assert "Tartu" not in repr(user.facts(history=True)) + user.context("Where do I live?").text


HOLDINGS = ["I keep bees.", "I own a loom.", "I row on Sundays.", "I read Ibsen."]


@pytest.mark.parametrize(("verdict", "left"), [("ends", 4), ("replaces", 4), ("corrects", 0), ("forgets", 0)])
def test_one_message_ends_no_heap_of_unrelated_facts_but_can_take_them_all_back(verdict, left):
    llm = pupil(lambda asked: [asked.change(note, verdict) for note in asked.earlier if asked.text == "well then"])
    _, user, report = lived(llm, apart(*HOLDINGS, "well then"), SentenceExtractor())
    assert (len(user.facts()), report.failures) == (left, ())


def test_a_death_ends_all_that_held_of_one_person():
    def answer(asked):
        if asked.text.startswith("Opa"):
            return [asked.fact(subject="Opa", relation="has", value=asked.text.split()[-1])]
        return [asked.change(note, "ends") for note in asked.earlier]

    told = [f"Opa hat {thing}" for thing in ("Bienen", "Gicht", "Aktien", "Rosen")]
    _, user, _ = lived(pupil(answer), apart(*told, "er ist gestorben"), SentenceExtractor())
    assert [fact.status for fact in user.facts(history=True)] == ["ended"] * 4


def test_a_verdict_that_names_another_fact_than_its_number_is_dropped():
    def answer(asked):
        return [asked.change(asked.earlier[0], "ends") | {"old": "loom"}] if asked.text == "sold it" else []

    assert len(lived(pupil(answer), apart(*HOLDINGS[:2], "sold it"), SentenceExtractor())[1].facts()) == 2


@pytest.mark.parametrize(("old", "left"), [("I live in Ulm. I keep bees.", ["Ulm"]), ("Ulm", [])])
def test_a_verdict_on_its_own_fact_does_not_hit_the_note_with_the_same_number(old, left):
    def answer(asked):
        return [asked.fact(id=1, relation="has", value="bees"), asked.change(asked.own[0], "rejects") | {"old": old}]

    _, user, _ = lived(pupil(answer), apart("I live in Ulm. I keep bees."), SentenceExtractor())
    assert values(user.facts(), "lives_in") == left


def test_a_reply_that_invents_much_neither_ousts_nor_rewords_a_fact():
    def answer(asked):
        homes = [asked.fact(relation="lives_in", value=word, text=word) for word in ("Lidl", "today")]
        return [*homes, asked.fact(text="never said")] if "Lidl" in asked.text else []

    _, user, _ = lived(pupil(answer), apart("I live in Oslo.", "I work at Lidl. Busy today."), SentenceExtractor())
    assert sorted((fact.relation, fact.value) for fact in user.facts()) == [("lives_in", "Oslo"), ("works_at", "Lidl")]


def test_a_model_that_only_rewords_values_is_kept():
    llm = pupil(lambda asked: [asked.fact(relation="has", value=f"some {asked.text.split()[-1]}")])
    assert lived(llm, apart(*HOLDINGS), SentenceExtractor())[2].failures == ()
