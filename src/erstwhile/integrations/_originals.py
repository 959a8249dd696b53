"""Keeping a framework's own form of a message inside ours, so that it comes back unchanged and is erased with it."""

import json
from copy import deepcopy
from typing import Any

from erstwhile._inputs.messages import MAX_METADATA_BYTES
from erstwhile._types import Message
from erstwhile.integrations._shared import Fields

_Path = list[str | int]


def with_original(fields: Fields, framework: str, original: object) -> Fields:
    """`fields["content"]` is a string. Where the original repeats it, it is stored once."""
    text, places = fields["content"], list[_Path]()
    kept = {"original": _without(original, text, [], places), "text_at": places}
    if len(json.dumps(kept)) < MAX_METADATA_BYTES * 0.9:
        return fields | {"metadata": {framework: kept}}
    # Images and files outgrow metadata.
    return fields | {"content": [{"type": "text", "text": text}, {"type": framework, **kept}]}


def original_of(message: Message, framework: str) -> Any:
    """None for a message that came from elsewhere."""
    parts = message.content if isinstance(message.content, list) else []
    kept = next((part for part in parts if part["type"] == framework), message.metadata.get(framework))
    if not isinstance(kept, dict) or "text_at" not in kept:
        return None
    original = deepcopy(kept["original"])
    for *way, last in kept["text_at"]:
        holder = original
        for step in way:
            holder = holder[step]
        holder[last] = message.text
    return original


def _without(value: object, text: str, path: _Path, places: list[_Path]) -> object:
    if isinstance(value, dict):
        return {key: _without(item, text, [*path, key], places) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without(item, text, [*path, index], places) for index, item in enumerate(value)]
    if text and value == text:
        places.append(path)
        return None
    return value
