"""Mem0's scopes and filter language."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks

SCOPES = ("user_id", "agent_id", "run_id")
Test = Callable[[Mapping[str, Any]], bool]

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": lambda held, wanted: held == wanted or (isinstance(held, list) and wanted in held),
    "ne": lambda held, wanted: not _OPERATORS["eq"](held, wanted),
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "in": lambda held, wanted: any(_OPERATORS["eq"](held, one) for one in wanted),
    "nin": lambda held, wanted: not _OPERATORS["in"](held, wanted),
    "contains": operator.contains,
    "icontains": lambda held, wanted: held is not None and str(wanted).casefold() in str(held).casefold(),
}
_RANGES = ("gt", "gte", "lt", "lte")
_JOINS: dict[str, Callable[[Any], bool]] = {"AND": all, "OR": any, "NOT": lambda results: not any(results)}


def scope_of(given: Mapping[str, Any]) -> dict[str, str]:
    """The ids that are set, checked as Mem0 checks them."""
    scope = {name: str(given[name]).strip() for name in SCOPES if given.get(name) is not None}
    for name, id in scope.items():
        if isinstance(given[name], dict | list):
            raise InvalidInput(f"Invalid {name}: give one id. Make a call for each.")
        if not id:
            raise InvalidInput(f"Invalid {name}: cannot be empty or whitespace-only. Provide a valid identifier.")
        if any(character.isspace() for character in id):
            raise InvalidInput(f"Invalid {name}: cannot contain whitespace. Provide a valid identifier without spaces.")
    return scope


def read_filters(filters: object, ids: Mapping[str, Any]) -> tuple[dict[str, str], Test]:
    """The scope that every match lies in, and the test of an item. `ids` are those given as arguments."""
    given = checks.json_object("filters", {} if filters is None else filters)
    named = scope_of(ids)
    scope = scope_of(given) | named
    test = _all_of({name: value for name, value in given.items() if name not in SCOPES})
    for condition in given.get("AND", ()):
        scope = scope_of({name: id for name, id in condition.items() if isinstance(id, str) and id != "*"}) | scope
    if not scope:
        raise InvalidInput(
            "filters must contain at least one of: user_id, agent_id, run_id. Example: filters={'user_id': 'u1'}"
        )
    if differing := [name for name, id in scope_of(given).items() if named.get(name, id) != id]:
        raise InvalidInput(f"{differing[0]} is given twice, with different values. Keep one.")
    in_scope = _all_of(scope)

    def matches(item: Mapping[str, Any]) -> bool:
        fields = {**(item["metadata"] or {}), **item, "data": item["memory"]}
        return in_scope(fields) and test(fields)

    return {name: id for name, id in scope.items() if id != "*"}, matches


def _all_of(conditions: object) -> Test:
    if not isinstance(conditions, dict):
        raise checks.wrong("A condition", conditions, 'a dict such as {"category": "food"}')
    tests = [_joined(key, value) if key in _JOINS else _on_field(key, value) for key, value in conditions.items()]
    return lambda fields: all(test(fields) for test in tests)


def _joined(join: str, conditions: object) -> Test:
    if not isinstance(conditions, list) or not (conditions or join == "AND"):
        raise InvalidInput(f"{join} operator requires a non-empty list of conditions")
    tests = [_all_of(condition) for condition in conditions]
    return lambda fields: _JOINS[join](test(fields) for test in tests)


def _on_field(key: str, condition: object) -> Test:
    if condition == "*":
        return lambda fields: fields.get(key) is not None
    wanted = condition if isinstance(condition, dict) else {"in" if isinstance(condition, list) else "eq": condition}
    for name, value in wanted.items():
        if name not in _OPERATORS:
            raise InvalidInput(f"Unsupported metadata filter operator: {name}. Use one of: {', '.join(_OPERATORS)}.")
        if name in ("in", "nin") and not isinstance(value, list):
            raise checks.wrong(f"The value of {name!r}", value, "a list")
    return lambda fields: all(_holds(name, fields.get(key), value) for name, value in wanted.items())


def _holds(name: str, held: object, wanted: object) -> bool:
    if name in _RANGES and isinstance(held, str) and isinstance(wanted, str):
        with suppress(ValueError):
            held, wanted = _moment(held), _moment(wanted)
    try:
        return _OPERATORS[name](held, wanted)
    except TypeError:  # The field is missing, or of another type.
        return False


def _moment(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
