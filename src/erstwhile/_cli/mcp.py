"""Serving one user's memory to an MCP client."""

import sys

import click

from erstwhile._cli.common import say, user_option, with_memory
from erstwhile._memory import Memory


@click.command()
@user_option
@with_memory
def mcp(memory: Memory, user: str) -> None:
    """Give an MCP client one user's memory, over standard input and output."""
    from erstwhile._mcp import serve_stdio

    if sys.stdin.isatty():
        say("Waiting for an MCP client, which is meant to start this command itself. Ctrl-D stops.", err=True)
    serve_stdio(memory.user(user))
