"""ChatGPT's data export."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text, loaded
from erstwhile._formats.model import BadRecord, Chat, Tally, Turn, origin
from erstwhile._formats.readers.branches import active_branch
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.sources import Source
from erstwhile._formats.times import instant, parse_or_none

_SPAN = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_OLD_CITATION = re.compile(r" ?【[^【】†]{0,40}†[^【】]{0,200}】")
_LEFT_OUT = {
    "code": "tool call or result",
    "execution_output": "tool call or result",
    "thoughts": "reasoning",
    "reasoning_recap": "reasoning",
    "user_editable_context": "custom instructions",
}


def matches(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("mapping"), dict)


def read(source: Source) -> Iterator[Chat]:
    _check_manifest(source)
    for record in map(as_object, unwrapped(source.records())):
        if not matches(record):
            source.tally.skip("conversation without messages")
            continue
        name = as_name(record.get("conversation_id")) or as_name(record.get("id"))
        yield Chat(name=name or "chatgpt", identified=bool(name), turns=_turns(record, source.tally))


def _check_manifest(source: Source) -> None:
    folder = source.file.path.parent
    manifest = source.neighbour(folder / "export_manifest.json")
    for record in manifest.quietly().records() if manifest else ():
        listed = as_object(as_object(as_object(record).get("logical_files")).get("conversations.json"))
        for name in map(as_text, as_array(listed.get("files"))):
            if source.neighbour(folder / name) is None:
                source.tally.note(
                    f"The export lists {name}, which is missing. Download the export again for its chats."
                )


def _turns(record: Mapping[str, Any], tally: Tally) -> Iterator[Turn]:
    nodes = {key: as_object(node) for key, node in record["mapping"].items()}
    messages = {key: as_object(node.get("message")) for key, node in nodes.items()}
    listed_under = {as_name(child): key for key, node in nodes.items() for child in as_array(node.get("children"))}
    branch = active_branch(
        {key: as_name(node.get("parent")) or listed_under.get(key, "") for key, node in nodes.items()},
        {key: instant(parse_or_none(message.get("create_time"))) for key, message in messages.items()},
        as_name(record.get("current_node")),
    )
    shown = [key for key in branch if messages[key]]
    tally.skip("edited or regenerated message", sum(map(bool, messages.values())) - len(shown))
    metadata = origin("chatgpt", as_text(record.get("title")), remember=not record.get("is_do_not_remember"))
    for key in shown:
        with tally.skipping():
            role, text = _visible(messages[key])
            at = parse_or_none(messages[key].get("create_time"))
            yield Turn(content=text, role=role, at=at, id=key, metadata=metadata)


def _visible(message: Mapping[str, Any]) -> tuple[str, str]:
    role = as_text(as_object(message.get("author")).get("role"))
    content = as_object(message.get("content"))
    kind = as_text(content.get("content_type")) or "text"
    if kind in _LEFT_OUT:
        raise BadRecord(_LEFT_OUT[kind])
    if as_object(message.get("metadata")).get("is_visually_hidden_from_conversation"):
        raise BadRecord("hidden message")
    if role == "tool" or (role == "assistant" and message.get("recipient") not in (None, "", "all")):
        raise BadRecord("tool call or result")
    if role not in ("user", "assistant") or kind not in ("text", "multimodal_text"):
        raise BadRecord("system notice")
    parts = (part if isinstance(part, str) else as_object(part).get("text") for part in as_array(content.get("parts")))
    text = _SPAN.sub(_span_text, "\n".join(filter(None, map(as_text, parts))))
    if role == "assistant" and not text.isascii():
        text = re.sub("[\ue203\ue204\ue206]", "", _OLD_CITATION.sub("", text))
    if not text.strip():
        raise BadRecord("message without text")
    return role, text


def _span_text(span: re.Match[str]) -> str:
    """The name that a marked span shows. Citations and widgets show none."""
    kind, _, payload = span[2].partition("\ue202")
    if kind in ("url", "link_title", "video"):
        return span[1] + payload.partition("\ue202")[0]
    if kind.endswith("entity"):
        entity = loaded(payload)
        return span[1] + (as_text(entity[1]) if isinstance(entity, list) and len(entity) > 1 else payload)
    return ""
