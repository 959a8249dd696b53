"""What goes wrong over a long chat in two languages, with an extractor whose readings and verdicts are given."""

import pytest

from erstwhile import Claim, Memory, Reading
from erstwhile._context.condensing import condensed
from erstwhile._context.material import Excerpt, Material
from erstwhile._facts.receipts import Passage
from erstwhile._facts.wording import Later, Note
from erstwhile.stores import InMemoryStore
from tests.facts.helpers import day, values

ALIKE = b"\1"


class Given:
    """Every statement is a candidate for every later message."""

    fingerprint = "given"

    def __init__(self):
        self.claims, self.effects = {}, {}

    def read(self, text, question):
        return Reading(claims=self.claims.get(text, []), passages=[Passage((0, len(text)), ALIKE)])

    def judge(self, text, question, earlier):
        return [self.effects.get(text)] * len(earlier)


@pytest.fixture
def extractor():
    return Given()


@pytest.fixture
def memory(extractor):
    return Memory(InMemoryStore(), embedder=None, extractor=extractor, clock=lambda: day("2024-12-20"))


@pytest.fixture
def tell(user, extractor):
    """Each message a month after the last."""

    def add(text, relation=None, value=None, effect=None, **more):
        if relation:
            place = text.index(value), text.index(value) + len(value)
            extractor.claims[text] = [Claim(span=(0, len(text)), relation=relation, value=place, vector=ALIKE, **more)]
        extractor.effects[text] = effect
        month = len(user.conversations()) + 1
        user.add(text, conversation=str(month), at=day(f"2024-{month:02d}-10"))

    return add


def test_a_birthday_is_not_replaced_by_an_age(user, tell):
    tell("My birthday is 3 March", "birthday", "3 March")
    tell("I turned 40", "age", "40", "replaces")
    assert values(user.facts()) == ["3 March", "40"]


def test_but_it_is_by_another_birthday(user, tell):
    tell("My birthday is 3 March", "birthday", "3 March")
    tell("My birthday is 4 March", "birthday", "4 March", "replaces")
    assert values(user.facts()) == ["4 March"]


@pytest.mark.parametrize(
    ("first", "text", "role", "left"),
    [
        ("sister", "my mom lives in Vigo", "mother", ["Lugo", "Vigo"]),
        ("sister", "mi madre vive en Vigo", "mother", ["Lugo", "Vigo"]),
        ("sister", "she moved to Vigo", "mother", ["Vigo"]),
        ("sister", "my sibling moved to Vigo", "sibling", ["Vigo"]),
        ("girlfriend", "my wife moved to Vigo", "wife", ["Vigo"]),
    ],
)
def test_news_of_one_relative_replaces_nothing_of_another(user, tell, first, text, role, left):
    tell(f"My {first} Uxía lives in Lugo", "lives_in", "Lugo", subject="Uxía", role=first)
    tell(text, "lives_in", "Vigo", "replaces", role=role)
    assert values(user.facts()) == left


def test_a_plan_keeps_its_value_when_news_of_another_kind_confirms_it(user, tell):
    tell("I start at Orrery Labs on February 5", "works_at", "Orrery Labs", mode="planned")
    tell("First week done, I'm a machinist now", "works_as", "machinist", "repeats", mode="began")
    assert values(user.facts()) == ["Orrery Labs", "machinist"]


def test_a_message_that_a_note_points_to_is_shown_with_its_date(user):
    old, ending, other = (user.add(text) for text in ("I take warfarin", "binned those", "nice weather"))
    note = Note("no longer true", (Later(ending.text, ending.at, ending.id),))
    guesses = [Excerpt(message, message.text, aside=True) for message in (ending, other)]
    recalled = condensed(Material(recalled=[Excerpt(old, old.text, notes=(note,)), *guesses])).recalled
    assert [excerpt.aside for excerpt in recalled] == [False, False, True]
    assert recalled[0].notes[0].later[0].words == ""


def test_a_doubt_is_over_once_the_fact_is_told_again(user, tell):
    tell("I take warfarin", "takes", "warfarin")
    tell("new pills from today", effect="may_change")
    assert "may have changed" in user.context("warfarin").text
    tell("still on warfarin", "takes", "warfarin")
    assert "may have changed" not in user.context("warfarin").text


def test_the_words_that_raise_a_doubt_are_not_in_doubt_themselves(user, tell):
    tell("I take warfarin every single evening", "takes", "warfarin")
    tell("I may stop the warfarin, says the cardiologist", "takes", "warfarin", "may_change")
    lines = user.context("cardiologist warfarin evening").text.splitlines()
    assert [("single evening" in line) for line in lines if "may have changed" in line] == [True]


@pytest.mark.parametrize(
    ("question", "relation"),
    [
        ("¿Qué medicamentos tomo?", "takes"),
        ("Welche Medikamente nehme ich?", "takes"),
        ("Où est-ce que je travaille ?", "works_at"),
        ("Habe ich einen Hund?", "has_dog"),
    ],
)
def test_a_question_finds_facts_that_were_told_in_another_language(user, tell, question, relation):
    tell("It is Zorvex", relation, "Zorvex")
    tell("It is Quillon", "uses", "Quillon")
    assert values(user.search_facts(question)) == ["Zorvex"]


@pytest.mark.parametrize(
    "question", ["What did I do in February?", "¿Qué hice en febrero?", "Was habe ich im Februar gemacht?"]
)
def test_asking_what_one_did_in_a_month_gives_its_events(user, tell, question):
    for place in ("Bruges", "Ghent", "Namur"):
        tell(f"Went to {place}", "went_to", place, mode="happened")
    answer = user.chat(question, conversation="asking")
    assert [place for place in ("Bruges", "Ghent", "Namur") if place in answer] == ["Ghent"]


@pytest.mark.parametrize("question", ["¿Qué sabes de mí?", "Was weißt du über mich?", "Que sais-tu de moi ?"])
def test_asking_what_is_known_gives_the_facts(user, question):
    for number in range(14):
        user.add_fact(f"I like item{number}", relation="likes", value=f"item{number}")
    assert user.context(question).text.count("I like item") == 14


def test_the_persons_summary_leaves_out_what_has_ended(memory, user, tell):
    tell("I have a tortoise called Basalt", "has_tortoise", "Basalt")
    memory.process_pending()
    assert "I have a tortoise" in user.summary().text
    tell("Basalt died last night", effect="ends")
    memory.process_pending()
    assert "I have a tortoise" not in user.summary().text
    assert "I have a tortoise" in user.summary("1").text


def test_a_summary_does_not_take_a_quoted_sentence_for_the_speakers(memory, user, tell):
    tell('What does this mean? "Hello. I manage seventeen warehouses around Dundee and Perth. Call soon."')
    memory.process_pending()
    assert "warehouses" not in user.summary("1").text
