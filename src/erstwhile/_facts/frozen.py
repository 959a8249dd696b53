"""Folded facts as the tables of a snapshot. Objects name each other by their places in those."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import Stemmer

from erstwhile._facts.columns import Codec, Reader, Writer, optional
from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.episodes import Episode
from erstwhile._facts.fold import Slot
from erstwhile._facts.statement import Frame, Link, Statement
from erstwhile._facts.stored import Vouched
from erstwhile._journal.snapshots import version_of
from erstwhile._types import DateSpan

_text, _time = datetime.isoformat, datetime.fromisoformat

_TUPLE = optional(tuple, tuple)
_TIME = optional(_text, _time)
_WHEN = optional(
    lambda when: (_text(when.start), _text(when.end), when.precision, when.text),
    lambda when: DateSpan(_time(when[0]), _time(when[1]), when[2], when[3]),
)
_METADATA = Codec(
    lambda data: json.dumps(dict(data), ensure_ascii=False) if data else "",
    lambda text: json.loads(text) if text else {},
    shared=False,
)
_VOUCHED = optional(lambda one: (_text(one.at), one.against), lambda one: Vouched(_time(one[0]), one[1]))
_LINK = {"said_at": _TIME, "when": _WHEN, "frame": optional(tuple, Frame._make)}
_SLOT = Codec(tuple, Slot._make)


class Folded(NamedTuple):
    slots: dict[Entry, Slot]
    verdicts: list[Verdict]
    episode_of: dict[Entry, Episode]
    shown: list[Episode | None]


class Basis(NamedTuple):
    """Whom a statement's subject stands for, and whether any statement has declared its relation one-valued."""

    subject: str
    is_declared: bool


BASIS = optional(tuple, Basis._make)


def version() -> str:
    return version_of("_facts/*.py", "_text/words.py", also=f"{Stemmer.version()} {unicodedata.unidata_version}")


def freeze(writer: Writer, folded: Folded) -> dict[str, Any]:
    entries, verdicts = list(folded.slots), folded.verdicts
    episodes = list(dict.fromkeys([*folded.episode_of.values(), *filter(None, folded.shown)]))
    statements, links = [entry.said for entry in entries], [verdict.link for verdict in verdicts]
    vector = Codec(cache(writer.binary), bytes)
    episode = _reference(episodes)
    return {
        "statements": writer.table(Statement, statements, _statement_codecs(vector)),
        "entries": writer.table(Entry, entries, _entry_codecs(_reference(statements))),
        "links": writer.table(Link, links, _LINK),
        "verdicts": writer.table(Verdict, verdicts, {"link": _reference(links)}),
        "episodes": writer.table(Episode, episodes, _episode_codecs(_reference([*entries, *verdicts]))),
        "slots": writer.column(folded.slots.values(), _SLOT),
        "episode_of": writer.column(map(folded.episode_of.get, entries), episode),
        "shown": writer.column(folded.shown, episode),
    }


def thaw(reader: Reader, frozen: Mapping[str, Any]) -> Folded:
    statements = reader.table(Statement, frozen["statements"], _statement_codecs(Codec(bytes, reader.binary)))
    entries = reader.table(Entry, frozen["entries"], _entry_codecs(_lookup(statements)))
    links = reader.table(Link, frozen["links"], _LINK)
    verdicts = reader.table(Verdict, frozen["verdicts"], {"link": _lookup(links)})
    episode = _lookup(reader.table(Episode, frozen["episodes"], _episode_codecs(_lookup([*entries, *verdicts]))))
    episode_of = zip(entries, reader.column(frozen["episode_of"], episode), strict=True)
    return Folded(
        dict(zip(entries, reader.column(frozen["slots"], _SLOT), strict=True)),
        verdicts,
        {entry: its for entry, its in episode_of if its},
        list(reader.column(frozen["shown"], episode)),
    )


def _reference(objects: Iterable[object]) -> Codec:
    """The last place stands for None."""
    places = {id(one): place for place, one in enumerate(objects)} | {id(None): -1}
    return Codec(lambda one: places[id(one)], _unused)


def _lookup(objects: Sequence[object]) -> Codec:
    return Codec(_unused, [*objects, None].__getitem__)


def _unused(_: object) -> None:
    return None


def _statement_codecs(vector: Codec) -> dict[str, Codec]:
    spans = {"span": _TUPLE, "value_span": _TUPLE}
    return {"said_at": _TIME, "when": _WHEN, "metadata": _METADATA, "vector": vector, **spans}


def _entry_codecs(statement: Codec) -> dict[str, Codec]:
    words = Codec(lambda words: tuple(sorted(words)), frozenset)
    return {"said": statement, "written": _TUPLE, "key": _TUPLE, "words": words, "vouched": _VOUCHED}


def _episode_codecs(told: Codec) -> dict[str, Codec]:
    """`told` is for an entry or a verdict."""
    encode: Callable[[Any], Any] = told.encode
    return {
        **dict.fromkeys(("lead", "cause", "successor", "doubt"), told),
        **dict.fromkeys(("start", "end", "last_held"), _TIME),
        "entries": Codec(lambda some: tuple(map(encode, some)), lambda some: [*map(told.decode, some)], shared=False),
        "displaced": Codec(_unused, lambda _: [], shared=False),
        "_fact": Codec(_unused, _unused),
    }
