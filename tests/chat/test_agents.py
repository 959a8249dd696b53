import pytest

from erstwhile import Agent, Goal, converse
from erstwhile.testing import ScriptedLLM


def speaking(*replies):
    """A model that gives these replies to people, then "I see.", and repeats what it is asked to summarise."""
    queue = list(replies)

    def model(messages):
        if not messages[0]["content"].startswith("You are"):
            return messages[-1]["content"].replace('"', "")
        return queue.pop(0) if queue else "I see."

    return ScriptedLLM(model)


def instructions(llm):
    return llm.calls[-1].messages[0]["content"]


@pytest.mark.parametrize("make_llm", [lambda: None, speaking])
def test_what_it_knows_of_a_person_lasts_across_restarts(open_memory, make_llm):
    john = Agent("John", memory=open_memory(make_llm()), persona="A freelance designer.")
    john.respond("Cindy", "I've been working on my new startup.")
    assert "startup" in john.update_other_memory("Cindy")

    john = Agent("John", memory=open_memory(make_llm()))
    assert "startup" in john.other_memory["Cindy"]
    assert list(john.other_memory) == ["Cindy"]
    assert "George" not in john.other_memory
    context = john.respond("Cindy", "Hello again!").context
    assert {source.kind for source in context.sources} >= {"summary"}
    assert all(source.kind != "recent" for source in context.sources)
    assert dict(Agent("Jane", memory=open_memory()).other_memory) == {}


def test_only_earlier_messages_that_pass_the_threshold_are_recalled(open_memory):
    john = Agent("John", memory=open_memory(speaking(), embedder="default"))
    for text in ("The violin lesson was hard.", "The tax return is due."):
        john.respond("Cindy", text)
        john.update_other_memory("Cindy")
    sources = john.respond("Cindy", "Remember the violin lesson?").context.sources
    assert {source.conversation for source in sources if source.kind == "recalled"} == {"talk-1"}


def test_it_knows_what_is_over_and_how_long_ago_they_spoke(open_memory, clock):
    llm = speaking()
    john = Agent("John", memory=open_memory(llm))
    john.respond("George", "I just got back from my trip to England.")
    john.update_other_memory("George")
    clock.advance(days=8)
    john.respond("George", "Hi John!")
    assert "8 days ago" in instructions(llm)
    assert "England" in instructions(llm).partition("In the past and already discussed")[2].splitlines()[1]


def test_recall_across_people_is_off_unless_asked_for_and_names_who_spoke(open_memory):
    llm = speaking()
    memory = open_memory(llm)
    john = Agent("John", memory=memory)
    john.respond("George", "Rome was far too hot in August.")
    john.respond("Cindy", "What about Rome?")
    assert "too hot" not in llm.calls[-1].text
    assert {found.person for found in john.recall("Rome")} == {"George", "Cindy"}
    Agent("John", memory=memory, recall_across_people=True).respond("Cindy", "What about Rome?")
    assert 'George said on 2024-02-19: "Rome was far too hot in August."' in instructions(llm)


def test_it_asks_for_what_memory_lacks_and_reports_values_with_sources(open_memory):
    llm = speaking("Which city do you live in?", "What is your budget?")
    john = Agent("John", memory=open_memory(llm), goals=["job", "home city", "budget"])

    def wanted():
        return instructions(llm).partition("still need to find")[2].partition("<memory>")[0]

    first = john.respond("Cindy", "I work as a nurse.")
    assert [goal in wanted() for goal in ("job", "home city", "budget")] == [False, True, True]
    second = john.respond("Cindy", "Lisbon")
    assert [goal in wanted() for goal in ("home city", "budget")] == [False, True]
    john.respond("Cindy", "I'd rather not say.")
    assert john.goals("Cindy") == [
        Goal("job", "nurse", first.question.id),
        Goal("home city", "Lisbon", second.question.id),
        Goal("budget"),
    ]
    john.memory.user("Cindy").forget_message(second.question.id)
    assert john.goals("Cindy")[1] == Goal("home city")


def test_an_answer_to_another_question_is_not_taken_for_a_goal(open_memory):
    john = Agent("John", memory=open_memory(speaking("How are you today?")), goals=["home city"])
    john.respond("Cindy", "Hello")
    john.respond("Cindy", "Fine")
    assert john.goals("Cindy") == [Goal("home city")]


def test_with_no_llm_it_asks_by_itself(open_memory):
    john = Agent("John", memory=open_memory(), goals={"home": "Where do you live?"})
    assert john.respond("Cindy", "Hello").endswith("Where do you live?")
    assert "Where do you live?" not in john.respond("Cindy", "I live in Lisbon.")
    assert john.goals("Cindy")[0].value == "Lisbon"


def test_its_self_description_grows_under_the_persona_and_goes_with_the_listener(open_memory):
    llm = speaking("I live in Oslo. I play the oboe. I love your idea.", "I work as a pilot. I live in Rome.")
    memory = open_memory(llm)
    john = Agent("John", memory=memory, persona="You work as a designer.")
    john.respond("Cindy", "Tell me about yourself.")
    john.respond("George", "And what else?")
    assert "I live in Oslo." in instructions(llm)
    assert john.self_description == "I live in Oslo. I play the oboe."
    assert Agent("John", memory=memory, persona="You live in Bergen.").self_description == "I play the oboe."
    assert memory.forget_user("Cindy").messages == 2
    assert john.self_description == ""
    assert list(john.other_memory) == ["George"]


def test_agents_talk_and_each_keeps_its_own_memory(open_memory):
    memory = open_memory(speaking("I play the oboe.", "I live in Oslo.", "I like jazz."))
    ann, ben, cai = (Agent(name, memory=memory) for name in ("Ann", "Ben", "Cai"))
    lines = converse([ann, ben, cai], "I keep bees.", turns=3)
    assert [line.speaker for line in lines] == ["Ann", "Ben", "Cai", "Ann"]
    assert ["bees" in ben.other_memory["Ann"], "jazz" in ben.other_memory["Ann"]] == [True, True]
    assert "oboe" in ann.other_memory["Ben"]
    assert (ben.self_description, cai.self_description) == ("I play the oboe.", "I live in Oslo.")
