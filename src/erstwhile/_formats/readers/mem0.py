"""What Mem0's `get_all` returns, saved as JSON. Each memory becomes a message."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from erstwhile._formats.json_stream import as_name, as_object, as_text
from erstwhile._formats.model import Chat, Turn, origin
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.sources import Source
from erstwhile._formats.spool import Spool
from erstwhile._formats.times import parse_or_none

_DEFAULT_TOP_K = 20
_SCOPES = ("user_id", "agent_id", "run_id")


def matches(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("memory"), str) and "content" not in record


def read(source: Source) -> Iterator[Chat]:
    owners = {as_name(as_object(item).get("user_id")) for item in unwrapped(source.quietly().records())} - {""}
    count = 0
    with closing(Spool()) as spool:
        for item in map(as_object, unwrapped(source.records())):
            count += 1
            if not as_text(item.get("memory")).strip():
                source.tally.skip("message without text")
                continue
            scope = filter(None, (as_name(item.get(key)) for key in _SCOPES))
            spool.add(("mem0", *scope), _turn(item, shared=len(owners) > 1))
        if count == _DEFAULT_TOP_K:
            source.tally.note("The file has 20 memories, where get_all stops by default. Raise top_k to get them all.")
        if len(owners) > 1:
            source.tally.note(f"The memories belong to {len(owners)} Mem0 users. Each is kept as a speaker.")
        for scope_names, turns in spool.chats(by_time=True, reverse=False):
            yield Chat(name="-".join(scope_names), turns=turns)


def _turn(item: Mapping[str, Any], *, shared: bool) -> Turn:
    by_assistant = "assistant" in (item.get("role"), item.get("attributed_to"))
    kept = {key: item[key] for key in (*_SCOPES, "categories", "expiration_date") if item.get(key)}
    return Turn(
        content=item["memory"],
        role="assistant" if by_assistant else "user",
        speaker=as_name(item.get("actor_id")) or (as_name(item.get("user_id")) if shared else "") or None,
        at=parse_or_none(item.get("created_at")),
        id=as_name(item.get("id")) or None,
        metadata={**origin("mem0"), **kept, **as_object(item.get("metadata"))},
    )
