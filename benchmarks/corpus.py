"""Real chat text for the speed benchmarks, and large stores that are made of it once and kept."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any

from benchmarks.cached_models import CachedEmbedder
from benchmarks.sets import SETS, read_set
from erstwhile import Memory

NOW = datetime(2024, 1, 1, tzinfo=UTC)
_BATCH = 5000


@cache
def _conversations(data: Path, long_replies: bool) -> list[list[dict[str, Any]]]:
    conversations = [
        [message for message in turns if long_replies or message["role"] == "user"]
        for name in SETS
        for history in read_set(data, name)
        for _, turns in groupby(history.messages, key=lambda message: message["conversation"])
    ]
    random.Random(0).shuffle(conversations)
    return conversations


def chat(data: Path, *, long_replies: bool = False) -> Iterator[dict[str, Any]]:
    """The sets' conversations, shuffled and repeated without end. By default, only what people said in them."""
    conversations, numbers = _conversations(data, long_replies), count()
    for n in count():
        at = NOW - timedelta(hours=n * 7 % 20_000)
        for message in conversations[n % len(conversations)]:
            number = next(numbers)
            yield {**message, "id": f"m{number}", "conversation": f"c{n}", "at": at, "metadata": {"shard": number % 50}}


def queries(data: Path, how_many: int) -> list[str]:
    asked = [question.text for name in SETS for history in read_set(data, name) for question in history.questions]
    return random.Random(0).sample(asked, how_many)


def store(data: Path, work: Path, messages: int, *, users: int = 1, long_replies: bool = False) -> Path:
    """A SQLite file with `messages` for each of the users u0, u1 and so on.

    To save time, a repeated text's vector is reused, and no facts are drawn from more than 100,000 messages.
    """
    path = work / "stores" / f"{users}x{messages}{'-long' if long_replies else ''}.db"
    if not path.with_suffix(".filled").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        embedder, source = CachedEmbedder(work / "vectors"), chat(data, long_replies=long_replies)
        if users * messages > 100_000:
            source = ({**message, "metadata": {**message["metadata"], "remember": False}} for message in source)
        with Memory(path, embedder=embedder, llm=None) as memory:
            for user in range(users):
                for start in range(0, messages, _BATCH):
                    memory.user(f"u{user}").add_many(islice(source, min(_BATCH, messages - start)))
        embedder.save()
        path.with_suffix(".filled").touch()
    return path
