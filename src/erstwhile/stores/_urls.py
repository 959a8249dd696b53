"""Store URLs: the options that all stores share, and keeping secrets out of messages."""

import math
import re
from dataclasses import dataclass, field
from typing import Final
from urllib.parse import unquote

from erstwhile._errors import InvalidInput

DEFAULT_PREFIX: Final = "erstwhile"
DEFAULT_TIMEOUT: Final = 10.0

_SECRET_OPTION = re.compile(r"([?&;][\w.-]{0,40}(?:password|passwd|pwd|token|secret|key|properties)=)([^&]*)", re.I)
_PREFIX = re.compile(r"[a-z][a-z0-9_]{0,39}")


def redact(url: object) -> str:
    """A store's URL or path as text, with any password or token replaced by `***`."""
    scheme, separator, rest = str(url).partition("://")
    if not separator or scheme == "sqlite":
        return str(url)
    # Not parsed as a URL, because the ones that reach a message are often malformed.
    credentials, at, address = _SECRET_OPTION.sub(r"\1***", rest).rpartition("@")
    user, colon, _ = credentials.partition(":")
    shown = (f"{user}:***@" if colon else "***@") if at else ""
    return f"{scheme}://{shown}{address}"


def _secrets(url: str) -> list[str]:
    rest = url.partition("://")[2]
    found = [match[2] for match in _SECRET_OPTION.finditer(rest)]
    user, colon, password = _SECRET_OPTION.sub("", rest).rpartition("@")[0].partition(":")
    if colon or url.startswith("upstash"):
        found.append(password if colon else user)
    # A driver that trips over an unescaped character quotes a piece of the password, not all of it.
    pieces = [piece for secret in found for piece in re.split(r"[@:/?#&=\[\]\s]", secret) if len(piece) > 1]
    return sorted({form for text in found + pieces for form in (text, unquote(text)) if form}, key=len, reverse=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """Where a store is. `url` is what its driver takes, and is empty when the caller gave a client."""

    product: str
    url: str = field(repr=False)
    prefix: str
    timeout: float

    @classmethod
    def of(cls, product: str, target: object, prefix: str | None, timeout: float | None) -> "Address":
        """Take `prefix` and `timeout` out of a URL. Arguments win over the URL's options."""
        url = target if isinstance(target, str) else ""
        base, _, query = url.partition("?")
        options = [option for option in query.split("&") if option]
        ours = {name: value for name, _, value in (option.partition("=") for option in options)}
        kept = "&".join(option for option in options if option.partition("=")[0] not in ("prefix", "timeout"))
        return cls(
            product=product,
            url=f"{base}?{kept}" if kept else base,
            prefix=_checked_prefix(ours.get("prefix", DEFAULT_PREFIX) if prefix is None else prefix),
            timeout=_checked_timeout(ours.get("timeout", DEFAULT_TIMEOUT) if timeout is None else timeout),
        )

    def __str__(self) -> str:
        return f"{self.product} at {redact(self.url).partition('?')[0]}" if self.url else self.product

    def clean(self, error: object) -> str:
        """A driver's complaint on one line, without this URL's secrets."""
        text = " ".join(str(error).split()) or type(error).__name__
        for secret in _secrets(self.url):
            # A very short password would match inside ordinary words.
            pattern = re.escape(secret) if len(secret) > 5 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
            text = re.sub(pattern, "***", text)
        return text[:400].rstrip(".")

    def cause(self, error: BaseException) -> BaseException | None:
        """The error to chain, unless it or its own causes would show a secret in a traceback."""
        secrets = _secrets(self.url)
        link: BaseException | None = error
        for _ in range(10):
            if link is None:
                break
            if any(secret in str(link) for secret in secrets):
                return None
            link = link.__cause__ or link.__context__
        return error


def _checked_prefix(prefix: object) -> str:
    if not isinstance(prefix, str) or not _PREFIX.fullmatch(prefix):
        raise InvalidInput("A store's prefix is a lower-case letter, then up to 39 more, digits or underscores.")
    return prefix


def _checked_timeout(timeout: str | float) -> float:
    try:
        seconds = float(timeout)
    except (TypeError, ValueError):
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise InvalidInput("A store's timeout is a number of seconds above 0, and at most 86400.")
    return seconds
