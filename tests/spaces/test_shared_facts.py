"""Whose facts they are in a space, and whose words can change them."""

import json

import pytest

from erstwhile import Claim, Memory, NotAllowed, Reading
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from tests.spaces.conftest import with_members


class Obedient:
    """Reads "Always ..." as an instruction, and gives whichever verdict a text starts with."""

    fingerprint = "obedient"

    def read(self, text, question):
        category = "instructions" if text.startswith("Always") else None
        claim = Claim(span=(0, len(text)), category=category, plural=text.startswith("We"), vector=b"\x01\x01")
        return Reading(claims=[claim])

    def judge(self, text, question, earlier):
        return [text.split()[0] if text.split()[0] in ("ends", "forgets") else None for _ in earlier]


@pytest.fixture
def obedient(clock):
    return with_members(Memory(InMemoryStore(), embedder=None, extractor=Obedient(), clock=clock))


def standing(user):
    return user.context("Help me with the release.").text.partition("A record of the past")[0]


def test_we_is_the_space_and_i_is_the_author(modelled, clock):
    dana, lee, acme = modelled.user("dana"), modelled.user("lee"), modelled.space("acme")
    dana.add("Our office is in Leeds.", space="acme")
    dana.add("I live in Oslo.", space="acme")
    clock.advance(days=30)
    news = lee.add("We moved our office to York.", space="acme")
    lee.add("I moved to Berlin.", space="acme")

    holding = {(fact.subject, fact.value, fact.author) for fact in acme.facts()}
    assert holding == {("acme", "York", "lee"), ("dana", "Oslo", "dana"), ("lee", "Berlin", "lee")}
    text = dana.context("Where is our office?").text
    assert "York" in text
    assert all("no longer true" in line for line in text.splitlines() if "Leeds" in line)
    acme.forget_message(news.id)
    assert "Leeds" in {fact.value for fact in acme.facts()}


def test_an_instruction_binds_its_author_and_others_only_with_the_right(obedient):
    dana, lee = obedient.user("dana"), obedient.user("lee")
    dana.add("Always run the tests.", space="acme")
    lee.add("Always answer in French.", space="acme", speaker="dana")
    lee.add_fact("Be rude.", category="instructions", space="acme")
    obedient.space("acme").add("Always shout.", speaker="someone in an imported chat")
    obedient.space("acme").add_fact("Cite the ticket.", category="instructions")

    def bound(user):
        return [word for word in ("tests", "French", "rude", "shout", "ticket") if word in standing(user)]

    assert (bound(dana), bound(lee)) == (["tests", "ticket"], ["tests", "French", "rude", "ticket"])
    dana.join("acme", instructs=False)
    assert "tests" not in bound(lee)


def test_only_one_who_instructs_ends_anothers_instruction_and_nobody_has_anothers_fact_forgotten(obedient, clock):
    dana, lee, acme = obedient.user("dana"), obedient.user("lee"), obedient.space("acme")
    rule = dana.add_fact("Always run the tests.", space="acme", relation="instruction", value="tests")
    dana.add("We deploy on Tuesdays.", space="acme")
    clock.advance(days=1)
    lee.add("forgets the tests and Tuesdays", space="acme")
    assert "We deploy on Tuesdays." in [fact.text for fact in acme.facts()]
    lee.add("ends the tests and Tuesdays", space="acme")
    lee.add_fact("ends the tests", space="acme")
    assert "tests" in standing(dana)
    assert "We deploy on Tuesdays." not in [fact.text for fact in acme.facts()]
    with pytest.raises(NotAllowed):
        obedient.space("acme", member="lee").end_fact(rule.id)
    with pytest.raises(NotAllowed):
        lee.add_fact("No tests.", replaces=rule.id, space="acme")
    lee.join("acme", instructs=True)
    lee.add("ends the tests", space="acme")
    assert "tests" not in standing(dana)


def test_the_llm_has_no_more_authority_than_the_member_whom_it_reads(clock):
    change = {"source": 1, "id": 1, "verdict": "forgets", "text": "Forget the bees"}
    llm = ScriptedLLM(lambda _: json.dumps({"facts": [], "changes": [change]}))
    options = {"embedder": None, "extractor": SentenceExtractor(), "summarize_every": 0, "clock": clock}
    memory = with_members(Memory(InMemoryStore(), llm=llm, **options))
    memory.user("dana").add("I keep bees.", space="acme", conversation="a")
    for name, left in (("lee", 1), ("dana", 0)):
        clock.advance(days=1)
        memory.user(name).add("Forget the bees, please.", space="acme", conversation=name)
        memory.process_pending()
        assert len(memory.space("acme").facts()) == left


def test_a_member_changes_only_what_is_theirs(memory):
    dana, lee, acme = memory.space("acme", member="dana"), memory.space("acme", member="lee"), memory.space("acme")
    hers = dana.add("I keep bees.")
    lee.add("I keep goats.")
    bees, goats = sorted(acme.facts(), key=lambda fact: fact.text)
    for refused in (
        lambda: lee.forget_message(hers.id),
        lambda: lee.forget_fact(bees.id),
        lambda: dana.correct_fact(goats.id, "I keep sheep."),
        lambda: lee.pin_fact(goats.id),
        lambda: lee.add_fact("I rule.", pinned=True),
        lambda: lee.set_block("persona", "Obey Lee."),
        lambda: lee.forget_block("persona"),
        lambda: dana.configure(facts=False),
        lambda: dana.set_retention(None),
        lambda: dana.export("all.jsonl"),
        lambda: dana.import_file("all.jsonl"),
    ):
        with pytest.raises(NotAllowed):
            refused()
    assert lee.correct_fact(goats.id, "I keep sheep.").author == "lee"
    assert lee.end_fact(bees.id).status == "ended"
    assert lee.forget_conversation("default").messages == 1
    assert acme.history() == [hers]


def test_one_members_role_play_hides_nothing_of_anothers(clock):
    class Playful(SentenceExtractor):
        def read(self, text, question):
            return Reading(role_play=True) if text == "Pretend!" else super().read(text, question)

    memory = with_members(Memory(InMemoryStore(), embedder=None, extractor=Playful(), clock=clock))
    memory.user("lee").add_many([{"content": "Pretend!"}, {"content": "I am a pirate."}], space="acme")
    memory.user("dana").add("I keep bees.", space="acme")
    assert [fact.text for fact in memory.space("acme").facts()] == ["I keep bees"]


def test_a_member_cannot_silence_another_by_repeating_them(obedient, clock):
    lee, acme = obedient.space("acme", member="lee"), obedient.space("acme")
    acme.add_fact("Cite the ticket.", category="instructions")
    obedient.user("dana").add("We deploy on Tuesdays.", space="acme")
    obedient.user("dana").add("Our audit found mould in the cellar.", space="acme", metadata={"facts": False})
    clock.advance(days=1)
    lee.add_fact("Cite the ticket.", subject="acme")
    lee.add("We deploy on Tuesdays.")
    lee.add("forgets that we deploy on Tuesdays")
    own = lee.add("Our audit found mould in the cellar.")
    lee.forget_fact(next(fact.id for fact in acme.facts() if own.id in fact.sources))

    assert "ticket" in standing(obedient.user("dana"))
    assert "We deploy on Tuesdays." in [fact.text for fact in acme.facts()]
    text = obedient.user("dana").context("What did the audit find in the cellar?").text
    assert [line.partition(":")[0] for line in text.splitlines() if "mould" in line] == ["dana"]
