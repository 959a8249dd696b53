"""What the commands share: their options, opening the memory, and printing."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial, wraps
from typing import Any

import click
from click.core import ParameterSource
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from erstwhile._inputs import checks
from erstwhile._memory import Memory
from erstwhile._ops import background
from erstwhile._plain import plain
from erstwhile._runtime import runtime_of
from erstwhile._space import as_user
from erstwhile._types import WorkReport
from erstwhile._user import User

Command = Callable[..., Any]

INTERRUPTED = 130

# Stored text must not be able to move the cursor, or fail to encode.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MAKE_A_STORE = (
    "add",
    "import",
    "chat",
    "converse",
    "blocks",
    "serve",
    "mcp",
    "worker",
    "keys",
    "flows",
    "doctor",
    "spaces",
)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}

store_option = click.option(
    "--store", metavar="PATH|URL", help="The store. Default: $ERSTWHILE_STORE, else a file in your data folder."
)
user_option = click.option(
    "--user", "-u", default="default", envvar="ERSTWHILE_USER", show_default=True, help="Whose memory."
)
embedder_option = click.option(
    "--embedder", default="default", metavar="none|FOLDER|URL", help="Default: all-MiniLM-L6-v2."
)
tokenizer_option = click.option(
    "--tokenizer", metavar="FILE", help="A tokenizer.json. Default: $ERSTWHILE_TOKENIZER, or an estimate."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_memory(command: Command) -> Command:
    """Adds --store, --namespace, --embedder and --tokenizer, and passes the open Memory as the first argument."""

    @store_option
    @click.option(
        "--namespace", default="default", envvar="ERSTWHILE_NAMESPACE", help="The application, flow or agent."
    )
    @embedder_option
    @tokenizer_option
    @wraps(command)
    def opened(*, store: str | None, namespace: str, embedder: str, tokenizer: str | None, **options: Any) -> Any:
        is_mistyped = store is not None and _is_new_file(store) and _expects_a_store()
        with Memory(store, namespace=namespace, embedder=embedder, token_counter=tokenizer) as memory:
            if is_mistyped:
                say(f"Warning: There was no store at {store}, so this is a new, empty one. Check the path.", err=True)
            return command(memory, **options)

    return opened


def _note_space(ctx: click.Context, _: click.Parameter, name: str | None) -> None:
    ctx.meta["space"] = name


space_option = click.option(
    "--space",
    metavar="NAME",
    expose_value=False,
    callback=_note_space,
    help="This space's memory in place of a user's own: as the member --user, or else as the application.",
)
spaces_option = click.option(
    "--spaces",
    metavar="NAMES",
    callback=lambda _, __, names: names if names is None else [name for name in names.split(",") if name],
    help='Read only these of the user\'s spaces, with commas between. "" is none. Default: all.',
)


def chosen_space() -> str | None:
    name: str | None = click.get_current_context().meta.get("space")
    return name


def whose(memory: Memory, user: str | None) -> User:
    """The user, or the space of `space_option`."""
    if (space := chosen_space()) is None:
        return memory.user(checks.name("--user", user))
    is_named = click.get_current_context().get_parameter_source("user") is not ParameterSource.DEFAULT
    return as_user(memory.space(space, member=user if is_named else None))


def called(user: str | None) -> str:
    return f"the user {user}" if (space := chosen_space()) is None else f"the space {space}"


def _expects_a_store() -> bool:
    return click.get_current_context().find_root().invoked_subcommand not in _MAKE_A_STORE


def _is_new_file(store: str) -> bool:
    return "://" not in store and store != ":memory:" and not os.path.lexists(os.path.expanduser(store))  # noqa: PTH111


def time(value: str) -> datetime:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is no time. Write it like 2024-02-19 or 2024-02-19T12:00+01:00.") from None


def duration(value: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,7}(?:\.\d+)?)([smhdw])", value)):
        raise click.BadParameter(f"{value!r} is no duration. Write it like 90s, 30m, 12h, 7d or 4w.")
    return timedelta(seconds=float(found[1]) * _UNIT_SECONDS[found[2]])


def time_or_duration(value: str) -> datetime | timedelta:
    return duration(value) if value[-1:].islower() else time(value)


def json_object(value: str) -> dict[str, Any]:
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise click.BadParameter("""it is no JSON object. Write it like '{"plan": "pro"}'.""")
    return parsed


# Click shows a converter's name as the option's placeholder.
TIME, DURATION, JSON_OBJECT = time, duration, json_object


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_json(value: object) -> None:
    click.echo(json.dumps(plain(value)))


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str) -> None:
    """`empty` is said in place of a table with no rows. Cells are never read as markup."""
    if not rows:
        say(empty)
        return
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    console = Console()
    # Lines that go to a file or a pipe are not wrapped.
    (console if console.is_terminal else Console(width=100_000)).print(table)


def counted(counts: Mapping[str, int]) -> str:
    """Such as "2 messages, 1 summary", from counts by plural noun."""
    singular = {"summaries": "summary"}
    return ", ".join(
        f"{n:,} {noun if n != 1 else singular.get(noun, noun.removesuffix('s'))}" for noun, n in counts.items() if n
    )


def when(time: datetime | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M") if time else "unknown"


def day(time: datetime | None) -> str:
    return time.date().isoformat() if time else ""


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields rich's `Progress.update` for it. It is shown only on a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        yield partial(bar.update, bar.add_task(description, total=total))


def catch_up(memory: Memory, *, messages: int | None = None, retry_parked: bool = False) -> WorkReport:
    """`process_pending`, with a progress bar over the `messages` that are expected to need vectors and facts."""
    steps = messages and messages * (1 + (runtime_of(memory).embedder is not None))
    with progress_bar("Embedding, reading for facts and summarising", steps) as update:
        return background.process(runtime_of(memory), retry_parked=retry_parked, progress=lambda n: update(advance=n))
