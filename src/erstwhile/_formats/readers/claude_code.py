"""Claude Code's session logs: JSON Lines, with a line for each block of a message and many of the program's own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import Chat, Tally, Turn, origin
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

Line = Mapping[str, Any]

_TITLES = ("customTitle", "aiTitle", "summary")
_GENERATED = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# The program puts these into the user's turn.
_NOT_TYPED = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification|[a-z-]+-hook)>"
    r".*?(?:</\1>\s*|\Z)|\A\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>.{0,300}?<command-args>(.*?)</command-args>", re.DOTALL)


def matches(record: Line) -> bool:
    is_message = "uuid" in record and ("parentUuid" in record or "role" in as_object(record.get("message")))
    return "sessionId" in record and "type" in record and (is_message or record["type"] == "queue-operation")


def read(source: Source) -> Iterator[Chat]:
    title, rewound = _survey(map(as_object, source.quietly().records()))
    lines = _spoken(map(as_object, source.records()), rewound, source.tally)
    for session, run in groupby(lines, key=lambda line: as_name(line.get("sessionId"))):
        turns = _turns(run, origin("claude-code", title), source.tally)
        yield Chat(name=f"claude-code-{session}" if session else "claude-code", identified=bool(session), turns=turns)


def _survey(lines: Iterable[Line]) -> tuple[str, set[str]]:
    """The session's title, and the prompts that the user went back on: a later one has the same parent."""
    titles: dict[str, str] = {}
    prompts: dict[str, dict[str, None]] = {}
    for line in lines:
        titles |= {key: line[key] for key in _TITLES if as_text(line.get(key))}
        parent = as_name(line.get("parentUuid"))
        if parent and line.get("type") == "user" and not (line.get("isSidechain") or _is_generated(line)):
            blocks = _blocks(line)
            if _typed(blocks) and not any(block.get("type") == "tool_result" for block in blocks):
                prompts.setdefault(parent, {})[as_name(line.get("uuid"))] = None
    rewound = {id for siblings in prompts.values() for id in list(siblings)[:-1]} - {""}
    return next((titles[key] for key in _TITLES if key in titles), ""), rewound


def _spoken(lines: Iterable[Line], rewound: set[str], tally: Tally) -> Iterator[Line]:
    for line in map(_with_queued_prompt, lines):
        id = as_name(line.get("uuid"))
        if id and as_name(line.get("parentUuid")) in rewound:
            rewound.add(id)
        if line.get("type") not in ("user", "assistant") or _is_generated(line):
            tally.skip("system notice")
        elif line.get("isSidechain"):
            tally.skip("message of a subagent")
        elif id in rewound:
            tally.skip("edited or regenerated message")
        else:
            yield line


def _with_queued_prompt(line: Line) -> Line:
    """What is typed while the assistant works is logged as an attachment."""
    queued = as_object(line.get("attachment"))
    if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
        return line
    return {**line, "type": "user", "origin": queued.get("origin"), "message": {"content": queued.get("prompt")}}


def _is_generated(line: Line) -> bool:
    by_program = line.get("type") == "user" and as_object(line.get("origin")).get("kind") not in (None, "human")
    return by_program or any(map(line.get, _GENERATED)) or as_object(line.get("message")).get("model") == "<synthetic>"


def _turns(lines: Iterable[Line], metadata: Mapping[str, Any], tally: Tally) -> Iterator[Turn]:
    def reply_id(line: Line) -> object:
        return (line["type"] == "assistant" and as_name(as_object(line.get("message")).get("id"))) or object()

    for _, run in groupby(lines, key=reply_id):
        first, *rest = run
        blocks = [block for line in (first, *rest) for block in _blocks(line)]
        id = as_name(first.get("uuid"))
        said = _reply(blocks) if first["type"] == "assistant" else _prompt(blocks)
        if not said:
            is_thought = any("thinking" in as_text(block.get("type")) for block in blocks)
            tally.skip("reasoning" if is_thought else "system notice" if _text(blocks) else "message without text")
        for number, fields in enumerate(said):
            own_id = (f"{id}-{number}" if number else id) if id else None
            yield Turn(**fields, at=parse_or_none(first.get("timestamp")), id=own_id, metadata=metadata)


def _reply(blocks: Sequence[Line]) -> list[dict[str, Any]]:
    calls = [_call(block) for block in blocks if block.get("type") == "tool_use"]
    text = _text(blocks)
    return [{"role": "assistant", "content": text or None, "tool_calls": calls or None}] if text or calls else []


def _call(block: Line) -> dict[str, Any]:
    arguments = json.dumps(block.get("input", {}), ensure_ascii=False, default=list)
    function = {"name": as_text(block.get("name")), "arguments": arguments}
    return {"id": as_name(block.get("id")), "type": "function", "function": function}


def _prompt(blocks: Sequence[Line]) -> list[dict[str, Any]]:
    """The results of tools come back in the user's turn, and are not the user's words."""
    said: list[dict[str, Any]] = [
        {
            "role": "tool",
            "content": _text(_as_blocks(block.get("content"))),
            "tool_call_id": as_name(block.get("tool_use_id")) or None,
        }
        for block in blocks
        if block.get("type") == "tool_result"
    ]
    return [*said, {"content": typed}] if (typed := _typed(blocks)) else said


def _typed(blocks: Sequence[Line]) -> str:
    text = _text(blocks)
    command = _COMMAND.search(text) if text.lstrip().startswith("<command-") else None
    if command and command[2].strip():
        return f"{command[1]} {command[2]}".strip()
    return _NOT_TYPED.sub("", text).strip()


def _blocks(line: Line) -> list[Line]:
    return _as_blocks(as_object(line.get("message")).get("content"))


def _as_blocks(content: object) -> list[Line]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(map(as_object, as_array(content)))


def _text(blocks: Sequence[Line]) -> str:
    return "\n\n".join(filter(str.strip, (as_text(one.get("text")) for one in blocks if one.get("type") == "text")))
