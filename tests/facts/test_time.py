"""Facts that change, told in many ways."""

from datetime import date, datetime

import pytest

from erstwhile import UNKNOWN
from tests.facts.helpers import day, homes, triples, values

LIVING = [
    "I live in California",
    "i live in california",
    "Home is California these days.",
    "I'm based in California.",
    "My home is in California.",
    "California is my home.",
    "We live out in California, near the coast.",
    "I've been living in California for 5 years.",
    "Living in California at the moment.",
    "I'm a California resident.",
    "hi im bob i live in california what about you",
    "I currently reside in California, can you suggest a hike?",
    "I call California home.",
    "Home for me is California.",
    "I have a flat in Paris, but I live in California.",
]
MOVED = [
    "I've moved to Stockholm",
    "Just moved to Stockholm!",
    "Big news: I relocated to Stockholm last week.",
    "I now live in Stockholm.",
    "I no longer live in California, I'm in Stockholm now.",
    "I left California and moved to Stockholm.",
    "I left California for Stockholm.",
    "We finally made the move to Stockholm.",
    "I've settled in Stockholm.",
    "Stockholm is home now.",
    "Stockholm is where I live now.",
    "My new home is Stockholm.",
    "I moved from California to Stockholm.",
    "I've just settled into my new flat in Stockholm.",
    "Me and my wife moved to Stockholm",
    "My family and I have relocated to Stockholm.",
    "ive moved to stockholm btw",
    "I used to live in California but now I'm in Stockholm.",
    "Update: moved to Stockholm.",
    "I recently moved house and now live in Stockholm.",
    "I used to live in California, but these days I live in Stockholm.",
    "I live in Stockholm now, not California.",
    "Since moving to Stockholm I cycle everywhere.",
    "I packed up and moved to Stockholm last month.",
    "I've moved to Stockholm, did I tell you?",
]
MOVING = [
    "I'm moving to Berlin in two months",
    "In two months I'm moving to Berlin.",
    "In two months, I'll be relocating to Berlin.",
    "I will move to Berlin in May.",
    "I'm going to move to Berlin in 2 months.",
    "I plan to move to Berlin in 8 weeks.",
    "We're planning a move to Berlin in two months.",
    "Two months from now I'll be living in Berlin.",
    "I move to Berlin on May 1st.",
    "My move to Berlin is in two months.",
    "Moving to Berlin in two months!",
    "This May we'll be settling in Berlin.",
    "im gonna move to berlin next month",
    "I'm leaving Stockholm for Berlin in two months.",
    "I've decided to move to Berlin in a couple of months.",
    "I'm set to relocate to Berlin in two months' time.",
]


@pytest.mark.parametrize("n", range(len(MOVED)))
def test_home_follows_moves_and_plans(user, clock, n):
    user.add(LIVING[n % len(LIVING)], at=day("2024-01-05"))
    user.add(MOVED[n], at=day("2024-02-20"))
    user.add(MOVING[n % len(MOVING)], at=day("2024-03-01"))

    clock.now = day("2024-03-08")
    assert homes(user) == {"Stockholm": "current"}
    assert homes(user, history=True) == {"California": "ended", "Stockholm": "current", "Berlin": "planned"}
    assert all(fact.invalid_at is None and "california" not in fact.text.lower() for fact in user.facts())
    assert homes(user, as_of=day("2024-01-05")) == {"California": "current"}

    clock.now = day("2024-06-01")
    assert homes(user) == {"Berlin": "expected"}
    assert homes(user, history=True)["Stockholm"] == "ended"


@pytest.fixture
def moving(user):
    user.add("I live in Stockholm.", at=day("2024-01-05"))
    user.add("I'm moving to Berlin in two months.", at=day("2024-02-01"))
    return user


@pytest.mark.parametrize(
    "text",
    [
        "I'm not moving to Berlin after all.",
        "The move to Berlin fell through.",
        "The Berlin move is off.",
        "My move to Berlin got cancelled.",
        "I've decided not to move to Berlin.",
        "I cancelled my move to Berlin.",
        "I won't be moving to Berlin.",
        "We're no longer moving.",
        "I'm staying in Stockholm after all.",
        "Berlin is off.",
        "Change of plans, I'm staying in Stockholm.",
    ],
)
def test_a_plan_that_was_called_off_never_comes_due(moving, clock, text):
    moving.add(text, at=day("2024-02-10"))
    clock.now = day("2024-09-01")
    assert homes(moving, history=True) == {"Stockholm": "current", "Berlin": "ended"}


def test_a_confirmed_plan_is_one_current_fact(moving, clock):
    moving.add("I've moved to Berlin!", at=day("2024-04-09"))
    clock.now = day("2024-05-01")
    (fact,) = moving.facts()
    assert (fact.value, fact.status, len(fact.sources), fact.valid_at) == ("Berlin", "current", 2, day("2024-04-01"))


def test_the_old_home_said_again_after_the_day_undoes_the_plan(moving, clock):
    moving.add("I still live in Stockholm.", at=day("2024-06-01"))
    clock.now = day("2024-07-01")
    assert homes(moving, history=True) == {"Stockholm": "current", "Berlin": "ended"}


def test_the_old_home_said_again_before_the_day_leaves_the_plan(moving, clock):
    moving.add("I live in Stockholm.", at=day("2024-02-15"))
    clock.now = day("2024-07-01")
    assert homes(moving) == {"Berlin": "expected"}


def test_a_plan_can_be_put_off_or_replaced(moving, clock):
    clock.now = day("2024-05-01")
    moving.add("I'm moving to Berlin in August.", at=day("2024-02-15"))
    assert homes(moving) == {"Stockholm": "current"}
    moving.add("Actually I'm moving to Munich in March instead.", at=day("2024-02-20"))
    clock.now = day("2024-12-01")
    assert homes(moving) == {"Munich": "expected"}


@pytest.mark.parametrize(
    "text",
    [
        "I'm thinking about moving to Berlin in March.",
        "I'll move to Berlin next month if I get the job.",
        "I hope to move to Berlin next month.",
        "I'm moving to Berlin.",
    ],
)
def test_an_unsure_or_undated_plan_stays_a_plan(user, clock, text):
    user.add("I live in Stockholm.")
    user.add(text)
    clock.advance(days=900)
    assert homes(user, history=True) == {"Stockholm": "current", "Berlin": "planned"}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_stale_fact_ends_in_either_order_of_arrival(user, order):
    told = [("I live in Tartu.", day("2024-02-01")), ("I've moved to Ghent.", day("2025-03-01"))]
    for n in order:
        user.add(told[n][0], at=told[n][1])
    assert values(user.facts()) == ["Ghent"]
    (then,) = user.facts(as_of=day("2024-06-01"))
    assert (then.value, then.invalid_at) == ("Tartu", day("2025-03-01"))
    assert [fact.value for fact in user.timeline()] == ["Tartu", "Ghent"]


def test_messages_of_one_moment_count_in_the_order_written(user):
    user.add_many([{"content": f"I live in {city}."} for city in ("Oslo", "Ghent", "Tartu", "Lima")])
    assert values(user.facts()) == ["Lima"]


def test_news_of_a_recent_move_wins_and_an_old_story_does_not(user):
    user.add("I live in Oslo.")
    user.add("I moved to Ghent last month.")
    user.add("I moved to Paris in 2010.")
    user.add("I used to live in Rome.")
    assert homes(user, history=True) == {"Ghent": "current", "Oslo": "ended", "Paris": "ended", "Rome": "ended"}
    assert homes(user, as_of=day("2012-01-01")) == {"Paris": "current"}


def test_moving_back_makes_a_new_stretch(user):
    for month, text in enumerate(["I live in Oslo.", "I moved to Ghent.", "I moved back to Oslo."], 1):
        user.add(text, at=day(f"2023-0{month}-01"))
    assert [(fact.value, fact.status) for fact in user.timeline()] == [
        ("Oslo", "ended"),
        ("Ghent", "ended"),
        ("Oslo", "current"),
    ]


def test_a_country_or_a_dwelling_does_not_contradict_a_city(user):
    for text in ("I live in Stockholm.", "I live in Sweden.", "I live in a small flat.", "I live in hope."):
        user.add(text)
    assert homes(user) == {"Stockholm": "current"}


@pytest.mark.parametrize(
    "text",
    [
        "Oona now works at Fennel Labs.",
        "Oona has joined Fennel Labs.",
        "Oona switched jobs and is now at Fennel Labs.",
        "Oona got a new job at Fennel Labs.",
        "Oona left Brightkiln for Fennel Labs.",
        "Oona's employer is Fennel Labs.",
        "Oona started working for Fennel Labs last week.",
        "Oona quit Brightkiln. She works at Fennel Labs now.",
        "Oona was hired by Fennel Labs.",
        "Oona has moved to Fennel Labs.",
        "These days Oona works at Fennel Labs.",
    ],
)
def test_an_update_ends_only_what_it_contradicts(user, text):
    for said in ("Oona works at Brightkiln.", "Oona plays the oboe.", text, "Oona also plays the cello"):
        user.add(said)
    assert triples(user.facts()) == {
        ("Oona", "works_at", "Fennel Labs"),
        ("Oona", "plays", "oboe"),
        ("Oona", "plays", "cello"),
    }
    assert [fact.value for fact in user.facts(history=True) if fact.invalid_at] == ["Brightkiln"]


@pytest.mark.parametrize(
    "text",
    [
        "I can't stand olives any more.",
        "I don't like olives anymore.",
        "I've gone off olives.",
        "I hate olives now",
        "I'm no longer a fan of olives.",
        "I used to love olives, but now I hate them.",
        "i dont enjoy eating olives",
        "Olives aren't my thing.",
    ],
)
def test_a_change_of_taste_leaves_one_current_fact(user, text):
    first, second = user.add("I enjoy olives."), user.add("I enjoy olives.")
    (liking,) = user.facts()
    assert liking.sources == (first.id, second.id)
    user.add(text)
    assert [fact.relation for fact in user.facts()] == ["dislikes"]
    assert [fact.id for fact in user.facts(history=True) if fact.status == "ended"] == [liking.id]


@pytest.mark.parametrize(
    ("fact", "denial"),
    [
        ("I have a red car.", "I sold my car."),
        ("I drive a Volvo.", "I sold my Volvo."),
        ("I work at Klarna.", "I quit my job."),
        ("I work at Klarna.", "I got laid off."),
        ("I work at Klarna.", "I don't work at Klarna anymore."),
        ("I play tennis.", "I stopped playing tennis."),
        ("I play tennis.", "I gave up tennis."),
        ("I play tennis.", "I don't play tennis any more."),
        ("I smoke.", "I quit smoking."),
        ("I'm vegan.", "I'm no longer vegan."),
        ("I have a dog named Rex.", "My dog died."),
        ("I have a dog named Rex.", "Rex passed away last week."),
        ("My girlfriend is Ana.", "We broke up."),
        ("I have two cats.", "I have three cats now."),
        ("I'm allergic to peanuts.", "I'm not allergic to peanuts."),
        ("My favourite colour is blue.", "My favorite color is green."),
        ("I'm a nurse.", "I'm a teacher now."),
        ("My name is Bob.", "Call me Robert."),
    ],
)
def test_a_denial_ends_the_fact_and_nothing_else(user, fact, denial):
    user.add(fact)
    (before,) = user.facts()
    jazz = user.add_fact("I love jazz.")
    user.add(denial)
    status = {fact.id: fact.status for fact in user.facts(history=True)}
    assert (status[before.id], status[jazz.id]) == ("ended", "current")


def test_a_relative_date_is_the_speakers_day(user, clock):
    clock.now = day("2026-10-01")
    user.add("Yesterday I adopted a tortoise.", at=datetime.fromisoformat("2022-03-01T00:30+09:00"))
    (fact,) = user.facts()
    assert (fact.category, fact.valid_at.date(), fact.when.precision) == ("events", date(2022, 2, 28), "day")


def test_a_message_of_unknown_time_comes_before_dated_ones(user):
    user.add("I've moved to Ghent.")
    user.add("I live in Tartu.", at=UNKNOWN)
    assert homes(user, history=True) == {"Tartu": "ended", "Ghent": "current"}


@pytest.fixture
def concerts(user, clock):
    told = {
        "2023-11-20": "I went to an Adele concert last night.",
        "2024-02-04": "I went to a Coldplay concert yesterday.",
        "2024-02-09": "Still thinking about the Coldplay concert I went to on February 3.",
        "2024-03-12": "Saw Radiohead live last night!",
        "2024-03-20": "That Radiohead gig last week was amazing.",
        "2024-04-02": "I bought tickets for a concert.",
        "2024-05-06": "On Saturday I was at a jazz concert with Maja.",
        "2024-05-20": "I went to see Björk in concert two days ago.",
        "2024-06-11": "Just got back from another Coldplay concert.",
        "2024-06-12": "I visited the zoo today.",
        "2024-06-20": "I'm going to a Muse concert next week.",
    }
    for at, text in told.items():
        user.add(text, at=day(at), conversation=at)
    clock.now = day("2024-08-01")
    return user


def test_events_are_counted_by_period_and_once_each(concerts):
    found = concerts.events("concerts", since=day("2024-01-01"), until=day("2025-01-01"))
    assert [str(fact.valid_at.date()) for fact in found] == [
        "2024-02-03",
        "2024-03-11",
        "2024-05-04",
        "2024-05-18",
        "2024-06-11",
    ]
    assert [len(fact.sources) for fact in found] == [2, 2, 1, 1, 1]
    assert len(concerts.events("concert")) == 6


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("I went to a Coldplay concert on March 3.", "As I said, I saw Coldplay on the 3rd of March."),
        ("Saw Coldplay live last night!", "The Coldplay concert on March 3 was the best night of my life."),
        ("Last night I went to see Coldplay play.", "I went to that Coldplay concert, remember?"),
        ("I went to a jazz concert yesterday.", "I really enjoyed the jazz concert on Sunday."),
        ("I've just been to a Coldplay concert!", "I went to a Coldplay concert earlier this month."),
        ("Coldplay concert yesterday, so good!", "I went to a concert on March 3rd."),
    ],
)
def test_a_concert_told_in_two_ways_is_one(user, first, again):
    user.add(first, at=day("2024-03-04"))
    assert len(user.events("concerts")) == 1
    user.add(again, at=day("2024-03-08"))
    assert len(user.events()) == len(user.events("gigs")) == 1


def test_a_planned_event_counts_once_it_is_confirmed(concerts):
    concerts.add("I saw Muse live on Friday.", at=day("2024-06-30"))
    assert [len(fact.sources) for fact in concerts.events("Muse")] == [2]


def test_the_context_holds_every_event_of_the_period_with_its_date(concerts):
    context = concerts.context("How many concerts have I been to this year?")
    shown = {source.id for source in context.sources if source.kind == "fact"}
    assert {fact.id for fact in concerts.events("concert", since=day("2024-01-01"))} <= shown
    assert concerts.events("Adele")[0].id not in shown
    assert "happened 2024-02-03" in context.text


@pytest.mark.parametrize(
    "text",
    ["I'm planning to climb Snowdon", "We plan to repaint the shed", "I'm thinking of upgrading to a Canon R6"],
)
def test_an_intention_is_never_taken_for_done(user, text):
    user.add(text)
    assert [fact.text for fact in user.facts(history=True) if fact.status != "planned"] == []


@pytest.mark.parametrize("text", ["I live in Oslo, near the fjord.", "I live in Oslo, right by the station."])
def test_a_landmark_does_not_take_the_place_of_the_town(user, text):
    user.add(text)
    assert homes(user) == {"Oslo": "current"}


@pytest.mark.parametrize(
    ("first", "later"), [("We use yarn for packages", "We moved the repo to pnpm"), ("We use yarn", "We moved to pnpm")]
)
def test_a_move_to_another_tool_ends_the_one_before(user, first, later):
    user.add(first, conversation="first")
    user.add(later, conversation="later")
    assert values(user.facts()) == ["pnpm"]
