"""One request through the proxy: memory goes into the prompt, and the new turns are stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from erstwhile._chat.resent import continuation, signature
from erstwhile._chat.turn import Turn
from erstwhile._flows.flow import Flow
from erstwhile._flows.stores import ZepSession
from erstwhile._inputs.messages import read_message
from erstwhile._ops.idempotency import derived_id
from erstwhile._ops.write import Writer
from erstwhile._runtime import UserRuntime
from erstwhile._types import ChatMessage, Completion, text_of

_STORED_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


class Proxied:
    """Made and finished on a thread. A request that fails or is abandoned stores nothing."""

    def __init__(
        self,
        user: UserRuntime,
        flow: Flow,
        sent: Sequence[ChatMessage],
        *,
        zep: ZepSession | None,
        conversation: str | None,
        key: str | None,
        retry: bool,
        definitions: Sequence[object] = (),
    ) -> None:
        self._flow, self._key, epoch = flow, key, user.partition.epoch()
        earlier = next(iter(user.partition.messages_by_id([derived_id(key, "reply")]).values()), None) if key else None
        self._stored_before = earlier is not None
        self._place = continuation(user, sent, earlier.conversation if earlier else conversation, retry=retry)
        self.conversation, self.erased = self._place.conversation, self._place.erased
        # Read now, so that a message that can't be stored is refused before the model is paid.
        self._new = Writer(user).read([self._fields(message, place) for place, message in enumerate(self._place.new)])
        asked = next((message for message in reversed(sent) if message["role"] == "user"), {})
        question = read_message(
            {"content": text_of(asked.get("content")), "conversation": self.conversation}, user.now()
        )
        # The client brings its own instructions, so the flow's prompt is not used.
        prompting = replace(flow.prompting(), template=None, style="sections", in_prompt=self._place.in_prompt)
        self.turn = Turn(user, question, prompting, zep, epoch=epoch)
        # The model reads the definitions of tools and schemas too.
        defined = [{"content": json.dumps(each, ensure_ascii=False)} for each in definitions]
        self.turn.set_prompt(_with_memory(sent, self.turn.context.text), defined)

    def finish(
        self, completion: Completion | None, tool_calls: Sequence[Mapping[str, Any]] = (), written: Sequence[str] = ()
    ) -> None:
        """`written` is all that the model wrote, if that is more than the completion."""
        text = self.turn.text_of(completion)
        said = {"role": "assistant", "content": text or None, "tool_calls": list(tool_calls) or None}
        reply = self._fields(said, "reply")
        reply["metadata"]["context"] = self.turn.pointers()
        is_kept = (text or tool_calls) and not self.erased and signature(said) != self._place.answered
        try:
            if not self._stored_before:
                self.turn.store(self._new, reply if is_kept else None, strict=False)
        finally:
            if completion:
                self.turn.call.count(replace(completion, text="".join(written) or completion.text))

    def _fields(self, message: Mapping[str, Any], place: object) -> dict[str, Any]:
        fields = {name: message.get(name) for name in _STORED_FIELDS}
        if fields["content"] is None and not fields["tool_calls"]:
            fields["content"] = ""
        return fields | {
            "role": "tool" if fields["role"] == "function" else fields["role"],
            "speaker": (message.get("name") or None) if fields["role"] == "user" else None,
            "conversation": self.conversation,
            "id": self._key and derived_id(self._key, place),
            "metadata": {"flow": self._flow.id},
        }


def _with_memory(sent: Sequence[ChatMessage], memory: str) -> list[ChatMessage]:
    """Many chat templates allow one system message, at the start, so memory joins the client's own."""
    if not memory:
        return list(sent)
    first = sent[0]
    if first["role"] not in ("system", "developer"):
        return [{"role": "system", "content": memory}, *sent]
    content = first.get("content") or ""
    joined = f"{content}\n\n{memory}" if isinstance(content, str) else [*content, {"type": "text", "text": memory}]
    return [{**first, "content": joined}, *sent[1:]]
