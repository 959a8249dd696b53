"""Messages come back whole and in order."""

import random
from typing import Any

import pytest

from erstwhile._errors import AlreadyExists
from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import Clock, Suite, open_memory, texts


def _call(id: str) -> dict[str, Any]:
    return {"id": id, "type": "function", "function": {"name": "look_up", "arguments": "{}"}}


class History(Suite):
    def test_order_is_that_of_writing_whatever_the_clock_says(self, store: Store) -> None:
        clock = Clock()
        user = open_memory(store, clock=clock).user("runa")
        for number in range(1, 14):
            clock.advance(-5 if number == 13 else 0)
            user.add(f"m{number}", conversation="c")
        assert texts(user.history("c")) == texts(user.history()) == [f"m{number}" for number in range(1, 14)]

    def test_a_window_never_parts_a_tool_call_from_its_results(self, memory: Memory) -> None:
        user = memory.user("runa")
        results = [{"content": "found", "role": "tool", "tool_call_id": id} for id in ("c1", "c2")]
        calls = {"role": "assistant", "tool_calls": [_call("c1"), _call("c2")]}
        user.add_many([{"content": "Look."}, calls, *results, {"content": "Done.", "role": "assistant"}])
        assert [len(user.history("default", last=last)) for last in range(1, 6)] == [1, 1, 1, 4, 5]

    def test_a_window_is_the_latest_messages_oldest_first(self, memory: Memory) -> None:
        user, said = memory.user("runa"), [f"m{number}" for number in range(10)]
        user.add_many([{"content": text, "role": ("user", "assistant")[n % 2]} for n, text in enumerate(said)])
        windows = [texts(user.history("default", last=2 * exchanges)) for exchanges in (0, 1, 2, 9)]
        assert windows == [[], said[8:], said[6:], said]

    def test_long_conversations_and_huge_messages_fit(self, memory: Memory, store: Store) -> None:
        chance = random.Random(5)
        said = [f"{number} {'.' * 2000}" for number in range(600)]
        said.append("".join(chr(chance.randint(0x4E00, 0x9FA5)) for _ in range(150_000)))
        memory.user("runa").add_many([{"content": text} for text in said[:-1]])
        memory.user("runa").add(said[-1])
        found = texts(open_memory(store).user("runa").history("default"))
        assert [hash(text) for text in found] == [hash(text) for text in said]

    def test_nul_and_lone_surrogates_are_kept_and_the_words_around_them_found(self, memory: Memory) -> None:
        user = memory.user("runa")
        for text, word in (("invoice\0total 90", "total"), ("half \ud83d emoji", "emoji")):
            user.add(text, conversation=word, metadata={"note": text})
            (message,) = user.history(word)
            assert (message.content, message.metadata) == (text, {"note": text})
            assert texts(user.search(word))[0] == text

    def test_parts_and_tool_calls_round_trip_and_only_text_is_indexed(self, memory: Memory) -> None:
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,zebrafinch"}}
        said: list[dict[str, Any]] = [
            {"role": "user", "content": [{"type": "text", "text": "This is my ferret Biscotti"}, image]},
            {"role": "assistant", "content": None, "tool_calls": [_call("c1")]},
        ]
        user = memory.user("runa")
        user.add_many(said)
        assert [message.to_openai() for message in user.history()] == said
        assert user.search("ferret")[0].message.content == said[0]["content"]
        assert user.search("zebrafinch base64") == []

    def test_scripts_without_spaces_are_searched_by_word(self, memory: Memory) -> None:
        said = {
            "陶艺": "我周末在杭州学陶艺",
            "札幌": "妹は札幌で働いています",
            "부산": "부산에서 자랐어요",
            "แมว": "ฉันเลี้ยงแมวสองตัว",
        }
        user = memory.user("runa")
        user.add_many([{"content": text} for text in said.values()])
        assert {word: texts(user.search(word))[0] for word in said} == said

    def test_an_id_is_stored_once_and_a_clash_fails_its_whole_batch(self, memory: Memory) -> None:
        user = memory.user("runa")
        assert user.add("first", id="a") == user.add("first", id="a")
        with pytest.raises(AlreadyExists):
            user.add_many([*({"content": "new"} for _ in range(100)), {"content": "other", "id": "a"}])
        assert texts(user.history()) == ["first"]
