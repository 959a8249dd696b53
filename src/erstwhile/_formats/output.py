"""Writes an export to a file so that a failure leaves the old file as it was."""

import io
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, TypeAlias

from erstwhile._errors import InvalidInput
from erstwhile._formats.readers.flowise_sql import SQLITE_MARK

Destination: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

FORMATS = ("jsonl", "openai", "markdown", "csv")

_BY_SUFFIX = {".json": "openai", ".md": "markdown", ".markdown": "markdown", ".csv": "csv"}


def format_for(file: Destination, conversation: str | None, wanted: str | None) -> str:
    """The format asked for, or else the one that the file's name suggests."""
    suggested = _BY_SUFFIX.get(Path(file).suffix.lower()) if isinstance(file, str | os.PathLike) else None
    if conversation is None:
        chosen = wanted or (suggested if suggested in ("markdown", "csv") else "jsonl")
    else:
        chosen = wanted or suggested or "openai"
    if chosen not in FORMATS:
        raise InvalidInput(f"There is no export format {chosen!r}. Choose from {', '.join(FORMATS)}.")
    if chosen == "jsonl" and conversation is not None:
        raise InvalidInput("jsonl holds a whole user. For one conversation, choose openai, markdown or csv.")
    if chosen != "jsonl" and conversation is None:
        raise InvalidInput(f"{chosen} holds one conversation. Name it, or export the whole user as jsonl.")
    return chosen


def write(file: Destination, pieces: Iterable[str]) -> None:
    # A lone surrogate has no UTF-8 form. Written as \\udXXX, it is also the JSON escape that reads back the same.
    encoded = (piece.encode("utf-8", "backslashreplace") for piece in pieces)
    if isinstance(file, str | os.PathLike):
        try:
            _replace(Path(file).expanduser(), encoded)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InvalidInput(
                f"{file} can't be written: {reason}. An older file of that name is unchanged."
            ) from error
    elif hasattr(file, "write"):
        stream: Any = file
        is_text = isinstance(file, io.TextIOBase) or getattr(file, "encoding", None) is not None
        for piece in encoded:
            stream.write(piece.decode() if is_text else piece)
    else:
        raise InvalidInput(f"An export goes to a path or an open file, not {type(file).__name__}.")


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    if "\0" in str(path):
        raise InvalidInput("A file's name can't hold a NUL.")
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(pieces)
        return
    path = path.resolve()
    if path.exists():
        with path.open("rb") as old:
            if old.read(len(SQLITE_MARK)) == SQLITE_MARK:
                raise InvalidInput(f"{path} is a database, and the export would overwrite it. Choose another name.")
    # mkstemp makes the file readable by its owner alone, which suits what it will hold.
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".erstwhile-", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
