"""Extraction with an LLM: a broken or invented reply loses nothing and adds nothing."""

import json

import pytest

from erstwhile import Category, Memory, OpenAIChat, Reading
from erstwhile._extract.local.model import LocalExtractor
from erstwhile._types import Completion
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from tests.facts.helpers import day, stored_bytes, triples, values


def fact(text, relation="", value="", source=1, **more):
    return {"source": source, "text": text, "subject": "user", "relation": relation, "value": value, **more}


def reply(*facts):
    return json.dumps({"facts": facts}, ensure_ascii=False)


class EnglishOnly(LocalExtractor):
    """Leaves the other languages to the LLM, so that its facts can be told apart."""

    def read(self, text, question):
        return super().read(text, question) if text.startswith("I ") else Reading()


ENGLISH_ONLY = EnglishOnly()


@pytest.fixture
def with_llm(tmp_path):
    opened = []

    def open_memory(*replies, **options):
        llm, options = ScriptedLLM(replies), {"extractor": ENGLISH_ONLY} | options
        opened.append(Memory(tmp_path / "llm.db", embedder=None, llm=llm, summarize_every=0, **options))
        return opened[-1], opened[-1].user("runa"), llm

    yield open_memory
    for memory in opened:
        memory.close()


SISTER = "Mia sorella vive a Trieste."
SISTER_FACT = fact(SISTER, "lives_in", "Trieste", subject="sorella")


def test_writes_do_not_wait_and_finished_segments_are_not_sent_again(with_llm):
    memory, user, llm = with_llm(reply(SISTER_FACT))
    user.add(SISTER)
    assert not llm.calls
    memory.process_pending()
    again, _, idle = with_llm()
    user.add("ok, carry on")
    again.process_pending()
    assert (len(llm.calls), idle.calls, user.usage().calls) == (1, [], 1)
    assert [(found.text, found.origin) for found in user.facts()] == [(SISTER[:-1], "llm")]


def test_only_a_persons_own_words_are_read_in_batches(with_llm):
    memory, user, llm = with_llm(reply(), reply(), reply())
    for n in range(30):
        user.add(f"I collect item{n}. What is a tapir?")
        user.add("I am an assistant and I live online.", role="assistant")
    user.add("I have a secret plan.", metadata={"remember": False})
    user.add("> I live in Paris, and I am rich.")
    memory.process_pending()
    sent = "\n".join(call.text for call in llm.calls)
    assert (len(llm.calls), sent.count(". user: I collect"), sent.count(". assistant")) == (3, 30, 0)
    assert not any(word in sent for word in ("secret", "Paris"))


def test_turning_facts_on_does_not_reach_back(with_llm):
    memory, user, llm = with_llm(reply())
    user.configure(facts=False)
    user.add("I keep bees.")
    memory.process_pending()
    user.configure(facts=True)
    user.add("I love jazz.")
    memory.process_pending()
    assert ["bees" in call.text for call in llm.calls] == [False]


@pytest.mark.parametrize(
    "invented",
    [
        "Priam is a pilot in Lisbon",
        fact("Priam is a pilot in Lisbon", "lives_in", "Lisbon", subject="Priam"),
        fact("I row in Lisbon on Sundays"),
        fact("I row on Sundays", "works_as", "pilot"),
        fact("I row on Sundays", "has", "row", subject="Priam"),
        fact("I eat meat", "eats", "meat"),
        fact("I never row on Sundays"),
        {"text": ["I row"], "value": 3, "source": {}},
        None,
    ],
)
def test_a_fact_that_no_message_supports_is_dropped(with_llm, caplog, invented):
    memory, user, _ = with_llm(reply(invented))
    user.add("I row on Sundays. I don't eat meat.")
    before = user.facts(history=True)
    assert not memory.process_pending().failures
    assert user.facts(history=True) == before
    assert "1 of the model's facts were dropped" in caplog.text


def test_the_llm_has_the_last_word_on_whom_a_fact_is_about(with_llm):
    memory, user, _ = with_llm(
        reply(fact("I live in Lima", "lives_in", "Lima", subject="Tom")), extractor=SentenceExtractor()
    )
    user.add("From Tom, who is well. I live in Lima.")
    memory.process_pending()
    assert triples(user.facts()) == {("Tom", "lives_in", "Lima")}


def test_facts_keep_their_language(with_llm):
    chinese = fact("在青禾书店上班", "works_at", "青禾书店", subject="白露")
    english = fact("My colleague Bailu works at Qinghe Bookstore", "works_at", "Qinghe Bookstore", subject="Bailu")
    memory, user, _ = with_llm(reply(chinese, english))
    user.add("我同事叫白露，在青禾书店上班。")
    memory.process_pending()
    assert triples(user.facts()) == {("白露", "works_at", "青禾书店")}


@pytest.mark.parametrize("wrapper", ['<think>maybe {"facts": []}</think>%s', "```json\n%s\n```", "%s\nHope it helps!"])
def test_json_is_found_among_thinking_fences_and_prose(with_llm, wrapper):
    memory, user, _ = with_llm(wrapper % reply(fact("I row on Sundays", "does", "row"), {**SISTER_FACT, "source": 2}))
    user.add_many([{"content": "I row on Sundays."}, {"content": SISTER}])
    memory.process_pending()
    assert sorted(found.text for found in user.facts()) == ["I row on Sundays", SISTER[:-1]]


@pytest.mark.parametrize("flagged", [True, False])
@pytest.mark.parametrize(
    ("text", "things", "without_llm"),
    [
        ("I have a canoe, a parrot and a twin.", ["canoe", "parrot", "twin"], 3),
        ("Ho una canoa, un pappagallo e un gemello.", ["canoa", "gemello", "pappagallo"], 0),
    ],
)
def test_a_cut_off_reply_is_reported_and_tried_again(with_llm, flagged, text, things, without_llm):
    whole = reply(*(fact(thing, "owns", thing) for thing in things))
    memory, user, _ = with_llm(*[Completion(whole[:-25], truncated=flagged)] * (3 if flagged else 1), whole)
    user.add(text)
    (failure,) = memory.process_pending().failures
    assert "cut off" in failure.error
    assert (len(user.history("default")), len(user.facts())) == (1, without_llm)
    assert not memory.process_pending().failures
    assert values(user.facts()) == things


def test_an_id_that_does_not_exist_touches_no_other_fact(with_llm):
    update = fact("Gioco sempre a scacchi", "plays", "scacchi", source=41, id=41, event="UPDATE")
    memory, user, _ = with_llm(reply(update, fact("a go", "plays", "go")))
    old = [user.add_fact("I keep bees"), user.add_fact("I love jazz")]
    user.add("Gioco sempre a scacchi e a go.")
    memory.process_pending()
    assert all(kept in user.facts() for kept in old)
    assert values(user.facts(), "plays") == ["go", "scacchi"]


def test_the_models_facts_join_the_timeline_and_the_applications_categories(with_llm):
    mood = Category("current mood", "How the user feels", one_valued=True)
    moved = fact("Ahora vivo en Lima", "lives_in", "Lima", source=2, state="happened")
    felt = fact("Hoy estoy muy feliz", "feels", "feliz", source=2, category="current mood")
    memory, user, llm = with_llm(reply(moved, felt), categories=[mood])
    user.add("I live in Oslo and I feel sad.")
    user.add("Ahora vivo en Lima. Hoy estoy muy feliz.")
    memory.process_pending()
    assert values(user.facts()) == ["Lima", "feliz"]
    assert "current mood (How the user feels)" in llm.calls[0].text


def test_edits_survive_extraction_and_erasure_has_the_rest_read_again(with_llm, tmp_path):
    found = [fact("I keep bees", "owns", "bees"), fact("I live in Gent", "lives_in", "Gent")]
    dentist = fact("Il mio dentista è Quillfeather", "has_dentist", "Quillfeather", source=3)
    memory, user, llm = with_llm(reply(*found, SISTER_FACT, dentist), reply(*found, SISTER_FACT))
    user.add("I keep bees. I live in Gent.")
    user.add(SISTER)
    secret = user.add("Il mio dentista è Quillfeather.")
    memory.process_pending()
    ids = {known.value: known.id for known in user.facts()}
    user.forget_fact(ids["bees"])
    user.correct_fact(ids["Gent"], value="Ghent")
    user.pin_fact(ids["Trieste"])
    user.forget_message(secret.id)
    assert b"quillfeather" not in stored_bytes(tmp_path)
    memory.process_pending()
    assert "Quillfeather" not in llm.calls[1].text
    assert [(known.value, known.pinned) for known in user.facts(history=True)] == [("Trieste", True), ("Ghent", False)]


def test_a_real_model_adds_only_what_was_said(tmp_path, llama_url):
    said = "I live in Tartu and I keep bees."
    with Memory(
        tmp_path / "real.db",
        embedder=None,
        llm=OpenAIChat(llama_url, None, temperature=0, timeout=280),
        summarize_every=0,
    ) as memory:
        user = memory.user("runa")
        user.add(said, at=day("2024-02-19"))
        failures = memory.process_pending().failures
        assert [failure.error for failure in failures if "cut off" not in failure.error] == []
        assert user.usage().calls == 1
        # Its reading wins, so it may cut a value otherwise.
        assert all(any(word in value for value in values(user.facts())) for word in ("Tartu", "bees"))
        assert all(word.lower() in said.lower() for value in values(user.facts()) for word in value.split())
