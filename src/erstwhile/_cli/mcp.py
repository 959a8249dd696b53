"""Serving one user's memory to an MCP client."""

import sys

import click

from erstwhile._cli.common import say, user_option, with_memory
from erstwhile._memory import Memory
from erstwhile._ops import spaces
from erstwhile._runtime import runtime_of
from erstwhile._seat import Seat


@click.command()
@user_option
@click.option("--space", metavar="NAME", help="A project's memory, to read and write beside the user's own.")
@with_memory
def mcp(memory: Memory, user: str, space: str | None) -> None:
    """Give an MCP client one user's memory, over standard input and output."""
    from erstwhile._mcp import serve_stdio

    person = memory.user(user)
    if space is not None:
        spaces.enter(runtime_of(person), space)
    if sys.stdin.isatty():
        say("Waiting for an MCP client, which is meant to start this command itself. Ctrl-D stops.", err=True)
    serve_stdio(person if space is None else Seat(person, reads=[space], writes=space))
