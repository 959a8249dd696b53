from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import UNKNOWN, Buffer, Memory
from erstwhile.stores import InMemoryStore


def texts(messages):
    return [message.text for message in messages]


def test_an_empty_history(bob):
    assert bob.history("nothing") == bob.history() == bob.history("nothing", last=3, max_tokens=9) == []


def test_each_limit_and_several_at_once(bob, clock):
    for word in ("one", "two", "three", "four"):
        bob.add(word, conversation="c")
        clock.advance(minutes=10)
    assert bob.history("c", last=0) == []
    assert texts(bob.history("c", last=2)) == ["three", "four"]
    assert texts(bob.history("c", within=timedelta(minutes=30))) == ["two", "three", "four"]
    assert texts(bob.history("c", max_chars=9)) == ["three", "four"]
    assert texts(bob.history("c", max_tokens=2)) == ["four"]
    assert texts(bob.history("c", last=3, within=timedelta(minutes=25), max_chars=100)) == ["three", "four"]


def test_within_passes_over_backdated_and_undated_messages(bob, clock):
    bob.add_many([{"content": "now"}, {"content": "old", "at": "2020-01-01"}, {"content": "?", "at": UNKNOWN}])
    assert texts(bob.history(within=timedelta(minutes=5))) == ["now"]


def test_paging_back_reaches_every_message_once(bob):
    bob.add_many([{"content": str(n), "conversation": f"c{n % 2}"} for n in range(50)])
    seen, page = [], bob.history("c1", last=7)
    while page:
        seen, page = page + seen, bob.history("c1", last=7, before=page[0].sequence)
    assert texts(seen) == [str(n) for n in range(1, 50, 2)]


def test_filtering_by_tags_across_conversations(clock):
    bob = Memory(InMemoryStore(), embedder=None, topics=["billing", "shipping"]).user("bob")
    angry = "I am very angry: the invoice is wrong and you charged me twice. This billing is terrible."
    bob.add_many([{"content": text, "conversation": str(n)} for n, text in enumerate([angry, "I love it!", angry] * 3)])
    found = bob.history(last=2, tags={"topic": "billing", "sentiment": "negative"})
    assert [message.conversation for message in found] == ["6", "8"]


def _exchange(number, calls):
    ids = [f"call-{number}-{n}" for n in range(calls)]
    yield {"content": "question"}
    if ids:
        yield {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": "f"}} for id in ids]}
        yield from ({"role": "tool", "tool_call_id": id, "content": "result"} for id in ids)
    yield {"role": "assistant", "content": "answer"}


@settings(max_examples=40)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=4), st.integers(0, 12), st.integers(0, 250))
def test_no_limit_parts_a_tool_call_from_its_results(calls, last, size):
    bob = Memory(InMemoryStore(), embedder=None).user("bob")
    bob.add_many([message for number, count in enumerate(calls) for message in _exchange(number, count)])
    windows = [bob.history("default", **limit) for limit in ({"last": last}, {"max_chars": size}, {"max_tokens": size})]
    assert len(windows[0]) <= last
    shown = [[message.to_openai() for message in window] for window in windows]
    shown.append(bob.context(conversation="default", policy=Buffer(), budget=size).messages)
    for messages in shown:
        called = {call["id"] for message in messages for call in message.get("tool_calls", ())}
        assert called == {message["tool_call_id"] for message in messages if message["role"] == "tool"}


def test_tool_results_can_be_listed_by_themselves(bob):
    for n in "123":
        bob.add(role="assistant", tool_calls=[{"id": n}])
        bob.add(f"result {n}", role="tool", tool_call_id=n)
    assert [message.text for message in bob.history(role="tool", last=2)] == ["result 2", "result 3"]
