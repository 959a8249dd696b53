"""The graph, search over facts, and the facts that open a context."""

import pytest

from erstwhile import Memory
from erstwhile.testing import HashingEmbedder
from tests.facts.helpers import day, values


def add_noise(user):
    things = [f"{kind}{n}" for n in range(15) for kind in ("stamp", "coin")]
    user.add_many(
        [{"content": f"I collect {thing}. I repaired a {thing} box.", "at": day("2023-01-01")} for thing in things]
    )


def fact_lines(context):
    return [line for line in context.text.splitlines() if line.startswith("- [")][
        : sum(source.kind == "fact" for source in context.sources)
    ]


def edges(graph):
    return [(edge.source, edge.relation, edge.target) for edge in graph.edges]


@pytest.mark.parametrize(
    ("sister", "firm"),
    [
        ("My sister Maja works at Klarna", "Klarna is in Stockholm"),
        ("My sister, Maja, works for Klarna.", "Klarna is based in Stockholm."),
        ("Maja is my sister. She works at Klarna.", "Klarna is headquartered in Stockholm."),
        ("I have a sister called Maja who works at Klarna.", "Klarna's head office is in Stockholm."),
        ("My sister's name is Maja and she's an engineer at Klarna.", "Klarna has its headquarters in Stockholm."),
        ("My sister has a job at Klarna. Her name is Maja.", "By the way, Klarna is a company in Stockholm."),
        ("Maja, my sister, just started at Klarna.", "Klarna is a Stockholm-based company."),
        ("my sister maja works at klarna", "klarna is located in stockholm"),
    ],
)
def test_a_question_follows_both_hops(user, sister, firm):
    add_noise(user)
    user.add(sister, conversation="a")
    user.add(firm, conversation="b")
    path = user.graph("my sister", to="Stockholm")
    assert [name.lower() for edge in edges(path) for name in edge] == [
        *("maja", "works_at", "klarna"),
        *("klarna", "located_in", "stockholm"),
    ]
    hops = {edge.fact.id for edge in path.edges}
    assert hops <= {source.id for source in user.context("Where does my sister work, and in which city?").sources}
    assert hops <= {fact.id for fact in user.search_facts("my sister", k=6)}


@pytest.fixture
def family(user):
    user.add("I'm Runa. My sister Maja works at Klarna. Klarna is in Stockholm.", at=day("2023-01-01"))
    user.add("Maja now works at Spotify.", at=day("2024-01-01"))
    return user


def test_neighbours_are_bounded_in_depth_and_dated(family):
    assert edges(family.graph("maja", depth=1)) == [("user", "has_sister", "Maja"), ("Maja", "works_at", "Spotify")]
    assert ("Maja", "works_at", "Klarna") in edges(family.graph("Maja", as_of=day("2023-06-01")))
    assert len(family.graph("Runa", to="Stockholm", as_of=day("2023-06-01")).edges) == 3
    assert not family.graph("Runa", to="Stockholm", as_of=day("2023-06-01"), depth=2).edges
    assert not family.graph("Runa", to="Stockholm").edges
    assert not family.graph("nobody").entities
    assert len(family.graph(limit=2).edges) == 2


def test_entities_have_aliases_while_they_are_unambiguous(family):
    aliases = {entity.name: entity.aliases for entity in family.graph().entities}
    assert (aliases["Maja"], aliases["user"]) == (("user's sister",), ("Runa",))
    family.add("My sister loves jazz.")
    assert "jazz" in values(family.facts(subject="Maja"))
    family.add("My sister Elin is a nurse.")
    assert "jazz" not in values(family.facts(subject="Maja"))


def test_facts_are_searched_by_meaning_too(tmp_path):
    def by_topic(texts):
        return [[1.0, 0.0] if "jazz" in text or "saxophone" in text else [0.0, 1.0] for text in texts]

    with Memory(tmp_path / "meaning.db", embedder=by_topic) as memory:
        user = memory.user("runa")
        user.add("I love jazz. I keep bees.")
        assert values(user.search_facts("saxophone")) == ["jazz"]


def test_scattered_likes_are_gathered(tmp_path):
    likes = ["I love jazz.", "Big fan of Radiohead.", "I listen to a lot of Miles Davis.", "My favourite band is Abba."]
    with Memory(tmp_path / "taste.db", embedder=HashingEmbedder()) as memory:
        user = memory.user("runa")
        add_noise(user)
        user.add_many([{"content": text, "conversation": text} for text in [*likes, "I can't stand techno."]])
        lines = "\n".join(fact_lines(user.context("What is my music taste?")))
    assert all(name in lines for name in ("jazz", "Radiohead", "Miles Davis", "Abba", "techno"))


def test_a_context_marks_what_has_ended_is_planned_or_is_expected(user):
    user.add("I live in California", at=day("2024-01-01"))
    user.add("I've moved to Stockholm", at=day("2024-02-01"))
    user.add("I'm moving to Berlin in two months", at=day("2024-03-01"))
    soon = fact_lines(user.context("Where do I live?", now=day("2024-03-08")))
    assert soon[0] == "- [2024-02-01] User: I've moved to Stockholm"
    assert sorted(soon[1:]) == [
        "- [2024-01-01] User: I live in California (no longer true: see 2024-02-01)",
        "- [2024-03-01] User: I'm moving to Berlin in two months (a plan for 2024-05, has not happened yet)",
    ]
    later = fact_lines(user.context("Where do I live?", now=day("2024-06-01")))
    assert "Berlin" in later[0]
    assert "expected" in later[0]
    assert "not confirmed" in later[0]
    assert all("no longer true" in line for line in later[1:])


def test_important_facts_are_in_a_context_on_any_subject(user):
    add_noise(user)
    user.add("I'm allergic to peanuts.")
    assert fact_lines(user.context("Suggest a film.")) == ["- [2024-02-19] User: I'm allergic to peanuts"]


def test_the_assistants_advice_comes_back_with_its_date(user):
    user.add("Where should I eat in Stockholm?", at=day("2023-05-04"))
    user.add("I recommend the restaurant Pelikan in Stockholm.", role="assistant", at=day("2023-05-04"))
    text = user.context("Which restaurant did you recommend in Stockholm, and when?").text
    assert "Pelikan" in text
    assert "2023-05-04" in text
    assert user.facts(history=True) == []
