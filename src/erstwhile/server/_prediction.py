"""The body of a Flowise prediction, as JSON or as a form."""

import base64
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from erstwhile._errors import InvalidInput
from erstwhile._inputs.validation import parse_json, validated
from erstwhile._types import ChatMessage, Content
from erstwhile.server._failures import Refusal
from erstwhile.server._wire import read_body

_ROLES = {"userMessage": "user", "apiMessage": "assistant"}
_JSON_FIELDS = ("overrideConfig", "history", "uploads")
_MOST_FILES = 20


class _Tolerant(BaseModel):
    """Flowise's clients send nulls, and keys that mean nothing here."""

    model_config = ConfigDict(extra="ignore")


class Earlier(_Tolerant):
    role: str | None = None
    type: str | None = None
    content: str | None = None
    message: str | None = None


class Upload(_Tolerant):
    data: str | None = None
    type: str | None = None
    name: str | None = None
    mime: str | None = None

    @property
    def is_image(self) -> bool:
        return self.type != "file:full" and (self.type == "url" or (self.mime or "").startswith("image/"))

    @property
    def is_remote(self) -> bool:
        return self.is_image and not (self.data or "").startswith("data:")

    def part(self) -> dict[str, Any]:
        if self.data and self.is_image:
            return {"type": "image_url", "image_url": {"url": self.data}}
        if self.data and self.type == "file:full":
            return {"type": "text", "text": f"{self.name or 'A file'}:\n{self.data}"}
        raise InvalidInput(f"The upload {(self.name or '')[:80]!r} can't be used. Send an image, or a file's text.")


class Prediction(_Tolerant):
    question: str | None = None
    chatId: str | None = None
    overrideConfig: dict[str, Any] | None = None
    streaming: bool | str | None = None
    history: list[Earlier] | None = None
    uploads: list[Upload] | None = None
    leadEmail: str | None = None
    timezone: str | None = Field(None, description="Not in Flowise: where the speaker is, such as +02:00.")

    @classmethod
    def schema_without_references(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        parts = schema.pop("$defs")
        for field, part in (("history", "Earlier"), ("uploads", "Upload")):
            schema["properties"][field]["anyOf"][0]["items"] = parts[part]
        return schema

    @property
    def streams(self) -> bool:
        return self.streaming in (True, "true")

    @property
    def overrides(self) -> dict[str, Any]:
        return {name: value for name, value in (self.overrideConfig or {}).items() if value not in (None, "")}

    def content(self) -> Content:
        if not self.uploads:
            if not (self.question or "").strip():
                raise InvalidInput('The question is missing. Send it as in {"question": "Hello"}.')
            return self.question
        text = [{"type": "text", "text": self.question}] if self.question else []
        return [*text, *(upload.part() for upload in self.uploads)]

    def earlier(self) -> list[ChatMessage]:
        turns = []
        for item in self.history or ():
            role = _ROLES.get(item.role or "") or _ROLES.get(item.type or "") or item.role
            if role not in _ROLES.values():
                raise InvalidInput("Each item of history needs the role or type userMessage or apiMessage.")
            turns.append({"role": role, "content": item.content or item.message or ""})
        return turns


async def read_prediction(request: Request, limit: int) -> Prediction:
    raw = await read_body(request, limit)
    if not raw.strip():
        raise Refusal(412, 'The body is missing. Send JSON such as {"question": "Hello"}.')
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    fields = await _form(request, raw) if is_form else parse_json(raw)
    if not isinstance(fields, dict):
        raise InvalidInput('The body must be a JSON object, such as {"question": "Hello"}.')
    return validated(Prediction, fields)


async def _form(request: Request, raw: bytes) -> dict[str, Any]:
    async def replay() -> Message:
        return {"type": "http.request", "body": raw}

    fields: dict[str, Any] = {}
    files = []
    try:
        async with Request(request.scope, replay).form(max_files=_MOST_FILES) as form:
            for name, value in form.multi_items():
                if isinstance(value, UploadFile):
                    files.append(_upload(value.filename, value.content_type or "", await value.read()))
                else:
                    fields[name] = parse_json(value) if name in _JSON_FIELDS and value else value or None
    except InvalidInput:
        raise
    except (HTTPException, ValueError):
        raise InvalidInput(
            f"The form can't be read. Send multipart/form-data with up to {_MOST_FILES} files."
        ) from None
    return fields | ({"uploads": files} if files else {})


def _upload(name: str | None, mime: str, content: bytes) -> dict[str, Any]:
    if mime.startswith("image/"):
        data = f"data:{mime};base64,{base64.b64encode(content).decode()}"
        return {"type": "file", "name": name, "mime": mime, "data": data}
    try:
        return {"type": "file:full", "name": name, "data": content.decode()}
    except UnicodeDecodeError:
        return {"name": name}
