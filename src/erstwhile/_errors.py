"""The one exception tree. Every message names the cause and, where there is one, the remedy."""


class ErstwhileError(Exception):
    """The base of every error that Erstwhile raises."""


class InvalidInput(ErstwhileError, ValueError):
    """An argument or a file can't be used. Nothing was stored."""


class TooLarge(InvalidInput):
    """A request or a file is past a limit."""


class InUse(ErstwhileError):
    """Something else still needs the thing."""


class NotFound(ErstwhileError, LookupError):
    """The thing that the call names does not exist."""


class NotAllowed(ErstwhileError):
    """The user is no member of the space, or a member may not do this. Nothing was changed."""


class AlreadyExists(ErstwhileError):
    """The id belongs to something with other content."""


class VersionMismatch(ErstwhileError):
    """Someone else changed the thing since the caller read it."""


class Stale(ErstwhileError):
    """Something was erased while a result was being made from it, so the result was not stored."""


class MissingExtra(ErstwhileError, ImportError):
    """The feature needs a package that is not installed."""

    @classmethod
    def named(cls, extra: str, feature: str) -> "MissingExtra":
        return cls(f'{feature} needs the "{extra}" extra. In a clone of Erstwhile, run: pip install ".[{extra}]"')


class ModelError(ErstwhileError):
    """An embedding model or an LLM failed, or gave a reply that can't be used."""


class ModelUnavailable(ModelError):
    """The model can't be reached, is overloaded or refuses the key. The fault is not in what it was asked."""


class UsageCapReached(ModelError):
    """The user has used up the LLM tokens that the owner allows."""


class StoreError(ErstwhileError):
    """The store refused the call, and trying again will not help until the cause is mended."""


class Damaged(StoreError):
    """Stored data can't be read, or comes from a newer release. It was left untouched."""


class Conflict(StoreError):
    """A commit was not applied, because another writer came first."""


class Unavailable(StoreError):
    """The store can't be reached or is too busy. The call changed nothing and may be tried again."""


class OutcomeUnknown(Unavailable):
    """A commit was sent but not acknowledged, so it may or may not have been applied."""
