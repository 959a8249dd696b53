"""The `erstwhile` command. Each subcommand parses, calls the library and prints."""

import io
import logging
import sys
from importlib import import_module
from typing import Any

import click

from erstwhile._cli.common import INTERRUPTED, say
from erstwhile._errors import ErstwhileError

# Loaded on use, so that one command doesn't pay for another's imports.
_COMMANDS = {
    "demo": "demo:demo",
    "add": "messages:add",
    "import": "transfer:import_",
    "imports": "transfer:imports",
    "history": "messages:history",
    "search": "messages:search",
    "context": "prompts:context",
    "chat": "prompts:chat",
    "converse": "prompts:converse",
    "summary": "prompts:summary",
    "facts": "facts:facts",
    "timeline": "facts:timeline",
    "graph": "facts:graph",
    "blocks": "care:blocks",
    "settings": "care:settings",
    "users": "messages:users",
    "spaces": "spaces:spaces",
    "conversations": "messages:conversations",
    "forget": "care:forget",
    "prune": "care:prune",
    "export": "transfer:export",
    "copy": "copy:copy",
    "mcp": "mcp:mcp",
    "serve": "serve:serve",
    "keys": "keys:keys",
    "audit": "audit:audit",
    "flows": "flows:flows",
    "worker": "care:worker",
    "usage": "care:usage",
    "eval": "evaluate:evaluate",
    "doctor": "care:doctor",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ErstwhileError, OSError) as error:
            say(f"Error: {error}", err=True)
            ctx.exit(1)
        except MemoryError:
            say("Error: there is not enough memory. Free some, or give less input at a time.", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            say("\nInterrupted. Nothing is left half stored; run the command again to finish it.", err=True)
            ctx.exit(INTERRUPTED)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", err=True)


_WARNINGS = _Warnings(logging.WARNING)


def show_warnings() -> None:
    logging.getLogger("erstwhile").addHandler(_WARNINGS)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="erstwhile")
def main() -> None:
    """Memory for LLM applications. Start with `erstwhile demo`."""
    show_warnings()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
