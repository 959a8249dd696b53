"""One person's memory. Each method checks its arguments, and calls an operation."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from typing import IO, Any, Literal, overload

from erstwhile._chat.turn import ReplyStream, Turn
from erstwhile._context.blocks import read_blocks
from erstwhile._context.layout import Style
from erstwhile._context.policies import Policy
from erstwhile._context.prompting import Prompting
from erstwhile._context.window import Limits
from erstwhile._errors import InvalidInput
from erstwhile._extract import manual
from erstwhile._facts import edits, graph, queries
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.statement import Statement
from erstwhile._facts.types import Fact, Graph
from erstwhile._formats.report import ExportReport, Import, ImportProgress, ImportReport
from erstwhile._inputs import checks
from erstwhile._ops import blocks, context, erase, facts, imports, pruning, read, rights, summaries
from erstwhile._ops import spaces as sharing
from erstwhile._ops.write import Writer
from erstwhile._runtime import UserRuntime
from erstwhile._tracing import traced
from erstwhile._types import (
    Block,
    Content,
    Context,
    Conversation,
    Erased,
    Failure,
    Hits,
    Member,
    Message,
    Page,
    Reply,
    Retention,
    Settings,
    StoredSummary,
    Unknown,
    Usage,
)
from erstwhile._worker import failures
from erstwhile._worker.usage import read_usage

MAX_DEPTH = 6


@traced()
class User:
    """One person's messages, facts, summaries and blocks. Get one from `Memory.user`. Safe to share between threads."""

    def __init__(self, runtime: UserRuntime) -> None:
        self._runtime, self._partition = runtime, runtime.partition

    @property
    def id(self) -> str:
        return self._partition.user

    def __repr__(self) -> str:
        return f"User({self.id!r})"

    # Messages

    def add(
        self,
        content: Content = None,
        *,
        conversation: str | None = None,
        role: str | None = None,
        speaker: str | None = None,
        at: datetime | str | Unknown | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        tool_calls: Sequence[Mapping[str, Any]] | None = None,
        tool_call_id: str | None = None,
        space: str | None = None,
    ) -> Message:
        """Store a message. The same `id` with the same content again changes nothing, even after it was erased.

        With `space`, it is stored there for all members to see, and not in the user's own memory.
        """
        fields = {
            "content": content,
            "conversation": conversation,
            "role": role,
            "speaker": speaker,
            "at": at,
            "id": id,
            "metadata": metadata,
            "tool_calls": tool_calls,
            "tool_call_id": tool_call_id,
        }
        writer = Writer(sharing.written_to(self._runtime, space))
        outcomes = writer.write([fields])
        return (writer.as_stored(outcomes) or [outcomes[0].message])[0]

    def add_many(
        self, messages: Iterable[Mapping[str, Any]], *, defer: bool = False, space: str | None = None
    ) -> list[Message]:
        """Store all of these messages or none. Each has the fields of `add`; those whose id was erased are left out.

        With `defer`, their vectors and facts are left to `process_pending`.
        """
        writer = Writer(sharing.written_to(self._runtime, space))
        return writer.as_stored(writer.write(messages, defer=checks.flag("defer", defer)))

    def message(self, id: str) -> Message | None:
        return self._partition.messages_by_id([checks.name("id", id)]).get(id)

    def history(
        self,
        conversation: str | None = None,
        *,
        last: int | None = None,
        within: timedelta | None = None,
        max_chars: int | None = None,
        max_tokens: int | None = None,
        role: str | None = None,
        tags: Mapping[str, str] | None = None,
        before: int | None = None,
        now: datetime | None = None,
    ) -> list[Message]:
        """The newest messages within every limit given, oldest first. With no conversation, from all of them.

        A tool call and its results are kept together or left out together. To page back, pass the first message's
        `sequence` as `before`.
        """
        limits = Limits(
            messages=checks.optional_count("last", last),
            chars=checks.optional_count("max_chars", max_chars),
            tokens=checks.optional_count("max_tokens", max_tokens),
        )
        span = checks.optional_duration("within", within)
        return read.history(
            self._runtime,
            checks.optional_name("conversation", conversation),
            limits,
            role=checks.optional_name("role", role),
            tags=read.checked_tags(tags),
            before=checks.optional_count("before", before),
            cutoff=None if span is None else self._runtime.now(now).timestamp() - span.total_seconds(),
        )

    def conversations(self, *, limit: int = 100, after: str | None = None) -> Page[Conversation]:
        """The user's conversations, the last written first."""
        limit = checks.count("limit", limit, least=1)
        if after is not None and not (isinstance(after, str) and after.isdecimal() and len(after) < 20):
            raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or None for the first page.")
        partition = self._partition
        found = partition.conversations() if after is None else partition.conversations_before(int(after), limit + 1)
        return Page(found[:limit], str(found[limit - 1].last_sequence) if len(found) > limit else None)

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        now: datetime | None = None,
        conversation: str | None = None,
        role: str | None = None,
        speaker: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
        tags: Mapping[str, str] | None = None,
        min_score: float | None = None,
        spaces: Sequence[str] | None = None,
    ) -> Hits:
        """The messages that best answer `query`, by words and by meaning. `now` is the day that it is asked on.

        It covers the user's own messages and their spaces', or only those of the `spaces` that are named.
        """
        filters = read.checked_filters(
            conversation=conversation,
            role=role,
            speaker=speaker,
            since=since,
            until=until,
            metadata=metadata,
            tags=tags,
            min_score=min_score,
        )
        query, named = checks.text("query", query), checks.optional_names("spaces", spaces)
        return read.search(self._runtime, query, checks.count("k", k), now, filters, named)

    # Prompts and chat

    def context(
        self,
        query: str = "",
        *,
        conversation: str | None = None,
        budget: int | None = None,
        now: datetime | None = None,
        policy: Policy | None = None,
        style: Style = "sections",
        template: str | None = None,
        show_tags: bool = False,
        spaces: Sequence[str] | None = None,
        role: str | None = None,
        speaker: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
        tags: Mapping[str, str] | None = None,
        min_score: float | None = None,
    ) -> Context:
        """What the reply to `query` needs, in at most `budget` tokens. It never calls an LLM.

        The default policy is LongTerm, with a budget of 2,000; the others have none unless one is given. In
        `template`, `{chat_history}` stands for the memory, and all else is kept as it is. `spaces` and the filters
        after it are those of `search`. The filters hold for facts too, but not for blocks or the conversation's turns.
        """
        filters = read.checked_filters(
            role=role, speaker=speaker, since=since, until=until, metadata=metadata, tags=tags, min_score=min_score
        )
        prompting = Prompting(policy=policy, budget=budget, style=style, template=template, show_tags=show_tags)
        prompting = replace(prompting, filters=filters, spaces=spaces)
        conversation = checks.optional_name("conversation", conversation)
        return context.build(
            self._runtime, checks.text("query", query), conversation, prompting, self._runtime.local_now(now)
        )

    @overload
    def chat(self, text: Content, *, stream: Literal[False] = False, **options: Any) -> Reply: ...
    @overload
    def chat(self, text: Content, *, stream: Literal[True], **options: Any) -> ReplyStream: ...
    def chat(  # type: ignore[misc]
        self,
        text: Content,
        *,
        stream: bool = False,
        conversation: str | None = None,
        speaker: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        policy: Policy | None = None,
        budget: int | None = None,
        style: Style = "sections",
        template: str | None = None,
        show_tags: bool = False,
        spaces: Sequence[str] | None = None,
        space: str | None = None,
    ) -> Reply | ReplyStream:
        """Answer `text` with memory, and store both turns. With no LLM, the answer quotes memory and says so.

        The options are those of `add` and `context`. A call that fails, or a stream that is left unread, stores
        nothing. With `space`, `text` is shared with that space. The reply stays with the user.
        """
        prompting = Prompting(policy=policy, budget=budget, style=style, template=template, show_tags=show_tags)
        fields = {"content": text, "conversation": conversation, "speaker": speaker, "metadata": metadata}
        turn = Turn.asking(self._runtime, fields, replace(prompting, spaces=spaces), space=space)
        return ReplyStream(turn) if checks.flag("stream", stream) else turn.finish(turn.complete())

    # Facts

    def facts(
        self,
        *,
        as_of: datetime | None = None,
        history: bool = False,
        category: str | None = None,
        subject: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Fact]:
        """What holds now, or held at `as_of`, the most important first. `history` adds ended and planned facts.

        `since` and `until` keep the facts that began in that period; `until` is the first moment after it.
        """
        wanted = facts.selection(
            self._runtime, history=history, category=category, subject=subject, since=since, until=until
        )
        return queries.by_importance(facts.select(self._runtime, wanted, as_of))

    def timeline(
        self,
        *,
        subject: str | None = None,
        relation: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Fact]:
        """All facts, the ended and planned too, in the order in which they began."""
        wanted = facts.selection(
            self._runtime, history=True, subject=subject, relation=relation, since=since, until=until
        )
        return queries.by_time(facts.select(self._runtime, wanted))

    def events(
        self,
        query: str | None = None,
        *,
        subject: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Fact]:
        """What has happened, oldest first, each once however often it was told. `query` is their kind or words."""
        query = None if query is None else checks.text("query", query)
        wanted = facts.selection(self._runtime, history=False, subject=subject, since=since, until=until)
        with open_ledger(self._partition) as ledger:
            return queries.events(ledger, facts.moment(self._runtime, ledger), query, self._runtime.reader, wanted)

    def search_facts(
        self, query: str, *, k: int = 10, as_of: datetime | None = None, history: bool = False
    ) -> list[Fact]:
        """The facts that match by words or meaning, and those that they lead to in the graph, best first."""
        query, k, history = checks.text("query", query), checks.count("k", k), checks.flag("history", history)
        return facts.search(self._runtime, query, k=k, history=history, as_of=as_of)

    def graph(
        self,
        entity: str | None = None,
        *,
        to: str | None = None,
        depth: int = 3,
        as_of: datetime | None = None,
        limit: int = 500,
    ) -> Graph:
        """The relations within `depth` steps of an entity, or with `to`, a shortest path between two.

        With no entity, the whole graph. At most `limit` edges are given, the nearest and most important.
        """
        entity, to = checks.optional_name("entity", entity), checks.optional_name("to", to)
        depth, limit = checks.count("depth", depth, least=1), checks.count("limit", limit, least=1)
        if depth > MAX_DEPTH:
            raise InvalidInput(f"depth must be at most {MAX_DEPTH}, not {depth}.")
        if to is not None and entity is None:
            raise InvalidInput('A path needs both of its ends, as in graph("Maja", to="Stockholm").')
        with open_ledger(self._partition) as ledger:
            moment = facts.moment(self._runtime, ledger, as_of)
            if entity is None:
                return graph.whole(ledger, moment, limit)
            if to is None:
                return graph.neighbours(ledger, entity, moment, depth, limit)
            return graph.path(ledger, entity, to, moment, depth)

    def add_fact(
        self,
        text: str,
        *,
        category: str | None = None,
        subject: str | None = None,
        relation: str | None = None,
        value: str | None = None,
        importance: float | None = None,
        at: datetime | None = None,
        pinned: bool = False,
        metadata: Mapping[str, Any] | None = None,
        replaces: str | None = None,
        until: datetime | None = None,
        space: str | None = None,
    ) -> Fact:
        """Store a fact that no message gave. What is not given is read from the text; `at` is when it became known.

        `replaces` is the id of a fact that ends with this one, and `until` the time at which this one ends.
        """
        if (relation is None) != (value is None):
            raise InvalidInput('Give relation and value together, as in relation="lives_in", value="Oslo".')
        runtime = sharing.written_to(self._runtime, space)
        said = facts.typed(runtime, facts.checked_text(text), facts.told_at(runtime, "at", at))
        if relation is not None:
            said = manual.related(said, checks.name("relation", relation), checks.name("value", value))
        said = replace(said, subject=checks.optional_name("subject", subject) or said.subject)
        said = facts.described(runtime, said, category, importance, metadata)
        replaces = checks.optional_name("replaces", replaces)
        until = None if until is None else facts.told_at(runtime, "until", until)
        return facts.add(runtime, said, pinned=checks.flag("pinned", pinned), replaces=replaces, until=until)

    def end_fact(self, id: str, *, at: datetime | None = None) -> Fact:
        """Say that a fact is no longer true, from now or from `at`. It stays in the history."""
        rights.require_right_to_end(self._runtime, checks.name("id", id))
        edits.end(self._partition, id, facts.told_at(self._runtime, "at", at))
        return facts.get(self._runtime, id)

    def reopen_fact(self, id: str) -> Fact:
        """Undo a wrong ending. Nothing that was said until now ends the fact again, and what is said later can."""
        rights.require_right_to_end(self._runtime, checks.name("id", id))
        edits.reopen(self._partition, id, self._runtime.now())
        return facts.get(self._runtime, id)

    def correct_fact(
        self,
        id: str,
        text: str | None = None,
        *,
        value: str | None = None,
        category: str | None = None,
        importance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Fact:
        """Put right a fact that was never true as it stands. It keeps its id, sources and dates."""
        id, value = checks.name("id", id), checks.optional_name("value", value)
        text = None if text is None else facts.checked_text(text)
        if (text, value, category, importance, metadata) == (None,) * 5:
            raise InvalidInput("There is nothing to correct. Give a text, value, category, importance or metadata.")

        def change(said: Statement) -> Statement:
            if text is not None:
                said = manual.reworded(
                    self._runtime.reader, said, text, self._runtime.local_now(), self._partition.space
                )
            if value is not None:
                said = manual.revalued(said, value)
            return facts.described(self._runtime, said, category, importance, metadata)

        rights.require_author_of_fact(self._runtime, id)
        edits.correct(self._partition, id, change, self._runtime.reader.fingerprint)
        return facts.get(self._runtime, id)

    def pin_fact(self, id: str, pinned: bool = True) -> Fact:
        """A pinned fact is in every context for as long as it holds."""
        rights.require_instructor(self._runtime, "pin or unpin a fact")
        edits.pin(self._partition, checks.name("id", id), pinned=checks.flag("pinned", pinned))
        return facts.get(self._runtime, id)

    # Summaries and blocks

    def summary(self, conversation: str | None = None) -> StoredSummary:
        """The stored summary of a conversation, or with none, of the person. It never calls an LLM."""
        return summaries.read(self._runtime, checks.optional_name("conversation", conversation))

    def summarize(self, conversation: str | None = None) -> StoredSummary:
        """Bring a conversation's summary up to date now; with none, every conversation's and the person's."""
        return summaries.summarize(self._runtime, checks.optional_name("conversation", conversation))

    def search_summaries(self, query: str, k: int = 5) -> list[StoredSummary]:
        """The summaries of the conversations that best match `query`."""
        return summaries.search(self._runtime, checks.text("query", query), checks.count("k", k))

    def blocks(self) -> list[Block]:
        return read_blocks(self._partition)

    def set_block(self, name: str, text: str, *, max_chars: int | None = None, version: int | None = None) -> Block:
        """Create or replace a block. With `version`, only if that is still the block's (0: it doesn't exist yet)."""
        text = checks.text("text", text)
        return blocks.change(self._runtime, name, lambda _: text, max_chars, version)

    def edit_block(self, name: str, old: str, new: str, *, version: int | None = None) -> Block:
        """Replace the one place where `old` stands, or with an empty `old`, add `new` as a line. Made for models."""
        old, new = checks.text("old", old), checks.text("new", new)
        return blocks.change(self._runtime, name, lambda text: blocks.edited(name, text, old, new), None, version)

    # Erasure

    def forget_message(self, id: str) -> Erased:
        """Erase a message and all that was derived from it. An unknown id erases nothing."""
        return erase.message(self._runtime, checks.name("id", id))

    def forget_conversation(self, conversation: str) -> Erased:
        """Erase a conversation and all that was derived from it."""
        return erase.conversation(self._runtime, checks.name("conversation", conversation))

    def forget_fact(self, id: str) -> Erased:
        """Erase a fact, and keep its words out of prompts. Its messages stay; an unknown id erases nothing."""
        return erase.fact(self._runtime, checks.name("id", id))

    def forget_block(self, name: str) -> Erased:
        return blocks.forget(self._runtime, name)

    def set_retention(self, retention: Retention | None, *, conversation: str | None = None) -> None:
        """Set what `prune` keeps of this user, or of one conversation, in place of the wider rule. None removes it."""
        rights.require_application(self._runtime, "set a retention rule")
        pruning.set_user_rule(self._partition, retention, checks.optional_name("conversation", conversation))

    # Spaces

    def join(self, space: str, *, instructs: bool | None = None) -> Member:
        """Become a member of a space, which begins with its first. Joining again changes only `instructs`, if given.

        A member who `instructs` can give standing instructions, blocks and pins to all the others.
        """
        return sharing.join(self._runtime, space, instructs)

    def leave(self, space: str) -> bool:
        """Nothing of the space reaches the user from now on. What they wrote stays. False if they were no member."""
        return sharing.leave(self._runtime, space)

    def spaces(self) -> list[str]:
        """The names of the spaces that the user is a member of."""
        return sharing.names(self._runtime)

    # Settings, usage and files

    def settings(self) -> Settings:
        stored = self._partition.settings()
        return Settings(
            facts=stored.get("facts", True), recall=stored.get("recall", True), timezone=stored.get("timezone")
        )

    def configure(
        self, *, facts: bool | None = None, recall: bool | None = None, timezone: str | None = None
    ) -> Settings:
        """Turn facts, or recall across conversations, on or off. Turning one off erases nothing.

        `timezone` is a name such as "Europe/Berlin", an offset, or "auto" for that of the user's latest message.
        """
        rights.require_application(self._runtime, "change the settings")
        given = {"facts": facts, "recall": recall}
        changed = {name: checks.flag(name, value) for name, value in given.items() if value is not None}
        zone = {} if timezone is None else {"timezone": checks.zone_setting(timezone)}
        self._partition.configure({name: None if on else False for name, on in changed.items()} | zone)
        return self.settings()

    def usage(self) -> Usage:
        return read_usage(self._partition)

    def failures(self) -> list[Failure]:
        """Background jobs that failed the last time that they ran, the parked ones among them."""
        return failures.stored(self._partition)

    def import_file(
        self,
        source: str | os.PathLike[str] | IO[bytes],
        *,
        name: str | None = None,
        format: str | None = None,
        dry_run: bool = False,
        progress: Callable[[ImportProgress], object] | None = None,
        me: str | None = None,
        day_first: bool | None = None,
        timezone: str | tzinfo | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        restore_erased: bool = False,
        redo: bool = False,
        replaces: str | None = None,
    ) -> ImportReport:
        """Add the chats in a file, folder or zip, whose format is told by its content. A second run adds nothing.

        `me` is the speaker who is this user. `day_first`, `timezone`, `columns` (field to header) and `encoding`
        settle what a file leaves open. `name` is the file name of an open `source`. Vectors are left to
        `process_pending`. Our own export is not restored to a user who was erased, unless `restore_erased` is set.
        `redo` first takes out what earlier imports of the same file brought, and `replaces` the import with that id.
        """
        from erstwhile._ops import transfer

        run = transfer.run_of(
            dry_run,
            progress,
            restore_erased,
            format=format,
            me=me,
            day_first=day_first,
            timezone=self.settings().timezone if timezone is None else timezone,
            columns=columns,
            encoding=encoding,
        )
        earlier = transfer.Earlier(checks.flag("redo", redo), checks.optional_name("replaces", replaces))
        return transfer.import_file(self._runtime, source, checks.optional_name("name", name), run, earlier)

    def imports(self) -> list[Import]:
        """The imports of which something is still stored, the newest first."""
        return imports.listing(self._runtime)

    def undo_import(self, id: str) -> Erased:
        """Remove what one import added, and all that was derived from it. It can be imported again.

        What was erased meanwhile stays erased. An unknown id removes nothing.
        """
        return imports.undo(self._runtime, checks.name("id", id))

    def export(
        self,
        file: str | os.PathLike[str] | IO[str] | IO[bytes],
        *,
        conversation: str | None = None,
        format: str | None = None,
    ) -> ExportReport:
        """Write all of this user as `jsonl`, which `import_file` restores, or one conversation.

        The file also shows what they wrote in spaces.

        A conversation's `format` is `openai`, `markdown` or `csv`; by default, what the file's name suggests.
        """
        from erstwhile._ops import transfer

        return transfer.export_user(self._runtime, file, checks.optional_name("conversation", conversation), format)
