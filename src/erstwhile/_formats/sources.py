"""The files behind a path: itself, a folder's, or an archive's. Archives are read in place."""

import gzip
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from erstwhile._errors import InvalidInput
from erstwhile._formats import json_stream, text
from erstwhile._formats.model import Options, Tally

MAX_UNPACKED_BYTES = 20_000_000_000
MAX_RATIO = 500
MAX_ARCHIVE_DEPTH = 3

# Small files can compress very well and do no harm.
_RATIO_APPLIES_FROM = 16_000_000
_BLOCK_BYTES = 1 << 18
_SUFFIXES = frozenset({"", ".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".tab", ".zip", ".gz", ".html"})
# zipfile raises RuntimeError for a password or an unknown compression, and ValueError for a bad offset or name.
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(slots=True, kw_only=True)
class File:
    """One file, which can be read any number of times. `neighbours` are those of its folder tree or archive."""

    path: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    on_disk: Path | None = None
    neighbours: Mapping[PurePosixPath, "File"] = field(default_factory=dict)
    position: int = 0

    @property
    def name(self) -> str:
        return str(self.path)

    def head(self, size: int = 4096) -> bytes:
        with _reading(self.name), self.opener() as stream:
            return stream.read(size)

    def blocks(self) -> Iterator[bytes]:
        """The content, unpacked if it is gzipped."""
        packed = self.head(2) == b"\x1f\x8b"
        with _reading(self.name), self.opener() as raw:
            stream = cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if packed else raw
            unpacked = 0
            while block := stream.read(_BLOCK_BYTES):
                unpacked += len(block)
                self.position = raw.tell()
                if packed:
                    _check_size(self.name, unpacked, self.size)
                yield block


@dataclass(frozen=True, slots=True)
class Source:
    """A file as a reader sees it."""

    file: File
    options: Options
    tally: Tally

    def pieces(self) -> Iterator[str]:
        return text.decode(self.file.blocks(), self.file.name, self.options.encoding, self.tally)

    def lines(self, *, keep_ends: bool = False) -> Iterator[str]:
        return text.lines(self.pieces(), self.file.name, keep_ends=keep_ends)

    def records(self, *, whole: bool = False) -> Iterator[Any]:
        return json_stream.records(self.pieces(), self.file.name, self.tally, whole=whole)

    def quietly(self) -> "Source":
        """The same file for a look ahead, which counts nothing."""
        return Source(self.file, self.options, Tally())

    def neighbour(self, path: PurePosixPath) -> "Source | None":
        file = self.file.neighbours.get(path)
        return None if file is None else Source(file, self.options, self.tally)


def from_disk(path: Path, name: str | None = None) -> File:
    with _reading(str(path)):
        size = path.stat().st_size
    return File(path=PurePosixPath(name or path.name), size=size, opener=lambda: path.open("rb"), on_disk=path)


def from_stream(stream: IO[bytes], name: str, stack: ExitStack) -> File:
    """Copy a stream that can be read only once, such as a pipe or an upload."""
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="erstwhile-"))) / "import"
    with _reading(name), copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    return from_disk(copy, name)


def in_folder(folder: Path) -> list[File]:
    def refuse(error: OSError) -> None:
        raise InvalidInput(f"{error.filename} can't be read: {error.strerror}.") from error

    files = []
    for parent, _, names in os.walk(folder, onerror=refuse):
        for path in (Path(parent, name) for name in names):
            relative = path.relative_to(folder)
            if _may_hold_chats(PurePosixPath(relative.as_posix())) and path.is_file():
                files.append(from_disk(path, (folder.resolve().name / relative).as_posix()))
    return _as_neighbours(files)


def is_archive(file: File) -> bool:
    return file.head(4) in (b"PK\x03\x04", b"PK\x05\x06")


def in_archive(file: File, stack: ExitStack) -> list[File]:
    with _reading(file.name):
        stream = stack.enter_context(file.opener())
        if file.on_disk is None:
            # Seeking back in a packed member unpacks it from the start, so a zip in a zip is copied out.
            copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, copy)
            stream = copy
        archive = stack.enter_context(zipfile.ZipFile(stream))
    if "xl/workbook.xml" in archive.NameToInfo:
        raise NotAnExport(f"{file.name} is an Excel workbook. Save the sheet as CSV, and import that.")
    members = {
        path: member
        for member in archive.infolist()
        if not member.filename.endswith("/") and _may_hold_chats(path := _inner_path(member))
    }
    # zipfile stops at a member's declared size, so the declared sizes can be trusted.
    _check_size(file.name, sum(member.file_size for member in members.values()), file.size)
    for member in members.values():
        _check_size(file.name, member.file_size, member.compress_size)
        if member.flag_bits & 1:
            raise InvalidInput(f"{file.name} has a password. Unpack it, and import the folder.")
    return _as_neighbours(
        [
            File(path=file.path / path, size=member.file_size, opener=partial(archive.open, member))
            for path, member in members.items()
        ]
    )


class NotAnExport(InvalidInput):
    """The file holds no chats that can be read. Among other files, that is no fault."""


def _inner_path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))


def _may_hold_chats(path: PurePosixPath) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    return not hidden and path.suffix.lower() in _SUFFIXES


def _as_neighbours(files: list[File]) -> list[File]:
    by_path = {file.path: file for file in files}
    for file in files:
        file.neighbours = by_path
    return sorted(files, key=lambda file: file.path)


def _check_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        excess = f"more than {MAX_UNPACKED_BYTES // 10**9} GB"
    elif unpacked > max(_RATIO_APPLIES_FROM, packed * MAX_RATIO):
        excess = f"more than {MAX_RATIO} times its size"
    else:
        return
    raise InvalidInput(f"{name} unpacks to {excess}, which is the limit. If you trust it, unpack it and import that.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except FileNotFoundError as error:
        raise InvalidInput(f"{name} does not exist. Check the path.") from error
    except PermissionError as error:
        raise InvalidInput(f"{name} can't be read: permission was denied.") from error
    except _UNREADABLE as error:
        raise InvalidInput(f"{name} can't be read ({error}). If it is damaged, download it again.") from error
