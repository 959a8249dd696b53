"""One turn of a chat: the prompt before the model is called, and what is stored once it has answered."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from typing import Any, Self

from erstwhile._chat.openai_form import in_openai_form, without_open_calls
from erstwhile._chat.quoted_answer import QuotedAnswer, answer_from_memory
from erstwhile._context.carrying import Carrying, Placed
from erstwhile._context.layout import PLACEHOLDER
from erstwhile._context.policies import Policy, Summary, SummaryBuffer
from erstwhile._context.prompting import Prompting
from erstwhile._context.window import Limits
from erstwhile._errors import InvalidInput, ModelError, NotAllowed, Stale, StoreError
from erstwhile._flows.stores import ZepSession
from erstwhile._flows.zep_copy import zep_context
from erstwhile._inputs.messages import read_message
from erstwhile._journal.append import Draft, Outcome
from erstwhile._journal.records import Record, Span
from erstwhile._models.llm_replies import strip_thinking
from erstwhile._ops import context, facts, read, shared_replies, shared_turns, spaces, summaries
from erstwhile._ops.write import Writer, spoken_in
from erstwhile._privacy.marks import QUOTED
from erstwhile._runtime import UserRuntime
from erstwhile._summaries.stored import read_summary
from erstwhile._types import ChatMessage, Completion, Message, Reply
from erstwhile._worker.usage import Call

log = logging.getLogger("erstwhile")

_ATTEMPTS = 10
_ERASED = "Memory that this reply drew on was erased meanwhile, so the turn was not stored. Ask again."
_OF_THE_CHAT = ("flow", "chat_type")


class Turn:
    """Send `prompt` to the LLM and pass its Completion to `finish`; with no LLM, `quoted` is the answer.

    Nothing is stored before that, so a call that fails or is abandoned leaves no half turn.
    """

    prompt: list[ChatMessage]
    call: Call

    def __init__(
        self,
        user: UserRuntime,
        question: Message,
        prompting: Prompting,
        zep: ZepSession | None,
        *,
        epoch: str,
        zone: tzinfo | None = None,
        space: str | None = None,
        carrying: Carrying | None = None,
    ) -> None:
        """Recalls what bears on the question. `epoch` was taken before anything of the user was read for the turn.

        What the user says goes to `space` as well. The reply never does, since it may draw on private memory.
        With `carrying`, the caller has the chat's prompt, and `placed` is the memory to put in it.
        """
        if user.llm is None:  # The answer reads the message, and so does the write.
            user = replace(user, reader=user.reader.remembering())
        self.space = None if space is None else spaces.written_to(user, space)
        if self.space:
            self.space.partition.head()  # One who is no member is refused before the model is paid.
        self.user, self.llm, self.question, self._zep, self._epoch = user, user.llm, question, zep, epoch
        self.quoted, self._zone = QuotedAnswer(""), zone
        self._repeats_a_space = False
        self.copied: Mapping[str, Message] = {}
        """For the id of each new message that is a copy of a stored one, that one."""
        now = user.now().astimezone(zone) if zone else user.local_now()
        placed = None
        if self.llm is None or zep is None:
            notes = self._summarise_the_rest(prompting.policy)
            if carrying and self.llm:
                recalled, placed = context.place(user, question.text, question.conversation, prompting, now, carrying)
            else:
                recalled = context.build(user, question.text, question.conversation, prompting, now)
            self.context = replace(recalled, notes=(*notes, *recalled.notes))
        if self.llm is None:
            self.quoted = answer_from_memory(user, question, self.context, prompting, now)
        if zep:
            self.context = zep_context(user, zep, prompting.template or "")
        self.placed = Placed(passing=self.context.text) if placed is None else placed

    @classmethod
    def asking(
        cls,
        user: UserRuntime,
        fields: Mapping[str, Any],
        prompting: Prompting,
        *,
        zep: ZepSession | None = None,
        earlier: Sequence[ChatMessage] = (),
        zone: tzinfo | None = None,
        space: str | None = None,
    ) -> Self:
        """`fields` are those of `add`. `earlier` goes before the stored history, and is not stored.

        `zone` is where the speaker is now. It yields to the user's setting.
        """
        zone = None if zone is None or user.partition.zone().chosen else zone
        question = spoken_in(zone, read_message(fields, user.now()))
        if not (question.text.strip() or (question.content and isinstance(question.content, list))):
            raise InvalidInput("The message is empty. Say something.")
        prompting = replace(prompting, speaker=question.speaker, user_follows=True)
        if earlier:
            # Stored turns must follow these, so they can't be inside the system message.
            prompting = replace(prompting, template=(prompting.template or "").replace(PLACEHOLDER, "").strip())
        turn = cls(user, question, prompting, zep, epoch=user.partition.epoch(), zone=zone, space=space)
        asked = [question.to_openai()] if zep or prompting.style != "numbered" else []
        prompt = [*without_open_calls(in_openai_form(turn.context.messages)), *in_openai_form(asked)]
        first = int(prompt[0]["role"] == "system")
        turn.set_prompt([*prompt[:first], *earlier, *prompt[first:]])
        return turn

    def set_prompt(self, prompt: list[ChatMessage], also_read: Sequence[ChatMessage] = ()) -> None:
        """Raises UsageCapReached if the user can't afford it."""
        meter, billed = self.user.meter(), [*prompt, *also_read]
        self.prompt, self.call = prompt, Call(meter, billed, new_user=not self._epoch)
        if self.llm:
            meter.check(billed)

    def complete(self) -> Completion | None:
        return self.llm.complete(self.prompt) if self.llm else None

    def text_of(self, completion: Completion | None) -> str:
        return strip_thinking(completion.text).strip() if completion else self.quoted.text

    def finish(self, completion: Completion | None, **fields: Any) -> Reply:
        """Store the question and the reply together. `fields` are the reply's, as for `add`."""
        try:
            if not (text := self.text_of(completion)):
                raise ModelError(
                    "The LLM's reply was empty, so the turn was not stored. Check the model, and ask again."
                )
            question, answer = self.store([self.question], {**fields, "content": text})
        finally:
            if completion:  # The call was paid for, whatever became of the turn.
                self.call.count(completion)
        reply = Reply(text)
        reply.question, reply.message, reply.context = question.message, answer.message, self.context
        reply.quoted = self.quoted.quoted
        return reply

    def store(self, new: Sequence[Message], reply: Mapping[str, Any] | None, *, strict: bool = True) -> list[Outcome]:
        if not self._shared_sources_remain():
            raise Stale(_ERASED)
        commit = partial(self._store, reply=reply, strict=strict)
        if self.space is None:
            return commit(new)
        metadata = {name: value for name, value in self.question.metadata.items() if name not in _OF_THE_CHAT}
        return shared_turns.store(self.user, self.space, new, commit, metadata)

    def _store(self, new: Sequence[Message], reply: Mapping[str, Any] | None, *, strict: bool) -> list[Outcome]:
        writer, epoch = Writer(self.user), self._epoch
        drafts = writer.drafts(new) if reply is None else self._with_reply(writer, new, reply)
        drafts = [self._with_echo_of_original(draft) for draft in drafts]
        if self._zep:  # Zep first: if it is down, the caller is told and no half of the turn is kept.
            self._zep.zep.add(self._zep.id, [draft.message.to_openai() for draft in drafts])
        for _ in range(_ATTEMPTS):
            try:
                outcomes = writer.commit(drafts, strict=strict, epoch=epoch)
            except Stale:
                epoch = self.user.partition.epoch()
                if not self._sources_remain():
                    break
            else:
                # An erasure in a space may have looked for this reply just before it was stored.
                if self._repeats_a_space and not self._shared_sources_remain():
                    shared_replies.erase_replies(self.user, [drafts[-1].message.id])
                return outcomes
        raise Stale(_ERASED)

    def pointers(self) -> dict[str, Any]:
        """What a reply can keep of its context: ids and no text, so that it holds nothing of what is erased later."""
        sizes = {"tokens": self.context.tokens, "budget": self.context.budget, "recent": len(self._ids("recent"))}
        shared = sum(source.space != self.user.partition.space for source in self.context.sources)
        sizes |= {"shared": shared} if shared else {}
        quoted = [message.id for message in self.quoted.quoted]
        return sizes | {"facts": self._ids("fact"), "recalled": self._ids("recalled"), "quoted": quoted}

    def _with_reply(self, writer: Writer, new: Sequence[Message], reply: Mapping[str, Any]) -> list[Draft]:
        metadata = {**(reply.get("metadata") or {}), **({} if self.llm else {QUOTED: True})}
        fields = {**reply, "role": "assistant", "conversation": self.question.conversation, "metadata": metadata}
        if self.quoted.kept is not None:
            fields["content"] = self.quoted.kept
        *drafts, last = writer.drafts([*new, spoken_in(self._zone, read_message(fields, self.user.now()))])
        if self.quoted.sources or self.quoted.acknowledges:
            # A reply that repeats what the question tells must go with it too.
            quoted = tuple(Span.of([message]) for message in self.quoted.sources)
            asked = tuple(message.id for message in new if message.role == "user" and self.quoted.acknowledges)[-1:]
            echo = Record("echo", last.message.id, {}, None, quoted)
            last = replace(last, records=(*last.records, echo), sources=asked)
        elif self.llm and (
            marked := shared_replies.echo_for(self.user, last.message, self.question.text, self.context.sources)
        ):
            last, self._repeats_a_space = replace(last, records=(*last.records, marked)), True
        return [*drafts, last]

    def _with_echo_of_original(self, draft: Draft) -> Draft:
        """The copy of a quoted reply goes with what it quotes, and with the copy of a question that it repeats."""
        original = self.copied.get(draft.message.id)
        if original is None or (echo := self.user.partition.record("echo", original.id)) is None:
            return draft
        copies, quoted = {Span.of([one]): id for id, one in self.copied.items()}, echo.depends[:-1]
        echo = replace(echo, name=draft.message.id, depends=tuple(span for span in quoted if span not in copies))
        sources = tuple(copies[span] for span in quoted if span in copies)
        return replace(draft, records=(*draft.records, echo), sources=sources)

    def _summarise_the_rest(self, policy: Policy | None) -> list[str]:
        """What the policy won't show. If that fails, the context falls back on the messages, and gets these notes."""
        conversation, before = self.question.conversation, None
        if not isinstance(policy, Summary | SummaryBuffer):
            return []
        if isinstance(policy, SummaryBuffer):
            shown = read.history(
                self.user, conversation, Limits(tokens=policy.max_tokens), role=None, tags={}, before=None, cutoff=None
            )
            before = shown[0].sequence if shown else None
        try:
            summaries.bring_up_to_date(self.user, [conversation], before=before, max_chars=policy.max_chars)
        except (ModelError, StoreError) as error:
            log.warning("The summary could not be brought up to date: %s", error)
            return [f"The summary could not be brought up to date: {error}"]
        return []

    def _sources_remain(self) -> bool:
        """Whether all that the reply may repeat has survived an erasure."""
        return self._remain_in(self.user, [one.id for one in (*self.quoted.sources, *self.copied.values())])

    def _shared_sources_remain(self) -> bool:
        """An erasure in a space leaves the user's epoch as it is, so this is asked every time."""
        names = {source.space for source in self.context.sources} - {self.user.partition.space}
        try:
            return all(self._remain_in(self.user.space(name, self.user.id)) for name in names if name)
        except NotAllowed:
            return False

    def _remain_in(self, whose: UserRuntime, quoted: Sequence[str] = ()) -> bool:
        partition, shown = whose.partition, partial(self._ids, whose=whose)
        ids = {*shown("recent"), *shown("recalled"), *quoted}
        return (
            all(read_summary(partition, name or None) for name in shown("summary"))
            and len(partition.messages_by_id(list(ids))) == len(ids)
            and facts.all_exist(whose, shown("fact"))
            and all(partition.record("block", name) for name in shown("block"))
        )

    def _ids(self, kind: str, whose: UserRuntime | None = None) -> list[str]:
        space = (whose or self.user).partition.space
        return [source.id for source in self.context.sources if (source.kind, source.space) == (kind, space)]


class ReplyStream(Iterator[str]):
    """A reply in pieces. The turn is stored when the last piece has been read, and `reply` is set from then on."""

    def __init__(self, turn: Turn) -> None:
        self.context = turn.context
        self.reply: Reply | None = None
        self._pieces = self._run(turn)

    def __next__(self) -> str:
        return next(self._pieces)

    def _run(self, turn: Turn) -> Iterator[str]:
        llm, completion = turn.llm, None
        pieces: Sequence[str] | Iterator[str | Completion]
        pieces = turn.call.watch(llm.stream(turn.prompt)) if llm else turn.quoted.text.splitlines(keepends=True)
        for piece in pieces:
            if isinstance(piece, Completion):
                completion = piece
            elif piece:
                yield piece
        self.reply = turn.finish(completion)
