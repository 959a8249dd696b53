"""Facts depend on what was said and when, and on nothing else."""

from dataclasses import replace
from datetime import timedelta

from hypothesis import example, given, settings
from hypothesis import strategies as st

from erstwhile import Memory
from erstwhile.stores import InMemoryStore
from tests.facts.helpers import day, values

START = day("2024-01-01")
TEXTS = [
    "I live in Oslo.",
    "I live in Norway.",
    "I moved to Ghent last month.",
    "I moved to Lima in 2019.",
    "I used to live in Oslo.",
    "I no longer live in Ghent.",
    "I'm moving to Ghent in two weeks.",
    "I'm moving to Tartu next month.",
    "The move to Tartu is off.",
    "I love olives.",
    "I hate olives.",
    "I have a red car and two cats.",
    "I sold my car.",
    "My sister works at Klarna.",
    "My sister Maja works at Spotify.",
    "My sister Elin loves jazz.",
    "I went to a Muse concert yesterday.",
    "I saw Muse live last week.",
    "I'm going to a Muse concert tomorrow.",
]
stories = st.lists(st.tuples(st.integers(0, 120), st.sampled_from(TEXTS)), max_size=12, unique_by=lambda told: told[0])


def opened(store=None):
    return Memory(store or InMemoryStore(), embedder=None, clock=lambda: START + timedelta(days=130))


def tell(user, story):
    for offset, text in story:
        user.add(text, at=START + timedelta(days=offset), id=f"m{offset}")
        user.facts()


def without_ids(user):
    return sorted((replace(fact, id="") for fact in user.facts(history=True)), key=repr)


@settings(max_examples=50)
@given(stories, st.randoms(use_true_random=False))
def test_the_order_of_arrival_makes_no_difference(story, random):
    memory = opened()
    tell(memory.user("a"), sorted(story))
    tell(memory.user("b"), random.sample(story, len(story)))
    assert without_ids(memory.user("a")) == without_ids(memory.user("b"))


@settings(max_examples=50)
@given(stories)
def test_a_cache_kept_up_to_date_equals_a_cold_start(story):
    store = InMemoryStore()
    warm = opened(store).user("a")
    tell(warm, story)
    cold = opened(store).user("a")
    assert warm.facts(history=True) == cold.facts(history=True)
    assert warm.graph() == cold.graph()
    assert warm.search_facts("sister concert live") == cold.search_facts("sister concert live")


@settings(max_examples=40)
@given(stories.filter(bool))
def test_an_erased_message_might_never_have_been_said(story):
    memory = opened()
    tell(memory.user("a"), story)
    memory.user("a").forget_message(f"m{story[0][0]}")
    tell(memory.user("b"), story[1:])
    assert memory.user("a").facts(history=True) == memory.user("b").facts(history=True)


@settings(max_examples=50)
@given(stories, st.integers(0, 200))
@example([(0, TEXTS[2]), (1, TEXTS[5]), (2, TEXTS[2])], 0)
def test_there_is_at_most_one_home_at_any_moment(story, offset):
    user = opened().user("a")
    tell(user, story)
    homes = values(user.facts(as_of=START + timedelta(days=offset)), "lives_in")
    assert len([home for home in homes if home != "Norway"]) <= 1  # A country stands beside its town.
    assert all(f.valid_at <= f.invalid_at for f in user.facts(history=True) if f.valid_at and f.invalid_at)


def test_an_id_outlasts_repeats_earlier_messages_names_and_its_end(user):
    user.add("My sister works at Klarna.", at=day("2024-02-01"))
    (id,) = [fact.id for fact in user.facts() if fact.value == "Klarna"]
    user.add("My sister Maja works for Klarna.", at=day("2023-01-01"))
    user.add("Maja now works at Spotify.", at=day("2024-02-10"))
    (fact,) = [fact for fact in user.facts(history=True) if fact.value == "Klarna"]
    assert (fact.id, fact.subject, fact.status, len(fact.sources)) == (id, "Maja", "ended", 2)
