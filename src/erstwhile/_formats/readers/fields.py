"""One message, whatever its fields are called: ours, OpenAI's, ShareGPT's, LangChain's or a table's."""

import json
import re
import unicodedata
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text, loaded
from erstwhile._formats.model import BadRecord, Turn
from erstwhile._formats.times import Times, parse_or_none
from erstwhile._types import Content

# Each field's names, the likeliest first, without case, spaces or punctuation.
NAMES: Mapping[str, tuple[str, ...]] = {
    field: tuple(names.split())
    for field, names in {
        "content": "content message text value body messagetext messagecontent messagebody contents msg utterance",
        "conversation": "conversation conversationid sessionid session threadid chatid thread chat dialogueid "
        "dialogid convid conversationtitle conversationname channelid channel",
        "role": "role sendertype authorrole messagerole",
        "speaker": "speaker sender author from sendername authorname speakername username name user who",
        "at": "at createdat timestamp datetime createddate createtime created sentat sent time date ts "
        "timestamputc dateutc timeutc messagetime messagedate",
        "id": "id messageid msgid uuid",
        "metadata": "metadata",
        "tool_calls": "toolcalls",
        "tool_call_id": "toolcallid",
        "question": "question prompt query instruction usermessage userinput input human user q",
        "answer": "answer response reply completion output assistantmessage botresponse assistant ai bot a",
    }.items()
}
_ROLES = {
    name: role
    for role, names in {
        "user": "user human usermessage humanmessage prompter customer",
        "assistant": "assistant ai bot gpt chatgpt model apimessage aimessage bing bard claude gemini copilot "
        "chatbot agent functioncall",
        "system": "system systemmessage",
        "developer": "developer",
        "tool": "tool function observation toolmessage functionmessage functionresponse ipython",
    }.items()
    for name in names.split()
}
_TEXT_PARTS = ("input_text", "output_text")
_TIME_WORD = re.compile(
    r"(?i:time|date|datum|stamp|epoch|unix|when|creat|sent|posted|received|[\W_](?:at|on|ts|ms)$)|At$"
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A header or a key as `NAMES` has it."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def role_named(name: str) -> str | None:
    return _ROLES.get(plain(name).removesuffix("chunk"))


def check_columns(columns: Mapping[str, str]) -> None:
    for field, column in columns.items():
        if field not in NAMES or not isinstance(column, str):
            raise InvalidInput(f"{field!r} can't be mapped to a column. The fields are {', '.join(NAMES)}.")


@lru_cache(maxsize=256)
def _keys_by_field(keys: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, str]:
    present = {plain(key): key for key in reversed(keys)}
    chosen = dict(columns)
    taken = set(map(plain, chosen.values()))
    found = {}
    for field, names in NAMES.items():
        wanted = [plain(chosen[field])] if field in chosen else [name for name in names if name not in taken]
        key = next((present[name] for name in wanted if name and name in present), None)
        if key is not None:
            found[field] = key
    return found


def keys_by_field(keys: tuple[str, ...], columns: Mapping[str, str]) -> Mapping[str, str]:
    """Which key or header holds each field. `columns` overrides the usual names."""
    return _keys_by_field(keys, tuple(columns.items()))


def dialect_of(record: Mapping[str, Any]) -> str:
    typed = "type" in record and isinstance(record.get("data"), dict)
    if typed or "additional_kwargs" in record or ("lc" in record and "kwargs" in record):
        return "langchain"
    if "from" in record and "value" in record:
        return "sharegpt"
    own = any(key in record for key in ("conversation", "speaker", "at", "metadata"))
    return "openai" if ("role" in record or "call_id" in record) and not own else "messages"


def fields_of(record: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """A record's values under our names for them."""
    if isinstance(record.get("conversation"), dict):
        record = {**{key: value for key, value in record.items() if key != "conversation"}, **record["conversation"]}
    if dialect_of(record) == "langchain":
        record = {**_from_langchain(record), **{key: record[key] for key in record.keys() & {columns.get("at")}}}
    elif "role" not in record and "type" in record:
        record = _from_typed_item(record)
    fields = {field: record[key] for field, key in keys_by_field(tuple(record), columns).items()}
    if as_text(record.get("instruction")) and as_text(record.get("input")):
        fields["question"] = f"{record['instruction']}\n\n{record['input']}"
    if "content" in fields and "content" not in columns and _is_empty(fields["content"]):
        others = {key: value for key, value in record.items() if as_text(value).strip()}
        if key := keys_by_field(tuple(others), columns).get("content"):
            fields["content"] = others[key]
    if "content" not in fields and isinstance(record.get("parts"), list):
        fields["content"] = record["parts"]
    if isinstance(record.get("function_call"), dict) and not fields.get("tool_calls"):
        fields["tool_calls"] = [{"function": record["function_call"]}]
    if fields.get("content") is None and as_text(record.get("refusal")):
        fields["content"] = record["refusal"]
    return fields


def _is_empty(content: object) -> bool:
    parts = content if isinstance(content, list) else [content]
    return all(part in (None, "", {}) or as_object(part).get("text") == "" for part in parts)


def time_like(record: Mapping[str, Any], *, nested: bool = True) -> str | None:
    """A key whose value is a date, or by the key's name a Unix time. One in an inner object has that one's key too."""
    for key, value in record.items():
        if plain(key) in NAMES["content"] and isinstance(value, str):
            continue
        is_named = _TIME_WORD.search(key[:200]) is not None
        if (is_named or _DATE.match(as_text(value)[:20])) and parse_or_none(value) and not _is_small(value):
            return key
        if is_named and _DATE.search(as_text(value)[:100]):
            return key
        if nested and isinstance(value, dict) and (inner := time_like(value, nested=False)):
            return f"{key}.{inner}"
    return None


def _is_small(value: object) -> bool:
    """A duration or a count, which a spreadsheet would take for a day."""
    return isinstance(value, int | float) and value < 100_000_000


def is_message(fields: Mapping[str, Any]) -> bool:
    return "content" in fields or bool(fields.get("tool_calls")) or ("question" in fields and "answer" in fields)


class TurnMaker:
    """Makes the turns of one conversation. It gives ids to tool calls that have none, and to their results."""

    def __init__(self, times: Times) -> None:
        self._times = times
        self._calls = 0
        self._unanswered: deque[str] = deque(maxlen=1000)

    def turns(self, fields: Mapping[str, Any], record: int) -> list[Turn]:
        """`record` numbers the record in its file."""
        if "content" in fields or fields.get("tool_calls"):
            return [self._turn(fields, str(record))]
        if not is_message(fields):
            raise BadRecord("record that is not a message")
        source_id = as_name(fields.get("id"))
        return [
            self._turn({**fields, "content": fields[half], "role": role, "speaker": None, "id": own_id}, place)
            for half, role, place in (("question", "user", str(record)), ("answer", "assistant", f"{record}a"))
            if fields[half] not in (None, "")
            for own_id in [source_id and f"{source_id}-{half}"]
        ]

    def _turn(self, fields: Mapping[str, Any], place: str) -> Turn:
        role, speaker = _who(fields)
        content, calls = _content(fields.get("content")), _json_cell(fields.get("tool_calls"))
        if plain(as_text(fields.get("speaker"))) == "functioncall" and (described := _described_calls(content)):
            content, calls = None, described
        at = self._times.read(fields.get("at"))
        tool_calls = [self._call(as_object(call)) for call in as_array(calls)]
        return Turn(
            content="" if content is None and not tool_calls else content,
            role=role,
            speaker=speaker,
            at=at,
            id=as_name(fields.get("id")) or None,
            metadata=_metadata(fields.get("metadata")),
            tool_calls=tool_calls or None,
            tool_call_id=self._answered(as_name(fields.get("tool_call_id"))) if role == "tool" else None,
            place=place,
        )

    def _call(self, call: Mapping[str, Any]) -> dict[str, Any]:
        self._calls += 1
        call_id = as_name(call.get("id")) or f"call_{self._calls}"
        self._unanswered.append(call_id)
        if "function" not in call and "name" not in call:
            return {**call, "id": call_id}
        function = as_object(call.get("function")) or call
        arguments = function.get("arguments", function.get("args", {}))
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False, default=list)
        return {"id": call_id, "type": "function", "function": {"name": function.get("name"), "arguments": arguments}}

    def _answered(self, call_id: str) -> str | None:
        if call_id in self._unanswered:
            self._unanswered.remove(call_id)
        return call_id or (self._unanswered.popleft() if self._unanswered else None)


def _who(fields: Mapping[str, Any]) -> tuple[str, str | None]:
    named = fields.get("speaker")
    speaker = as_name(named) or as_name(as_object(named).get("name")) or as_name(as_object(named).get("role"))
    if fields.get("role") is not None and not isinstance(fields["role"], str):
        raise BadRecord("role that is not text")
    label = as_name(fields.get("role"))
    if label:
        role = role_named(label)
        return role or "user", speaker or (None if role else label)
    # "Sender" and "author" hold a role in some files and a person in others. Claude is also a person's name.
    role = None if speaker == "Claude" else role_named(speaker)
    return role or "user", None if role else unicodedata.normalize("NFC", speaker) or None


def _content(value: object) -> Content:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, dict) and ("type" in value or "text" in value):
        value = [value]
    if isinstance(value, list) and all(isinstance(part, str | dict) for part in value):
        return [_part(part) for part in value] or None
    raise BadRecord("content that is neither text nor parts")


def _part(part: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if "text" in part and part.get("type", _TEXT_PARTS[0]) in _TEXT_PARTS:
        return {"type": "text", "text": part["text"]}
    return part


def _json_cell(value: object) -> object:
    """A table holds an object as JSON text."""
    return loaded(value) if as_text(value).lstrip()[:1] in ("{", "[") else value


def _metadata(value: object) -> Mapping[str, Any]:
    value = _json_cell(value)
    if isinstance(value, dict):
        return value
    return {} if value in (None, "", []) else {"metadata": value}


def _described_calls(content: Content) -> list[Any]:
    parsed = _json_cell(content)
    calls = parsed if isinstance(parsed, list) else [parsed]
    return calls if all("name" in as_object(call) for call in calls) else []


def _from_langchain(record: Mapping[str, Any]) -> Mapping[str, Any]:
    data = as_object(record.get("kwargs")) or as_object(record.get("data")) or record
    kind = as_text(([*as_array(record.get("id"))] or [""])[-1] if "lc" in record else record.get("type"))
    extra = as_object(data.get("additional_kwargs"))
    calls = [*as_array(data.get("tool_calls")), *as_array(data.get("invalid_tool_calls"))]
    renamed = {
        "role": kind if role_named(kind) else data.get("role") or kind,
        "speaker": data.get("name"),
        "id": data.get("id"),
        "at": record.get("timestamp") or data.get("timestamp"),
        "tool_calls": calls or extra.get("tool_calls"),
        "function_call": extra.get("function_call"),
        "tool_call_id": data.get("tool_call_id"),
    }
    return {**renamed, "content": data["content"]} if "content" in data else renamed


def _from_typed_item(item: Mapping[str, Any]) -> Mapping[str, Any]:
    """An item of OpenAI's Responses API, or a message whose `type` is its role."""
    kind = as_text(item["type"])
    if kind == "reasoning":
        raise BadRecord("reasoning")
    if kind == "function_call":
        return {"role": "assistant", "tool_calls": [{**item, "id": item.get("call_id")}]}
    if kind == "function_call_output":
        return {"role": "tool", "content": item.get("output"), "tool_call_id": item.get("call_id")}
    return {**item, "role": kind} if role_named(kind) else item
