"""What the manual lets a program rely on. To accept what was added: python -m tests.release.surface

Each line is a name and its parts: parameters, flags or fields. A part that must be given ends in "!".
"""

import inspect
import pkgutil
import re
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


def python_parts(manual):
    shown = set(re.findall(r"\w+", manual))
    for module in public_modules():
        for name in getattr(module, "__all__", ()):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if not inspect.isclass(value):
                yield path, _parameters(value)
            elif issubclass(value, BaseException):
                yield path, [base.__name__ for base in value.__mro__[1:-1]]
            else:
                members = {member for member in _members(value) if member in shown or member in _SPECIAL}
                yield path, members
                yield from (
                    (f"{path}.{m}()", _parameters(found))
                    for m in members
                    if inspect.isroutine(found := getattr(value, m, None))
                )
                if re.search(rf"\b{name}\(", manual) and not getattr(value, "_is_protocol", False):
                    yield f"{path}()", _parameters(value.__init__)


def _members(cls):
    own = [vars(base) for base in cls.__mro__ if base.__module__.startswith("erstwhile")]
    names = {name for names in own for name in (*names, *names.get("__annotations__", ()))}
    return {name for name in names if name in _SPECIAL or not name.startswith(("_", "test_", "model_"))}


def _parameters(function):
    given = inspect.signature(function).parameters.values() if callable(function) else ()
    for place, parameter in enumerate(each for each in given if each.name != "self"):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield "*" if parameter.kind == parameter.VAR_POSITIONAL else "**"
            continue
        default = re.sub(r" at 0x\w+|\s", "", repr(parameter.default))
        position = "" if parameter.kind == parameter.KEYWORD_ONLY else f"{place}:"
        yield position + parameter.name + ("!" if parameter.default is parameter.empty else f"={default}")


def command_parts(command=main, path="erstwhile"):
    def words(given):
        names = [f"<{given.name}>"] if isinstance(given, click.Argument) else [*given.opts, *given.secondary_opts]
        return [name + "!" * given.required for name in names]

    yield f"$ {path}", [word for given in command.params for word in words(given)]
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_parts(command.get_command(context, name), f"{path} {name}")


def route_parts():
    """By the fields that are sent and answered. What the document calls its schemas is no promise."""
    with erstwhile.Memory("memory://", embedder=None, llm=None) as memory:
        described = create_app(memory).openapi()

    def fields(schema, prefix, sent, depth=3):
        schema = described["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        for inner in filter(None, [*schema.get("anyOf", ()), schema.get("items")]):
            yield from fields(inner, prefix, sent, depth)
        for name, inner in schema.get("properties", {}).items() if depth else ():
            yield prefix + name + "!" * (sent and name in schema.get("required", ()))
            yield from fields(inner, f"{prefix}{name}.", False, depth - 1)

    def json_in(body):
        return body.get("content", {}).get("application/json", {}).get("schema", {})

    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            route, parameters = f"{method.upper()} {path}", operation.get("parameters", ())
            named = [f"?{one['name']}{'!' * one.get('required', False)}" for one in parameters if one["in"] != "path"]
            yield route, [*named, *fields(json_in(operation.get("requestBody", {})), "", True)]
            answers = (answer for status, answer in operation["responses"].items() if status.startswith("2"))
            yield f"{route} answers", [name for answer in answers for name in fields(json_in(answer), "", False, 2)]


def current():
    root = PINNED.parents[2]
    manual = "".join(page.read_text(encoding="utf-8") for page in (root / "README.md", *root.glob("docs/*.md")))
    return {name: set(parts) for name, parts in (*python_parts(manual), *command_parts(), *route_parts())}


def pinned():
    pairs = (line.partition(" :") for line in PINNED.read_text(encoding="utf-8").splitlines())
    return {name: set(parts.split()) for name, _, parts in pairs}


def broken(promised, offered):
    """What is gone, and what must now be given that need not have been."""
    for name, parts in promised.items():
        if name not in offered:
            yield f"{name} is gone"
            continue
        optional = {part.partition("=")[0] + "!" for part in offered[name]}
        yield from (f"{name} has lost {part}" for part in sorted(parts - offered[name] - optional))
        yield from (f"{name} now needs {part}" for part in sorted(offered[name] - parts) if part.endswith("!"))


if __name__ == "__main__":
    offered = current()
    if breaks := list(broken(pinned(), offered)):
        raise SystemExit("\n".join(["Nothing was accepted, because:", *breaks]))
    lines = (" ".join([name, ":", *sorted(parts)]) + "\n" for name, parts in sorted(offered.items()))
    PINNED.write_text("".join(lines), encoding="utf-8")
