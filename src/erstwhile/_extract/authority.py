"""What one member's words can do to another's statements."""

from erstwhile._facts.statement import Link, Statement
from erstwhile._journal import membership
from erstwhile._journal.partition import Partition


def is_permitted(partition: Partition, link: Link, target: Statement) -> bool:
    """News can end anyone's fact. It can't have another's forgotten, and ends an instruction only with that right."""
    if partition.space is None or link.author == target.author:
        return True
    if link.effect == "forgets":
        return False
    if target.category != "instructions":
        return True
    # A repeat would join the two, and the fact would have one author's words under the other's right.
    return link.effect != "repeats" and (link.author is None or bool(membership.instructors(partition, [link.author])))
