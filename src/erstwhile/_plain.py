"""Our values as plain JSON data, the same for the command line and the server."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any


def plain(value: object) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, timedelta) else value


def dumps(value: object) -> str:
    """ASCII, so that a lone surrogate survives."""
    return json.dumps(value, separators=(",", ":"), default=_one_level)


def _one_level(value: Any) -> Any:
    """As `plain`, but it leaves the walk to the encoder, which is several times as fast."""
    if is_dataclass(kind := type(value)):
        return {name: getattr(value, name) for name in _field_names(kind)}
    return dict(value) if isinstance(value, Mapping) else plain(value)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))
