"""The active branch of a conversation in which edits and retries made a tree."""

from collections.abc import Mapping


def active_branch(parents: Mapping[str, str], times: Mapping[str, float], current: str) -> list[str]:
    """Node ids from the root to `current` or, if that is unknown, to the newest leaf."""
    if current not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        # max keeps the first of equals, and of those the last in the file is wanted.
        current = max(reversed(leaves), key=times.__getitem__, default="")
    branch: dict[str, None] = {}
    while current in parents and current not in branch:
        branch[current] = None
        current = parents[current]
    return list(reversed(branch))
