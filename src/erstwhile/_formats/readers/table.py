"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import BadRecord, Chat
from erstwhile._formats.readers.csv_rows import Rows
from erstwhile._formats.readers.fields import TurnMaker, is_message, keys_by_field, plain
from erstwhile._formats.render import CSV_HEADER, unguarded
from erstwhile._formats.sources import Source
from erstwhile._formats.spool import Spool
from erstwhile._formats.times import Times

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_COPILOT = {"conversation", "time", "author", "message"}


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a table's header is, and what its columns hold. `clock` is a time of day beside a date column."""

    line: int
    delimiter: str
    padded: bool
    header: Sequence[str]
    places: Mapping[str, int]
    clock: int | None


def layout_of(lines: Iterable[str], columns: Mapping[str, str]) -> Layout | None:
    """The line near the top, and the delimiter, that name the most fields."""
    best, first = None, True
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER)):
        for delimiter in _DELIMITERS if len(line) < 20_000 else ():
            layout = _as_header(number, line, delimiter, columns)
            # Further down, a line that only says "Message" is more likely a heading in some prose.
            if layout and (first or len(layout.header) > 1) and (best is None or _rank(layout) > _rank(best)):
                best = layout
        first = first and not line.strip()
        if best and len(best.places) > 1:
            break
    return best


def read(source: Source) -> Iterator[Chat]:
    layout = _checked_layout(source)
    maker = TurnMaker(Times(source, lambda: (row.get("at") for row in _rows(source.quietly(), layout))))
    with closing(Spool()) as spool:
        conversation, first_role = "", None
        for row in _rows(source, layout):
            # Merged cells leave a conversation's name on its first row only.
            conversation = unicodedata.normalize("NFC", row.get("conversation", "")).strip() or conversation
            with source.tally.skipping():
                if not any(row.get(field, "").strip() for field in ("content", "question", "answer", "tool_calls")):
                    raise BadRecord("message without text")
                for turn in maker.turns(row, row["line"]):
                    first_role = first_role or turn.role
                    spool.add((conversation,), turn)
        reverse = _is_newest_first(layout, spool, first_role)
        if reverse:
            source.tally.note(f"{source.file.name} lists the newest message first, and was read from the bottom up.")
        # A row of question and answer is two turns, which keep their order.
        pairs = "content" not in layout.places
        for (name,), turns in spool.chats(by_time=reverse and pairs, reverse=reverse and not pairs):
            yield Chat(name=name or "chat", identified=bool(name), own_ids=_is_ours(layout), turns=turns)


def _rank(layout: Layout) -> tuple[int, int]:
    return len(layout.places), len(layout.header)


def _checked_layout(source: Source) -> Layout:
    name, columns = source.file.name, source.options.columns
    layout = layout_of(source.quietly().lines(), columns)
    if layout is None:
        raise InvalidInput(
            f"{name} has no header that names a column of messages. Name it with --column content=HEADER."
        )
    for field, column in columns.items():
        if column and field not in layout.places:
            raise InvalidInput(f"{name} has no column {column!r}. Its columns are {', '.join(layout.header)}.")
    used = {*layout.places.values(), layout.clock}
    unused = [title for place, title in enumerate(layout.header) if title and place not in used]
    wanted = {"at": ["at"], "speaker": ["role", "speaker", "question"], "conversation": ["conversation"]}
    missing = [field for field, any_of in wanted.items() if not any(f in layout.places or f in columns for f in any_of)]
    if unused and missing:
        source.tally.assume(
            "columns",
            f"{name} has no column for {' or '.join(missing)}, and these were not read: {', '.join(unused)[:300]}. "
            f"To read one, use --column {missing[0]}=HEADER.",
        )
    elif "speaker" in missing:
        source.tally.assume("columns", f"{name} does not say who spoke, so every message was taken as the user's.")
    return layout


def _as_header(number: int, line: str, delimiter: str, columns: Mapping[str, str]) -> Layout | None:
    try:
        header = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    except csv.Error:
        return None
    # "Time (UTC)" is the column "Time".
    titles = tuple(re.sub(r"[(\[（][^()\[\]]*[)\]）]$", "", cell) if not columns else cell for cell in header)
    places = {field: titles.index(key) for field, key in keys_by_field(titles, columns).items()}
    if not is_message(places):
        return None
    for half in ("question", "answer") if "content" in places else ("speaker", "role"):
        places.pop(half, None)
    names = [plain(title) for title in titles]
    clock = None
    if "date" in names and "time" in names and "at" not in columns and names[places["at"]] in ("date", "time"):
        places["at"], clock = names.index("date"), names.index("time")
    return Layout(number, delimiter, f"{delimiter} " in line, header, places, clock)


def _rows(source: Source, layout: Layout) -> Iterator[dict[str, Any]]:
    ours = _is_ours(layout)
    # Our own export has each message's line ends as they were. In other tables they are those of whoever saved it.
    lines = source.lines(keep_ends=True) if ours else (line + "\n" for line in source.lines())
    rows = Rows(source, layout.delimiter, padded=layout.padded, is_row=lambda cells: _is_row(cells, layout))
    for line, cells in rows.of(islice(lines, layout.line + 1, None), layout.line + 2):
        if any(cell.strip() for cell in cells[len(layout.header) :]):
            example = f"{source.file.name}, line {line}, has more cells than the header. Put its text in quotes."
            source.tally.skip("row with too many cells", example=example)
        elif _holds_data(cells, layout):
            yield _row([unguarded(cell) for cell in cells] if ours else cells, layout) | {"line": line}


def _is_row(cells: Sequence[str], layout: Layout) -> bool:
    """It has every column that is read and none past the header, and no prose where a time or a role goes."""
    if len(cells) <= max(layout.places.values()) or any(cell.strip() for cell in cells[len(layout.header) :]):
        return False
    at, role = (cells[layout.places[field]].strip() if field in layout.places else "" for field in ("at", "role"))
    return (not at or any(map(str.isdigit, at))) and len(role.split()) <= 2


def _holds_data(cells: Sequence[str], layout: Layout) -> bool:
    """False for an empty row, and for the header where joined files repeat it."""
    filled = [cell.strip().lstrip("\ufeff") for cell in cells if cell.strip()]
    return filled not in ([], ["```"]) and filled != [title for title in layout.header if title]


def _row(cells: list[str], layout: Layout) -> dict[str, Any]:
    cells += [""] * (len(layout.header) - len(cells))
    row = {field: cells[place] for field, place in layout.places.items()}
    if layout.clock is not None:
        clock = cells[layout.clock].strip()
        is_whole = re.search(r"\d{4}|/", clock.partition(":")[0]) is not None
        row["at"] = clock if is_whole else f"{row['at'].strip()} {clock}".strip()
    return row


def _is_ours(layout: Layout) -> bool:
    return tuple(layout.header) == CSV_HEADER


def _is_newest_first(layout: Layout, spool: Spool, first_role: str | None) -> bool:
    if _is_ours(layout):
        return False
    if spool.back == spool.forward:
        return set(map(plain, layout.header)) >= _COPILOT and first_role == "assistant"
    return spool.back > 4 * spool.forward
