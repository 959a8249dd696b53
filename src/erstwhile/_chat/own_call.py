"""A turn of a client that calls its model itself: memory before the call, and storing after it.

Nothing is held between the two, so they may reach different servers. Both find the turn's place as the proxy does.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from erstwhile._chat import stopped
from erstwhile._chat.branches import FOLLOWS, Signature
from erstwhile._chat.placing import questions_in
from erstwhile._chat.resent import Continuation, History, Resent
from erstwhile._context.carrying import Carrying, Placed
from erstwhile._context.prompting import Prompting
from erstwhile._errors import InvalidInput
from erstwhile._inputs.messages import DEFAULT_CONVERSATION
from erstwhile._journal.marks import RESENT
from erstwhile._ops import context, read
from erstwhile._ops.replace import choose_versions
from erstwhile._ops.write import Writer
from erstwhile._runtime import UserRuntime
from erstwhile._types import ChatMessage, Message, text_of


@dataclass(frozen=True, kw_only=True)
class OwnCall:
    """`turn` is all since the model's last answer, and `history` what came before. Both are in OpenAI's chat form.

    With no `conversation`, it is one of any number of chats in the default one.
    """

    user: UserRuntime
    history: Sequence[ChatMessage]
    turn: Sequence[ChatMessage]
    conversation: str | None
    whole_history: bool

    def __post_init__(self) -> None:
        if self.whole_history and self.conversation is None:
            raise InvalidInput("A whole history is that of one chat. Name its conversation.")

    def begin(self, prompting: Prompting, carry: int | None) -> Placed:
        user, place, said = self.user, self._place(), [*self.history, *self.turn]
        # Nobody tells the server of a stream that is stopped, so each turn counts as one until it ends.
        if place.new and not place.is_noted:
            stopped.note(user, stopped=place.asked)
        texts = [text_of(message.get("content")) for message in said]
        in_prompt = place.not_recalled | read.ids_in_prompt(user, place.conversation, texts)
        return context.place(
            user,
            "\n".join(questions_in(self.turn)),
            place.conversation,
            replace(prompting, in_prompt=in_prompt),
            user.local_now(),
            Carrying(questions_in(said), carry, lasts=not place.erased),
        )[1]

    def end(self) -> list[Message]:
        """Stores what is new of the turn. That is nothing if its question was erased."""
        if not questions_in(self.turn) or self.turn[-1]["role"] == "user":
            raise InvalidInput("A turn has the user's message, and then the model's answer. Send both.")
        place = self._place()
        follows, known, rest = place.follows, place.answers, list(self.turn[len(self._question()) :])
        while rest and (same := next((node for node in known if node.sign == self._sign(rest[0])), None)):
            follows, known, rest = same.message.id, same.children, rest[1:]
        fields = []
        for id, message in () if place.erased else [*place.new.items(), *((str(uuid.uuid4()), one) for one in rest)]:
            metadata = {RESENT: True} | ({} if follows is None else {FOLLOWS: follows})
            fields.append({**message, "id": id, "conversation": place.conversation, "metadata": metadata})
            follows = id
        writer = Writer(self.user)
        outcomes = writer.commit(writer.drafts(writer.read(fields)), strict=False) if fields else []
        stopped.note(self.user, stored=place.resumed)
        return [outcome.message for outcome in outcomes]

    def _place(self) -> Continuation:
        history = History(
            turns=[*self.history, *self._question()],
            conversation=self.conversation or DEFAULT_CONVERSATION,
            whole=self.whole_history,
            among_others=self.conversation is None,
        )
        place = Resent(self.user, history, str(uuid.uuid4())).continuation()
        choose_versions(self.user, current=place.current, replaced=place.replaced)
        return place

    def _question(self) -> list[ChatMessage]:
        return list(takewhile(lambda message: message["role"] != "assistant", self.turn))

    def _sign(self, message: ChatMessage) -> Signature:
        sign = Signature.of(message)
        return sign._replace(text=self.user.secrets.as_stored(sign.text))
