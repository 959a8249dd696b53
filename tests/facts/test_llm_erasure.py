"""What erasure and retention do to an LLM's answers."""

from datetime import timedelta

import pytest

from erstwhile import Memory, Retention
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from tests.facts.helpers import day, stored_bytes, triples, values


@pytest.fixture
def memory(open_memory):
    return open_memory()


def restored(memory, tmp_path):
    memory.export(tmp_path / "export.jsonl")
    with Memory(tmp_path / "copy.db", embedder=None, extractor=SentenceExtractor()) as copy:
        copy.restore(tmp_path / "export.jsonl")
        return copy.user("runa").facts(history=True)


def expire_before(memory, clock, date):
    memory.prune(Retention(max_age=clock.now - day(date) + timedelta(hours=1), keep_facts=True))


def test_erasure_reaches_all_that_it_was_shown_and_the_rest_is_read_again(say, script, user, memory, tmp_path):
    named = say("My sister is Quillfeather.")
    script.tells("she moved to Lima", "lives_in", "Lima", subject="Quillfeather", state="began", date="2023-12")
    say("she moved to Lima two weeks ago")
    (moved,) = user.facts(subject="Quillfeather")
    assert (moved.value, moved.valid_at) == ("Lima", day("2023-12-01"))

    user.forget_message(named.id)
    assert b"quillfeather" not in stored_bytes(tmp_path)
    script.facts[0] |= {"subject": "", "role": "friend"}
    memory.process_pending()
    assert triples(user.facts()) == {("user's friend", "lives_in", "Lima")}
    assert "Quillfeather" not in script.llm.calls[-1].text


def test_a_request_to_forget_outlasts_the_erasure_of_an_unrelated_message(say, script, user):
    other = say("I keep bees.")
    say("I live in Tartu.")
    script.judges("vergiss meinen Wohnort", "forgets", "Tartu")
    say("bitte vergiss meinen Wohnort")
    user.forget_message(other.id)
    assert user.facts(history=True) == []


def test_keeping_the_facts_of_an_old_message_sends_no_other_again(say, script, memory, clock):
    say("I keep bees.")
    say("the hives are fine")
    expire_before(memory, clock, "2024-01-02")
    memory.process_pending()
    assert len(script.llm.calls) == 2


def test_an_answer_is_kept_when_retention_takes_the_start_of_its_segment(memory, user, script, clock):
    user.add("I work at Lidl.", at=day("2024-01-01"))
    user.add("quit today, Katze heißt Mo", at=day("2024-01-05"))
    script.tells("Katze heißt Mo", "has_cat", "Mo")
    script.judges("quit today", "ends", "Lidl")
    memory.process_pending()
    expire_before(memory, clock, "2024-01-02")
    script.facts.clear()  # A model is silent on a note that is right.
    memory.process_pending()
    assert values(user.facts()) == ["Mo"]


@pytest.fixture
def named_and_expired(say, script, memory, clock):
    named = say("My sister is Quillfeather.")
    expire_before(memory, clock, "2024-01-02")
    script.tells("she moved to Lima", "lives_in", "Lima", subject="Quillfeather")
    memory.user("runa").add("she moved to Lima")
    memory.process_pending()
    return named


def test_erasure_reaches_an_answer_that_drew_on_a_kept_fact(named_and_expired, user, tmp_path):
    assert user.facts(subject="Quillfeather")[0].expired_sources == ()
    user.forget_message(named_and_expired.id)
    assert b"quillfeather" not in stored_bytes(tmp_path)


def test_answers_that_drew_on_kept_facts_survive_a_restore(say, script, memory, user, clock, tmp_path):
    say("My sister is Quillfeather.")
    script.tells("she moved to Lima", "lives_in", "Lima", subject="Quillfeather")
    say("she moved to Lima")
    expire_before(memory, clock, "2024-01-02")
    script.tells("Katze heißt Mo", "has_cat", "Mo")
    say("Katze heißt Mo")
    assert restored(memory, tmp_path) == user.facts(history=True)
    assert values(user.facts()) == ["Lima", "Mo"]


def test_a_relative_who_is_named_by_their_role_ties_no_answer_to_older_messages(say, script, user):
    first = say("I keep bees.")
    for n in range(9):
        script.tells(f"my sister got pet{n}", "has", f"pet{n}", role="sister")
        say(f"my sister got pet{n}")
    user.forget_message(first.id)
    assert "pet8" in values(user.facts())


@pytest.mark.parametrize("expires_first", [False, True])
def test_an_assistants_message_is_listed_as_expired_only_once_it_is(
    open_memory, script, clock, tmp_path, expires_first
):
    memory = open_memory(facts_from=["assistant"])
    user = memory.user("runa")
    user.add("I ordered a kayak.", at=day("2024-01-01"))
    if expires_first:
        expire_before(memory, clock, "2024-01-02")
    reply = user.add("I've issued a refund for the kayak.", role="assistant", at=day("2024-01-05"))
    script.tells("I've issued a refund", "did", "refund")
    memory.process_pending()

    expire_before(memory, clock, "2024-01-02")
    (refund,) = user.facts(subject="assistant")
    assert (refund.sources, refund.expired_sources) == ((reply.id,), ())
    assert restored(memory, tmp_path) == user.facts(history=True)

    expire_before(memory, clock, "2024-01-06")
    assert user.facts(subject="assistant")[0].expired_sources == (reply.id,)


@pytest.mark.parametrize("erased", ["a message that it was shown", "the pruned message"])
@pytest.mark.parametrize("more", [[], ["nice weather"]])
def test_an_answer_that_a_prune_kept_is_made_again_after_an_erasure(
    memory, user, script, clock, tmp_path, erased, more
):
    shown = user.add("I keep bees.", conversation="other", at=day("2024-01-04"))
    pruned = user.add("guten Morgen", at=day("2024-01-01"))
    user.add_many([{"content": text, "at": day("2024-01-05")} for text in ("Katze heißt Mo", *more)])
    script.tells("Katze heißt Mo", "has_cat", "Mo")
    memory.process_pending()
    expire_before(memory, clock, "2024-01-02")
    memory.process_pending()
    calls = len(script.llm.calls)
    assert restored(memory, tmp_path) == user.facts(history=True)

    user.forget_message(pruned.id if erased == "the pruned message" else shown.id)
    assert values(user.facts()) == []
    memory.process_pending()

    assert (values(user.facts()), len(script.llm.calls)) == (["Mo"], calls + 1)


@pytest.mark.parametrize("keep_facts", [False, True])
def test_an_answer_that_arrives_after_a_prune_is_dropped_and_the_rest_is_read_again(
    memory, user, script, clock, tmp_path, keep_facts
):
    user.add("Hund heißt Quillfeather", at=day("2024-01-01"))
    user.add("Katze heißt Mo", at=day("2024-01-05"))
    script.tells("Hund heißt Quillfeather", "has_dog", "Quillfeather")
    script.tells("Katze heißt Mo", "has_cat", "Mo")

    def prune_then_reply(prompt):
        memory.prune(Retention(max_messages=1, keep_facts=keep_facts))
        return script.llm.complete(prompt).text

    memory.scoped(llm=ScriptedLLM(prune_then_reply)).process_pending()
    memory.process_pending()

    assert (values(user.facts()), len(script.llm.calls)) == (["Mo"], 2)
    assert b"quillfeather" not in stored_bytes(tmp_path)
