"""Stored conversations as the trees that editing and regenerating make of them, and a history's place in those."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from erstwhile._journal.marks import may_be_resent
from erstwhile._models.llm_replies import strip_thinking
from erstwhile._runtime import UserRuntime
from erstwhile._types import Message, text_of

FOLLOWS = "follows"
"""The metadata key for the id of the message before it in the client's history, or "" if it was the first."""

_COMPARED = 50
_COMMON_CHARS = 40


class Signature(NamedTuple):
    """What a message is known by when a client sends it again."""

    role: str
    text: str
    calls: tuple[str, ...]

    @classmethod
    def of(cls, message: Mapping[str, Any]) -> "Signature":
        text, role = text_of(message.get("content")), message["role"]
        calls = tuple(str(call.get("id")) for call in message.get("tool_calls") or ())
        return cls(role, (strip_thinking(text) if role == "assistant" else text).strip(), calls)

    @property
    def is_reply(self) -> bool:
        return self.role == "assistant"

    def is_sent_as(self, sent: "Signature") -> bool:
        """A client may hold only the start of a reply, or a mere reference to it."""
        if self.is_reply and sent.is_reply:
            return self.text.startswith(sent.text) and {*sent.calls} <= {*self.calls}
        return self == sent


@dataclass(eq=False)
class Node:
    """Without `linked`, no client said what it follows, or that is gone, and `parent` is just the message before."""

    message: Message
    sign: Signature
    parent: "Node | None"
    linked: bool
    children: list["Node"] = field(default_factory=list)

    @property
    def moved_on(self) -> bool:
        return any(not child.sign.is_reply for child in self.children)

    def path(self) -> list["Node"]:
        """From the start of the conversation to it."""
        found = [self]
        while parent := found[-1].parent:
            found.append(parent)
        return found[::-1]

    def turn(self) -> list["Node"]:
        """It and all that answers it, up to the user's next message."""
        found = [self]
        for node in found:
            found += [child for child in node.children if child.sign.role != "user" and child.linked]
        return found

    def branch(self) -> list["Node"]:
        """It and all that went on from it."""
        found = [self]
        for node in found:
            found += [child for child in node.children if child.linked]
        return found


def latest(user: UserRuntime, conversation: str | None, count: int) -> dict[str, list[Node]]:
    """The user's last messages by conversation, the last written first. In each they are oldest first."""
    found: dict[str, list[Message]] = {}
    for message in islice(user.partition.messages(conversation, reverse=True, page=count), count):
        found.setdefault(message.conversation, []).append(message)
    return {name: _linked(messages[::-1]) for name, messages in found.items()}


def _linked(messages: Sequence[Message]) -> list[Node]:
    nodes: dict[str, Node] = {}
    previous = None
    for message in messages:
        follows = message.metadata.get(FOLLOWS) if may_be_resent(message) else None
        linked = isinstance(follows, str) and (follows in nodes or not follows)
        parent = nodes.get(str(follows)) if linked else previous
        previous = nodes[message.id] = Node(message, Signature.of(message.to_openai()), parent, linked)
        if parent:
            parent.children.append(previous)
    return list(nodes.values())


@dataclass(kw_only=True)
class Match:
    """`node` is the message before `end` in a client's history, and `shared` counts the messages that agree up to it.

    With `contradicted`, an earlier question differs. With `rivalled`, another conversation fits just as well.
    """

    node: Node
    end: int
    shared: int = 0
    chars: int = 0
    exact: bool = True
    has_question: bool = True
    from_start: bool = False
    contradicted: bool = False
    rivalled: bool = False


def locate(
    stored: Mapping[str, Sequence[Node]], before: Sequence[Signature], following: Signature | None, *, named: bool
) -> Match | None:
    """The last message of `before` that is surely stored. `following` is what the client sent after all of them."""

    def is_sure(match: Match) -> bool:
        """A short reply that matches alone, as "OK" would in any conversation, says nothing."""
        alone = (named or match.end == 1) and (match.chars or match.node.sign.calls)
        return match.chars > _COMMON_CHARS or (not match.contradicted and bool(match.shared > 1 or alone))

    def fit(match: Match) -> tuple[int, ...]:
        repeats = any(child.sign == following for child in match.node.children)
        return not match.contradicted, match.shared + match.from_start, match.exact, not match.node.moved_on, repeats

    for end in range(len(before), max(0, len(before) - _COMPARED), -1):
        nodes = (node for some in stored.values() for node in some if node.sign.is_sent_as(before[end - 1]))
        if matches := [match for node in nodes if is_sure(match := _compared(node, before, end))]:
            best = max(matches, key=lambda match: (*fit(match), match.node.message.sequence))
            best.rivalled = len({match.node.message.conversation for match in matches if fit(match) == fit(best)}) > 1
            return best
    return None


def _compared(last: Node, before: Sequence[Signature], end: int) -> Match:
    """Goes by the questions, since clients cut replies short, trim them and let people edit them."""
    match = Match(node=last, end=end, exact=last.sign == before[end - 1], has_question=False)
    earlier: Iterator[Signature] = reversed(before[max(0, end - _COMPARED) : end])
    node: Node | None = last
    sent, linked = next(earlier, None), True
    while node and sent:
        if node.sign.is_sent_as(sent):
            match.shared, match.chars = match.shared + 1, match.chars + len(sent.text)
            match.has_question |= not sent.is_reply
            linked, node, sent = node.linked, node.parent, next(earlier, None)
        elif sent.is_reply:
            sent = next(earlier, None)
        elif node.sign.is_reply:
            linked, node = linked and node.linked, node.parent
        else:
            break
    match.from_start = node is None and sent is None
    match.contradicted = linked and sent is not None and not sent.is_reply
    return match
