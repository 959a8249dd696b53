"""What one message says, and what it changes. Facts are folded from these, and never stored themselves."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Final, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from erstwhile._types import DateSpan, Precision

Mode: TypeAlias = Literal["holds", "began", "held", "ended", "dropped", "happened", "planned", "cancelled"]
"""How a statement bears on time.

holds      It is so: "I live in Oslo."
began      It became so: "I moved to Oslo in May."
held       It was so once: "I used to live in Oslo."
ended      It stopped being so: "I no longer live in Oslo."
dropped    Ends a fact that is known, and tells nothing otherwise: "I left Oslo." With no value, it ends any.
happened   An event: "I went to a concert."
planned    It is meant to become so, or to happen.
cancelled  Calls off the plans that have the words of its value. With no value, those of its relation.
"""

Effect: TypeAlias = Literal["replaces", "ends", "corrects", "forgets", "repeats", "leaves", "may_change"]
"""What a later message does to a statement.

replaces    Another value has taken its place.
ends        It is over, or the plan is called off.
corrects    It was never true.
forgets     The speaker asks for it to be forgotten.
repeats     It is told again, or the plan has come about.
leaves      It stands, even beside another value of a one-valued relation.
may_change  It stands, but a context shows the later words beside it.
"""

TextSpan: TypeAlias = tuple[int, int]
"""Where some words start and end in a message's text."""

LONG_AGO: Final = datetime(1, 1, 2, tzinfo=UTC)
"""Stands in for a time that is not known."""
MAX_STATEMENTS: Final = 40
MAX_TEXT_CHARS: Final = 300
MAX_QUOTE_CHARS: Final = 400
SLIGHT: Final = 0.2
"""At this importance or less, a statement is better recalled as part of its message."""
SILENT: Final = ("dropped", "cancelled")
"""The modes that only end something, and are never shown."""
MODES: Final = get_args(Mode)
EFFECTS: Final = get_args(Effect)
_PRECISIONS: Final = get_args(Precision)

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    text: str
    subject: str
    category: str
    mode: Mode = "holds"
    relation: str | None = None
    value: str | None = None
    importance: float = 0.5
    quote: str = ""
    speaker: str | None = None
    said_at: datetime | None = None
    when: DateSpan | None = None
    one_valued: bool = False
    """Set for an application's own category or relation. The built-in relations know this of themselves."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    fact_id: str | None = None
    """Set where it keeps the id of a statement that it corrects, or that an earlier extractor read."""
    span: TextSpan | None = None
    value_span: TextSpan | None = None
    tie: str | None = None
    """What a named subject is to the speaker, such as "user's sister", which tells two people of one name apart."""
    vector: bytes = b""
    """What it is about, in its extractor's space."""
    verbatim: bool = False
    """Set on a change by hand that left the speaker's words as they were."""
    role: str = "user"
    """That of the message which it comes from."""
    author: str | None = None
    """In a space, the member who wrote it."""

    @property
    def anchor(self) -> TextSpan | None:
        """The words that no other statement of its message has. The items of a list share one `span`."""
        return self.value_span or self.span

    def to_json(self) -> dict[str, Any]:
        optional = {
            "relation": self.relation,
            "value": self.value,
            "quote": self.quote if self.quote != self.text else None,
            "speaker": self.speaker,
            "said_at": self.said_at and self.said_at.isoformat(),
            "when": _date_to_json(self.when),
            "one_valued": self.one_valued,
            "metadata": dict(self.metadata),
            "fact_id": self.fact_id,
            "span": self.span and list(self.span),
            "value_span": self.value_span and list(self.value_span),
            "tie": self.tie,
            "vector": b64encode(self.vector).decode(),
            "verbatim": self.verbatim,
            "role": self.role != "user" and self.role,
            "author": self.author,
        }
        always = {name: getattr(self, name) for name in ("text", "subject", "category", "mode", "importance")}
        return always | {name: value for name, value in optional.items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Statement":
        """Raises KeyError or ValueError for what `to_json` could not have given."""
        importance, text = data["importance"], _text(data["text"])
        if data["mode"] not in MODES or not isinstance(importance, int | float) or not 0 <= importance <= 1:
            raise ValueError("The mode or the importance is out of range.")
        return cls(
            text=text,
            subject=_text(data["subject"]),
            category=_text(data["category"]),
            mode=data["mode"],
            relation=_optional_text(data.get("relation")),
            value=_optional_text(data.get("value")),
            importance=importance,
            quote=expect(str, data.get("quote", text)),
            speaker=_optional_text(data.get("speaker")),
            said_at=read_moment(data["said_at"]) if "said_at" in data else None,
            when=_date(data["when"]) if "when" in data else None,
            one_valued=expect(bool, data.get("one_valued", False)),
            metadata=expect(dict, data.get("metadata", {})),
            fact_id=_optional_text(data.get("fact_id")),
            span=read_span(data["span"]) if "span" in data else None,
            value_span=read_span(data["value_span"]) if "value_span" in data else None,
            tie=_optional_text(data.get("tie")),
            vector=b64decode(expect(str, data.get("vector", ""))),
            verbatim=expect(bool, data.get("verbatim", False)),
            role=_text(data.get("role", "user")),
            author=_optional_text(data.get("author")),
        )


class Frame(NamedTuple):
    """All of a statement but its words."""

    subject: str
    relation: str
    category: str
    mode: Mode


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """A verdict on an earlier statement, whose id is `target`."""

    target: str
    effect: Effect
    words: str = ""
    """The part of the later message that caused it."""
    by: str | None = None
    """The id of the later message's statement that replaces or repeats the target."""
    said_at: datetime | None = None
    when: DateSpan | None = None
    frame: Frame | None = None
    """What `by` takes over from the statement that it corrects."""
    author: str | None = None
    """In a space, the member whose `words` they are."""

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("target", "effect", "words", "by", "author")}
        fields |= {"said_at": self.said_at and self.said_at.isoformat(), "when": _date_to_json(self.when)}
        fields["frame"] = self.frame and list(self.frame)
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Link":
        if data["effect"] not in EFFECTS:
            raise ValueError("The effect is not known.")
        return cls(
            target=_text(data["target"]),
            effect=data["effect"],
            words=expect(str, data.get("words", "")),
            by=_optional_text(data.get("by")),
            said_at=read_moment(data["said_at"]) if "said_at" in data else None,
            when=_date(data["when"]) if "when" in data else None,
            frame=_frame(data["frame"]) if "frame" in data else None,
            author=_optional_text(data.get("author")),
        )


def _frame(value: object) -> Frame:
    subject, relation, category, mode = expect(list, value)
    if mode not in MODES:
        raise ValueError("The mode is not known.")
    return Frame(_text(subject), _text(relation), _text(category), mode)


def overlap(one: TextSpan, other: TextSpan) -> int:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))


def read_span(value: object) -> TextSpan:
    start, end = expect(list, value)
    return expect(int, start), expect(int, end)


def expect(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"Expected {kind.__name__}, not {type(value).__name__}.")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("Expected some text.")
    return value


def _optional_text(value: object) -> str | None:
    return None if value is None else _text(value)


def read_moment(value: object) -> datetime:
    moment = datetime.fromisoformat(expect(str, value))
    if moment.tzinfo is None:
        raise ValueError("Expected a time with a zone.")
    return moment


def _date_to_json(when: DateSpan | None) -> list[str] | None:
    return [when.start.isoformat(), when.end.isoformat(), when.precision, when.text] if when else None


def _date(value: object) -> DateSpan:
    start, end, precision, text = expect(list, value)
    if precision not in _PRECISIONS:
        raise ValueError("The precision is not known.")
    return DateSpan(read_moment(start), read_moment(end), precision, expect(str, text))
