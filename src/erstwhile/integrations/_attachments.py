"""Images, sound and files as OpenAI-style parts, which every adapter stores and the rest of Erstwhile reads."""

import base64
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from erstwhile._inputs.messages import MAX_MESSAGE_BYTES
from erstwhile._types import Message
from erstwhile.integrations._shared import Fields, log

Part = dict[str, Any]

_AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}


class Attachment(NamedTuple):
    """`url` is a link or a data URL."""

    url: str
    is_image: bool
    name: str | None = None


def embedded(data: bytes | str, media_type: str | None, name: str | None = None) -> Part:
    """A string is base64 already."""
    encoded = data if isinstance(data, str) else base64.b64encode(data).decode()
    if media_type in _AUDIO_FORMATS:
        return {"type": "input_audio", "input_audio": {"data": encoded, "format": _AUDIO_FORMATS[media_type]}}
    url = f"data:{media_type or 'application/octet-stream'};base64,{encoded}"
    return linked(url, is_image=url.startswith("data:image/"), name=name)


def linked(url: str, *, is_image: bool, name: str | None = None) -> Part:
    if is_image:
        return {"type": "image_url", "image_url": {"url": url}}
    source = {"file_data" if url.startswith("data:") else "file_url": url}
    return {"type": "file", "file": source | ({"filename": name} if name else {})}


def uploaded(id: str) -> Part:
    return {"type": "file", "file": {"file_id": id}}


def with_attachments(fields: Fields, parts: Iterable[Part]) -> Fields:
    """`fields["content"]` is a string. An attachment that can't be stored must not cost the turn."""
    text, kept = fields["content"], list[Part]()
    room = MAX_MESSAGE_BYTES * 0.99 - len(json.dumps(fields))
    for part in parts:
        if (size := len(json.dumps(part))) > room:
            log.warning("An attachment was not stored: a message may take %s bytes.", f"{MAX_MESSAGE_BYTES:,}")
            continue
        kept.append(part)
        room -= size
    words = [{"type": "text", "text": text}] if text else []
    return fields | {"content": [*words, *kept]} if kept else fields


def attachments_of(message: Message) -> list[Attachment]:
    """Those that any model can be given. A file that is known only by one provider's id can't."""
    found = map(as_attachment, message.content if isinstance(message.content, list) else ())
    return [attachment for attachment in found if attachment]


def as_attachment(part: Part) -> Attachment | None:
    match part:
        case {"type": "image_url", "image_url": {"url": str(url)} | str(url)}:
            return Attachment(url, is_image=True)
        case {"type": "file", "file": {"file_data": str(url)} | {"file_url": str(url)}} if ":" in url:
            return Attachment(url, is_image=False, name=part["file"].get("filename"))
        case {"type": "input_audio", "input_audio": {"data": str(data), "format": "wav" | "mp3" as format}}:
            return Attachment(f"data:audio/{format.replace('mp3', 'mpeg')};base64,{data}", is_image=False)
    return None
