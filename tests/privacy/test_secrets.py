"""A secret stays in its own conversation."""

import io
import re

import pytest

from erstwhile import Agent, InvalidInput, OpenAIChat
from erstwhile._tools import TOOLS
from erstwhile.testing import ScriptedLLM
from erstwhile.testing._conformance.base import everything
from tests.server.running import Api, on_a_thread
from tests.server.test_proxy import ask, client_for, said

WIFI = "My wifi password is plum-otter-92"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (WIFI, "plum-otter-92"),
        ("I pay for everything with my Visa, 4111 1111 1111 1111", "4111 1111"),
        ("My PIN is 4821 and I live in Oslo", "4821"),
        ("Our database is at postgres://app:tr0ub4dor@db.example/shop", "tr0ub4dor"),
        ("My IBAN is DE89 3704 0044 0532 0130 00", "3704"),
        ("Mi contraseña es Girasol77", "Girasol77"),
    ],
)
def test_it_gives_no_fact_and_reaches_no_other_conversation(bob, leaks, text, secret):
    bob.add(text, conversation="own")
    assert leaks(secret, text.replace(secret, "")) == []
    assert secret not in repr(bob.facts(history=True))
    assert secret not in getattr(bob.summary("own"), "text", "")
    assert bob.history("own")[0].text == text
    assert secret in bob.context("What was it?", conversation="own").text


def test_the_rest_of_its_message_is_still_used(bob, shown):
    bob.add("I live in Oslo. My PIN is 4821.", conversation="own")
    assert [fact.value for fact in bob.facts()] == ["Oslo"]
    assert "My PIN is [secret]" in shown("What is my PIN?")["context"]


def test_a_bare_answer_is_a_secret_by_its_question(bob, leaks):
    bob.add("What is your PIN?", role="assistant", conversation="own")
    bob.add("4821", conversation="own")
    assert leaks("4821", "PIN") == []
    assert bob.facts() == []


@pytest.mark.parametrize("turns", [[WIFI], ["What is your wifi password?", "plum-otter-92"]])
def test_nor_does_it_when_a_later_turn_repeats_it_bare(bob, leaks, turns):
    for role, text in zip(("assistant", "user")[-len(turns) :], turns, strict=True):
        bob.add(text, role=role, conversation="own")
    bob.add("Hmm, how about the router?", conversation="own")
    bob.add("Type Plum-Otter-92 into the router.", role="assistant", conversation="own")
    assert leaks("tter-92", "What do I type into the router?") == []
    assert "Type [secret] into the router" in bob.context("What do I type into the router?").text
    assert "Type Plum-Otter-92" in bob.context("And then?", conversation="own").text


def test_no_background_call_is_shown_it(open_memory, clock):
    llm = ScriptedLLM(lambda prompt: '{"facts": []}' if "JSON" in str(prompt) else "They talked.")
    memory = open_memory(llm=llm)
    memory.user("bob").add(f"I keep bees on the roof. {WIFI}")
    clock.advance(hours=1)
    memory.process_pending()
    assert [("bees" in call.text, "plum-otter" in call.text) for call in llm.calls] == [(True, False)] * 2


def test_one_that_was_stored_while_secrets_were_kept_is_hidden_too(open_memory, leaks):
    keeping = open_memory(secrets="keep")
    keeping.user("bob").add(WIFI, conversation="own")
    assert "context" in leaks("plum-otter-92", "wifi password", secrets="keep")
    assert leaks("plum-otter-92", "wifi password") == []


def test_an_owner_can_add_a_detector(open_memory, leaks):
    options = {"secret_detectors": [lambda text: [found.span() for found in re.finditer(r"EMP-\d+", text)]]}
    open_memory(**options).user("bob").add("My badge is EMP-7731", conversation="own")
    assert leaks("7731", "my badge", **options) == []


def test_an_owner_can_mask_before_storing(open_memory, store):
    memory = open_memory(secrets="mask")
    bob = memory.user("bob")
    chat = b"1/2/24, 10:00 - Ann: hi\n1/2/24, 10:01 - Ben: my password is hunter22\n"
    assert bob.add(WIFI).text == "My wifi password is [secret]"
    reports = [bob.import_file(io.BytesIO(chat), name="chat.txt", day_first=True) for _ in range(2)]
    assert [(report.messages, report.existing) for report in reports] == [(2, 0), (0, 2)]
    memory.process_pending()
    assert [word for word in (b"plum-otter", b"hunter22") if word in everything(store)] == []


def test_a_masked_turn_is_recognised_when_a_client_sends_it_again(open_memory, fake_openai):
    memory = open_memory(secrets="mask", llm=OpenAIChat(fake_openai.url, "house-model", retries=0))
    with on_a_thread(memory) as url, Api(url) as api, client_for(api) as client:
        history = [said("Hello there")]
        history += [ask(client, history), said(WIFI)]
        ask(client, history)
        ask(client, history)
    assert [message.text for message in memory.user("bob").history() if message.role == "user"] == [
        "Hello there",
        "My wifi password is [secret]",
    ]


@pytest.mark.parametrize("options", [{"secrets": "never"}, {"secret_detectors": ["password"]}])
def test_a_bad_choice_is_refused(open_memory, options):
    with pytest.raises(InvalidInput, match="secret"):
        open_memory(**options)


@pytest.mark.parametrize(("name", "text"), [("home", f"Likes tea. {WIFI}"), ("wifi_password", "plum-otter-92")])
def test_one_in_a_block_is_masked_and_the_context_says_so(bob, leaks, name, text):
    bob.set_block(name, text)
    bob.add("I keep bees.")
    assert leaks("plum-otter", "What is my wifi password?") == []
    assert "context" in leaks("plum-otter", "What is my wifi password?", secrets="keep")
    context = bob.context("")
    assert text.replace("plum-otter-92", "[secret]") in context.text
    assert any(name in note and "masked" in note for note in context.notes)
    assert bob.blocks()[0].text == text


def test_a_model_neither_reads_nor_writes_one_by_editing_a_block(bob, open_memory):
    (edit,) = [tool for tool in TOOLS if tool.name == "edit_block"]
    bob.set_block("home", WIFI)
    assert "plum-otter" not in edit.run(bob, {"name": "home", "new": "Likes tea."})
    with pytest.raises(InvalidInput, match="secret"):
        edit.run(bob, {"name": "home", "new": "The PIN is 4821"})
    assert bob.blocks()[0].text == f"{WIFI}\nLikes tea."
    assert open_memory(secrets="mask").user("ann").set_block("home", WIFI).text == "My wifi password is [secret]"


@pytest.mark.parametrize(
    ("question", "answer", "metadata", "hidden"),
    [
        ("What is your locker PIN?", "4821", None, True),
        ("Anything on your locker?", "the PIN is 4821", None, True),
        ("Which locker?", "4821", {"remember": False}, True),
        ("Which locker?", "4821", None, False),
    ],
)
def test_an_answer_to_an_agents_goal_is_screened_in_later_talks(open_memory, question, answer, metadata, hidden):
    llm = ScriptedLLM(lambda _: question)
    porter = Agent("Porter", memory=open_memory(llm=llm), goals={"locker": question})
    porter.respond("Bob", "Hello")
    porter.respond("Bob", answer, metadata=metadata)
    porter.update_other_memory("Bob")
    porter.respond("Bob", "Hello again")
    assert ("4821" not in llm.calls[-1].text) == hidden
    assert "never ask for them:\n- locker" in llm.calls[-1].text
    assert "4821" in porter.goals("Bob")[0].value
