"""What is withheld because of one message stays so when that message goes."""

import io
import json
from datetime import timedelta

import pytest

from erstwhile import NotAllowed, Retention
from erstwhile._facts.markers import digest
from erstwhile._ops import erase
from erstwhile._privacy import outlasting
from erstwhile._runtime import runtime_of
from erstwhile.testing._conformance.base import everything
from tests.privacy.forgetful import Forgetful

WIFI = "The wifi password is plum-otter-92"


def all_but_the_first(memory, bob, **rule):
    memory.prune(Retention(max_messages=len(bob.history()) - 1, **rule))


REMOVALS = {
    "erased": lambda memory, bob: bob.forget_message("told"),
    "erased as by Flowise": lambda memory, bob: erase.messages_and_what_they_leave_empty(
        runtime_of(bob), [bob.message("told")]
    ),
    "expired": all_but_the_first,
    "expired but for its facts": lambda memory, bob: all_but_the_first(memory, bob, keep_facts=True),
    "its import undone": lambda memory, bob: bob.undo_import(bob.imports()[0].id),
}
OF_A_CONVERSATION = REMOVALS | {"with its conversation": lambda memory, bob: bob.forget_conversation("own")}


@pytest.fixture
def memory(open_memory):
    return open_memory(extractor=Forgetful())


def talk(bob, told, *turns, **fields):
    first = {"id": "told", "conversation": "own", "role": "user", "content": told, **fields}
    bob.import_file(io.BytesIO(json.dumps([first]).encode()))
    for place, text in enumerate([*turns, "Name a river.", "The Orinoco is a river."] if turns else []):
        bob.add(text, role="user" if place % 2 else "assistant", conversation="own", id=f"turn-{place}")


@pytest.mark.parametrize("how", REMOVALS)
def test_a_reply_to_a_forgotten_fact_stays_hidden(memory, bob, how):
    talk(bob, "I have diabetes.", "Sorry to hear of your glucose trouble.", "Is it in the genes?", "Genes matter.")
    bob.forget_fact(bob.facts()[0].id)
    REMOVALS[how](memory, bob)
    for conversation in ("own", "elsewhere"):
        shown = bob.context("What trouble? Which river? In the genes?", conversation=conversation).text
        assert [word for word in ("glucose", "enes", "Orinoco") if word in shown] == ["Orinoco"]


def test_so_does_the_reply_to_an_erased_question_that_named_it(bob):
    talk(bob, "I have diabetes.", "Sorry.", "Name a song.", "Hey Jude.", "Rice, with diabetes?", "Mind your glucose.")
    bob.forget_fact(bob.facts()[0].id)
    bob.forget_message("turn-3")
    assert "glucose" not in bob.context("Mind what?", conversation="own").text


@pytest.mark.parametrize("by_asking", [False, True])
@pytest.mark.parametrize("how", OF_A_CONVERSATION)
def test_so_do_its_words_in_other_conversations(memory, bob, how, by_asking):
    talk(bob, "I live in Tartu.")
    for number in range(2):
        bob.add(f"Which tram in Tartu goes to pier {number}?", conversation="trams", id=f"tram-{number}")
    bob.add("Forget the town.", conversation="asking") if by_asking else bob.forget_fact(bob.facts()[0].id)
    OF_A_CONVERSATION[how](memory, bob)
    for number in range(2):
        shown = bob.context("Which tram goes to the pier?").text
        assert ("Tartu" in shown, "pier 1" in shown) == (False, True)
        bob.forget_message(f"tram-{number}")


def test_no_digest_of_those_words_outlives_the_last_message_that_has_them(bob, store):
    talk(bob, "I live in Tartu.")
    bob.add("Is Tartu cold?", id="cold")
    bob.add("Forget the town.")
    word = digest(runtime_of(bob).partition.head().salt, "tartu").encode()
    for id, is_left in (("told", True), ("cold", False)):
        bob.forget_message(id)
        assert (word in everything(store)) == is_left


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_request_to_forget_stands_when_it_is_erased(bob, clock, by_hand):
    for _ in range(2):
        bob.add_fact("I live in Tartu.") if by_hand else bob.add("I live in Tartu.")
    clock.advance(minutes=by_hand)
    bob.add("Forget the town.", conversation="asking")
    bob.forget_conversation("asking")
    assert bob.facts(history=True) == []
    assert "Tartu" not in bob.context("Where do I live?").text


def test_and_when_another_extractor_does_not_understand_it(bob, open_memory):
    class Later(Forgetful):
        fingerprint = "later"

        def judge(self, text, question, earlier):
            return [None] * len(earlier)

    bob.add("I live in Tartu.")
    bob.add("Forget the town.")
    open_memory(extractor=Later()).process_pending()
    assert bob.facts(history=True) == []
    assert "Tartu" not in bob.context("Where do I live?").text


@pytest.mark.parametrize("how", REMOVALS)
def test_a_secret_stays_masked_where_anyone_repeats_it(memory, bob, how):
    talk(bob, WIFI, "Type plum-otter-92 into the router.", "I typed Plum-Otter-92 on the tablet.", "Good.")
    REMOVALS[how](memory, bob)
    bob.add("Now plum-otter-92 fails on the printer.", conversation="own")
    memory.process_pending()
    shown = bob.context("What do I type into the router, the tablet, the printer?", conversation="elsewhere").text
    assert "tter" not in shown + repr(bob.facts(history=True)) + bob.summary("own").text
    assert "I typed [secret] on the tablet" in shown
    assert "Plum-Otter-92" in bob.context("And now?", conversation="own").text


@pytest.mark.parametrize("how", [*OF_A_CONVERSATION, "not at all"])
def test_in_another_conversation_too_unless_it_is_an_ordinary_word(memory, bob, how):
    talk(bob, f"{WIFI}. The laptop's password is sunshine.")
    bob.add("I tried plum-otter-92 on the tablet. I love sunshine.", conversation="later")
    OF_A_CONVERSATION.get(how, lambda *_: None)(memory, bob)
    assert "I tried [secret] on the tablet. I love sunshine." in bob.context("What did I try on the tablet?").text
    assert [fact.text for fact in bob.facts()] == ["I love sunshine"]


def test_so_do_two_secrets_whose_messages_go_one_after_the_other(bob):
    talk(bob, WIFI, "And the door?", "My PIN is 4821.", "Thanks.")
    call = {"id": "t", "type": "function", "function": {"name": "enter", "arguments": '["4821", "plum-otter-92"]'}}
    bob.add("Entering them.", role="assistant", tool_calls=[call], conversation="own", id="call")
    for id in ("told", "turn-1"):
        bob.forget_message(id)
    shown = runtime_of(bob).screen().message(bob.message("call"), home=None)
    assert shown.tool_calls[0]["function"]["arguments"] == '["[secret]", "[secret]"]'


@pytest.mark.parametrize("how", ["message", "conversation", "user"])
def test_so_does_one_that_another_member_repeats(memory, bob, how):
    for name, text in (("ann", WIFI), ("bob", "Odd, plum-otter-92 fails on the printer.")):
        memory.user(name).join("acme")
        memory.user(name).add(text, space="acme", conversation="desk", id=name)
    own = memory.space("acme", member="ann")
    erasures = {"message": own.forget_message, "conversation": lambda _: own.forget_conversation("desk")}
    erasures.get(how, memory.forget_user)("ann")
    assert "Odd, [secret] fails" in bob.context("What fails on the printer?").text


@pytest.mark.parametrize("how", REMOVALS)
def test_the_reply_to_a_private_message_stays_in_its_conversation(memory, bob, how):
    talk(bob, "The test was positive.", "An HIV diagnosis is a lot.", metadata={"remember": False})
    REMOVALS[how](memory, bob)
    memory.process_pending()
    shown = bob.context("Which diagnosis? Which river?", conversation="elsewhere").text
    assert ("HIV" in shown + bob.summary().text, "Orinoco" in shown) == (False, True)
    assert "HIV" in bob.context("And now?", conversation="own").text


def test_a_write_does_not_read_the_messages_that_hold_secrets_again(bob, store, monkeypatch):
    bob.add(WIFI, conversation="own")
    bob.add("I like 2 teas.", conversation="later")
    read, get = [], store.get
    monkeypatch.setattr(store, "get", lambda *wanted: read.append(found := get(*wanted)) or found)
    bob.add("I typed plum-otter-92 on the tablet.", conversation="later")
    assert [fact.text for fact in bob.facts()] == ["I like 2 teas"]
    assert read
    assert not any(b"wifi" in row for found in read for row in found.values())


def test_nor_does_a_process_keep_a_secret_that_another_has_erased(bob, open_memory):
    bob.add(WIFI, conversation="own", id="told")
    bob.add("I like 2 teas.", conversation="later")
    open_memory().user("bob").forget_message("told")
    bob.add("My cat is plum-otter-92.", conversation="later")
    assert "My cat is plum-otter-92" in [fact.text for fact in bob.facts()]


OF_THE_HEIR = {
    "message": lambda memory, bob: bob.forget_message("heir"),
    "conversation": lambda memory, bob: bob.forget_conversation("heir"),
    "Flowise": lambda memory, bob: erase.messages_and_what_they_leave_empty(runtime_of(bob), [bob.message("heir")]),
    "pruning": lambda memory, bob: memory.prune(Retention(max_age=timedelta(days=3650))),
    "undo": lambda memory, bob: bob.undo_import(bob.imports()[0].id),
}


@pytest.mark.parametrize("how", OF_THE_HEIR)
def test_two_erasures_at_once_uncover_nothing(memory, bob, open_memory, monkeypatch, how):
    talk(bob, "I live in Tartu.")
    talk(bob, "Is Tartu cold?", id="heir", conversation="heir", at="2001-01-01T00:00:00Z")
    bob.add("Which tram in Tartu goes north?", conversation="trams")
    bob.forget_fact(bob.facts()[0].id)

    def overtaken(*arguments):
        if not arguments[-1]:
            return None
        monkeypatch.undo()
        epoch = outlasting.keep_withheld(*arguments)
        open_memory().user("bob").forget_message("told")
        return epoch

    monkeypatch.setattr(outlasting, "keep_withheld", overtaken)
    OF_THE_HEIR[how](memory, bob)
    assert (bob.message("told"), bob.message("heir")) == (None, None)
    assert "tram in [forgotten] goes north" in bob.context("Which tram?").text


def test_a_fact_that_was_added_by_hand_can_be_erased_after_a_request_has_hidden_it(bob, store, clock):
    fact = bob.add_fact("I live in Tartu.")
    clock.advance(minutes=1)
    bob.add("Forget the town.")
    assert bob.facts(history=True) == []
    assert bob.forget_fact(fact.id).facts == 1
    assert b"Tartu" not in everything(store)


def test_but_not_by_another_member(memory, clock):
    for name in ("ann", "bob"):
        memory.user(name).join("acme")
    ann = memory.space("acme", member="ann")
    fact = ann.add_fact("I live in Tartu.")
    clock.advance(minutes=1)
    memory.user("ann").add("Forget the town.", space="acme")
    assert ann.facts(history=True) == []
    with pytest.raises(NotAllowed):
        memory.space("acme", member="bob").forget_fact(fact.id)
