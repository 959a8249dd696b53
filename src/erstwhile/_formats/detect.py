"""Finds the files that hold chats, and tells their formats by content."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import PurePosixPath
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats import backup, sources, text
from erstwhile._formats.json_stream import as_object, loaded
from erstwhile._formats.model import Chat, Options, Tally
from erstwhile._formats.readers import (
    chatgpt,
    claude,
    claude_code,
    discord,
    flowise,
    gemini,
    mem0,
    messages,
    messenger,
    open_webui,
    slack,
    table,
    telegram,
    whatsapp,
)
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.readers.flowise_sql import SQLITE_MARK, read_sqlite
from erstwhile._formats.sources import File, NotAnExport, Source

Reader = Callable[[Source], Iterator[Chat]]

_FLOWISE_DATABASE = "flowise-sqlite"
_READERS: Mapping[str, Reader] = {
    "chatgpt": chatgpt.read,
    "claude": claude.read,
    "claude-code": claude_code.read,
    "gemini": gemini.read,
    "open-webui": open_webui.read,
    "openai": messages.read,
    "sharegpt": messages.read,
    "langchain": messages.read,
    "messages": messages.read,
    "flowise": flowise.read,
    _FLOWISE_DATABASE: read_sqlite,
    "whatsapp": whatsapp.read,
    "telegram": telegram.read,
    "csv": table.read,
    "mem0": mem0.read,
}
# These apps spread a chat over several files.
_JOINT_READERS: Mapping[str, Callable[[Sequence[Source]], Iterator[Chat]]] = {
    "slack": slack.read_all,
    "discord": discord.read_all,
    "messenger": messenger.read_all,
}
FORMATS = (*_READERS, *_JOINT_READERS, backup.FORMAT)

_MATCHERS: Mapping[str, Callable[[Mapping[str, Any]], bool]] = {
    backup.FORMAT: backup.matches,
    "chatgpt": chatgpt.matches,
    "claude": claude.matches,
    "claude-code": claude_code.matches,
    "gemini": gemini.matches,
    "open-webui": open_webui.matches,
    "discord": discord.matches,
    "messenger": messenger.matches,
    "flowise": flowise.matches,
    "telegram": telegram.matches,
    "slack": slack.matches,
    "mem0": mem0.matches,
}
_RECORDS_TO_LOOK_AT = 100
_KNOWN = (
    "ChatGPT, Claude, Claude Code, Gemini, Open WebUI, OpenAI, ShareGPT, LangChain, Flowise, WhatsApp, Messenger, "
    "Discord, Slack, Telegram, Mem0, CSV and Erstwhile"
)


@dataclass(frozen=True, slots=True)
class Export:
    """Files of one format that are read together."""

    format: str
    sources: Sequence[Source]

    def chats(self) -> Iterator[Chat]:
        if self.format in _JOINT_READERS:
            return _JOINT_READERS[self.format](self.sources)
        return _READERS[self.format](self.sources[0])


def exports_in(files: Sequence[File], name: str, options: Options, tally: Tally, stack: ExitStack) -> list[Export]:
    """The exports among a folder's files, or in one file. Raises InvalidInput if there are none."""
    if options.format is not None and options.format not in FORMATS:
        raise InvalidInput(f"There is no format {options.format!r}. Choose from {', '.join(FORMATS)}.")
    search = _Search(options, tally, stack)
    found = search.among(files, depth=0)
    if not found:
        telling = [error for error in search.failures if not isinstance(error, _Unknown)]
        if telling or (len(files) == 1 and search.failures and not sources.is_archive(files[0])):
            raise InvalidInput(str((telling or search.failures)[0]))
        raise InvalidInput(f"{name} holds no chat export. The formats are {_KNOWN}.")
    for error in search.failures:
        if isinstance(error, NotAnExport):
            tally.skip("file that holds no chats")
        else:
            tally.unreadable(error)
    joint: dict[tuple[str, PurePosixPath | None], list[Source]] = {}
    for kind, source in found:
        if kind in _JOINT_READERS:
            joint.setdefault((kind, None if kind == "slack" else source.file.path.parent), []).append(source)
    single = [Export(kind, [source]) for kind, source in found if kind not in _JOINT_READERS]
    return single + [Export(kind, parts) for (kind, _), parts in joint.items()]


class _Unknown(NotAnExport):
    """Nothing more can be said of the file than that it is of no known format."""


class _Search:
    def __init__(self, options: Options, tally: Tally, stack: ExitStack) -> None:
        self._options, self._tally, self._stack = options, tally, stack
        self.failures: list[InvalidInput] = []

    def among(self, files: Sequence[File], depth: int) -> list[tuple[str, Source]]:
        found, archives = [], []
        for file in files:
            source = Source(file, self._options, self._tally)
            try:
                if sources.is_archive(file):
                    archives.append(file)
                else:
                    found.append((self._format(source, alone=len(files) == 1 and not depth), source))
            except InvalidInput as error:
                self.failures.append(error)
        # What lies beside an app's own chat file was attached to a chat, even if it looks like one.
        homes = {home: kind for kind, source in found if (home := _home(kind, source.file.path)) is not None}
        kept = [(kind, source) for kind, source in found if not self._attached(source.file, kind, homes)]
        for archive in archives:
            if archive.path.name.startswith("WhatsApp") or not self._attached(archive, None, homes):
                kept += self._within(archive, depth + 1)
        return kept

    def _within(self, archive: File, depth: int) -> list[tuple[str, Source]]:
        if depth > sources.MAX_ARCHIVE_DEPTH:
            raise InvalidInput(f"{archive.name} is nested over {sources.MAX_ARCHIVE_DEPTH} zips deep. Unpack it first.")
        try:
            return self.among(sources.in_archive(archive, self._stack), depth)
        except NotAnExport as error:
            self.failures.append(error)
            return []

    def _attached(self, file: File, kind: str | None, homes: Mapping[PurePosixPath, str]) -> bool:
        owner = next((homes[parent] for parent in file.path.parents if parent in homes), kind)
        if owner == kind or (kind is not None and _home(kind, file.path) is not None):
            return False
        example = f"{file.name} was taken for an attachment. If it is an export, import it by itself."
        self._tally.skip("file attached to a chat", example=example)
        return True

    def _format(self, source: Source, *, alone: bool) -> str:
        wanted = self._options.format
        if wanted and alone:
            return wanted
        found = _format_of(source.quietly())
        if wanted and _READERS.get(wanted, wanted) != _READERS.get(found, found):
            raise _Unknown(f"{source.file.name} is not of the format {wanted}.")
        return found


def _home(kind: str, path: PurePosixPath) -> PurePosixPath | None:
    """The folder that an app exported, if this is the file in which it lists its chats."""
    if kind == "slack":
        return path.parent.parent if path.stem[:4].isdigit() else None
    if kind == "claude-code":
        return path.with_suffix("")  # The session's own folder holds what its tools gave.
    if kind == "gemini":
        return path.parent if "Gemini" in path.parent.name else None
    usual = {
        "messenger": "message_",
        "chatgpt": "conversations",
        "claude": "conversations",
        "telegram": "result",
        "whatsapp": "_chat",
    }
    named = path.name.startswith(usual.get(kind, "/")) or (kind == "whatsapp" and "WhatsApp" in path.name)
    return path.parent if named else None


def _format_of(source: Source) -> str:
    name, head = source.file.name, next(source.file.blocks(), b"")
    if head.startswith(SQLITE_MARK):
        return _FLOWISE_DATABASE
    if head[257:262] == b"ustar" or head.startswith((b"7z\xbc\xaf", b"Rar!")):
        raise NotAnExport(f"{name} is an archive of a kind other than zip. Unpack it, and import the folder.")
    if text.is_binary(head):
        raise _Unknown(f"{name} is not text or a zip. The formats are {_KNOWN}.")
    opening = next((piece for piece in map(str.lstrip, source.pieces()) if piece), "")
    if not opening:
        raise _Unknown(f"{name} is empty.")
    if opening[:15].lower().startswith(("<!doctype html", "<html")):
        raise NotAnExport(f'{name} is a web page. Export again as JSON, which Telegram calls "Machine-readable JSON".')
    top = opening[:100_000].replace("\r", "\n").split("\n")
    opening = (
        "\n".join(dropwhile(lambda line: not line or line.startswith(("```", "//", "#")), top)).lstrip() or opening
    )
    is_json = opening[0] == "{" or (opening[0] == "[" and opening[1:100].lstrip()[:1] in ("{", "[", "]", ""))
    if not is_json and whatsapp.style_of(top) and table.layout_of(top[:1], source.options.columns) is None:
        return "whatsapp"
    if is_json or opening[0] == "[" or any(isinstance(loaded(line), dict) for line in top[:5]):
        return _json_format(source)
    if table.layout_of(source.lines(), source.options.columns):
        return "csv"
    raise _Unknown(
        f"{name} is of no known format. The formats are {_KNOWN}. "
        "If it is a table, name its column of messages with --column content=HEADER."
    )


def _json_format(source: Source) -> str:
    name, keys = source.file.name, list[str]()
    for outer in islice(source.records(), _RECORDS_TO_LOOK_AT):
        for record in (outer, *islice(unwrapped([outer]), 3)):
            fields = as_object(record)
            found = next((kind for kind, matches in _MATCHERS.items() if matches(fields)), None)
            if found := found or messages.dialect(record, source.options.columns):
                return found
            keys = keys or list(fields)[:12]
        if "manifest" in source.file.path.name.lower() and "https://" in repr(outer):
            raise NotAnExport(f"{name} only lists an export's files. Download the zips that it links to; import those.")
    if source.tally.notes and not keys:
        raise InvalidInput(f"{source.tally.notes[0]} Mend it there, or export it again.")
    hint = f" Its keys are {', '.join(keys)[:300]}; to name the one with the text, use --column content=KEY."
    raise _Unknown(f"{name} is JSON, but holds no messages in a known format.{hint if keys else ''}")
