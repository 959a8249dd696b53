"""Keeping a framework's own form of a message inside ours, so that it comes back unchanged and is erased with it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from erstwhile._inputs.messages import MAX_METADATA_BYTES
from erstwhile._types import Message
from erstwhile.integrations._attachments import Part, as_attachment, with_attachments
from erstwhile.integrations._shared import Fields

_Path = list[str | int]
_URL_SAFE = str.maketrans("+/", "-_")


def with_original(fields: Fields, framework: str, original: object, attachments: Sequence[Part] = ()) -> Fields:
    """`fields["content"]` is a string. Where the original repeats it or an attachment, that is stored once."""
    text, fields = fields["content"], with_attachments(fields, attachments)
    parts = fields["content"] if isinstance(fields["content"], list) else []
    spellings = list(_spellings(parts))
    places: dict[str, list[_Path]] = {each: [] for each in (text, *spellings) if each}
    kept = {"original": _without(original, [], places), "text_at": places.pop(text, [])}
    if spellings:
        kept["attachments_at"] = [places.pop(each, []) for each in spellings]
    if len(json.dumps(kept)) < MAX_METADATA_BYTES * 0.9:
        return fields | {"metadata": {framework: kept}}
    # What a tool returns can outgrow metadata.
    return fields | {"content": [*(parts or [{"type": "text", "text": text}]), {"type": framework, **kept}]}


def original_of(message: Message, framework: str) -> Any:
    """None for a message that came from elsewhere."""
    parts = message.content if isinstance(message.content, list) else []
    kept = next((part for part in parts if part["type"] == framework), message.metadata.get(framework))
    if not isinstance(kept, dict) or "text_at" not in kept:
        return None
    original = deepcopy(kept["original"])
    attached = zip(_spellings(parts), kept.get("attachments_at", ()), strict=False)
    for value, paths in [(message.text, kept["text_at"]), *attached]:
        for *way, last in paths:
            holder = original
            for step in way:
                holder = holder[step]
            holder[last] = value
    return original


def _spellings(parts: Sequence[Part]) -> Iterator[str]:
    """The ways in which a framework may write each attachment."""
    for attachment in filter(None, map(as_attachment, parts)):
        encoded = attachment.url.partition(";base64,")[2]
        yield from (attachment.url, encoded, encoded.translate(_URL_SAFE))


def _without(value: object, path: _Path, places: Mapping[str, list[_Path]]) -> object:
    """Leaves out the strings that `places` names, and notes there where they were."""
    if isinstance(value, dict):
        return {key: _without(item, [*path, key], places) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without(item, [*path, index], places) for index, item in enumerate(value)]
    if isinstance(value, str) and value in places:
        places[value].append(path)
        return None
    return value
