"""One turn of a chat: the prompt before the model is called, and both messages stored once it has answered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from erstwhile._errors import ModelError, Stale
from erstwhile._facade.inputs import read_message
from erstwhile._facade.quoted_answer import QuotedAnswer
from erstwhile._facade.runtime import Runtime
from erstwhile._facade.writer import Writer
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._models.llm_replies import strip_thinking
from erstwhile._summaries.summarizer import QUOTED
from erstwhile._types import ChatMessage, Completion, Context, Message, Reply


@dataclass(frozen=True, kw_only=True)
class Turn:
    """Send `prompt` to the LLM and pass its Completion to `finish`; with no LLM, `quoted` is the answer.

    Nothing is stored before `finish`, so a call that fails or is abandoned leaves no half turn.
    """

    runtime: Runtime
    partition: Partition
    question: Message
    context: Context
    prompt: list[ChatMessage]
    quoted: QuotedAnswer | None
    epoch: str
    still_stored: Callable[[], bool]
    reply_speaker: str | None = None

    def answer(self) -> Reply:
        llm = self.runtime.llm
        return self.finish(None if llm is None else llm.complete(self.prompt))

    def finish(
        self, completion: Completion | None, *, id: str | None = None, metadata: Mapping[str, Any] | None = None
    ) -> Reply:
        """Store the question and the reply together. `id` and `metadata` are the reply's."""
        text = self._text(completion)
        if self.partition.epoch() != self.epoch and not self.still_stored():
            raise Stale("Memory that this reply drew on was erased meanwhile, so the turn was not stored. Ask again.")
        fields = {
            "content": text,
            "conversation": self.question.conversation,
            "role": "assistant",
            "speaker": self.reply_speaker,
            "id": id,
            "metadata": {**(metadata or {}), **({} if completion else {QUOTED: True})},
        }
        writer = Writer(self.runtime, self.partition)
        drafts = [writer.draft(self.question), writer.draft(read_message(fields, self.runtime.now()))]
        if completion is None and self.quoted and self.quoted.sources:
            quoted = tuple(Span.of([message]) for message in self.quoted.sources)
            drafts[1] = replace(drafts[1], records=(Record("echo", drafts[1].message.id, {}, None, quoted),))
        question, answer = writer.commit(drafts)
        if completion is not None:
            self.runtime.meter(self.partition).record(self.prompt, completion)
        reply = Reply(text)
        reply.question, reply.message, reply.context = question.message, answer.message, self.context
        return reply

    def _text(self, completion: Completion | None) -> str:
        text = strip_thinking(completion.text).strip() if completion else self.quoted and self.quoted.text
        if not text:
            raise ModelError("The LLM's reply was empty, so the turn was not stored. Check the model, and ask again.")
        return text


class ReplyStream(Iterator[str]):
    """A reply in pieces. The turn is stored when the last piece has been read, and `reply` is set from then on."""

    def __init__(self, turn: Turn) -> None:
        self.context = turn.context
        self.reply: Reply | None = None
        self._pieces = self._run(turn)

    def __next__(self) -> str:
        return next(self._pieces)

    def _run(self, turn: Turn) -> Iterator[str]:
        llm, completion = turn.runtime.llm, None
        pieces: Sequence[str] | Iterator[str | Completion]
        pieces = llm.stream(turn.prompt) if llm else turn.quoted.text.splitlines(keepends=True) if turn.quoted else ()
        for piece in pieces:
            if isinstance(piece, Completion):
                completion = piece
            elif piece:
                yield piece
        self.reply = turn.finish(completion)
