"""WhatsApp's "Export chat", from Android or iOS, in any locale."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from erstwhile._formats import times
from erstwhile._formats.model import BadRecord, Chat, Turn, origin
from erstwhile._formats.readers import whatsapp_notices as notices
from erstwhile._formats.sources import Source

_DATE = r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
_MARK = "\u200e\u200f\u061c\ufeff\u202a-\u202e\u2066-\u2069"
_GAP = f"[{_MARK}]{{0,3}}"
_NAMED_DATE = r"(?:[A-Z][a-z]{2} \d{1,2},|\d{1,2} [A-Z][a-z]{2}) \d{4}"
_ANY_DATE = f"(?:{_DATE.replace('[-/.]', f'{_GAP}[-/.]{_GAP}')}|{_NAMED_DATE})"
_CLOCK = r"\d{1,2}(?:[:.]|\s?h\s?)\d\d"
_WHEN = rf"{_GAP}{_ANY_DATE}[^\d\[\]]{{1,12}}{_CLOCK}(?:[:.]\d\d)?[^\d\[\]]{{0,12}}?"
_CLOCK_FIRST = rf"(?P<clock>{_CLOCK}[^\[\],]{{0,10}}), (?P<date>{_DATE})"
_HEADERS = {
    "bracket": re.compile(rf"{_GAP}\[(?:(?P<when>{_WHEN})|{_CLOCK_FIRST})\]{_GAP}(?: -|:)?(?:\s|$)"),
    "dash": re.compile(rf"(?P<when>{_WHEN})\s{_GAP}[-–](?:\s|$)"),
    "bare": re.compile(rf"(?P<when>{_DATE}\.?,? {_CLOCK}(?:[:.]\d\d)?(?:\s[AaPp]\.?[Mm]\.?)?) (?=[^:]{{1,60}}: )"),
    "colon": re.compile(rf"(?P<when>{_WHEN}):\s"),
}
_TITLE = re.compile(r"WhatsApp[ -]Chat (?:with|mit|-) (.+?)(?: ?\(\d+\))?(?:\.txt|\.zip)?", re.IGNORECASE)
_EDITED = re.compile(r" ?(?:\u200e<[^<>\n]{1,60}>|<[^<>\n]{0,30}(?:edit|bearbeitet|modifi|bewerkt)[^<>\n]{0,20}>)$")
_MAX_SPEAKER_CHARS = 100
# The one on encryption, which is a sentence or two even in Chinese.
_SHORTEST_OPENING_NOTICE = 30
_OTHER_LANGUAGE = (
    "Not all of WhatsApp's notices are known in this chat's language, so one for a deleted message or a missed call "
    "may be stored as a message. To be sure, set WhatsApp to English and export again."
)


@dataclass(frozen=True, slots=True)
class _Entry:
    when: str
    lines: list[str]
    is_marked: bool


def style_of(lines: Iterable[str]) -> str | None:
    """How the file writes its headers, by the first. A chat pasted in another style is then only text."""
    for line in islice(filter(str.strip, lines), 5):
        for style in _HEADERS:
            if _header(line, style):
                return style
    return None


def read(source: Source) -> Iterator[Chat]:
    yield Chat(name="whatsapp", identified=False, turns=_turns(source))


def _turns(source: Source) -> Iterator[Turn]:
    style = style_of(source.quietly().lines()) or "dash"
    clock = times.Times(source, lambda: (entry.when for entry in _entries(source.quietly(), style)))
    titles = (_TITLE.fullmatch(times.without_marks(part)) for part in reversed(source.file.path.parts))
    metadata = origin("whatsapp", next((title[1] for title in titles if title), ""))
    ios = style != "dash"
    group, known_language = _opening_notice(_entries(source.quietly(), style)) if ios else (None, True)
    known_language = known_language and (ios or _opens_in_known_language(_entries(source.quietly(), style)))
    if not known_language:
        source.tally.note(_OTHER_LANGUAGE)

    @cache
    def speakers() -> Counter[str]:
        return Counter(pair[0] for one in _entries(source.quietly(), style) if (pair := _split_or_none(one.lines[0])))

    for place, entry in enumerate(_entries(source, style)):
        with source.tally.skipping():
            speaker, first_line = _split(entry.lines[0])
            if speaker.count(" ") >= notices.SENTENCE_WORDS and notices.is_notice_with_a_colon(speaker, speakers()):
                raise BadRecord("system notice")
            if not known_language and notices.FOREIGN_MEDIA.fullmatch(first_line):
                first_line = "<Media omitted>"
            body = "\n".join([first_line, *entry.lines[1:]]).rstrip()
            by_app = (ios and body.startswith(notices.MARK)) and (
                entry.is_marked
                or speaker == group
                or notices.is_marked_notice(_unedited(body), speaker, known_language=known_language)
            )
            text = _spoken(body, ios=ios, is_marked_notice=by_app)
            yield Turn(content=text, speaker=speaker, at=clock.read(entry.when), metadata=metadata, place=str(place))


def _entries(source: Source, style: str) -> Iterator[_Entry]:
    entry = None
    for line in source.lines():
        if header := _header(line, style):
            if entry:
                yield entry
            entry = header
        elif entry:
            entry.lines.append(line.rstrip())
        elif line.strip():
            source.tally.skip("line before the first message")
    if entry:
        yield entry


def _header(line: str, style: str) -> _Entry | None:
    match = _HEADERS[style].match(line)
    if match is None:
        return None
    return _Entry(
        match["when"] or f"{match['date']} {match['clock']}",
        [line[match.end() :].rstrip()],
        line.startswith(notices.MARK),
    )


def _split(line: str) -> tuple[str, str]:
    colon = re.search(r":(?:\s|$)", line) or re.search(r":(?!//|\d)", line)
    name = "" if colon is None else line[: colon.start()]
    # A notice has no speaker, though a group's name that it quotes may hold a colon.
    in_quotes = name.count('"') % 2 or sum(map(name.count, "“”„«»")) % 2
    unmarked = " ".join(unicodedata.normalize("NFC", times.without_marks(name)).split())
    speaker = unmarked.removeprefix("~").strip() or name.strip()
    if colon is None or in_quotes or not speaker or len(speaker) > _MAX_SPEAKER_CHARS:
        raise BadRecord("system notice")
    return speaker, line[colon.end() :]


def _opening_notice(entries: Iterator[_Entry]) -> tuple[str | None, bool]:
    """On iOS, the name that a group's notices are filed under, and whether they are in a language that is known."""
    said = (pair for entry in entries if (pair := _split_or_none(entry.lines[0])))
    name, body = next(said, ("", ""))
    if not body.startswith(notices.MARK) or len(body) < _SHORTEST_OPENING_NOTICE:
        return None, True
    # Between two people it is filed under the other one, and at most one more person speaks.
    others = set()
    for speaker, line in said:
        if speaker == name and not line.startswith(notices.MARK):
            return None, notices.is_in_known_language(body)
        others.add(speaker)
    return name if len(others - {name}) > 1 else None, notices.is_in_known_language(body)


def _opens_in_known_language(entries: Iterator[_Entry]) -> bool:
    """On Android, the notice on encryption has no speaker. A file without one is taken to be in a known language."""
    line = next((entry.lines[0] for entry in entries), "")
    is_opening_notice = len(line) >= _SHORTEST_OPENING_NOTICE and _split_or_none(line) is None
    return not is_opening_notice or notices.is_in_known_language(line)


def _split_or_none(line: str) -> tuple[str, str] | None:
    try:
        return _split(line)
    except BadRecord:
        return None


def _unedited(body: str) -> str:
    return (body[:-100] + _EDITED.sub("", body[-100:])).rstrip()


def _spoken(body: str, *, ios: bool, is_marked_notice: bool) -> str:
    """What the person wrote, without what WhatsApp put in its place or around it."""
    first, _, rest = body.partition("\n")
    plain = " ".join(times.without_marks(first).split())
    is_media = notices.MEDIA.fullmatch(plain) or notices.is_location(plain)
    if is_media or (ios and re.search(r"\u200e(?:\w+ omitted|<attached: [^<>]*>)$", first[-300:])):
        # iOS puts a caption before the placeholder, and Android below it. A document has its name there.
        caption = first.partition("\u200e")[0] if "\u200e" in first and " • " not in first else ""
        is_file_name = re.fullmatch(r".{1,250}\.\w{2,5}", caption.strip()) is not None
        body = "\n".join(filter(None, ["" if is_file_name else caption.strip(), rest]))
        if not body.strip():
            raise BadRecord("attachment")
    elif ios and body.startswith("\u200e") and plain.endswith(":") and rest:
        # A poll is marked like a notice, and people wrote it.
        body = body.replace("\u200e", "")
    elif is_marked_notice or (not rest and notices.is_notice(plain)):
        raise BadRecord("system notice")
    elif ios:
        body = body.lstrip("\u200e")
    body = _unedited(body)
    if not times.without_marks(body).strip():
        raise BadRecord("message without text")
    return body
