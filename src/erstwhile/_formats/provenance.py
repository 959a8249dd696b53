"""The id of an import, and the digests that tell its files when they come again."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b

from erstwhile._errors import InvalidInput
from erstwhile._formats.identity import digest
from erstwhile._formats.model import Options
from erstwhile._formats.sources import Source


def file_digest(sources: Iterable[Source]) -> str:
    """By content alone, so that a file may be renamed, zipped or uploaded."""
    content = blake2b(digest_size=6)
    for source in sources:
        with suppress(InvalidInput):  # Its reader says what is wrong, when its turn comes.
            for block in source.file.blocks():
                content.update(block)
    return content.hexdigest()


def import_id(files: Iterable[str], options: Options, *scope: str | None) -> str:
    """The same for a run that resumes an interrupted one, so that the two are undone together."""
    chosen = (options.format, options.me, options.day_first, options.timezone, dict(options.columns), options.encoding)
    return digest(sorted(files), chosen, scope)[:12]
