"""The secrets that flows refer to by name. They come from the environment, and are never stored."""

import os

from erstwhile._errors import InvalidInput

# Only these variables can be named, so a flow can't send the rest of the environment anywhere.
_PREFIX = "ERSTWHILE_CREDENTIAL_"


def names() -> list[str]:
    return sorted(name.removeprefix(_PREFIX).lower() for name in os.environ if name.startswith(_PREFIX))


def secret(name: str | None) -> str | None:
    if name is None:
        return None
    if not (value := os.environ.get(_PREFIX + name.upper(), "").strip()):
        raise InvalidInput(f"The credential {name!r} is not set. Set {_PREFIX}{name.upper()}, and start again.")
    return value
