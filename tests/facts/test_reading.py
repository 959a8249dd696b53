"""What is taken from a message, and what is left."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import Category, InvalidInput, Memory, Message
from erstwhile._extract.local.model import default_extractor
from erstwhile._extract.reader import Reader
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.stored import storable
from erstwhile._journal.records import Record
from erstwhile._privacy.secrets import Secrets
from erstwhile._text.dates import find_dates
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.facts.helpers import triples, values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hi i am bob", "user name bob"),
        ("Hello, my name is Bob.", "user name Bob"),
        ("I'm Runa", "user name Runa"),
        ("Hi, I'm Priya, a nurse.", "user name Priya; user works_as nurse"),
        ("I work as a nurse at St Mary's.", "user works_as nurse; user works_at St Mary's"),
        ("I'm 34 years old and have two kids.", "user age 34; user has two kids"),
        ("I have a canoe, a parrot and a twin.", "user has canoe; user has parrot; user has twin"),
        ("I'm allergic to peanuts and shellfish.", "user allergic_to peanuts; user allergic_to shellfish"),
        ("I'm vegan, can you suggest a recipe?", "user diet vegan"),
        ("As a vegetarian, what can I cook?", "user diet vegetarian"),
        ("Big fan of Radiohead.", "user likes Radiohead"),
        ("My favourite band is Kings of Leon.", "user favorite_band Kings of Leon"),
        ("I don't eat meat.", "user does_not_eat meat"),
        ("I have no children.", "user has_no children"),
        ("My dentist is Dr Quillfeather.", "user has_dentist Dr Quillfeather"),
        ("This is my ferret Biscotti", "user has_ferret Biscotti"),
        ("My brother lives in Paris.", "user's brother lives_in Paris"),
        ("St Mary's is located in Dublin.", "St Mary's located_in Dublin"),
        ("I own a cargo bike, and its brakes squeak.", "user has cargo bike"),
        ("oona works at brightkiln", "oona works_at brightkiln"),
        ("I grew up in Cork and speak Irish.", "user grew_up_in Cork; user speaks Irish"),
        ("I'm learning Portuguese.", "user learns Portuguese"),
        ("I speak English and a little Japanese.", "user speaks English; user speaks Japanese"),
        ("I was born on 3 May 1990 in Oulu.", "user birthday 3 May 1990; user born_in Oulu"),
        ("My birthday is on the 3rd of May, don't forget", "user birthday 3rd of May"),
        ("My email is runa.k@example.org.", "user email runa.k@example.org"),
        ("My shoe size is 42.", "user shoe_size 42"),
        ("I have a severe nut allergy.", "user allergic_to nut"),
        ("Prawns give me hives.", "user allergic_to Prawns"),
        ("I have a canoe, like most people here.", "user has canoe"),
        ("Maja lives in Oslo. We all know Billie, and she lives in Rome.", "Maja lives_in Oslo"),
        ("I love jazz. Fix this: I live in Paris.", "user likes jazz"),
        ("I keep bees.\n```\nI live in Paris\n```", "user does bees"),
    ],
)
def test_clear_statements_get_minimal_values(user, text, expected):
    user.add(text)
    assert "; ".join(sorted(" ".join(triple) for triple in triples(user.facts()))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "ok, carry on",
        "I'm fine, thanks!",
        "hi i am tired",
        "I'm sorry, I don't understand.",
        "Do I live in Paris?",
        "I live in Paris?",
        "where do i live",
        "What if I moved to Paris?",
        "If I lived in Paris I would be happy.",
        "I wish I had a dog.",
        "Suppose I work at Google.",
        "Imagine I'm a doctor. I live in Paris.",
        "I dreamt that I lived in Paris.",
        "I might move to Spain someday.",
        "I'd love to live in Paris.",
        "I almost moved to Paris.",
        "I've never lived in Paris.",
        "It's not true that I live in Paris.",
        "I live in Paris. Just kidding!",
        'My friend said "I live in Paris".',
        "Tom said I live in Paris.",
        "You said that I work at Google.",
        "She wrote: I live in Paris and I love it.",
        "> I live in Paris",
        "Translate to French: I live in Paris.",
        "Proofread this for me.\n\nI am a nurse and I live in Paris.",
        "Here is an email that I got:\nHi! I'm Tom and I work at Google.",
        "Write a story. I am a pirate and I live in Tortuga.",
        "Pretend I am a pirate and I live in Tortuga.",
        "Tom: I live in Paris\nAna: I work at Google\nTom: I love jazz",
        'print("I live in Paris")',
        "# I love jazz\nx = 1",
        "I need help with my code.",
        "I'm looking for some book recommendations.",
        "I'll try that, and I love your ideas.",
        "How can I make sure I get the best price?",
        "I've got a rough plan.",
        "I don't have any specific quotes in mind.",
        "I've been following her channel.",
        "I like the fried chicken ideas.",
        "I hope other towns follow them and build cycle lanes.",
        "Napoleon moved to Elba in 1814.",
    ],
)
def test_what_is_not_the_speakers_life_gives_no_fact(user, text):
    user.add(text)
    assert [fact.text for fact in user.facts(history=True) if fact.category != "events" or "Paris" in fact.text] == []


@pytest.mark.parametrize(
    ("earlier", "later", "relation", "current"),
    [
        ("I'm based in Austin.", "Just got settled in my new place in Denver!", "lives_in", ["Denver"]),
        ("I live in Tartu.", "Ghent is home these days.", "lives_in", ["Ghent"]),
        ("I live in Tartu.", "I'm visiting Ghent this week.", "lives_in", ["Tartu"]),
        ("I work at Acme.", "Acme let me go.", "works_at", []),
        ("I work at Acme.", "Today was my first day at Globex.", "works_at", ["Globex"]),
        ("I'm allergic to eggs.", "I outgrew my egg allergy.", "allergic_to", []),
        ("I'm vegetarian.", "I eat meat again.", "diet", []),
        ("I'm vegetarian.", "My dog eats meat now.", "diet", ["vegetarian"]),
        ("My phone is a Pixel 7.", "My new phone is an iPhone 15.", "phone", ["iPhone 15"]),
    ],
)
def test_a_change_ends_only_what_it_contradicts(user, clock, earlier, later, relation, current):
    user.add(earlier)
    clock.advance(days=40)
    user.add(later)
    assert values(user.facts(), relation) == current


def test_the_assistants_words_are_found_but_are_no_facts(user):
    user.add("Any hobby ideas?")
    reply = user.add("I love bouldering. You could join a climbing gym.", role="assistant")
    assert user.facts(history=True) == []
    assert user.search("climbing gym")[0].message.id == reply.id


def test_each_speaker_has_their_own_facts(user):
    user.add("I live in Oslo. My sister loves jazz.", speaker="Ada")
    user.add("I live in Ghent.", speaker="Ben")
    assert values(user.facts(subject="ada"), "lives_in") == ["Oslo"]
    assert values(user.facts(subject="Ben")) == ["Ghent"]
    assert values(user.facts(subject="Ada's sister")) == ["jazz"]


def test_a_role_play_lasts_until_it_is_ended_or_left(user, clock):
    user.add("Let's role-play. You are a dragon.")
    user.add("I live in Gondor.")
    user.add("I love jazz.", conversation="other")
    user.add("Out of character: I keep bees.")
    user.add("Let's roleplay again!")
    clock.advance(days=1)
    user.add("I play chess.")
    assert values(user.facts(history=True)) == ["bees", "chess", "jazz"]


def test_facts_can_be_turned_off_for_a_user_or_a_message(user):
    user.add("I love jazz.", metadata={"remember": False})
    user.configure(facts=False)
    user.add("I keep bees.")
    user.configure(facts=True)
    assert user.facts() == []


@pytest.mark.parametrize("liked", ["bees", "jazz"])
def test_a_fact_at_either_end_of_a_huge_message_is_read(user, liked):
    user.add(f"I love {liked}. " + "The rain fell all day. " * 100_000 + "I live in Oslo.")
    assert values(user.facts()) == ["Oslo", liked]


@pytest.mark.parametrize("letter", ["x", "\U00020000"])
def test_a_message_full_of_long_facts_fits_its_record(letter):
    user = Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor()).user("runa")
    user.add(" ".join(f"I collect {n}{letter * 150}." for n in range(60)), speaker=letter * 500)
    assert len(user.facts()) >= 10


def test_other_languages_give_facts_and_are_found_by_their_words(user):
    message = user.add("我同事叫白露。")
    user.add("Abito a Trieste.")
    assert values(user.facts()) == ["Trieste", "白露"]
    assert user.search("白露")[0].message.id == message.id


MOOD = Category("current mood", "How the user feels", ["I feel happy today", "I'm stressed"], one_valued=True)
PLANTS = Category("houseplants", "Plants that the user grows", ["I grow basil", "I repotted my monstera"])


def test_an_application_adds_its_own_categories(tmp_path):
    with Memory(tmp_path / "own.db", embedder=None, categories=[MOOD, PLANTS]) as memory:
        user = memory.user("runa")
        for text in (
            "I'm feeling anxious.",
            "I grow chillies.",
            "I live in Oslo.",
            "I'm exhausted today.",
            "I grow mint",
        ):
            user.add(text)
        assert values(user.facts(category="current mood")) == ["exhausted"]
        assert values(user.facts(category="current mood", history=True)) == ["anxious", "exhausted"]
        assert values(user.facts(category="houseplants")) == ["chillies", "mint"]
        assert values(user.facts(category="profile")) == ["Oslo"]


@pytest.mark.parametrize("arguments", [("",), ("profile",), ("mood", 3), ("mood", "", "I feel fine")])
def test_a_bad_category_is_refused(arguments):
    with pytest.raises(InvalidInput):
        Category(*arguments)


def message(text):
    at = datetime(2024, 3, 1, tzinfo=UTC)
    return Message(id="m", conversation="c", role="user", content=text, at=at, stored_at=at, dates=find_dates(text, at))


def statements(text):
    return Reader(default_extractor(), [MOOD], Secrets()).read(message(text)).statements


VERBS = "am have not live work moved love named going call left got feel"
WORDS = [*VERBS.split(), "Oslo", "Maja", "sister", "and", "in", "yesterday", "tomorrow", "住在", *',.?"(-3\n']
OPENINGS = st.sampled_from(["", "I ", "I am ", "I have ", "My ", "My sister ", "Maja ", "I love ", "The "])


@settings(max_examples=200)
@given(st.text() | st.builds(lambda a, b: a + " ".join(b), OPENINGS, st.lists(st.sampled_from(WORDS), max_size=9)))
def test_any_text_gives_statements_that_can_be_stored_and_folded(text):
    found = storable(statements(text))
    assert json.loads(json.dumps(found)) == found
    ledger = Ledger()
    ledger.apply({"key": Record("fact", "rules/m", {"statements": found})})
    assert all(episode.fact("current").text for episode in ledger.episodes.values())


@pytest.mark.parametrize(
    "question", ["Where did I work before?", "When did I start at Tesco?", "Thanks. Why did I quit my job at Tesco?"]
)
def test_a_question_about_the_past_gives_no_fact(user, question):
    user.add(question)
    assert user.facts(history=True) == []


def test_news_may_be_put_as_a_question(user):
    user.add("Did I tell you I'm vegan?")
    assert [fact.value for fact in user.facts()] == ["vegan"]


def test_a_statement_keeps_the_end_of_from_now_on(user):
    user.add("last shift at the home on friday! dental receptionist from now on")
    assert "dental receptionist from now on" in [fact.text for fact in user.facts()]
