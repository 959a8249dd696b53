"""What the stores on a network share: deadlines, the wording of their errors, and the check for `doctor`."""

import random
import time
from abc import abstractmethod
from collections.abc import Iterator

from erstwhile._errors import Conflict, OutcomeUnknown, StoreError, Unavailable
from erstwhile._ports import Store
from erstwhile._types import Finding
from erstwhile.stores._urls import Address

_PROBE = "connection-check"
_jitter = random.SystemRandom()  # Processes that seed `random` alike must not retry in step.


class RemoteStore(Store):
    _address: Address

    def __repr__(self) -> str:
        return str(self._address)

    def check(self) -> list[Finding]:
        """Try each kind of call without leaving a row, then look at the server's settings."""
        try:
            self.commit(_PROBE, {"probe": None}, expect=None)
            self.scan(_PROBE, "", "~", limit=1)
            start = time.monotonic()
            self.get(_PROBE, ["probe"])
            took = (time.monotonic() - start) * 1000
        except StoreError as error:
            return [Finding("failure", "connection", str(error))]
        findings = [Finding("ok", "connection", f"{self}, prefix {self._address.prefix}; a read took {took:.1f} ms")]
        try:
            findings.extend(self._settings())
        except StoreError as error:
            findings.append(Finding("warning", "settings", f"The server's settings could not be read. {error}"))
        return findings

    @abstractmethod
    def _settings(self) -> Iterator[Finding]:
        """Whether the server is set up in a way that could lose data."""


class Deadline:
    """The time that one call may take, with growing pauses between its attempts."""

    def __init__(self, seconds: float) -> None:
        self._start = time.monotonic()
        self._seconds = seconds
        self._pause = 0.004

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    def pause(self) -> bool:
        """Wait before another attempt. False when there is no time for one."""
        pause = _jitter.uniform(self._pause / 4, self._pause)
        if 2 * pause >= self.left:
            return False
        time.sleep(pause)
        self._pause = min(self._pause * 2, 0.1)
        return True


def as_text(value: bytes) -> str | None:
    """The value as text that any database's console can show, or None if it is binary."""
    try:
        return None if b"\0" in value else value.decode()
    except UnicodeDecodeError:
        return None


def conflict() -> Conflict:
    return Conflict("Another writer changed this memory first.")


def unavailable(address: Address, error: object) -> Unavailable:
    return Unavailable(
        f"{address} can't be reached or is too busy ({address.clean(error)}). "
        "Check the address and that the server is running, then try again."
    )


def outcome_unknown(address: Address, error: object) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"{address} did not acknowledge a write ({address.clean(error)}), so it may or may not be stored. "
        "Sending it again with the same id is safe."
    )


def refused(address: Address, error: object, remedy: str = "") -> StoreError:
    return StoreError(f"{address} refused the call ({address.clean(error)}). {remedy}".rstrip())
