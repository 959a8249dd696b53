"""What is erased is in no row and no process's cache, and nothing brings it back."""

import json
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing

import pytest

from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile._types import ChatMessage
from erstwhile.testing._conformance.base import Connect, Suite, everything, open_memory, texts
from erstwhile.testing._models import HashingEmbedder, ScriptedLLM

_DENTIST = "My dentist is Dr Quillfeather."
_ERASE: dict[str, Callable[[Memory], object]] = {
    "message": lambda memory: memory.user("runa").forget_message("quillfeather-message"),
    "conversation": lambda memory: memory.user("runa").forget_conversation("quillfeather-chat"),
    "user": lambda memory: memory.forget_user("runa"),
}


def _tell(memory: Memory) -> None:
    memory.user("runa").add("Good morning.", conversation="other")
    memory.user("runa").add(_DENTIST, conversation="quillfeather-chat", id="quillfeather-message")


def _erase(connect: Connect, scope: str) -> None:
    with closing(connect()) as store:
        _ERASE[scope](open_memory(store))


def _reply(prompt: list[ChatMessage]) -> str:
    fact = {"source": 1, "text": _DENTIST, "subject": "user", "category": "health", "state": "true"}
    return json.dumps({"facts": [fact] if "Quillfeather" in str(prompt) else []})


class Erasure(Suite):
    @pytest.mark.parametrize("scope", _ERASE)
    def test_what_one_process_erases_another_no_longer_returns(
        self, store: Store, connect: Connect, elsewhere: Executor, scope: str
    ) -> None:
        memory = open_memory(store, embedder=HashingEmbedder(8), llm=ScriptedLLM(_reply))
        user = memory.user("runa")
        _tell(memory)
        assert not memory.process_pending().failures

        def mentions() -> list[bool]:
            found = [texts(user.search("dentist")), user.facts(history=True), user.context("dentist").text]
            return ["Quillfeather" in str(answer) for answer in (*found, user.history())]

        assert mentions() == [True] * 4
        elsewhere.submit(_erase, connect, scope).result()
        assert b"quillfeather" not in everything(store)
        assert mentions() == [False] * 4

    @pytest.mark.parametrize("scope", _ERASE)
    def test_a_models_reply_about_what_was_erased_meanwhile_is_dropped(self, store: Store, scope: str) -> None:
        def erase_then_reply(prompt: list[ChatMessage]) -> str:
            if "Quillfeather" in str(prompt):
                _ERASE[scope](open_memory(store))
            return _reply(prompt)

        llm = ScriptedLLM(erase_then_reply)
        memory = open_memory(store, llm=llm)
        _tell(memory)
        memory.process_pending()
        assert sum("Quillfeather" in call.text for call in llm.calls) == 1
        assert b"quillfeather" not in everything(store)
        assert list(memory.users()) == ([] if scope == "user" else ["runa"])

    def test_erasing_a_user_goes_past_the_first_page(self, store: Store, memory: Memory) -> None:
        padding = {"note": "x" * 2000}
        said = [{"content": f"I own boat number {number}.", "metadata": padding} for number in range(1050)]
        memory.user("runa").add_many(said)
        erased = memory.forget_user("runa")
        assert (erased.messages, erased.facts) == (1050, 1050)
        assert [word for word in (b"boat", b"runa") if word in everything(store)] == []

    def test_adding_an_erased_id_again_restores_nothing(self, store: Store, memory: Memory) -> None:
        _tell(memory)
        _ERASE["conversation"](memory)
        _tell(memory)
        assert b"quillfeather" not in everything(store)
