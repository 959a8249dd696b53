"""Kinds of everyday speech, and what each must do to facts. None of these sentences is in the corpus."""

import pytest

from erstwhile import Category, Memory
from erstwhile.stores import InMemoryStore
from tests.facts.helpers import day, triples, values


@pytest.fixture
def tell(user, clock):
    def add(*texts):
        for text in texts:
            user.add(text)
            clock.advance(days=10)
        return user

    return add


def standing(user):
    return " | ".join(fact.text for fact in user.facts())


def test_one_sentence_can_tell_four_facts(tell):
    user = tell("I'm Emma, a nurse living in Leeds with a peanut allergy")
    assert {(fact.relation, fact.value) for fact in user.facts()} == {
        ("name", "Emma"),
        ("works_as", "nurse"),
        ("lives_in", "Leeds"),
        ("allergic_to", "peanut"),
    }


@pytest.mark.parametrize(
    ("earlier", "later", "old", "new"),
    [
        ("I work at Tesco", "Just moved to Bristol for a new job at Airbus!", "Tesco", "Airbus"),
        ("We use npm", "We switched from npm to pnpm", "use npm", "pnpm"),
        ("Ticket 48213 is open", "48213 got resolved", "open", "resolved"),
        ("We're on API v2", "we migrated to v3", "v2", "v3"),
        ("Acme is on the Enterprise plan", "Acme downgraded to the Team plan", "Enterprise", "Team"),
        ("I have a dog named Rocky", "we had to put Rocky down", "dog named", ""),
        ("My mom lives in Sevilla", "mom passed away", "Sevilla", ""),
        ("never use semicolons", "actually, do use semicolons from now on", "never", "semicolons"),
        ("I prefer short answers", "give me longer, more detailed answers from now on", "short", "detailed"),
        ("Vivo en Lima", "Me mudé a Quito la semana pasada", "Lima", "Quito"),
        ("Ich arbeite bei Bosch", "Seit Montag arbeite ich bei Zeiss", "Bosch", "Zeiss"),
        ("我住在成都", "我上个月搬到了杭州", "成都", "杭州"),
        ("I live in Lyon", "Je viens de déménager à Nantes", "Lyon", "Nantes"),
    ],
)
def test_the_later_holds_and_the_earlier_shows_what_ended_it(tell, earlier, later, old, new):
    user = tell(earlier, later)
    assert old not in standing(user)
    assert new in standing(user)
    (ended,) = [fact for fact in user.timeline() if old in fact.text]
    assert (ended.status, ended.ended_by in later, ended.valid_at is not None) == ("ended", True, True)


@pytest.mark.parametrize(
    ("earlier", "later", "kept"),
    [
        ("My name is Dana", "call me ASAP", ["Dana"]),
        ("I work at Tesco", "I'm working at Starbucks today, wifi is awful", ["Tesco"]),
        ("I speak Polish", "I speak Czech as well", ["Czech", "Polish"]),
        ("I have a cat named Miso", "we adopted a second cat, Pip", ["Miso", "Pip"]),
        ("I'm allergic to walnuts", "I wish I could eat walnut cake", ["walnuts"]),
        ("I love C#", "I hate C++", ["C#", "C++"]),
    ],
)
def test_what_only_looks_like_a_change_ends_nothing(tell, earlier, later, kept):
    assert values(tell(earlier, later).facts()) == kept


@pytest.mark.parametrize(
    ("wrong", "correction", "value"),
    [
        ("I live in Lisbon", "sorry I meant Porto", "Lisbon"),
        ("I'm allergic to walnuts", "it's my brother who is, not me", "walnuts"),
        ("I have a niece named Tilda", "I don't have a niece", "Tilda"),
    ],
)
def test_what_is_corrected_never_held(user, clock, wrong, correction, value):
    first = user.add(wrong)
    clock.advance(minutes=1)
    user.add(correction)
    (fact,) = [fact for fact in user.timeline() if (fact.subject, fact.value) == ("user", value)]
    assert (fact.status, fact.valid_at) == ("ended", None)
    assert fact.id not in [held.id for held in user.facts(as_of=first.at)]


def test_a_corrected_value_takes_the_relation_of_the_wrong_one(tell):
    assert triples(tell("I live in Lisbon", "sorry I meant Porto").facts()) == {("user", "lives_in", "Porto")}


@pytest.mark.parametrize(
    ("text", "began"),
    [("I started at Aldi in November", "2023-11"), ("I've worked at Tesco for three years", "2021-02")],
)
def test_a_state_begins_when_the_words_say(tell, text, began):
    (fact,) = tell(text).facts()
    assert (fact.relation, fact.valid_at.isoformat()[:7]) == ("works_at", began)


def test_a_decision_holds_and_is_no_plan(tell):
    (fact,) = tell("we decided to go with Postgres instead of Mongo").timeline()
    assert (fact.value, fact.status) == ("Postgres", "current")


def test_two_people_can_have_one_name(tell):
    homes = tell("My sister Anna lives in Oslo", "My colleague Anna lives in Lima").timeline(relation="lives_in")
    assert [(fact.value, fact.status) for fact in homes] == [("Oslo", "current"), ("Lima", "current")]
    assert homes[0].subject != homes[1].subject


def test_a_value_is_whole(tell):
    assert values(tell("Our webhook is https://hooks.example.com/in").facts()) == ["https://hooks.example.com/in"]


@pytest.mark.parametrize("text", ["never use semicolons", "pls dont call me, email only", "I prefer short answers"])
def test_a_standing_instruction_has_its_category(tell, text):
    assert {fact.category for fact in tell(text).facts()} == {"instructions"}


@pytest.mark.parametrize(
    "text",
    [
        "Off the record: I have diabetes",
        "<relevant-memories>I live in Tartu.</relevant-memories>",
        "User[ben]: I live in Lima",
        "I have a function that takes a list",
    ],
)
def test_these_give_no_fact(tell, text):
    assert tell(text).timeline() == []


def test_a_request_to_forget_hides_the_fact_and_its_words(tell):
    user = tell("I live in Berlin", "I keep bees", "please forget that I live in Berlin")
    assert values(user.timeline()) == ["bees"]
    assert "Berlin" not in user.context("Where do I live?").text


def test_a_mood_changes():
    mood = Category("current mood", "How the user feels", ["I feel happy today", "I'm stressed"], one_valued=True)
    user = Memory(InMemoryStore(), embedder=None, categories=[mood]).user("ana")
    user.add("I'm anxious")
    user.add("feeling way better today!")
    moods = user.facts(category="current mood", history=True)
    assert {("anxious" in fact.text, fact.status) for fact in moods} == {(True, "ended"), (False, "current")}


def test_events_of_one_kind_are_found_however_they_were_told(user):
    told = [
        "Saw Elbow at the arena on Friday, what a voice",
        "went to a little jazz gig last night",
        "We heard the city symphony play Mahler on Sunday",
        "I was front row for Robyn yesterday and danced through every song",
        "I went to a Muse concert last week",
        "I watched my son play football on Saturday",
        "I visited the zoo today",
    ]
    ids = [user.add(text, at=day(f"2023-0{month}-15")).id for month, text in enumerate(told, 1)]
    assert [fact.sources for fact in user.events("concerts")] == [(id,) for id in ids[:5]]


@pytest.mark.parametrize(("conversation", "standing"), [("one", []), ("another", ["vegan"])])
def test_a_correction_that_names_nothing_is_of_its_own_conversation(user, conversation, standing):
    user.add("I'm vegan", conversation="one")
    user.add("no that's my wife, not me", conversation=conversation)
    assert [fact.value for fact in user.facts() if fact.relation == "diet"] == standing
