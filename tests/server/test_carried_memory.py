"""Memory that stays beside its question in later prompts: it is stable, bounded, and never outlives what it shows."""

import random
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import Completion, Memory
from erstwhile._chat.proxied import Proxied, ProxyRequest
from erstwhile._context.fact_lines import FactLines
from erstwhile._context.material import Excerpt, Material
from erstwhile._context.pointers import Pointers, _cut, _slices
from erstwhile._context.shelf import Shelf
from erstwhile._flows.flow import Flow
from erstwhile._journal import keys
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM, SentenceExtractor
from erstwhile.testing._conformance.base import everything
from tests.integrations.long_chat import BUDGET, PAST, QUESTIONS
from tests.server.proxy_clients import replied, said
from tests.services.fake_openai import Answer

MEMORY = re.compile("<memory>.*?</memory>", re.DOTALL)


class Chat:
    """Its turns go to two servers of one store in turn."""

    def __init__(self, clock, **options):
        self.store = InMemoryStore()
        self.servers = [
            Memory(self.store, embedder=None, extractor=SentenceExtractor(), llm=ScriptedLLM([]), clock=clock)
            for _ in range(2)
        ]
        self.memory, self.user, self.history = self.servers[0], self.servers[0].user("bob"), []
        self.flow = Flow.model_validate({"id": "default", "memory": {"type": "longTermMemory", "options": options}})

    def ask(self, text, **options):
        """Gives the prompt."""
        self.servers.reverse()
        self.history.append(said(text))
        request = ProxyRequest(messages=self.history, **options)
        self.proxied = Proxied(runtime_of(self.servers[0].user("bob")), self.flow, request, None)
        self.proxied.finish(Completion(f"Reply {len(self.history)}."))
        self.history.append(replied(f"Reply {len(self.history)}."))
        return "\n".join(message["content"] for message in self.proxied.turn.prompt)


@pytest.fixture
def chat(clock):
    return Chat(clock)


def test_a_prompt_begins_with_the_last_one_and_says_nothing_twice(chat):
    chat.user.add("I live in Tartu.", conversation="a")
    chat.user.add("The ferry leaves from pier nine. " + "It was calm out there.\n" * 90 + "The ferry was late.")
    chat.user.add("Was the kiln cracked on Monday?", conversation="b")
    chat.user.set_block("style", "Terse.")

    prompts = [chat.ask(text) for text in ("Which pier has the ferry?", "Is the kiln cracked?", "And the kiln?")]

    assert all(later.startswith(earlier) for earlier, later in pairwise(prompts))
    assert "…" in prompts[0]
    assert [prompts[-1].count(words) for words in ("Tartu", "pier nine", "on Monday", "Terse")] == [1] * 4
    assert everything(chat.store).count(b"pier nine") == 1


CHANGES = {
    "message": lambda user, told: user.forget_message(told.id),
    "conversation": lambda user, told: user.forget_conversation("old"),
    "fact": lambda user, told: user.forget_fact(user.facts()[0].id),
    "settings": lambda user, told: user.configure(recall=False, facts=False),
}


@pytest.mark.parametrize("change", [*CHANGES, "user"])
def test_what_is_erased_or_withheld_is_not_sent_again(chat, change):
    told = chat.user.add("I live in Quillfeather. Have you heard of the lighthouse there?", conversation="old")
    assert "Quillfeather" in chat.ask("What about the lighthouse where I live?")
    assert "Quillfeather" in chat.ask("Thanks.")

    CHANGES.get(change, lambda *_: chat.memory.forget_user("bob"))(chat.user, told)

    after = [chat.ask("Go on."), chat.ask("And then?")]
    assert "Quillfeather" not in "".join(after)
    assert after[1].startswith(after[0])


def test_a_block_is_sent_as_it_is_now(chat):
    chat.user.set_block("plan", "Sell the boat.")
    chat.ask("Hi.")
    chat.user.set_block("plan", "Keep the boat.")
    changed = chat.ask("More.")
    chat.user.forget_block("plan")

    assert (changed.count("Sell the"), changed.count("Keep the")) == (0, 1)
    assert "boat" not in chat.ask("More still.")


@pytest.mark.parametrize("change", ["leave", "erase the author", "narrow"])
def test_a_spaces_words_go_with_the_right_to_read_them(chat, change):
    for name in ("bob", "ann"):
        chat.memory.user(name).join("acme")
    chat.memory.user("ann").add("The invoices go to Quillfeather.", space="acme")
    chat.ask("Where do the invoices go?")
    assert "Quillfeather" in chat.ask("Thanks.")

    if change == "leave":
        chat.user.leave("acme")
    elif change == "erase the author":
        chat.memory.forget_user("ann")

    assert "Quillfeather" not in chat.ask("Go on.", spaces=[] if change == "narrow" else None)


@pytest.mark.parametrize("here", [False, True])
def test_a_fact_that_has_changed_says_so_where_it_stands(chat, clock, here):
    chat.user.add("I live in Oslo.", conversation="old")
    chat.ask("Where do I live?")
    clock.advance(minutes=1)
    chat.ask("I live in Bergen.") if here else chat.user.add("I live in Bergen.", conversation="other")

    lines = [line for line in chat.ask("Thanks.").split("\n") if "Oslo" in line]

    assert lines
    assert all("no longer true" in line and "Bergen" in line for line in lines)


def test_a_message_that_stands_twice_says_each_time_which_part_has_changed(chat, clock):
    told = chat.user.add("I live in Oslo. Is that near the big fjord?", conversation="old")
    clock.advance(minutes=1)
    chat.user.add("I live in Bergen.", conversation="other")
    user = runtime_of(chat.user)
    pointers = Pointers([FactLines(Shelf(user.partition, user.screen(), {}), clock.now)], Material())
    pointer = pointers.to(("recalled", Excerpt(told, told.text)))

    assert pointers.follow([pointer, pointer]) == pointers.follow([pointer]) * 2


def test_a_new_day_begins_afresh(chat, clock):
    chat.user.add("I live in Oslo.", conversation="old")
    chat.ask("Where do I live?")
    clock.advance(days=1)

    assert re.findall(r"Today is \w+ ([\d-]+)", chat.ask("Where do I live now?")) == [clock.now.date().isoformat()]


@pytest.mark.parametrize(
    ("carry", "most"), [(None, BUDGET), (3 * BUDGET, 4 * BUDGET), (700, 700 + BUDGET), (0, BUDGET)]
)
def test_memory_is_bounded_and_has_all_that_a_fresh_context_has(clock, carry, most):
    chat, sizes = Chat(clock, budget=BUDGET, carry=carry), []
    chat.user.add_many(PAST)
    for question in random.Random(0).sample(QUESTIONS, 10):
        prompt = chat.ask(question)
        sizes.append(sum(map(runtime_of(chat.user).count_tokens, MEMORY.findall(prompt))))
        assert set(chat.proxied.turn.context.text.split("\n")) <= set(prompt.split("\n"))

    assert most - BUDGET < max(sizes) <= most


def test_when_the_budget_is_full_carrying_begins_afresh(clock):
    chat = Chat(clock, budget=BUDGET)
    chat.user.add_many(PAST)
    chat.ask("What did I say of the garden?")

    prompts = [chat.ask(text) for text in ("What did I say of the kayak?", "Thanks!")]

    assert "The garden again" not in prompts[0]
    assert "The kayak again" in prompts[0]
    assert prompts[1].startswith(prompts[0])


def test_a_turn_that_is_not_stored_leaves_nothing(chat):
    chat.user.add("I live in Oslo.", conversation="old")

    assert "Oslo" in chat.ask("Where do I live?", not_stored="temporary")
    assert runtime_of(chat.user).partition.record("note", "carried") is None


@pytest.mark.parametrize("how", ["message", "conversation"])
def test_no_digest_of_an_erased_question_stays(chat, how):
    chat.user.add("I live in Oslo.", conversation="old")
    chat.ask("Where do I live?")
    question = chat.user.history(last=2)[0]
    name = keys.digest(question.text, runtime_of(chat.user).partition.head().salt).encode()
    assert name in everything(chat.store)

    chat.user.forget_message(question.id) if how == "message" else chat.user.forget_conversation(question.conversation)

    assert name not in everything(chat.store)


def test_a_prompt_that_is_too_long_is_sent_again_without_what_was_carried(proxy):
    proxy.user.add("Is the ferry at pier nine?", conversation="a")
    proxy.user.add("Is the kiln cracked?", conversation="b")
    client, history = proxy.client(), [said("Which pier has the ferry?")]
    history += [*client.ask(history).items, said("What of the kiln?")]
    proxy.upstream.script(Answer("The prompt is too long.", status=400), "Cracked.")

    assert client.ask(history).text == "Cracked."

    refused, taken = (request.messages for request in proxy.upstream.requests[1:])
    assert "pier nine" in refused[0]["content"]
    assert (taken[:-1], "kiln cracked" in taken[-1]["content"]) == (history[:-1], True)


@given(st.lists(st.text("ab \n", min_size=1, max_size=8), min_size=1, max_size=6), st.randoms())
def test_passages_are_cut_from_their_message_again_exactly(passages, randomness):
    whole = "\n".join(passages)
    shown = " ".join(part for one in passages for part in ("…", one) if randomness.random() < 0.7)

    assert _cut(whole, len(whole), _slices(shown, whole)) == shown
