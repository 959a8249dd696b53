"""A fact must make sense when it is read alone, weeks later, and be about whom it says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._extract.local import phrases
from tests.facts.helpers import values

ADVICE = (
    "Start by opening the console and making a bucket in the region nearest to you. Give it a name that nobody else "
    "has taken, and leave public access blocked. Then add a policy that lets your upload role write objects. "
) * 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Could you suggest what to wear to a gallery opening? I've picked up a few things lately, like the "
            "corduroy jacket I bought at a flea market in Ghent last week, and I'd like to use them.",
            "the corduroy jacket I bought",
        ),
        (
            "I'm looking for somewhere quiet to take my parents, any ideas? By the way, I just got back from a "
            "long weekend in Lake Tahoe with my flatmates, and I'm still tired from all the driving.",
            "Lake Tahoe",
        ),
        (
            "Can you help me keep a log of my visits, ideally as a table with one line for each of them? "
            "I went to the climbing wall on March 3rd, 10th and 17th, and I want to go more often.",
            "3rd, 10th and 17th",
        ),
    ],
)
def test_a_fact_from_a_long_request_is_a_whole_phrase(user, say, text, words):
    say(text)
    texts = [fact.text for fact in user.facts()]
    assert any(words in text for text in texts), texts
    assert not any("and I" in text for text in texts)


@pytest.mark.parametrize(
    "text",
    [
        "they put him on warfarin",
        "she has a heart murmur",
        "er hat einen Bandscheibenvorfall",
        "ella es abogada",
        "it's merino",
        "https://shop.example/rails/m2",
        "How has the fishing industry changed in Grimsby, England?",
        "Which stretches would help with my shoulders?",
    ],
)
def test_what_leans_on_an_earlier_turn_or_is_only_asked_about_gives_no_fact(user, say, text):
    say(text)
    assert user.facts(history=True) == []


def test_its_can_still_lead_to_the_speakers_name(user, say):
    say("its marlon, im a roofer in dayton")
    assert values(user.facts(), "name") == ["marlon"]


@pytest.mark.parametrize("question", ["where do i stay now", "what's my town now?", "which city am I in these days"])
def test_asking_what_is_true_now_casts_no_doubt_on_it(user, say, question):
    say("just moved to toledo last week")
    say(question)
    assert values(user.facts(), "lives_in") == ["toledo"]
    assert "may have changed" not in user.context("Where do I live?").text


def test_a_pronoun_still_counts_once_its_person_is_named(user, say):
    say("my dad is not well, he has a heart murmur")
    assert ("user's father", "heart murmur") in [(fact.subject, fact.value) for fact in user.facts()]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("What a sweet puppy! How old is he?", "about three"), ("¿Cuántas empanadas hiciste?", "me salieron 36")],
)
def test_a_number_that_counts_something_else_leaves_the_age_alone(user, say, question, answer):
    say("I'm 52 years old")
    say(answer, after=question)
    assert values(user.facts(), "age") == ["52"]


def test_a_bare_number_corrects_the_age_just_told(user):
    user.add("I'm 52", conversation="c")
    user.add("sorry, 53", conversation="c")
    assert values(user.facts(), "age") == ["53"]


def test_a_bare_number_is_the_age_that_was_asked_for(user, say):
    say("52", after="And how old are you?")
    assert values(user.facts(), "age") == ["52"]


@pytest.mark.parametrize(
    "text", ["Okay the bucket is made. What next?", "Give me the policy as a list with descriptions"]
)
def test_talk_about_a_long_reply_gives_no_fact(user, say, text):
    say(text, after=ADVICE)
    assert user.facts(history=True) == []


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("been off sugar since easter", "sugar"),
        ("never give me console steps, I only use the CLI", "console steps"),
        ("I work at Vattenfall, so the region has to be Stockholm", "Vattenfall"),
    ],
)
def test_a_long_reply_hides_nothing_that_is_plainly_told_or_on_another_matter(user, say, text, told):
    say(text, after=ADVICE)
    assert any(told in fact.text for fact in user.facts(history=True))


@pytest.mark.parametrize(
    ("text", "value"), [("I'm vegan, what can I cook?", "vegan"), ("allergic to shellfish, any swap?", "shellfish")]
)
def test_nor_a_matter_of_health_that_it_brought_up(user, say, text, value):
    say(text, after="This satay is not vegan, and nothing for anyone who is allergic to shellfish or peanuts. " * 7)
    assert [fact.value for fact in user.facts()] == [value]


@pytest.mark.parametrize("text", ["I take vitamin a", "I have diabetes type I"])
def test_the_last_word_of_a_sentence_is_no_loose_end(user, say, text):
    say(f"{text}.")
    assert [fact.text for fact in user.facts()] == [text]


@pytest.mark.parametrize(
    ("text", "allergen"),
    [
        ("leave the figs out of the salad pls, I'm allergic to them", "figs"),
        ("no pecans!! I'm allergic to them", "pecans"),
        ("Is there celery in it? I'm allergic to that", "celery"),
    ],
)
def test_an_allergy_that_points_back_is_kept_with_its_allergen(user, say, text, allergen):
    say(text)
    assert any(allergen in fact.text and "allergic" in fact.text for fact in user.facts())


@pytest.mark.parametrize(
    ("text", "home"),
    [
        ("Machen wir ein Rollenspiel? Ich bin eine Hexe und wohne im Harz", "Kiel"),
        ("On fait un jeu de rôle ? Je suis un corsaire et j'habite à Saint-Malo", "Kiel"),
        ("Ich wohne jetzt in Lübeck und suche eine Gruppe für mein Rollenspiel", "Lübeck"),
    ],
)
def test_a_role_play_in_another_language_moves_nobody(user, say, text, home):
    say("Ich wohne in Kiel")
    say(text)
    assert values(user.facts(), "lives_in") == [home]


@given(
    st.lists(st.sampled_from(["I", "a", "of", "and", "Lake", "Mr", ".", ",", '"', "where", "3rd"]), min_size=1),
    st.data(),
)
def test_a_value_stays_within_its_text_and_is_never_empty(words, data):
    text, first = " ".join(words), data.draw(st.integers(0, len(words) - 1))
    start = len(" ".join([*words[:first], ""]))
    end = len(" ".join(words[: data.draw(st.integers(first + 1, len(words)))]))
    start, end = phrases.whole_value(text, (start, end), len(text))
    assert 0 <= start < end <= len(text)
    assert text[start:end].strip()
