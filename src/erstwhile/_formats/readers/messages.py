"""JSON lists of messages: our own fields, plain documents, OpenAI, ShareGPT and LangChain."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any

from erstwhile._formats.json_stream import as_name, as_object, is_array
from erstwhile._formats.model import BadRecord, Chat, Turn
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.readers.fields import (
    TurnMaker,
    dialect_of,
    fields_of,
    is_message,
    keys_by_field,
    plain,
    time_like,
)
from erstwhile._formats.sources import Source
from erstwhile._formats.times import Times

_LISTS = ("messages", "conversations", "conversation", "history", "chathistory", "turns", "items", "input", "data")
_OWN_KEYS = frozenset(
    {"content", "conversation", "role", "speaker", "at", "id", "metadata", "tool_calls", "tool_call_id"}
)


def dialect(record: object, columns: Mapping[str, str]) -> str | None:
    """The name of the format, if the record is a message or a conversation."""
    listed = _listed(record)
    for message in map(as_object, [record] if listed is None else islice(listed, 20)):
        # Any list of settings has a "value".
        is_setting = "value" in message and not columns and not message.keys() & {"from", "role", "content"}
        if is_message(_fields_or_none(message, columns)) and not is_setting:
            return dialect_of(message)
    return None


def read(source: Source) -> Iterator[Chat]:
    return _Reader(source).chats()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._columns = source.options.columns
        self._times = Times(source, self._every_time)
        self._loose_turns = TurnMaker(self._times)
        self._records = 0
        self._dated = 0

    def chats(self) -> Iterator[Chat]:
        head = [as_object(record) for record in islice(self._source.quietly().records(), 20)]
        # Loose messages are one nameless chat, unless they are laid out for `add_many`, which has a place for them.
        ours = any(record.keys() <= _OWN_KEYS and record.keys() & {"id", "conversation"} for record in head)
        records = unwrapped(self._source.records())
        for loose, run in groupby(records, key=lambda record: _listed(record) is None):
            if loose:
                yield from self._by_conversation(run, "default" if ours else "", "chat", self._loose_turns)
            else:
                for record in run:
                    yield from self._conversation(record)

    def _conversation(self, record: Any) -> Iterator[Chat]:
        fields = {key: value for key, value in as_object(record).items() if not is_array(value)}
        keys = keys_by_field(tuple(fields), self._columns)
        name = as_name(fields.get(keys.get("conversation", "")))
        # Data sets number their conversations from 0, so a bare id does not tell two files apart.
        stem = as_name(fields.get(keys.get("id", ""))) or as_name(fields.get("title")) or "chat"
        system = fields.get("system")
        opening = [{"role": "system", "content": system}] if isinstance(system, str) and system.strip() else []
        messages = chain(opening, _listed(record) or ())
        empty, dated = True, self._dated
        for chat in self._by_conversation(messages, name, stem, TurnMaker(self._times)):
            empty = False
            yield chat
        if empty:
            self._source.tally.skip("conversation without messages")
        elif self._dated == dated and (key := time_like(fields, nested=False)):
            self._say_undated(f"{key[:60]!r} dates a whole conversation. To date its messages, give each one a time.")

    def _check_for_time(self, record: Mapping[str, Any]) -> None:
        if not (key := time_like(record)):
            return
        unread = f"{key[:60]!r} looks like a time, and was not read."
        if key in record:
            self._say_undated(f"{unread} To read it, use --column at=KEY.")
        else:
            self._say_undated(f'{unread} To read it, move it up to the message, as "at".')

    def _say_undated(self, why: str) -> None:
        if self._columns.get("at") != "":
            name = self._source.file.name
            self._source.tally.assume("columns", f"{name} has messages that are left without a time. The key {why}")

    def _by_conversation(self, records: Iterable[Any], name: str, stem: str, maker: TurnMaker) -> Iterator[Chat]:
        for (conversation, own_ids), run in groupby(self._turns(records, name, maker), key=lambda pair: pair[0]):
            turns = (turn for _, turn in run)
            yield Chat(name=conversation or stem, identified=bool(conversation), own_ids=own_ids, turns=turns)

    def _turns(self, records: Iterable[Any], name: str, maker: TurnMaker) -> Iterator[tuple[tuple[str, bool], Turn]]:
        for record in map(as_object, records):
            self._records += 1
            with self._source.tally.skipping():
                fields = fields_of(record, self._columns)
                turns = maker.turns(fields, self._records)
                # In a model's transcript every entry has its place, even an empty one.
                if all(map(_is_blank, turns)) and dialect_of(record) == "messages":
                    raise BadRecord("message without text")
                if any(turn.at for turn in turns):
                    self._dated += 1
                elif "columns" not in self._source.tally.assumed:
                    self._check_for_time(record)
                conversation = as_name(fields.get("conversation")) or name
                own_ids = _is_ours(record) and ("conversation" in record or maker is self._loose_turns)
                yield from (((conversation, own_ids), turn) for turn in turns)

    def _every_time(self) -> Iterator[object]:
        for record in unwrapped(self._source.quietly().records()):
            for message in _listed(record) or [record]:
                yield _fields_or_none(as_object(message), self._columns).get("at")


def _listed(record: Any) -> Iterable[Any] | None:
    """A conversation's messages, or None if the record is not a conversation."""
    if is_array(record):
        return record  # type: ignore[no-any-return]
    lists = {plain(key): value for key, value in as_object(record).items() if is_array(value)}
    if not lists or ("content" in record and "messages" not in lists):
        return None
    return next((lists[key] for key in _LISTS if key in lists), None)


def _is_blank(turn: Turn) -> bool:
    return isinstance(turn.content, str) and not (turn.content.strip() or turn.tool_calls or turn.role == "tool")


def _is_ours(record: Mapping[str, Any]) -> bool:
    return "content" in record and "conversation_id" not in record and len(record.keys() - _OWN_KEYS) <= 4


def _fields_or_none(record: Mapping[str, Any], columns: Mapping[str, str]) -> Mapping[str, Any]:
    try:
        return fields_of(record, columns)
    except BadRecord:
        return {}
