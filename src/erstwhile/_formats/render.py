"""A conversation as OpenAI messages, Markdown or CSV."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from erstwhile._parts import is_attachment, tool_uses
from erstwhile._types import Message

CSV_HEADER = ("id", "conversation", "at", "role", "speaker", "content", "tool_calls", "tool_call_id", "metadata")

# A spreadsheet runs what starts like a formula, and rewrites what looks like a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@'＝＋－＠]|[\t\r\n]|\s*(?:true|false)\s*$|[\s($€£.]{0,3}\d[\d\s.,:/%e+)-]*(?:[ap]m)?$", re.IGNORECASE
)
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]")
_BLOCK_START = re.compile(r"^( *\d{0,9})([-+=]|(?<=\d)[.)])(?=[ \t=-]|$)")


def guarded(cell: str) -> str:
    """The cell with the apostrophe that makes a spreadsheet keep it as text, where it needs one."""
    return "'" + cell if _NOT_TEXT.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell[1:]) else cell


def as_openai(conversation: str, messages: Iterable[Message]) -> Iterator[str]:
    yield "["
    for place, message in enumerate(messages):
        entry = message.to_openai()
        if message.speaker and message.role != "tool":
            # The API takes no spaces or markup in a name.
            entry["name"] = re.sub(r"[\s<|\\/>]+", "_", message.speaker)[:64]
        yield (",\n  " if place else "\n  ") + json.dumps(entry, ensure_ascii=False)
    yield "\n]\n"


def as_markdown(conversation: str, messages: Iterable[Message]) -> Iterator[str]:
    """Each message is quoted and escaped, so that no text can pass for a heading, a link or HTML."""
    yield f"# {_inline(conversation)}\n"
    for message in messages:
        when = "" if message.at is None else f" · {message.at.isoformat(' ', 'seconds')}"
        yield f"\n## {_inline(message.speaker or message.role.capitalize())}{when}\n\n"
        lines = [_BLOCK_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line)) for line in message.text.splitlines()]
        parts = message.content if isinstance(message.content, list) else []
        lines += [f"*Attachment: {_inline(str(part.get('type')))}*" for part in parts if is_attachment(part)]
        for call in message.tool_calls or [use.as_call() for use in tool_uses(parts) if use.name]:
            lines.append(f"*Tool call:* {_inline(json.dumps(call.get('function', call), ensure_ascii=False))}")
        yield "  \n".join(f"> {line}".rstrip() for line in lines or [""]) + "\n"


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def as_csv(conversation: str, messages: Iterable[Message]) -> Iterator[str]:
    # Without the mark, Excel reads UTF-8 as a local code page.
    yield "\ufeff" + ",".join(CSV_HEADER) + "\r\n"
    for message in messages:
        cells = {
            "id": message.id,
            "conversation": message.conversation,
            "role": message.role,
            "speaker": message.speaker,
            "content": message.text,
            "tool_calls": message.tool_calls and json.dumps(message.tool_calls, ensure_ascii=False),
            "tool_call_id": message.tool_call_id,
            "metadata": message.metadata and json.dumps(dict(message.metadata), ensure_ascii=False),
        }
        row = {name: guarded(str(cell or "")) for name, cell in cells.items()}
        row["at"] = "" if message.at is None else message.at.isoformat()
        line = io.StringIO()
        csv.DictWriter(line, CSV_HEADER, quoting=csv.QUOTE_ALL).writerow(row)
        yield line.getvalue()


RENDERERS: Mapping[str, Callable[[str, Iterable[Message]], Iterator[str]]] = {
    "openai": as_openai,
    "markdown": as_markdown,
    "csv": as_csv,
}
