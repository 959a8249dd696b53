"""What one message says, as it is stored. Facts are folded from statements, and never stored themselves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final, Literal, TypeAlias

from erstwhile._types import DateSpan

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
_RECORD_BYTES: Final = 180_000
_ALWAYS_FIT: Final = 4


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
        data = {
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
        return always | {name: value for name, value in data.items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Statement":
        said_at, when = data.get("said_at"), data.get("when")
        return cls(
            text=data["text"],
            subject=data["subject"],
            category=data["category"],
            mode=data["mode"],
            relation=data.get("relation"),
            value=data.get("value"),
            importance=data["importance"],
            quote=data.get("quote", data["text"]),
            speaker=data.get("speaker"),
            said_at=datetime.fromisoformat(said_at) if said_at else None,
            when=DateSpan(datetime.fromisoformat(when[0]), datetime.fromisoformat(when[1]), *when[2:])
            if when
            else None,
            one_valued=data.get("one_valued", False),
            metadata=data.get("metadata", {}),
            fact_id=data.get("fact_id"),
        )


def storable(statements: Sequence[Statement]) -> list[dict[str, Any]]:
    """One message's statements as JSON: as many of the first as fit in a record."""
    found = [said.to_json() for said in statements[:MAX_STATEMENTS]]
    while len(found) > _ALWAYS_FIT and len(json.dumps(found)) > _RECORD_BYTES:
        found.pop()
    return found
