"""One request through the proxy, whichever API it came by: memory for its prompt, and the storing of its turn."""

import json
import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

from erstwhile._chat import stopped
from erstwhile._chat.branches import FOLLOWS, Signature
from erstwhile._chat.chat_uis import as_typed
from erstwhile._chat.placing import newest_question, questions_in, with_memory
from erstwhile._chat.quoted_answer import QuotedAnswer
from erstwhile._chat.resent import History, Resent, twins_note, twins_of
from erstwhile._chat.turn import Turn
from erstwhile._context.carrying import Carrying, Placed
from erstwhile._context.policies import Buffer
from erstwhile._errors import ModelError, Stale, StoreError
from erstwhile._flows.flow import Flow
from erstwhile._flows.stores import ZepSession
from erstwhile._inputs.messages import read_message
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._ops import erase, shared_turns
from erstwhile._ops.idempotency import derived_id
from erstwhile._ops.replace import choose_versions
from erstwhile._ops.write import Writer
from erstwhile._privacy.marks import QUOTED
from erstwhile._runtime import UserRuntime
from erstwhile._types import ChatMessage, Completion, Message, text_of

log = logging.getLogger("erstwhile")

NotStored = Literal["asked", "task", "temporary", "erased"]

_STORED_FIELDS = ("role", "content", "tool_calls", "tool_call_id")
_COPIED_MARKS = ("remember", "facts", QUOTED)


@dataclass(frozen=True, kw_only=True)
class ProxyRequest:
    """`messages` are in OpenAI's chat form. With `provider_holds_history`, they leave out turns that the model sees.

    Without `is_cached`, the provider keeps nothing of the prompt, so memory is not worth sending twice.
    """

    messages: Sequence[ChatMessage]
    definitions: Sequence[object] = ()
    conversation: str | None = None
    previous: Message | None = None
    provider_holds_history: bool = False
    whole_history: bool = False
    is_cached: bool = True
    retry: bool = False
    key: str | None = None
    not_stored: NotStored | None = None
    space: str | None = None
    spaces: Sequence[str] | None = None


def reply_named(user: UserRuntime, response_id: str) -> Message | None:
    """The stored reply that the Responses API knows by this id."""
    record = user.partition.record("note", _response_note(response_id))
    return next(iter(user.partition.messages_by_id([record.data["message"]]).values()), None) if record else None


def _response_note(response_id: str) -> str:
    return f"response/{derived_id(response_id)}"


class Proxied:
    """Made and finished on a thread. A request that fails or is abandoned stores no message."""

    def __init__(self, user: UserRuntime, flow: Flow, request: ProxyRequest, zep: ZepSession | None) -> None:
        self._user, self._flow, epoch = user, flow, user.partition.epoch()
        seed = derived_id(request.key) if request.key else str(uuid.uuid4())
        self._reply_id = derived_id(seed, "reply")
        self._earlier = user.partition.messages_by_id([self._reply_id]).get(self._reply_id) if request.key else None
        turns = as_typed([message for message in request.messages if message["role"] not in ("system", "developer")])
        # The model is to go on from a reply that the client has begun.
        self._begun = text_of(turns.pop().get("content")) if turns and turns[-1]["role"] == "assistant" else ""
        history = History(
            turns=turns,
            conversation=self._earlier.conversation if self._earlier else request.conversation,
            previous=request.previous,
            whole=request.whole_history,
            retry=request.retry,
        )
        self._place = place = Resent(user, history, seed).continuation()
        self.conversation = place.conversation
        self.not_stored = request.not_stored or ("erased" if place.erased else None)
        self._finishing = False
        self._stores = not (request.not_stored or self._earlier)
        in_common = place.forked_at.path() if place.forked_at else []
        self._copied = {derived_id(self._reply_id, node.message.id): node.message for node in in_common}
        # Read now, so that a message that can't be stored is refused before the model is paid.
        self._new = Writer(user).read(self._new_fields()) if self._stores else []
        self._can_resume = bool(self._new or place.reopened) and self._stores and not self.not_stored
        if self._stores:  # Before recall, or the model would be told what the user has just edited away.
            choose_versions(user, current=place.current, replaced=place.replaced)
            shared_turns.follow_edits(user, current=place.current, replaced=place.replaced)

        is_task, asked = request.not_stored == "task", newest_question(turns)
        query = "" if is_task or asked is None else text_of(turns[asked].get("content"))
        question = read_message({"content": query, "conversation": self.conversation}, user.now())
        # The client brings its own instructions, so the flow's prompt is not used.
        prompting = replace(flow.prompting(), template=None, style="sections", in_prompt=self._in_prompt(request))
        prompting = replace(prompting, policy=Buffer(0) if is_task else prompting.policy, spaces=request.spaces)
        carries = request.is_cached and not request.provider_holds_history
        most = flow.memory.options.get("carry") if carries else 0
        carrying = Carrying(questions_in(request.messages), most, lasts=not self.not_stored)
        zep = None if is_task else zep
        self.turn = Turn(user, question, prompting, zep, epoch=epoch, space=request.space, carrying=carrying)
        self.turn.copied = self._copied
        # A request that only brings the results of tools follows one that was given memory.
        is_step = asked is None and request.provider_holds_history
        self.memory = Placed() if is_task or is_step else self.turn.placed
        if is_task:
            self.turn.quoted = QuotedAnswer("")
        # The model reads the definitions of tools and schemas too.
        defined = [{"content": json.dumps(each, ensure_ascii=False)} for each in request.definitions]
        self.turn.set_prompt(with_memory(request.messages, self.memory), defined)
        # Or a user who is never stored could spend without end.
        self._counts_new_user = bool(request.not_stored and not epoch and user.llm_token_cap)

    def shed(self) -> bool:
        """Make do with the newest question's own memory. False if the prompt has no more than that."""
        if not any(self.memory.carried[:-1]):
            return False
        self.memory = Placed(passing=self.turn.context.text)
        return True

    def streaming(self) -> AbstractContextManager[None]:
        return stopped.streaming(self._user, self._place.asked) if self._can_resume else nullcontext()

    def note_stopped(self) -> None:
        if self._can_resume and not self._finishing:
            with _logged("That a stream was stopped could not be noted"):
                stopped.note(self._user, stopped=self._place.asked)

    def finish(
        self,
        completion: Completion | None,
        tool_calls: Sequence[Mapping[str, Any]] = (),
        written: Sequence[str] = (),
        response_id: str | None = None,
    ) -> None:
        """`written` is all that the model wrote, if that is more than the completion."""
        self._finishing = True
        try:
            reply = self._store(self._text_of(completion), tool_calls) if self._stores else self._earlier
            # To raise now would make the client repeat a turn that is stored.
            with _logged("A turn is stored, but what the next one needs to follow it is not"):
                if reply and response_id:
                    self._name_reply(reply, response_id)
                if self._stores:
                    self._tidy_up(reply)
        finally:
            if completion:
                whole = replace(completion, text="".join(written) or completion.text)
                self.turn.call.count(whole, new_user=self._counts_new_user)

    def _text_of(self, completion: Completion | None) -> str:
        # With the question stored and no reply, what was begun may be a reply that was erased.
        begun = self._begun if self._new or self._place.answers else ""
        if completion and not completion.text.startswith(begun):  # llama.cpp repeats it.
            completion = replace(completion, text=begun + completion.text)
        return self.turn.text_of(completion)

    def _store(self, text: str, tool_calls: Sequence[Mapping[str, Any]]) -> Message | None:
        said = {"role": "assistant", "content": text or None, "tool_calls": list(tool_calls) or None}
        sign = Signature.of(said)._replace(text=self._user.secrets.as_stored(text))
        if same := next((node for node in self._place.answers if node.sign == sign), None):
            return same.message
        reply = self._fields(said, self._reply_id, self._new[-1].id if self._new else self._place.follows)
        reply["metadata"]["context"] = self.turn.pointers()
        is_kept = (text or tool_calls) and not self.not_stored
        outcomes = self.turn.store(self._new, reply if is_kept else None, strict=False)
        return outcomes[-1].message if is_kept else None

    def _new_fields(self) -> Iterator[dict[str, Any]]:
        place, follows = self._place, self._place.follows
        new = place.new
        if place.forked_at:
            new, follows = {id: _as_sent(original) for id, original in self._copied.items()} | new, ""
        for id, message in new.items():
            if message["role"] != "assistant" or message.get("content") or message.get("tool_calls"):
                yield self._fields(message, id, follows)
                follows = id

    def _fields(self, message: Mapping[str, Any], id: str, follows: str | None) -> dict[str, Any]:
        fields = {name: message.get(name) for name in _STORED_FIELDS}
        if fields["content"] is None and not fields["tool_calls"]:
            fields["content"] = ""
        original = self._copied[id].metadata if id in self._copied else {}
        marks = {name: original[name] for name in _COPIED_MARKS if name in original}
        return fields | {
            "speaker": (message.get("name") or None) if fields["role"] == "user" else None,
            "conversation": self.conversation,
            "id": id,
            "metadata": marks | {"flow": self._flow.id} | ({} if follows is None else {FOLLOWS: follows}),
        }

    def _in_prompt(self, request: ProxyRequest) -> frozenset[str]:
        if not request.provider_holds_history:
            return self._place.not_recalled
        held = list(self._user.partition.messages(self.conversation, page=256))
        # What was recalled for an earlier turn is still in the provider's copy.
        contexts = (context for message in held if isinstance(context := message.metadata.get("context"), dict))
        recalled = (str(id) for context in contexts for id in context.get("recalled") or ())
        return self._place.not_recalled | {*recalled, *(message.id for message in held)}

    def _name_reply(self, reply: Message, response_id: str) -> None:
        partition = self._user.partition

        def plan() -> Changes:
            stored = partition.messages_by_id([reply.id]).values()
            name = _response_note(response_id)
            return Changes(put=[Record("note", name, {"message": one.id}, None, (Span.of([one]),)) for one in stored])

        partition.change(plan)

    def _tidy_up(self, reply: Message | None) -> None:
        place = self._place
        if place.resumed:
            stopped.note(self._user, stored=place.resumed)
        if place.reopened and reply and reply.id != self._reply_id:
            self._count_twins(self.conversation, 1)
        if (shared := place.forked_at) and shared.moved_on:
            self._count_twins(shared.message.conversation, -1)
        elif shared:
            erase.messages(self._user, [shared.message.id])  # It was this chat's reply, and has moved here.

    def _count_twins(self, conversation: str, change: int) -> None:
        def plan() -> Changes:
            count = twins_of(self._user, conversation) + change
            exists = count >= 0 and self._user.partition.conversation(conversation)
            return Changes(put=[twins_note(conversation, count)] if exists else [])

        self._user.partition.change(plan)


def _as_sent(message: Message) -> ChatMessage:
    return message.to_openai() | {"name": message.speaker}


@contextmanager
def _logged(what: str) -> Iterator[None]:
    try:
        yield
    except (StoreError, Stale, ModelError) as error:
        log.warning("%s: %s", what, error)
