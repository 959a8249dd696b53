"""Claude's data export, and single conversations that browser extensions save."""

from collections.abc import Iterator, Mapping
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text, is_array
from erstwhile._formats.model import Chat, Tally, Turn, origin
from erstwhile._formats.readers.branches import active_branch
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.readers.fields import role_named
from erstwhile._formats.sources import Source
from erstwhile._formats.times import instant, parse_or_none

_PLACEHOLDER = "```\nThis block is not supported on your current device yet.\n```"


def matches(record: Mapping[str, Any]) -> bool:
    if is_array(record.get("chat_messages")):
        return True
    first = as_object(next(iter(as_array(record.get("messages"))), None))
    return "uuid" in record and "uuid" in first and first.get("sender") in ("human", "assistant")


def read(source: Source) -> Iterator[Chat]:
    for record in map(as_object, unwrapped(source.records())):
        if not matches(record):
            source.tally.skip("conversation without messages")
            continue
        name = as_name(record.get("uuid"))
        yield Chat(name=name or "claude", identified=bool(name), turns=_turns(record, source.tally))


def _turns(record: Mapping[str, Any], tally: Tally) -> Iterator[Turn]:
    metadata = origin("claude", as_text(record.get("name")))
    for message in _shown(record, tally):
        role = role_named(as_text(message.get("sender")))
        text = _text(message)
        if role is None:
            tally.skip("record that is not a message")
        elif not text.strip():
            tally.skip("message without text")
        else:
            at = parse_or_none(message.get("created_at"))
            yield Turn(content=text, role=role, at=at, id=as_name(message.get("uuid")) or None, metadata=metadata)


def _shown(record: Mapping[str, Any], tally: Tally) -> list[Mapping[str, Any]]:
    messages = [
        as_object(message) for message in as_array(record.get("chat_messages")) or as_array(record.get("messages"))
    ]
    by_id = {as_name(message.get("uuid")) or f"#{place}": message for place, message in enumerate(messages)}
    parents, previous = {}, ""
    for key, message in by_id.items():
        # A message from before exports had parents follows the one above it.
        parents[key] = as_name(message.get("parent_message_uuid", previous))
        previous = key
    if not any(as_name(message.get("parent_message_uuid")) in by_id for message in messages):
        return messages
    times = {key: instant(parse_or_none(message.get("created_at"))) for key, message in by_id.items()}
    branch = active_branch(parents, times, as_name(record.get("current_leaf_message_uuid")))
    tally.skip("edited or regenerated message", len(messages) - len(branch))
    return [by_id[key] for key in branch]


def _text(message: Mapping[str, Any]) -> str:
    blocks = [as_object(block) for block in as_array(message.get("content"))]
    spoken = (as_text(block.get("text")) for block in blocks if block.get("type") in ("text", "voice_note"))
    text = "\n\n".join(filter(str.strip, spoken))
    # The flat text can mix in reasoning, so it serves only where there is none.
    if not text and not any(block.get("type") == "thinking" for block in blocks):
        return (as_text(message.get("text")) or as_text(message.get("content"))).replace(_PLACEHOLDER, "")
    return text
