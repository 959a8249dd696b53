"""What an owner wants done with passwords, keys, card numbers and the like."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal, TypeAlias

from erstwhile._facts.markers import cut_out
from erstwhile._facts.statement import TextSpan
from erstwhile._parts import reworded_part
from erstwhile._text.secrets import find_secrets, is_answer, may_be_answer
from erstwhile._types import Message

SecretsPolicy: TypeAlias = Literal["hide", "mask", "keep"]
"""hide: stored as written, and masked outside its own conversation. mask: masked before it is stored."""
SecretDetector: TypeAlias = Callable[[str], Iterable[tuple[int, int]]]

MASK: Final = "[secret]"


@dataclass(frozen=True)
class Secrets:
    policy: SecretsPolicy = "hide"
    detectors: Sequence[SecretDetector] = ()

    def find(self, text: str, question: str = "") -> list[TextSpan]:
        if self.policy == "keep":
            return []
        if self.is_answer(text, question):
            return [(0, len(text))]
        return [*find_secrets(text), *((start, end) for find in self.detectors for start, end in find(text))]

    def may_be_answer(self, text: str) -> bool:
        return self.policy != "keep" and may_be_answer(text)

    def is_answer(self, text: str, question: str) -> bool:
        return self.policy != "keep" and is_answer(text, question)

    def masked(self, text: str) -> str:
        return cut_out(text, self.find(text), MASK)

    def masked_under(self, heading: str, text: str) -> str:
        return self.masked_within(f"{heading}: {text}", text, len(heading) + 2)

    def masked_within(self, whole: str, text: str, start: int) -> str:
        """`text` stands at `start` in `whole`, whose other words may be what shows that it holds a secret."""
        shifted = ((max(first - start, 0), min(last - start, len(text))) for first, last in self.find(whole))
        return cut_out(text, [*self.find(text), *((first, last) for first, last in shifted if first < last)], MASK)

    def as_stored(self, text: str, question: str = "") -> str:
        """For comparing a text that is sent again with what is stored."""
        return cut_out(text, self.find(text, question), MASK) if self.policy == "mask" else text

    def masked_message(self, message: Message) -> Message:
        return reworded(message, self.masked)


def repeats_in(text: str, values: Sequence[str]) -> list[TextSpan]:
    """Where it has any of these secrets as whole words, in any case."""
    if not values:
        return []
    any_one = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return [found.span() for found in re.finditer(rf"(?<![A-Za-z0-9])(?:{any_one})(?![A-Za-z0-9])", text, re.I)]


def texts_of(message: Message) -> list[str]:
    """All that `reworded` would change, in order."""
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    reworded(message, note)
    return texts


def reworded(message: Message, change: Callable[[str], str]) -> Message:
    """With each of its texts changed, those of its tool calls too. If none changes, the very same message."""
    if isinstance(message.content, str) and not message.tool_calls:
        text = change(message.content)
        return message if text == message.content else replace(message, content=text)

    def changed(part: Any, name: str) -> Any:
        is_text = isinstance(part, Mapping) and isinstance(part.get(name), str)
        return {**part, name: change(part[name])} if is_text else part

    content, calls = message.content, message.tool_calls
    content = change(content) if isinstance(content, str) else content and [reworded_part(p, change) for p in content]
    calls = calls and [{**c, "function": changed(c["function"], "arguments")} if "function" in c else c for c in calls]
    same = (content, calls) == (message.content, message.tool_calls)
    return message if same else replace(message, content=content, tool_calls=calls)
