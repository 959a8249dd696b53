"""Reading JSON within limits, and checking it against a model."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from erstwhile._errors import InvalidInput, TooLarge
from erstwhile._inputs.checks import MAX_NESTING

Model = TypeVar("Model", bound=BaseModel)

MAX_CONTAINERS = 200_000
_IN_THE_QUERY = (["body", "user"], ["body", "space"], ["body", "flow"], ["body", "namespace"])


class Body(BaseModel):
    """A field with a mistyped name is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def parse_json(raw: bytes | str, what: str = "The body") -> Any:
    too_deep = InvalidInput(f"{what} is nested more than {MAX_NESTING} deep. Flatten it.")
    try:
        value = json.loads(raw, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        reason = f"{error.msg} at character {error.pos}" if isinstance(error, json.JSONDecodeError) else "bad value"
        raise InvalidInput(f"{what} is not valid JSON in UTF-8 ({reason}).") from None
    level, seen = [value], 0
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, list | dict)]
        if not containers:
            return value
        if (seen := seen + len(containers)) > MAX_CONTAINERS:
            raise TooLarge(f"{what} holds more than {MAX_CONTAINERS:,} lists and objects. Send less at a time.")
        level = [item for found in containers for item in (found.values() if isinstance(found, dict) else found)]
    raise too_deep


def validated(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not finite")
    return number


def invalid(problems: Iterable[Mapping[str, Any]]) -> InvalidInput:
    """Pydantic's complaints as sentences, without the values."""
    sentences = []
    for problem in list(problems)[:3]:
        place = [str(part)[:60] for part in problem["loc"]]
        where = ".".join(place[1:] if len(place) > 1 and place[0] in ("body", "query", "header") else place)
        what = {"missing": "It is missing", "extra_forbidden": "There is no such field"}.get(problem["type"])
        if place == ["body"] and problem["type"] == "missing":
            return InvalidInput("The body is missing. Send a JSON object; /docs lists its fields.")
        if place in _IN_THE_QUERY and problem["type"] == "extra_forbidden":
            what = f"It goes in the query, as in ?{where}=NAME"
        said = (what or problem["msg"]).removeprefix("Value error, ").rstrip(".")
        sentences.append(f"{where}: {said}." if where else f"{said}.")
    return InvalidInput(" ".join(sentences))
