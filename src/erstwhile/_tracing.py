"""OpenTelemetry spans, through its API alone. They hold names of ours and numbers, never text or ids."""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

C = TypeVar("C", bound=type)
P = ParamSpec("P")
T = TypeVar("T")


def span(name: str, attributes: Mapping[str, int] | None = None, *, leaf: bool = False) -> AbstractContextManager[Any]:
    """A `leaf` is no parent of other spans, so a generator may yield inside it, and go on in another thread."""
    # Whoever has set up an exporter has imported the API. Everyone else is spared that import.
    if "opentelemetry.trace" not in sys.modules:
        return nullcontext()
    return _recorded(f"erstwhile.{name}", leaf=leaf, attributes=attributes)


def spanned(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Puts a span around a function."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            with span(name):
                return function(*args, **kwargs)

        return call

    return decorate


def traced(*, but: Collection[str] = ()) -> Callable[[C], C]:
    """Puts a span around each public method of a class."""

    def decorate(cls: C) -> C:
        for name, method in inspect.getmembers(cls, inspect.isfunction):
            if not name.startswith("_") and name not in but:
                setattr(cls, name, spanned(method.__qualname__)(method))
        return cls

    return decorate


@contextmanager
def request_span(method: str, headers: Mapping[str, str]) -> Iterator[Callable[[str, int], None]]:
    """It goes on with the client's trace. Yields a function that takes the route's pattern and the status."""
    from opentelemetry import propagate, trace

    is_inside_another = trace.get_current_span().get_span_context().is_valid
    parent = None if is_inside_another else propagate.extract(headers)
    with _recorded(method, context=parent, kind=trace.SpanKind.SERVER) as started:

        def describe(route: str, status: int) -> None:
            started.update_name(f"{method} {route}")
            started.set_attributes(
                {"http.request.method": method, "http.route": route, "http.response.status_code": status}
            )
            if status >= 500:
                started.set_status(trace.StatusCode.ERROR)

        yield describe


@contextmanager
def _recorded(name: str, *, leaf: bool = False, **options: Any) -> Iterator["Span"]:
    """Of an error it records only the class, since its words may quote a message or an id."""
    from opentelemetry import trace

    started = _tracer().start_span(name, **options)
    try:
        with nullcontext() if leaf else trace.use_span(started, record_exception=False, set_status_on_exception=False):
            yield started
    except Exception as error:
        started.set_attribute("error.type", type(error).__name__)
        started.set_status(trace.StatusCode.ERROR)
        raise
    finally:
        started.end()


@cache
def _tracer() -> "Tracer":
    """One that is made before the owner's provider is set passes its spans on from then."""
    from opentelemetry import trace

    return trace.get_tracer("erstwhile")
