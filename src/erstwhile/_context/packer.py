"""Filling a budget with material, and making sure that the result fits."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from erstwhile._context.condensing import condensed
from erstwhile._context.estimate import for_one_prompt
from erstwhile._context.layout import Layout, chat_message, within
from erstwhile._context.material import Excerpt, Key, Line, Material, Section, key_of, sitting
from erstwhile._context.quoting import noted, shown_text
from erstwhile._context.tokens import MESSAGE_TOKENS, content_tokens
from erstwhile._context.window import unanswered, with_their_calls
from erstwhile._errors import InvalidInput
from erstwhile._ports import TokenCounter
from erstwhile._types import ChatMessage, Context, Message, Source

_TITLE_TOKENS = 5
# No tokenizer packs more into a token, so a longer text is refused without being counted.
_MOST_CHARS_PER_TOKEN = 64


class Packer:
    """Takes pieces while they fit. Each is charged in full, though some of its words may be there already.

    So when one doesn't fit, the real total is counted before it is refused. `finish` checks that total too.
    """

    def __init__(self, layout: Layout, count: TokenCounter, budget: int | None) -> None:
        self.material = Material()
        self._layout, self._count, self._budget = layout, for_one_prompt(count), budget
        self._headings: set[tuple[str, ...]] = set()
        self.shown: set[Key] = set()
        self._held = 0
        self._is_counted = True
        if budget is None:
            self.left = 2**62
            return
        if (fixed := self._size(*layout.render(self.material))) > budget:
            raise InvalidInput(
                f"The prompt takes {fixed:,} tokens with no memory in it, and the budget is {budget:,}. Raise it."
            )
        frame = Material(facts=[Line("", Source("fact", ""))])
        self.left = budget - self._size(*layout.render(frame)) + _TITLE_TOKENS

    @contextmanager
    def holding_back(self, tokens: int) -> Iterator[None]:
        self.left, self._held = self.left - tokens, self._held + tokens
        yield
        self.left, self._held = self.left + tokens, self._held - tokens

    def take_line(self, section: Section, line: Line, *, most: int | None = None) -> bool:
        lines: list[Line] = getattr(self.material, section)
        beside = [shown for shown in lines if shown.space == line.space]
        if any((line.text, line.notes) == (shown.text, shown.notes) for shown in beside):
            return True
        cost = self._count(noted(line.text, line.notes) + "\n")
        if not self._spend(cost + (0 if beside else self._title(line.space)), most):
            return False
        lines.append(line)
        if section == "instructions" and not beside:
            self._recount()  # Their title is a long one.
        return True

    def _recount(self) -> None:
        if self._budget is not None and not self._is_counted:
            self.left = self._budget - self._held - self._size(*self._layout.render(condensed(self.material)))
            self._is_counted = True

    def cost(self, excerpt: Excerpt, *, recent: bool = False) -> int:
        """What taking this excerpt would spend."""
        if len(excerpt.text) > self.left * _MOST_CHARS_PER_TOKEN:
            return self.left + 1
        cost = self._count(self._layout.line(excerpt) + "\n")
        if recent:
            cost = max(cost, content_tokens(chat_message(excerpt), self._count) + MESSAGE_TOKENS)
        title, heading = self._place(excerpt, recent=recent)
        if heading not in self._headings:
            cost += self._count(self._layout.heading(excerpt) + "\n")
        return cost + (0 if title in self._headings else self._title(excerpt.space))

    def take(self, excerpt: Excerpt, *, recent: bool = False, most: int | None = None) -> bool:
        """Recent turns are taken newest first. False if it doesn't fit, or its message is shown already."""
        if key_of(excerpt.message) in self.shown or not self._spend(self.cost(excerpt, recent=recent), most):
            return False
        self.shown.add(key_of(excerpt.message))
        self._headings.update(self._place(excerpt, recent=recent))
        if recent:
            self.material.recent.insert(0, excerpt)
        else:
            self.material.recalled.append(excerpt)
        return True

    def take_recent(self, newest_first: Iterable[Message], *, most: int | None = None) -> Message | None:
        """Take turns until `most` tokens are spent. Returns the first that was left out."""
        floor = 0 if most is None else max(0, self.left - most)
        for message in newest_first:
            if key_of(message) in self.shown:
                self._unrecall(message)
            whole = Excerpt(message, shown_text(message))
            if self.take(whole, recent=True, most=self.left - floor):
                continue
            if self.material.recent or message.tool_calls or not self._take_opening(whole, self.left - floor):
                return message
        return None

    def finish(self, *, user_follows: bool) -> Context:
        material = self.material
        # Chat APIs refuse a prompt in which a call has no result, so such a call is only told in words.
        if broken := unanswered([excerpt.message for excerpt in material.recent], user_follows=user_follows):
            material.recent = [
                Excerpt(replace(message, tool_calls=None) if message.id in broken else message, text)
                for message, text, *_ in material.recent
            ]
            material.notes.append("A tool call lacks a result, so it is shown as text and without its other results.")
        while True:
            kept = {message.id for message in with_their_calls(excerpt.message for excerpt in material.recent)}
            material.recent = [excerpt for excerpt in material.recent if excerpt.message.id in kept]
            text, messages = self._layout.render(condensed(material))
            tokens = self._size(text, messages)
            if self._budget is None or tokens <= self._budget:
                break
            least_wanted = material.recalled or material.summaries or material.facts
            if least_wanted or not material.recent:
                (least_wanted or material.instructions or material.blocks).pop()
            else:
                material.recent.pop(0)
        return Context(
            text=text,
            messages=messages,
            tokens=tokens,
            budget=self._budget,
            sources=material.sources(),
            notes=tuple(dict.fromkeys(material.notes)),
        )

    def _place(self, excerpt: Excerpt, *, recent: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Keys for the title and the heading that it stands under."""
        space = excerpt.space or ""
        if excerpt.aside:
            return ("aside", space), ("aside", space, self._layout.heading(excerpt))
        return (str(recent), space), (str(recent), *sitting(excerpt.message))

    def _title(self, space: str | None) -> int:
        return _TITLE_TOKENS + (self._count(within(space)) if space else 0)

    def _take_opening(self, whole: Excerpt, most: int) -> bool:
        """The latest turn is worth having in part."""
        chars = min(len(whole.text), most * 4)
        while chars >= 40:
            if self.take(whole._replace(text=whole.text[:chars] + " …"), recent=True, most=most):
                self.material.notes.append("The latest message was too long for the budget, and is cut short.")
                return True
            chars = chars * 3 // 4
        return False

    def _unrecall(self, message: Message) -> None:
        """The recent turns have reached a message that was recalled, so it moves there if it fits whole."""
        earlier = next(excerpt for excerpt in self.material.recalled if key_of(excerpt.message) == key_of(message))
        refund = self._count(self._layout.line(earlier) + "\n")
        if self.cost(Excerpt(message, shown_text(message)), recent=True) <= self.left + refund:
            self.material.recalled.remove(earlier)
            self.shown.remove(key_of(message))
            self.left += refund

    def _spend(self, cost: int, most: int | None) -> bool:
        if most is not None and cost > most:
            return False
        if cost > self.left and (self.material.facts or any(excerpt.notes for excerpt in self.material.recalled)):
            self._recount()
        if cost > self.left:
            return False
        self.left, self._is_counted = self.left - cost, False
        return True

    def _size(self, text: str, messages: list[ChatMessage]) -> int:
        as_messages = sum(content_tokens(message, self._count) + MESSAGE_TOKENS for message in messages)
        return max(self._count(text) if text else 0, as_messages)
