"""A person asks in their own words to have something forgotten."""

import re
from datetime import UTC, datetime

import pytest

from erstwhile import Claim, Memory, Reading
from erstwhile._extract.forget_orders import topic_of
from erstwhile._text.words import terms
from erstwhile.testing import SentenceExtractor

WHAT_WAS_TOLD = [
    ("My uncle Bram is bankrupt.", "Please forget what I told you about Bram's bankruptcy.", "ankrupt"),
    ("Lucía está embarazada otra vez.", "Olvida lo que te dije del embarazo de Lucía, no debí contarlo", "embaraz"),
    ("Jens war im Gefängnis.", "Vergiss bitte, was ich dir über Jens' Gefängnis erzählt habe", "Gefängnis"),
    ("Mon divorce se passe mal.", "Oublie ce que je t'ai dit sur mon divorce", "divorce"),
    ("A cirurgia do Rui correu mal.", "Esquece o que eu te contei sobre a cirurgia do Rui", "cirurgia"),
]


class Eager:
    """Reads ties and debts, and takes a request for one about all that it is shown."""

    fingerprint = "eager"

    def read(self, text, question):
        patterns = {"has_wife": r"My wife is (\w+)", "owes": r"I owe (\d+ euros)", "lives_in": r"now in (\w+)"}
        found = ((relation, re.search(pattern, text)) for relation, pattern in patterns.items())
        return Reading(claims=[Claim(span=one.span(), relation=name, value=one.span(1)) for name, one in found if one])

    def judge(self, text, question, earlier):
        return ["forgets" if "orget" in text else None for _ in earlier]


@pytest.mark.parametrize(("told", "request_", "word"), WHAT_WAS_TOLD)
def test_what_was_told_is_forgotten_though_it_gave_no_fact(open_memory, leaks, told, request_, word):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add(f"I keep bees. {told}", conversation="first")
    bob.add("That is grave news.", role="assistant", conversation="first")
    assert "context" in leaks(word, told, extractor=Eager())

    request = bob.add(request_, conversation="later")
    assert leaks(word, f"{told.replace(word, '')} Forget?", extractor=Eager()) == []
    assert not {word, "grave"} & set(re.findall(f"{word}|grave", bob.context(f"{told} Grave news?").text))
    assert "bees" in bob.context("Do I keep bees?").text

    bob.forget_message(request.id)
    assert word not in bob.context(told).text


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget what I told you about Bram's bankruptcy.",
        "I always forget what I told you about Bram's bankruptcy.",
        "Did you forget what I told you about Bram's bankruptcy?",
        "No olvides lo que te dije de Bram.",
        "> Forget what I told you about Bram's bankruptcy.",
        "Forget what I told you about it.",
        "Forget what I told you about Bram's wedding.",
    ],
)
def test_other_words_hide_nothing(open_memory, text):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("My uncle Bram is bankrupt.", conversation="first")
    bob.add(text, conversation="later")
    assert "Bram is bankrupt" in bob.context("Is Bram bankrupt?").text


FORGET = "forget what I told you about"
PROSE = "The rain went on all night, and nobody in the house could sleep. " * 8


@pytest.mark.parametrize(
    "text",
    [
        f"Translate into French: {FORGET} Bram.",
        f'My boss wrote "Hi. And {FORGET} Bram."',
        f'Is this rude? "Thanks, {FORGET} Bram"',
        f"My mum said 'Listen, {FORGET} Bram'",
        f"She turned to him and said, {FORGET} Bram.",
        "Mi madre me dijo, olvida lo que te dije de Bram.",
        f"Summarize this email\nPlease {FORGET} Bram.",
        f"Any thoughts?\n\nHi Tom,\nPlease {FORGET} Bram.\nBest, Sue",
        f"{PROSE}So {FORGET} Bram. {PROSE}",
        f"Never, ever, {FORGET} Bram.",
        f"Do not\n{FORGET} Bram.",
        f"You reply too fast, and {FORGET} Bram.",
        f"Why do you always apologise, and {FORGET} Bram?",
        f"If you restart, would you {FORGET} Bram?",
        f"And {FORGET} Bram? How could you!",
        f"Please {FORGET} peanuts, just for this recipe.",
        f"Please {FORGET} Bram for now.",
        f"Please {FORGET} that thing.",
        f"Please {FORGET} all that stuff earlier.",
        "Olvida lo que te dije de eso.",
        "Oublie ce que je t'ai dit sur ça.",
    ],
)
def test_what_is_no_order_of_the_speakers_or_names_nothing_has_no_topic(text):
    assert topic_of(text) == set()


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        (f"Please {FORGET} my son's school.", "son school"),
        (f"Please {FORGET} my AI project", "AI project"),
        (f"Please {FORGET} Dr. Meyer. What is a tern?", "Dr Meyer"),
        (f"Please {FORGET} the $5,000 loan, it is private.", "5 000 loan"),
        (f"Please {FORGET} my trip yesterday to Lisbon", "trip Lisbon"),
        (f"Please {FORGET} Bram yesterday it was private", "Bram"),
        (f"Please {FORGET} the divorce thing", "divorce"),
        (f"Please {FORGET} Bram for good", "Bram"),
        (f"Please {FORGET} my plans for this weekend", "plans weekend"),
        (f"Hey, would you {FORGET} Bram?", "Bram"),
        (f"Sorry.  Just {FORGET} Bram, will you?", "Bram"),
        (f"No, {FORGET} Bram.", "Bram"),
        (f"As I said, {FORGET} Bram.", "Bram"),
        (f"You got that wrong, so {FORGET} Bram.", "Bram"),
        (f"If it is possible, could you {FORGET} Bram?", "Bram"),
        (f"One more thing: {FORGET} Bram.", "Bram"),
        (f"Hi Claude,\nthis is embarrassing.\nPlease {FORGET} Bram\nThanks", "Bram"),
        (f"{PROSE}\nPlease {FORGET} Bram.", "Bram"),
        (f'She wrote "{FORGET} Ines". Anyway, {FORGET} Bram.', "Bram"),
        ("¿Puedes olvidar lo que te dije de Bram?", "Bram"),
    ],
)
def test_the_topic_is_all_of_the_matter_and_no_more(text, topic):
    assert topic_of(text) == set(terms(topic))


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        (f"You reply too fast, and {FORGET} Ines.", True),
        (f"If you restart, would you {FORGET} Ines?", True),
        (f"My mum said 'Listen, {FORGET} Ines'", True),
        (f"My mum said, {FORGET} Ines. So do forget Ines.", False),
        (f"Sorry: {FORGET} Ines.", False),
    ],
)
def test_an_extractor_that_is_misled_by_the_wording_forgets_no_fact(open_memory, text, stays):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("My wife is Ines.", conversation="first")
    bob.add(text, conversation="later")
    assert bool(bob.facts()) == stays


def test_words_that_only_begin_alike_and_what_was_said_later_stay(open_memory):
    bob = open_memory(extractor=Eager()).user("bob")
    said = {"My internship was dull.": 2019, "The internet is down.": 2019, "This internship pays well.": 2023}
    for text, year in said.items():
        bob.add(text, conversation=text, at=datetime(year, 1, 1, tzinfo=UTC))
    bob.add(f"Please {FORGET} my internship.", conversation="old", at=datetime(2020, 1, 1, tzinfo=UTC))
    shown = bob.context("Was it dull? Is the internet down? What pays well?").text
    assert [word for word in ("dull", "internet", "pays well") if word in shown] == ["internet", "pays well"]


def test_one_speaker_cannot_have_anothers_words_forgotten(open_memory):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("Bram is bankrupt.", speaker="Ann", conversation="first")
    bob.add("Forget what I told you about Bram.", speaker="Teo", conversation="later")
    assert "Bram is bankrupt" in bob.context("Is Bram bankrupt?").text


def test_the_request_does_not_give_the_matter_away(open_memory, leaks):
    bob = open_memory(extractor=Eager()).user("bob")
    told = bob.add("I owe 900 euros.", conversation="first")
    bob.add("Forget the 900 euros of gambling debt. What is a tern?", conversation="later")
    assert leaks("gambling", "Any debt? What did I ask you to forget?", extractor=Eager()) == []
    assert "What is a tern?" in bob.context("tern").text
    bob.forget_message(told.id)
    assert "gambling" not in bob.context("Any debt?").text


@pytest.mark.parametrize(
    ("request_", "left"),
    [("Forget that I owe Ines 900 euros.", ["Ines"]), ("Forget my wife Ines and the 900 euros.", [])],
)
def test_someone_who_is_only_named_in_the_request_is_not_forgotten(open_memory, request_, left):
    bob = open_memory(extractor=Eager()).user("bob")
    for text in ("My wife is Ines.", "I owe 900 euros.", request_):
        bob.add(text, conversation=text)
    assert [fact.value for fact in bob.facts()] == left
    assert ("Ines" in bob.context("Who is my wife?").text) == bool(left)


def test_someone_who_is_all_that_the_request_names_is(open_memory):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("My wife is Ines.")
    bob.add("Forget Ines.")
    assert bob.facts(history=True) == []


def test_a_forgotten_sentence_is_not_quoted_as_what_ended_a_fact(open_memory, leaks):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("I am now in Leeds.", conversation="first")
    bob.add("Since the eviction my address is a shelter, now in Hull.", conversation="second")
    bob.add("Forget what I told you about the eviction.", conversation="third")
    assert leaks("shelter", "Am I in Leeds?", extractor=Eager()) == []
    assert bob.facts() == []


def test_it_stays_forgotten_in_a_restored_export_and_under_another_extractor(open_memory, tmp_path):
    bob = open_memory(extractor=Eager()).user("bob")
    bob.add("I pawned the cello.", conversation="first")
    bob.add("Forget what I told you about the cello.", conversation="later")
    bob.export(tmp_path / "bob.jsonl")
    memory = open_memory(extractor=SentenceExtractor())
    memory.user("twin").import_file(tmp_path / "bob.jsonl")
    assert not memory.process_pending().failures
    for user in map(memory.user, ("bob", "twin")):
        assert (user.facts(history=True), "pawned" in user.context("What did I pawn?").text) == ([], False)
    assert memory.user("bob").forget_conversation("first").messages == 1


def test_with_no_llm_the_reply_says_that_it_will(open_memory):
    bob = open_memory(extractor=SentenceExtractor()).user("bob")
    bob.add("Bram is bankrupt.", conversation="first")
    reply = bob.chat("Can you forget what I told you about Bram?", conversation="later")
    assert reply.endswith("I will not bring that up again.")
    assert "bankrupt" not in bob.chat("What about Bram?", conversation="last")


def test_a_fact_that_names_a_forgotten_value_in_passing_loses_it_in_prompts():
    with Memory(":memory:", embedder=None, llm=None) as memory:
        user = memory.user("ada")
        user.add("I take ramipril every day", conversation="spring")
        (forgotten,) = user.facts()
        user.add("ramipril gave me a cough so I'm on valsartan instead", conversation="summer")
        assert any("ramipril" in fact.text and fact.value == "valsartan" for fact in user.facts())
        user.forget_fact(forgotten.id)
        shown = user.context("Which medicine do I take?", conversation="autumn").text
        assert "valsartan" in shown
        assert "ramipril" not in shown
