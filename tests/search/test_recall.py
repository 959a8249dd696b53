"""Which past messages a context quotes."""

import pytest

from tests.search.chats import day, long_text, small_talk


def recalled(context):
    return [source.id for source in context.sources if source.kind == "recalled"]


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize("budget", [120, 2000])
def test_a_long_message_is_quoted_by_the_passage_that_matters(user, role, budget):
    user.add(long_text("The plot number of the allotment is 7741.", paragraphs=30), role=role)
    context = user.context("What is the plot number?", budget=budget)
    assert "allotment is 7741" in context.text
    assert "…" in context.text
    assert context.tokens <= min(budget, 500)


def test_the_passage_may_share_no_word_with_the_query(by_meaning):
    by_meaning.add(
        long_text("Grandmother's old violin hangs in the attic. Nobody has played that instrument for years.")
    )
    assert "violin hangs" in by_meaning.context("musical heirloom").text


def test_a_hit_comes_with_the_turn_that_makes_sense_of_it(user):
    user.add_many(small_talk())
    user.add("Which wine goes with the venison?", conversation="c", id="asked")
    user.add("Go for a Barolo.", role="assistant", conversation="c", id="answered")
    for query in ("Barolo", "venison"):
        assert {"asked", "answered"} <= set(recalled(user.context(query, budget=150)))


def test_a_request_recalls_a_standing_constraint_within_a_small_budget(user):
    user.add("Sesame gives me hives, it's a real allergy.", at=day(2023, 1, 5), id="allergy")
    user.add_many(small_talk(rounds=4))
    assert "allergy" in recalled(user.context("suggest a dinner", budget=200))


def test_a_context_is_not_padded_with_unrelated_messages(user):
    user.add_many(small_talk(rounds=1))
    assert len(recalled(user.context("Hastings"))) < 8


def test_replies_that_were_quoted_from_memory_are_not_recalled(user):
    user.add("The spare key is under the gnome.", id="said")
    user.add("You said: the spare key is under the gnome.", role="assistant", metadata={"quoted_from_memory": True})
    assert recalled(user.context("Where is the spare key?")) == ["said"]


def test_a_large_budget_is_used(by_words):
    by_words.add_many([{"content": f"Parcel {n} arrived."} for n in range(300)], defer=True)
    assert len(recalled(by_words.context("parcel", budget=20_000))) == 300


def test_a_message_that_is_out_of_date_comes_with_what_has_changed(user):
    user.add("I live in Tartu, and I'm allergic to sesame.", at=day(2023, 1, 5))
    user.add("I've moved to Ghent.", at=day(2023, 9, 1))
    text = user.context("Suggest a dinner.").text
    (line,) = [line for line in text.splitlines() if "Tartu" in line]
    assert '"I live in Tartu, and I\'m allergic to sesame." ("I live in Tartu" no longer true' in line
    assert text.count("I've moved to Ghent") == text.count("sesame") == 1


def test_a_rare_name_in_a_long_log_is_found_among_much_talk_of_the_like(by_meaning, monkeypatch):
    monkeypatch.setattr("erstwhile._search.ranking.SHORTLIST", 16)
    by_meaning.configure(facts=False)
    told = [f"My pump's gasket failed on Monday, and leaked {n} litres." for n in range(20)]
    by_meaning.add_many([{"content": text} for text in told] + small_talk(rounds=4))
    by_meaning.add(long_text("The Vantablack gasket failed at noon.", paragraphs=60), role="tool", conversation="log")
    assert "tool" in [hit.message.role for hit in by_meaning.search("When did the Vantablack gasket fail?", k=16)]
