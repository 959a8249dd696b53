"""Reading a user's core blocks."""

from erstwhile._journal.partition import Partition
from erstwhile._types import Block

_FIELDS = ("text", "max_chars", "version")


def read_blocks(partition: Partition) -> list[Block]:
    records = sorted(partition.records("block", None), key=lambda record: record.name)
    return [Block(name=record.name, **{field: record.data[field] for field in _FIELDS}) for record in records]
