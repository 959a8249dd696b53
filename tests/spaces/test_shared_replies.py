"""An erasure in a space reaches the LLM's replies that repeated it to other members."""

from contextlib import suppress

import pytest

from erstwhile import Memory, NotAllowed
from erstwhile._ops import shared_replies
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from tests.facts.helpers import stored_bytes
from tests.spaces.conftest import with_members

TOLD = "My invoices go to Quillfeather."
ASKED = "Where do the invoices go?"


@pytest.fixture
def memory(tmp_path, clock):
    with Memory(tmp_path / "memory.db", embedder=None, extractor=SentenceExtractor(), clock=clock) as opened:
        yield with_members(opened)


def chat(memory, who, question, reply, **options):
    return memory.scoped(llm=ScriptedLLM([reply])).user(who).chat(question, **options)


def said_to(memory, who):
    return [message.text for message in memory.user(who).history("default")]


@pytest.mark.parametrize("has_left", [False, True])
@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.forget_user("dana"),
        lambda memory: memory.forget_space("acme"),
        lambda memory: memory.space("acme").forget_message("m"),
        lambda memory: memory.space("acme", member="dana").forget_message("m"),
        lambda memory: memory.space("acme").forget_conversation("billing"),
        lambda memory: memory.space("acme", member="dana").forget_conversation("billing"),
    ],
)
def test_a_reply_goes_with_what_it_repeats_and_the_others_stay(memory, tmp_path, erase, has_left):
    memory.user("dana").add(TOLD, space="acme", conversation="billing", id="m")
    chat(memory, "lee", ASKED, "To Quillfeather.")
    assert TOLD[:-1] in chat(memory, "lee", "Are invoices boring?", "Very much so.").context.text
    if has_left:
        memory.user("lee").leave("acme")
    assert erase(memory).messages == 2
    assert said_to(memory, "lee") == [ASKED, "Are invoices boring?", "Very much so."]
    assert b"quillfeather" not in stored_bytes(tmp_path)


def test_a_reply_that_repeats_it_at_second_hand_goes_too(memory, tmp_path):
    memory.user("dana").add(TOLD, space="acme")
    chat(memory, "lee", ASKED, "To Quillfeather.")
    memory.user("lee").leave("acme")
    chat(memory, "lee", "Say that again?", "I said Quillfeather.")
    memory.forget_user("dana")
    assert b"quillfeather" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("whole", [False, True])
def test_erasing_a_shared_turn_in_ones_own_memory_reaches_it(memory, tmp_path, whole):
    dana, asked = memory.user("dana"), chat(memory, "dana", TOLD, "Noted.", space="acme").question
    chat(memory, "lee", ASKED, "To Quillfeather.")
    dana.forget_conversation("default") if whole else dana.forget_message(asked.id)
    assert b"quillfeather" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("by_erasing_its_author", [False, True])
@pytest.mark.parametrize("kind", ["fact", "block"])
def test_what_was_written_by_hand_takes_its_replies_with_it(memory, tmp_path, kind, by_erasing_its_author):
    acme = memory.space("acme", member="dana")
    id = acme.add_fact(TOLD).id if kind == "fact" else acme.set_block("billing", TOLD).name
    chat(memory, "lee", ASKED, "To Quillfeather.")
    memory.forget_user("dana") if by_erasing_its_author else getattr(acme, f"forget_{kind}")(id)
    assert said_to(memory, "lee") == [ASKED]
    assert b"quillfeather" not in stored_bytes(tmp_path)


def test_a_reply_that_has_it_from_the_spaces_summary_goes(memory, tmp_path):
    memory.user("dana").add("We signed the big contract with Quillfeather last week.", space="acme")
    memory.space("acme").summarize()
    reply = chat(memory, "lee", "Anything new?", "There is a deal with Quillfeather.")
    assert [source.kind for source in reply.context.sources] == ["summary"]
    memory.forget_user("dana")
    assert b"quillfeather" not in stored_bytes(tmp_path)


def test_undoing_an_import_reaches_it(memory, tmp_path_factory, tmp_path):
    file = tmp_path_factory.mktemp("files") / "chat.jsonl"
    file.write_text(f'{{"role": "user", "content": "{TOLD}"}}\n')
    acme = memory.space("acme")
    acme.import_file(file)
    chat(memory, "lee", ASKED, "To Quillfeather.")
    acme.undo_import(acme.imports()[0].id)
    assert b"quillfeather" not in stored_bytes(tmp_path)


def test_nothing_else_erases_it(memory):
    memory.user("dana").add(TOLD, space="acme", conversation="billing", id="m")
    memory.user("kim").join("acme")
    memory.user("kim").add("I print the invoices.", space="acme", conversation="billing")
    chat(memory, "lee", ASKED, "To Quillfeather.")
    with suppress(NotAllowed):
        memory.space("acme", member="kim").forget_message("m")
    memory.space("acme", member="kim").forget_conversation("billing")
    memory.forget_user("kim")
    assert said_to(memory, "lee") == [ASKED, "To Quillfeather."]


def test_an_erasure_just_before_the_reply_is_stored_does_not_miss_it(memory, monkeypatch, tmp_path):
    memory.user("dana").add(TOLD, space="acme")
    echo_for = shared_replies.echo_for

    def overtaken(*arguments):
        echo = echo_for(*arguments)
        memory.forget_user("dana")
        return echo

    monkeypatch.setattr(shared_replies, "echo_for", overtaken)
    chat(memory, "lee", ASKED, "To Quillfeather.")
    assert b"quillfeather" not in stored_bytes(tmp_path)
