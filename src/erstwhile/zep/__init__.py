"""Zep as a remote memory for a session's history and context. It is not a store: no other feature runs on it."""

from typing import TYPE_CHECKING, Any

from erstwhile._errors import MissingExtra
from erstwhile.zep._interface import ZepMemory

if TYPE_CHECKING:
    from erstwhile.zep._cloud import ZepCloud
    from erstwhile.zep._server import ZepServer

__all__ = ["ZepCloud", "ZepMemory", "ZepServer"]


def __getattr__(name: str) -> Any:
    if name == "ZepServer":
        from erstwhile.zep._server import ZepServer

        return ZepServer
    if name == "ZepCloud":
        try:
            from erstwhile.zep._cloud import ZepCloud
        except ImportError as error:
            raise MissingExtra.named("zep", "Zep Cloud") from error
        return ZepCloud
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
