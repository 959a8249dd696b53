"""Takes chats to a user's memory in batches, and counts what became of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

from erstwhile._errors import InvalidInput
from erstwhile._formats.identity import Namer, Stored, digest, message_id
from erstwhile._formats.json_stream import as_text
from erstwhile._formats.model import Chat, Options, Tally, Turn
from erstwhile._formats.renaming import Twins
from erstwhile._formats.replacing import Returning
from erstwhile._formats.report import ImportProgress, ImportReport
from erstwhile._journal.marks import Imported, of_place
from erstwhile._types import UNKNOWN, Content, Message, text_of

# A batch is what an interruption can cost, and what is held in memory.
_BATCH_MESSAGES = 500
_BATCH_CHARS = 2_000_000
_SPEAKERS_LISTED = 50
# A smaller source is done before another process has warmed up.
_LARGE_SOURCE_BYTES = 500_000
_COUNTED_AS = {"added": "messages", "present": "existing", "erased": "erased", "conflict": "changed"}


class Target(Stored, Protocol):
    """One user's memory."""

    def begun(self, conversations: Iterable[str]) -> set[str]:
        """Those that have a message."""

    def check(self, message: Mapping[str, Any]) -> Message:
        """Raises InvalidInput if the message can't be stored."""

    def use_all_cores(self) -> bool:
        """Whether from now on work goes on between `begin` and the call of what that returns."""

    def begin(
        self, messages: Sequence[Message], marks: Sequence[Imported], after: Sequence[Message]
    ) -> Callable[[], Sequence[str]]:
        """Returns the function that stores what is new, and says of each: added, present, erased or conflict.

        `after` is the batch that has begun before this one, if it is not stored yet.
        """

    def hide(self, chosen: Callable[[Imported], bool]) -> int:
        """Answer from now on as if these messages were not stored. Counts them."""

    def hidden(self) -> Iterator[Message]: ...

    def bar(self, marks: Sequence[str], *, dry_run: bool) -> None:
        """Count these ids and marks as erased. In a dry run, nothing of that is stored."""

    def withdraw(self, chosen: Callable[[Imported], bool]) -> None:
        """Take these messages out, so that they can be imported again."""

    @property
    def user(self) -> str: ...

    def was_erased(self, salt: object) -> bool:
        """Whether the user was erased, and an export with this salt is not of what they have stored since."""

    def admit(self) -> None:
        """Take back the note of the user's erasure."""

    def restore(
        self,
        rows: Iterable[Mapping[str, Any]],
        written: Callable[[Sequence[Mapping[str, Any]], Sequence[str]], None],
        lets_back: Callable[[str], bool],
    ) -> Mapping[str, int]:
        """Store the rows of our own export, telling `written` of each batch of messages. Counts what it skipped.

        `lets_back` is asked about each member of a space who was erased here.
        """


class _Pending(NamedTuple):
    message: dict[str, Any]
    own_id: str | None
    id_holds_speaker: bool = False
    place: str = ""


@dataclass(slots=True)
class _Fresh:
    """The new messages of a batch: as they were read, as they were checked, and where they are from."""

    given: list[dict[str, Any]] = field(default_factory=list)
    checked: list[Message] = field(default_factory=list)
    marks: list[Imported] = field(default_factory=list)
    store: Callable[[], Sequence[str]] | None = None


class Run:
    """One import, into one user or several."""

    def __init__(
        self,
        options: Options,
        *,
        dry_run: bool,
        progress: Callable[[ImportProgress], object] | None = None,
        restore_erased: bool = False,
    ) -> None:
        self.options, self.dry_run = options, dry_run
        self.id = ""
        self.source_bytes = 0
        self._restore_erased = restore_erased
        self._erased_users: dict[str, None] = {}
        self.tally = Tally()
        self.counts: Counter[str] = Counter()
        self.formats: dict[str, None] = {}
        self.speakers: Counter[str] = Counter()
        self.fraction: Callable[[], float | None] = lambda: None
        if progress is not None and not callable(progress):
            raise InvalidInput("`progress` must be a function that takes an ImportProgress.")
        self._progress = progress

    @property
    def read(self) -> int:
        return sum(self.counts[name] for name in _COUNTED_AS.values())

    def admits(self, target: Target, salt: object = None) -> bool:
        """An erased user comes back only when the caller has asked for that."""
        if not target.was_erased(salt):
            return True
        if self.lets_back(target.user) and not self.dry_run:
            target.admit()
        return self._restore_erased

    def lets_back(self, user: str) -> bool:
        """Either way, the report names them."""
        self._erased_users[user] = None
        return self._restore_erased

    def announce(self, *, done: bool = False) -> None:
        if self._progress is not None:
            fraction = 1.0 if done else self.fraction()
            self._progress(ImportProgress(read=self.read, added=self.counts["messages"], fraction=fraction))

    def report(self, source: str) -> ImportReport:
        """Raises InvalidInput if the source held nothing at all."""
        tally = self.tally
        if not self.read and not self.counts["restored"] and not self._erased_users:
            reasons = "; ".join(f"{reason}: {count}" for reason, count in tally.skipped.most_common(5))
            details = " ".join([f"Skipped: {reasons}."] * bool(reasons) + tally.notes[:3])
            raise InvalidInput(f"{source} has no messages to import. {details}".strip())
        speakers = tuple(name for name, _ in self.speakers.most_common(_SPEAKERS_LISTED))
        if self.options.me is None and len(speakers) > 1:
            tally.assume("me", "Each speaker was kept by name, and none was taken as the user. To name one, use --me.")
        if self.counts["changed"]:
            tally.note("Messages whose id is already stored with other text were left as they are stored.")
        if count := self.counts["read otherwise"]:
            tally.note(
                f"Stored messages that these options give another time or speaker were left as they are: {count:,}. "
                "If they came from this file, use --redo; if not, undo the import that brought them."
            )
        self._note_erased_users()
        self.announce(done=True)
        return ImportReport(
            **{name: self.counts[name] for name in (*_COUNTED_AS.values(), "conversations", "extended", "users")},
            formats=tuple(self.formats),
            speakers=speakers,
            erased_users=tuple(self._erased_users),
            skipped=dict(tally.skipped),
            assumed=dict(tally.assumed),
            notes=tuple(tally.notes),
            dry_run=self.dry_run,
            id=self.id if self.counts["marked"] else None,
            replaced=self.counts["replaced"],
        )

    def _note_erased_users(self) -> None:
        if not (count := len(self._erased_users)):
            return
        who = "1 user who was erased is" if count == 1 else f"{count:,} users who were erased are"
        if self._restore_erased:
            self.tally.notes.insert(0, f"{who} brought back.")
            return
        self.tally.notes.insert(0, f"{who} left out. To restore the erased too, use --restore-erased.")
        if not self.dry_run:
            logging.getLogger("erstwhile").warning("%s left out of the import; restore_erased=True changes that.", who)


class Intake:
    """One user's part of a run. Every id is the same each time, so a second run simply resumes the first."""

    def __init__(self, run: Run, target: Target, returning: Returning | None = None) -> None:
        self._returning = returning
        self._run, self._target = run, target
        self._batch: list[_Pending] = []
        self._chars = 0
        self._unstored: _Fresh | None = None
        self._touched: set[str] = set()
        self._twins = Twins(target)

    def take(self, chats: Iterable[Chat], file: str = "") -> None:
        """Import one file's chats. `file` is its digest."""
        try:
            self._read(chats, file)
        except InvalidInput:
            self._store_unstored()
            raise
        self._flush()
        self._store_unstored()

    def _read(self, chats: Iterable[Chat], file: str) -> None:
        namer, self._twins = Namer(self._target), Twins(self._target)
        for number, chat in enumerate(chats):
            conversation, turns = namer.name(chat)
            if not chat.identified:
                self._twins.expect(conversation)
            for count, (key, turn) in enumerate(turns):
                own_id = turn.id if chat.own_ids and chat.identified else None
                by_speaker = bool(turn.speaker and turn.at and not (turn.id and chat.identified))
                where = turn.place or (digest(chat.name, key) if turn.id and chat.identified else f"{number}.{count}")
                place = file and f"{file}/{where}"
                self._batch.append(_Pending(self._message(conversation, key, turn), own_id, by_speaker, place))
                self._chars += len(turn.content if isinstance(turn.content, str) else str(turn.content))
                if len(self._batch) >= _BATCH_MESSAGES or self._chars >= _BATCH_CHARS:
                    self._flush()

    def restore(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Import one user's rows from our own export."""
        self._run.counts["restored"] += 1
        first = list(islice(rows := iter(rows), 1))
        if not self._run.admits(self._target, first[0].get("salt") if first else None):
            return
        rows = chain(first, rows)
        if self._run.dry_run:
            messages = (row for row in rows if row.get("kind") == "message")
            while batch := list(islice(messages, _BATCH_MESSAGES)):
                self._store(self._fresh([_Pending(_as_input(row), None) for row in batch]))
            return
        older = set(self._target.conversations())
        skipped = self._target.restore(rows, partial(self._count, older=older), self._run.lets_back)
        for reason, count in skipped.items():
            self._run.tally.skip(reason, count)

    def _message(self, conversation: str, key: str, turn: Turn) -> dict[str, Any]:
        run, at = self._run, turn.at
        if at is not None and at.tzinfo is None:
            at = at.replace(tzinfo=run.options.timezone or UTC)
            if run.options.timezone is None:
                run.tally.assume("timezone", "Times without a zone were taken as UTC. To name one, use --timezone.")
        elif at is not None and run.options.timezone is not None and not at.utcoffset():
            # The same moment, but "yesterday" is now counted from the speaker's own day.
            at = at.astimezone(run.options.timezone) if 1 < at.year < 9999 else at
        if turn.speaker is not None and turn.role == "user":
            run.speakers[turn.speaker] += 1
            if is_me(turn.speaker, run.options.me):
                turn = replace(turn, speaker=None, metadata={**turn.metadata, "speaker": turn.speaker})
        return {
            "id": message_id(conversation, key),
            "conversation": conversation,
            "content": turn.content,
            "role": turn.role,
            "speaker": turn.speaker,
            "at": at or UNKNOWN,
            "metadata": dict(turn.metadata),
            "tool_calls": turn.tool_calls,
            "tool_call_id": turn.tool_call_id,
        }

    def _flush(self) -> None:
        batch, self._batch, self._chars = self._batch, [], 0
        if not batch:
            return
        run, fresh, is_shared = self._run, self._fresh(batch), False
        if fresh.checked and not run.dry_run:
            earlier = self._unstored.checked if self._unstored else []
            is_large = run.source_bytes >= _LARGE_SOURCE_BYTES and run.read + len(batch) >= _BATCH_MESSAGES
            is_shared = is_large and self._target.use_all_cores()
            fresh.store = self._target.begin(fresh.checked, fresh.marks, earlier)
        self._store_unstored()
        # Other cores work on this batch while the next is read, and on that one while this is stored.
        self._unstored = fresh
        if not is_shared:
            self._store_unstored()

    def _store_unstored(self) -> None:
        fresh, self._unstored = self._unstored, None
        if fresh:
            self._store(fresh)

    def _store(self, fresh: _Fresh) -> None:
        if self._returning:
            self._returning.look_at(fresh.given, fresh.marks)
        untouched = {message.conversation for message in fresh.checked} - self._touched
        older = self._target.begun(untouched) if untouched else set()
        statuses: Sequence[str] = ["added"] * len(fresh.given)
        if fresh.store:
            statuses = fresh.store()
            self._run.counts["marked"] += statuses.count("added")
        self._count(fresh.given, statuses, older)

    def _count(self, messages: Sequence[Mapping[str, Any]], statuses: Sequence[str], older: set[str]) -> None:
        for message, status in zip(messages, statuses, strict=True):
            self._run.counts[_COUNTED_AS[status]] += 1
            if status == "added" and (name := message["conversation"]) not in self._touched:
                self._run.counts["users"] += not self._touched
                self._run.counts["extended" if name in older else "conversations"] += 1
                self._touched.add(name)
        self._run.announce()

    def _fresh(self, batch: Sequence[_Pending]) -> _Fresh:
        """The messages that are new and can be stored. The rest are counted."""
        ids = [id for pending in batch for id in (pending.message["id"], pending.own_id) if id]
        known = {id: _essentials(message) for id, message in self._target.find(ids).items()}
        known |= {message["id"]: message for message in (self._unstored.given if self._unstored else ())}
        renamed = self._twins.outcomes([pending.message for pending in batch if pending.id_holds_speaker], known)
        barred = self._target.erased([of_place(one.place) for one in batch if one.place])
        fresh = _Fresh()
        for pending in batch:
            message, own_id = pending.message, pending.own_id
            # An id of ours is kept, unless the file uses it again in another conversation.
            holder = known.get(own_id or "") or message
            if own_id and message["id"] not in known and holder["conversation"] == message["conversation"]:
                message = {**message, "id": own_id}
            if message["id"] in known:
                self._run.counts[self._compare(known[message["id"]], message)] += 1
            elif of_place(pending.place) in barred:
                self._run.counts["erased"] += 1
            elif message["id"] in renamed:
                self._run.counts[renamed[message["id"]]] += 1
            elif checked := self._checked(message):
                known[message["id"]] = message
                fresh.given.append(message)
                fresh.checked.append(checked)
                fresh.marks.append(Imported(self._run.id, pending.place))
        return fresh

    def _compare(self, stored: Mapping[str, Any] | None, message: Mapping[str, Any]) -> str:
        if stored is None:
            return "erased"
        if "reading" in stored and "at" in message and stored["reading"] != _reading(message["at"], message["speaker"]):
            self._run.counts["read otherwise"] += 1
        words = _words(message["content"])
        return "existing" if _words(stored["content"]) in (words, self._target.as_stored(words)) else "changed"

    def _checked(self, message: Mapping[str, Any]) -> Message | None:
        try:
            return self._target.check(message)
        except InvalidInput as error:
            self._run.tally.skip("message that can't be stored", example=f"A message was skipped. {error}")
            return None


def is_me(speaker: str, me: str | None) -> bool:
    return me is not None and speaker.casefold().split() == me.casefold().split()


def _as_input(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "id": as_text(row.get("id")),
        "conversation": as_text(row.get("conversation")),
        "content": row.get("content") or "",
    }


def _essentials(message: Message | None) -> Mapping[str, Any] | None:
    if message is None:
        return None
    reading = _reading(message.at, message.speaker)
    return {"conversation": message.conversation, "content": message.content, "reading": reading}


def _reading(at: object, speaker: str | None) -> tuple[str, bool]:
    """What the day order, the zone and `me` decide."""
    return at.isoformat() if isinstance(at, datetime) else "", speaker is None


def _words(content: Content) -> str:
    """A table holds only a message's text, and may have been saved with other line ends."""
    return text_of(content).replace("\r\n", "\n")
