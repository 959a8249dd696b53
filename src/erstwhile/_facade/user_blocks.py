"""Core blocks: named texts that are in every context."""

from collections.abc import Callable
from typing import Any

from erstwhile._context.blocks import read_blocks
from erstwhile._errors import InvalidInput, VersionMismatch
from erstwhile._facade import checks
from erstwhile._facade.user_base import UserBase
from erstwhile._journal.records import Changes, Record
from erstwhile._types import Block, Erased

_ABSENT: dict[str, Any] = {"text": "", "max_chars": 2000, "version": 0}
MAX_BLOCK_CHARS = 40_000


class UserBlocks(UserBase):
    def blocks(self) -> list[Block]:
        return read_blocks(self._partition)

    def set_block(self, name: str, text: str, *, max_chars: int | None = None, version: int | None = None) -> Block:
        """Create or replace a block. With `version`, only if that is still the block's (0: it doesn't exist yet)."""
        text = checks.text("text", text)
        return self._change_block(name, lambda _: text, max_chars, version)

    def edit_block(self, name: str, old: str, new: str, *, version: int | None = None) -> Block:
        """Replace the one place where `old` stands, or with an empty `old`, add `new` as a line. Made for models."""
        old, new = checks.text("old", old), checks.text("new", new)

        def edited(text: str) -> str:
            if not old:
                return f"{text}\n{new}" if text else new
            if text.count(old) != 1:
                raise InvalidInput(
                    f"The text to replace stands {text.count(old)} times in the block {name!r}. "
                    "Quote a passage that stands there exactly once."
                )
            return text.replace(old, new)

        return self._change_block(name, edited, None, version)

    def forget_block(self, name: str) -> Erased:
        found = self._partition.record("block", checks.name("name", name))
        if found:
            self._partition.change(lambda: Changes(delete=[found]))
        self._partition.scrub()
        return Erased(blocks=int(found is not None))

    def _change_block(self, name: str, edit: Callable[[str], str], max_chars: int | None, version: int | None) -> Block:
        name, version = checks.name("name", name), checks.optional_count("version", version)
        if (checks.optional_count("max_chars", max_chars, least=1) or 0) > MAX_BLOCK_CHARS:
            raise InvalidInput(f"max_chars can be at most {MAX_BLOCK_CHARS:,}. Split the text over several blocks.")
        data: dict[str, Any] = {}

        def plan() -> Changes:
            record = self._partition.record("block", name)
            stored = record.data if record else _ABSENT
            if version not in (None, stored["version"]):
                raise VersionMismatch(
                    f"The block {name!r} is at version {stored['version']}, not {version}. Read it again, then edit."
                )
            text, limit = edit(stored["text"]), max_chars or stored["max_chars"]
            if len(text) > limit:
                raise InvalidInput(
                    f"The block {name!r} would have {len(text):,} characters, and its limit is {limit:,}. "
                    "Shorten the text, or raise max_chars."
                )
            data.update(text=text, max_chars=limit, version=stored["version"] + 1)
            return Changes(put=[Record("block", name, data)])

        self._partition.change(plan)
        return Block(name=name, **data)
