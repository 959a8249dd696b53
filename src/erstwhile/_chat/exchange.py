"""One turn of a chat through a flow, for the REST API and for Flowise's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

from erstwhile._chat.turn import Turn
from erstwhile._errors import AlreadyExists
from erstwhile._flows.flow import Flow
from erstwhile._flows.registry import Flows
from erstwhile._flows.stores import ZepSession
from erstwhile._ops.idempotency import derived_id, reused
from erstwhile._types import ChatMessage, Completion, Content, Context, Message, text_of

_REPLAYED = Context(text="", messages=[], tokens=0, budget=None, notes=("This is the reply to an earlier request.",))


@dataclass(frozen=True, kw_only=True)
class Question:
    """`earlier` goes before the stored history, and is not stored. `options` stand in for the flow's own."""

    flow: Flow
    user: str
    conversation: str | None
    content: Content
    visitor: bool = False
    speaker: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    earlier: Sequence[ChatMessage] = ()
    idempotency_key: str | None = None
    zone: tzinfo | None = None
    space: str | None = None


@dataclass(frozen=True, kw_only=True)
class ChatReply:
    text: str
    question: Message
    message: Message
    context: Context
    prompt: list[ChatMessage]


class Exchange:
    """Made and finished on a thread. With no `turn`, the same Idempotency-Key was answered before."""

    def __init__(self, flows: Flows, question: Question) -> None:
        flow, key = question.flow, question.idempotency_key
        self._question = question
        self._user = flows.runtime(flow, visitors=question.visitor, with_llm=True).user(question.user)
        self._ids = (derived_id(key, "question"), derived_id(key, "reply")) if key else (None, None)
        self._metadata = {**question.metadata, "flow": flow.id}
        self._replay = self._answered_before()
        self.turn = (
            None if self._replay else self._begin(flows.zep_session(flow, question.user, visitor=question.visitor))
        )
        self.context, self.prompt = (self.turn.context, self.turn.prompt) if self.turn else (_REPLAYED, [])

    def answer(self) -> ChatReply:
        return self.finish(self.turn.complete() if self.turn else None)

    def finish(self, completion: Completion | None) -> ChatReply:
        if self.turn is None:
            assert self._replay is not None
            return self._replay
        try:
            reply = self.turn.finish(
                completion, id=self._ids[1], metadata=self._metadata | {"context": self.turn.pointers()}
            )
        except AlreadyExists:
            if first := self._answered_before():  # A retry of this request finished sooner.
                return first
            raise
        return ChatReply(
            text=reply.text, question=reply.question, message=reply.message, context=self.context, prompt=self.prompt
        )

    def _begin(self, zep: ZepSession | None) -> Turn:
        question = self._question
        fields: dict[str, Any] = {
            "content": question.content,
            "conversation": question.conversation,
            "speaker": question.speaker,
        }
        fields |= {"metadata": self._metadata, "id": self._ids[0]}
        prompting = replace(question.flow.prompting(), **question.options)
        return Turn.asking(
            self._user, fields, prompting, zep=zep, earlier=question.earlier, zone=question.zone, space=question.space
        )

    def _answered_before(self) -> ChatReply | None:
        ids = [id for id in self._ids if id]
        found = self._user.partition.find_ids(ids) if ids else {}
        if not found:
            return None
        question, reply = map(found.get, ids)
        if question is None or reply is None:
            raise AlreadyExists("The turn that had this Idempotency-Key was erased. Use a new key to ask again.")
        asked = self._question
        if question.text != text_of(asked.content) or asked.conversation not in (None, question.conversation):
            raise reused()
        return ChatReply(text=reply.text, question=question, message=reply, context=_REPLAYED, prompt=[])
