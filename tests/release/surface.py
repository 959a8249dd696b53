"""Everything that a user's program can rely on, a line each. To accept an addition: python -m tests.release.surface"""

import dataclasses
import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import click

import erstwhile
from erstwhile._cli import main
from erstwhile.server import create_app

PINNED = Path(__file__).with_name("surface.txt")
_SPECIAL = {"__call__", "__enter__", "__aenter__", "__iter__", "__aiter__", "__getitem__", "__len__", "__add__"}


def public_modules(package=erstwhile):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(import_module(f"{package.__name__}.{found.name}"))


def python_lines():
    seen = {}
    for module in public_modules():
        for name in sorted(getattr(module, "__all__", ())):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if (first := seen.setdefault(id(value), path)) != path:
                yield f"{path} = {first}"
            elif inspect.isclass(value):
                yield from _class_lines(path, value)
            else:
                yield path + (_signature(value) if callable(value) else "")


def _class_lines(path, cls):
    if issubclass(cls, BaseException):
        yield f"{path} < {', '.join(base.__name__ for base in cls.__bases__)}"
        return
    own = [vars(base) for base in cls.__mro__ if base.__module__.startswith("erstwhile")]
    made_here = not getattr(cls, "_is_protocol", False) and any("__init__" in names for names in own)
    yield path + (_signature(cls.__init__) if made_here else "")
    fields = {field.name for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
    for name in sorted({name for names in own for name in (*names, *names.get("__annotations__", ()))} - fields):
        if name in _SPECIAL or not name.startswith(("_", "test_", "model_")):
            member = getattr(cls, name, None)
            yield f"{path}.{name}" + (_signature(member) if inspect.isroutine(member) else "")


def _signature(function):
    """Without annotations, which Python's versions print differently and no running program depends on."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_plain(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def _plain(default):
    return ... if " at 0x" in repr(default) else default


def command_lines(command=main, path="erstwhile"):
    words = [
        f"<{given.name}>" if isinstance(given, click.Argument) else "|".join([*given.opts, *given.secondary_opts])
        for given in command.params
    ]
    yield " ".join(["$", path, *words])
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in sorted(command.list_commands(context)):
            yield from command_lines(command.get_command(context, name), f"{path} {name}")


def route_lines():
    with erstwhile.Memory("memory://", embedder=None, llm=None) as memory:
        described = create_app(memory).openapi()
    for path, methods in sorted(described["paths"].items()):
        for method, operation in sorted(methods.items()):
            given = sorted(given["name"] for given in operation.get("parameters", ()) if given["in"] != "path")
            yield " ".join([method.upper(), path, *given])
    for name, schema in sorted(described["components"]["schemas"].items()):
        required = schema.get("required", ())
        fields = [field + ("" if field in required else "?") for field in sorted(schema.get("properties", ()))]
        yield f"{name} {{{', '.join(fields)}}}"


def lines():
    return [*python_lines(), *command_lines(), *route_lines()]


if __name__ == "__main__":
    PINNED.write_text("\n".join(lines()) + "\n")
