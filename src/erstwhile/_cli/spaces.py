"""`erstwhile spaces`."""

import click

from erstwhile._cli.common import json_option, print_json, print_table, say, user_option, with_memory
from erstwhile._memory import Memory
from erstwhile._types import Page


@click.group()
def spaces() -> None:
    """List the spaces that users share, and join or leave one. Other commands take --space."""


@spaces.command("list")
@click.option("--user", "-u", help="Only this user's. Default: all in the namespace.")
@click.option("--limit", default=100, show_default=True)
@click.option("--after", help="Go on from an earlier page.")
@json_option
@with_memory
def list_spaces(memory: Memory, user: str | None, limit: int, after: str | None, as_json: bool) -> None:
    """List the spaces."""
    page = memory.spaces(limit=limit, after=after) if user is None else Page(memory.user(user).spaces())
    if as_json:
        print_json(page)
        return
    say("\n".join(page) or "No spaces. `erstwhile spaces join NAME` begins one.")
    if page.next:
        say(f"There are more: add --after {page.next}", err=True)


@spaces.command()
@click.argument("name")
@json_option
@with_memory
def members(memory: Memory, name: str, as_json: bool) -> None:
    """List who is in a space."""
    found = memory.space(name).members()
    if as_json:
        print_json(found)
        return
    rows = [(member.user, "yes" if member.instructs else "no") for member in found]
    print_table(("User", "Instructs"), rows, empty=f"The space {name} has no members.")


@spaces.command()
@click.argument("name")
@user_option
@click.option("--instructs/--no-instructs", default=None, help="Whether they can give standing instructions to all.")
@with_memory
def join(memory: Memory, name: str, user: str, instructs: bool | None) -> None:
    """Make a user a member. A space begins with its first."""
    member = memory.user(user).join(name, instructs=instructs)
    say(f"{user} is a member of {name}, and {'can' if member.instructs else 'cannot'} give instructions to all.")


@spaces.command()
@click.argument("name")
@user_option
@with_memory
def leave(memory: Memory, name: str, user: str) -> None:
    """End a user's membership. What they wrote stays."""
    say(f"{user} has left {name}." if memory.user(user).leave(name) else f"{user} was no member of {name}.")
