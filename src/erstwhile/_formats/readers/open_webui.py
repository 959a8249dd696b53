"""Open WebUI's "Export Chats", and the JSON download of one chat."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import Chat, Tally, Turn, origin
from erstwhile._formats.readers.branches import active_branch
from erstwhile._formats.sources import Source
from erstwhile._formats.times import instant, parse_or_none

# Reasoning and tool traffic are folded into the answer's text. An answer that was stopped leaves its last one open.
_FOLDED = re.compile(
    r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>\s*|\Z)|\A\s*<think>.*?</think>\s*',
    re.DOTALL,
)


def matches(record: Mapping[str, Any]) -> bool:
    return isinstance(_history(record).get("messages"), dict) or "messages" in as_object(record.get("chat"))


def read(source: Source) -> Iterator[Chat]:
    owners = {as_name(as_object(record).get("user_id")) for record in source.quietly().records()} - {""}
    if len(owners) > 1:
        source.tally.note(f"The chats belong to {len(owners)} users of Open WebUI. Each is kept as a speaker.")
    for record in map(as_object, source.records()):
        if not matches(record):
            source.tally.skip("conversation without messages")
            continue
        name = as_name(record.get("id")) or as_name(_chat(record).get("id"))
        owner = as_name(record.get("user_id")) if len(owners) > 1 else ""
        yield Chat(name=name or "open-webui", identified=bool(name), turns=_turns(record, owner, source.tally))


def _chat(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Older exports have no wrapper around it."""
    return as_object(record.get("chat")) or record


def _history(record: Mapping[str, Any]) -> Mapping[str, Any]:
    return as_object(_chat(record).get("history"))


def _turns(record: Mapping[str, Any], owner: str, tally: Tally) -> Iterator[Turn]:
    metadata = origin("open-webui", as_text(record.get("title")) or as_text(_chat(record).get("title")))
    for id, message in _shown(record, tally):
        role, text = message.get("role"), _text(message)
        if role not in ("user", "assistant"):
            tally.skip("system notice")
        elif not text.strip():
            tally.skip("message without text")
        else:
            speaker, at = owner if role == "user" else "", parse_or_none(message.get("timestamp"))
            yield Turn(content=text, role=role, speaker=speaker or None, at=at, id=id or None, metadata=metadata)


def _shown(record: Mapping[str, Any], tally: Tally) -> list[tuple[str, Mapping[str, Any]]]:
    history = _history(record)
    tree = {id: as_object(message) for id, message in as_object(history.get("messages")).items()}
    if not tree:
        return [(as_name(one.get("id")), one) for one in map(as_object, as_array(_chat(record).get("messages")))]
    branch = active_branch(
        {id: as_name(message.get("parentId")) for id, message in tree.items()},
        {id: instant(parse_or_none(message.get("timestamp"))) for id, message in tree.items()},
        as_name(history.get("currentId")),
    )
    tally.skip("edited or regenerated message", len(tree) - len(branch))
    return [(id, tree[id]) for id in branch]


def _text(message: Mapping[str, Any]) -> str:
    said = [item for item in map(as_object, as_array(message.get("output"))) if item.get("type") == "message"]
    parts = (as_object(part).get("text") for item in (message, *said) for part in as_array(item.get("content")))
    text = as_text(message.get("content")) or "\n\n".join(filter(None, map(as_text, parts)))
    return _FOLDED.sub("", text).strip() if message.get("role") == "assistant" else text
