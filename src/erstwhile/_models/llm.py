"""Turns what a user gives as `llm=` into an LLM."""

import copy
import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._models.llm_openai import OpenAIChat
from erstwhile._models.llm_wire import asking_for
from erstwhile._ports import LLM
from erstwhile._tracing import span
from erstwhile._types import ChatMessage, Completion

__all__ = ["LLMSpec", "OpenAIChat", "llm_from_environment", "make_llm", "name_of"]

LLMFunction: TypeAlias = Callable[[list[ChatMessage]], str | Completion | Iterable[str]]
LLMSpec: TypeAlias = LLM | LLMFunction | str | None


def make_llm(spec: LLMSpec) -> LLM | None:
    """An LLM as it is, a client for a URL, or a function from chat messages to the reply or its pieces.

    A URL takes its model and key from the environment, unless ERSTWHILE_LLM_URL says that they are another server's.
    """
    if spec is None:
        return None
    if isinstance(spec, str):
        if _setting("URL") not in (None, spec.strip().rstrip("/")):
            return OpenAIChat(spec, None)
        return OpenAIChat(spec, _setting("MODEL"), api_key=_setting("KEY"))
    if not isinstance(spec, type):
        if isinstance(spec, LLM):
            return spec
        if inspect.iscoroutinefunction(spec) or inspect.isasyncgenfunction(spec):
            raise InvalidInput("llm can't be an async function, since it is called from threads. Give a plain one.")
        if callable(spec):
            return _FunctionLLM(spec)
    raise InvalidInput(
        f"llm must be a URL, an OpenAIChat, or a function from chat messages to text, not {type(spec).__name__}."
    )


def llm_from_environment() -> LLM | None:
    """The model that ERSTWHILE_LLM_URL, ERSTWHILE_LLM_MODEL and ERSTWHILE_LLM_KEY name. None without the URL."""
    try:
        return make_llm(_setting("URL"))
    except InvalidInput as error:
        raise InvalidInput(f"ERSTWHILE_LLM_URL or ERSTWHILE_LLM_KEY can't be used. {error}") from None


def name_of(llm: LLM) -> str:
    """The same in every process. The repr of an application's own class may hold an address, or change."""
    if isinstance(llm, OpenAIChat | _FunctionLLM):
        return repr(llm)
    model = getattr(llm, "model", None)
    return f"{type(llm).__qualname__}({model if isinstance(model, str) else ''})"


def _setting(name: str) -> str | None:
    value = os.environ.get(f"ERSTWHILE_LLM_{name}", "").strip()
    return (value.rstrip("/") if name == "URL" else value) or None


class _FunctionLLM:
    """A function has no way to take `max_tokens`, and is told of a schema in the system prompt."""

    def __init__(self, function: LLMFunction) -> None:
        self._function = function

    def __repr__(self) -> str:
        return f"<LLM function {getattr(self._function, '__name__', type(self._function).__name__)}>"

    def complete(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, schema: Mapping[str, Any] | None = None
    ) -> Completion:
        *_, whole = self.stream(messages if schema is None else asking_for(schema, messages))
        assert isinstance(whole, Completion)
        return whole

    def stream(self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None) -> Iterator[str | Completion]:
        try:
            with span("model_call", leaf=True):
                yield from _pieces(self._function(copy.deepcopy(list(messages))))
        except ModelError:
            raise
        except Exception as error:
            # Only the type is named, since the text may hold a key or the prompt. The cause has the rest.
            kind = ModelUnavailable if isinstance(error, ConnectionError | TimeoutError) else ModelError
            raise kind(f"The LLM function raised {type(error).__name__}.") from error


def _pieces(result: object) -> Iterator[str | Completion]:
    if isinstance(result, str | Completion):
        whole = Completion(result) if isinstance(result, str) else result
        if whole.text:
            yield whole.text
        yield whole
        return
    if not isinstance(result, Iterable) or isinstance(result, Mapping | bytes):
        raise ModelError(f"The LLM function must return text or an iterator of text, not {type(result).__name__}.")
    pieces = []
    for piece in result:
        if not isinstance(piece, str):
            raise ModelError(f"The LLM function must yield text, not {type(piece).__name__}.")
        if piece:
            pieces.append(piece)
            yield piece
    yield Completion("".join(pieces))
