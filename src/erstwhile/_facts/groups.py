"""Sets under keys, where a key goes with its last member. Keys are words that must not outlast an erasure."""

from typing import TypeVar

Key = TypeVar("Key")
Member = TypeVar("Member")


class Groups(dict[Key, set[Member]]):
    def __missing__(self, key: Key) -> set[Member]:
        return set()

    def add(self, key: Key, member: Member) -> None:
        if key in self:
            self[key].add(member)
        else:
            self[key] = {member}

    def discard(self, key: Key, member: Member) -> None:
        if members := self.get(key):
            members.discard(member)
            if not members:
                del self[key]
