"""How much of a 20-turn chat's prompts a provider's cache could serve, with the default models and a real past.

python -m benchmarks.prompt_cache --data DIR
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from benchmarks.cached_models import CachedEmbedder, CachedExtractor
from benchmarks.sets import WORK, read_set
from erstwhile import Completion, Memory
from erstwhile._chat.proxied import Proxied, ProxyRequest
from erstwhile._flows.flow import Flow
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore, copy_store
from erstwhile.testing import ScriptedLLM

TURNS = 20
_CACHED_PRICE = 0.1
_FEW_MESSAGES = 4
# The same for every chat, since longer replies would raise the share by themselves.
_REPLY = " ".join(["First check whether each part still fits, then plan a small step."] * 10)


class Chat(NamedTuple):
    past: list[dict[str, Any]]
    said: list[str]


def chats(data: Path, each: int) -> dict[str, list[Chat]]:
    """A person says the last things of their history, or asks about another part of their past in every turn."""
    going_on = list(_going_on(read_set(data, "longmemeval")[:each]))
    asking = [Chat(h.messages, [q.text for q in h.questions[:TURNS]]) for h in read_set(data, "locomo")[:each]]
    return {
        "small memory": [chat._replace(past=chat.past[:_FEW_MESSAGES]) for chat in going_on],
        "full memory": going_on,
        "full memory, a new subject each turn": asking,
    }


def _going_on(histories: Sequence[Any]) -> Iterator[Chat]:
    for history in histories:
        places = [place for place, message in enumerate(history.messages) if message["role"] == "user"][-TURNS:]
        yield Chat(history.messages[: places[0]], [history.messages[place]["content"] for place in places])


def measure(chat: Chat, carries: Sequence[int | None], models: dict[str, Any]) -> Iterator[dict[str, float]]:
    now = max(message["at"] for message in chat.past) + timedelta(days=1)
    with Memory(InMemoryStore(), llm=None, clock=lambda: now, **models) as filling:
        filling.user("u").add_many(chat.past)
        filling.process_pending()
        for carry in carries:
            copy_store(runtime_of(filling).journal.store, store := InMemoryStore())
            with Memory(store, llm=ScriptedLLM([]), clock=lambda: now, **models) as memory:
                yield _talk(memory, chat.said, carry)


def _talk(memory: Memory, said: Sequence[str], carry: int | None) -> dict[str, float]:
    user = runtime_of(memory.user("u"))
    flow = Flow.model_validate({"id": "default", "memory": {"type": "longTermMemory", "options": {"carry": carry}}})
    history, prompts, own = [], [], []
    for text in said:
        history.append({"role": "user", "content": text})
        proxied = Proxied(user, flow, ProxyRequest(messages=history), None)
        prompts.append("\n".join(message["content"] for message in proxied.turn.prompt))
        own.append(user.count_tokens(proxied.turn.context.text))
        proxied.finish(Completion(_REPLY))
        history.append({"role": "assistant", "content": _REPLY})
    sent = sum(map(user.count_tokens, prompts))
    cached = sum(user.count_tokens(_common_start(*pair)) for pair in pairwise(prompts))
    return {
        "tokens of a fresh context": mean(own),
        "stable share": cached / sent,
        "tokens sent": sent,
        "tokens not cached": sent - cached,
        "cost, in tokens not cached": sent - cached + _CACHED_PRICE * cached,
    }


def _common_start(before: str, prompt: str) -> str:
    return prompt[: sum(takewhile(bool, map(str.__eq__, before, prompt)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with the converted sets")
    parser.add_argument("--work", type=Path, default=WORK, help="where vectors and readings are kept")
    parser.add_argument("--chats", type=int, default=5, help="of each kind")
    parser.add_argument("--carry", type=int, nargs="*", default=[6000], help="values to measure beside the default")
    given = parser.parse_args()
    models = {"embedder": CachedEmbedder(given.work / "vectors"), "extractor": CachedExtractor(given.work / "readings")}
    carries = [*given.carry, None]
    for name, some in chats(given.data, given.chats).items():
        by_carry = zip(*(list(measure(chat, carries, models)) for chat in some), strict=True)
        for carry, runs in zip(carries, by_carry, strict=True):
            means = {figure: round(mean(run[figure] for run in runs), 3) for figure in runs[0]}
            least = round(min(run["stable share"] for run in runs), 3)
            print(json.dumps({"chat": name, "carry": carry, **means, "least share": least}), flush=True)
    for model in models.values():
        model.save()


if __name__ == "__main__":
    main()
