"""What is withheld because of one message stays so when that message goes."""

import pytest

from erstwhile import Retention
from erstwhile._ops import erase
from erstwhile._runtime import runtime_of
from erstwhile.testing import SentenceExtractor

REMOVALS = {
    "erased": lambda memory, bob: bob.forget_message("told"),
    "erased as by Flowise": lambda memory, bob: erase.messages_and_what_they_leave_empty(
        runtime_of(bob), [bob.message("told")]
    ),
    "expired": lambda memory, bob: memory.prune(Retention(max_messages=3)),
    "expired but for its facts": lambda memory, bob: memory.prune(Retention(max_messages=3, keep_facts=True)),
}


@pytest.fixture
def memory(open_memory):
    return open_memory(extractor=SentenceExtractor())


def talk(bob, told, reply):
    bob.add(told, id="told", conversation="own")
    bob.add(reply, role="assistant", conversation="own")
    bob.add("Name a river.", conversation="own")
    bob.add("The Orinoco is a river.", role="assistant", conversation="own")


@pytest.mark.parametrize("how", REMOVALS)
def test_a_reply_to_a_forgotten_fact_stays_hidden(memory, bob, how):
    talk(bob, "I have diabetes.", "Sorry to hear of your glucose trouble.")
    bob.forget_fact(bob.facts()[0].id)
    REMOVALS[how](memory, bob)
    for conversation in ("own", "elsewhere"):
        shown = bob.context("What trouble? Which river?", conversation=conversation).text
        assert "glucose" not in shown
        assert "Orinoco" in shown


@pytest.mark.parametrize("how", REMOVALS)
def test_so_does_a_secret_that_a_reply_repeats(memory, bob, how):
    talk(bob, "The wifi password is plum-otter-92", "Type plum-otter-92 into the router.")
    REMOVALS[how](memory, bob)
    shown = bob.context("What do I type into the router? Which river?", conversation="elsewhere").text
    assert "otter" not in shown
    assert "Orinoco" in shown
