"""What one message says. Facts are folded from statements, and never stored themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final, Literal, TypeAlias, TypeVar, get_args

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
cancelled  Calls off a plan.
"""


MAX_STATEMENTS: Final = 40
MAX_TEXT_CHARS: Final = 300
MAX_QUOTE_CHARS: Final = 400
UNREAD: Final = 0.2
"""The importance of a sentence that is about its speaker, but that no rule could read."""
SILENT: Final = ("dropped", "cancelled")
"""The modes that only end something, and are never shown."""
_MODES: Final = get_args(Mode)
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
    """Set for an application's own category. The built-in relations know this of themselves."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    fact_id: str | None = None
    """Set on a correction, which keeps the id of the fact that it corrects."""

    def to_json(self) -> dict[str, Any]:
        when = self.when
        optional = {
            "relation": self.relation,
            "value": self.value,
            "quote": self.quote if self.quote != self.text else None,
            "speaker": self.speaker,
            "said_at": self.said_at and self.said_at.isoformat(),
            "when": when and [when.start.isoformat(), when.end.isoformat(), when.precision, when.text],
            "one_valued": self.one_valued,
            "metadata": dict(self.metadata),
            "fact_id": self.fact_id,
        }
        always = {name: getattr(self, name) for name in ("text", "subject", "category", "mode", "importance")}
        return always | {name: value for name, value in optional.items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Statement":
        """Raises KeyError or ValueError for what `to_json` could not have given."""
        importance, text = data["importance"], _text(data["text"])
        if data["mode"] not in _MODES or not isinstance(importance, int | float) or not 0 <= importance <= 1:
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
            when=_span(data["when"]) if "when" in data else None,
            one_valued=expect(bool, data.get("one_valued", False)),
            metadata=expect(dict, data.get("metadata", {})),
            fact_id=_optional_text(data.get("fact_id")),
        )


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


def _span(value: object) -> DateSpan:
    start, end, precision, text = expect(list, value)
    if precision not in _PRECISIONS:
        raise ValueError("The precision is not known.")
    return DateSpan(read_moment(start), read_moment(end), precision, expect(str, text))
