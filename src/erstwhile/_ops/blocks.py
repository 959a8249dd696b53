"""Core blocks: named texts that are in every context."""

from collections.abc import Callable
from typing import Any

from erstwhile._errors import InvalidInput, VersionMismatch
from erstwhile._inputs import checks
from erstwhile._journal.records import Changes, Record
from erstwhile._ops import block_lines, rights, shared_replies
from erstwhile._runtime import UserRuntime
from erstwhile._types import Block, Erased

_ABSENT: dict[str, Any] = {"text": "", "max_chars": 2000, "version": 0}
MAX_BLOCK_CHARS = 40_000


def edited(name: str, text: str, old: str, new: str) -> str:
    if not old:
        return f"{text}\n{new}" if text else new
    if text.count(old) != 1:
        raise InvalidInput(
            f"The text to replace stands {text.count(old)} times in the block {name!r}. "
            "Quote a passage that stands there exactly once."
        )
    return text.replace(old, new)


def forget(user: UserRuntime, name: str) -> Erased:
    rights.require_instructor(user, "erase a block")
    found = user.partition.record("block", checks.name("name", name))
    if found:
        user.partition.change(lambda: Changes(delete=[found]))
    user.partition.scrub()
    return Erased(blocks=int(found is not None)) + shared_replies.erase(
        user, [shared_replies.Origin(user.id, block=name)]
    )


def change(
    user: UserRuntime, name: str, edit: Callable[[str], str], max_chars: int | None, version: int | None
) -> Block:
    name, version = checks.name("name", name), checks.optional_count("version", version)
    if (checks.optional_count("max_chars", max_chars, least=1) or 0) > MAX_BLOCK_CHARS:
        raise InvalidInput(f"max_chars can be at most {MAX_BLOCK_CHARS:,}. Split the text over several blocks.")
    rights.require_instructor(user, "write a block")
    data: dict[str, Any] = {}

    def plan() -> Changes:
        record = user.partition.record("block", name)
        stored = record.data if record else _ABSENT
        if version not in (None, stored["version"]):
            raise VersionMismatch(
                f"The block {name!r} is at version {stored['version']}, not {version}. Read it again, then edit."
            )
        text, limit = edit(stored["text"]), max_chars or stored["max_chars"]
        if user.secrets.policy == "mask":
            text = user.secrets.masked_under(name, text)
        if len(text) > limit:
            raise InvalidInput(
                f"The block {name!r} would have {len(text):,} characters, and its limit is {limit:,}. "
                "Shorten the text, or raise max_chars."
            )
        data.update(text=text, max_chars=limit, version=stored["version"] + 1)
        by = block_lines.attributed(stored, text, user.partition.member) if user.partition.space else {}
        return Changes(put=[Record("block", name, data | ({"by": by} if by else {}))])

    user.partition.change(plan)
    return Block(name=name, **data)
