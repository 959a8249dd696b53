"""Commands that add, list and search messages."""

import sys
from typing import Any

import click

from erstwhile._cli.common import (
    DURATION,
    JSON_OBJECT,
    TIME,
    Command,
    called,
    json_option,
    print_json,
    print_table,
    say,
    space_option,
    spaces_option,
    user_option,
    when,
    whose,
    with_memory,
)
from erstwhile._context.quoting import shown_text
from erstwhile._errors import InvalidInput
from erstwhile._inputs.messages import ROLES
from erstwhile._memory import Memory
from erstwhile._plain import plain
from erstwhile._text.passages import opening
from erstwhile._text.tags import SENTIMENTS, TYPES
from erstwhile._types import TAG_NAMES, Message

_PREVIEW_CHARS = 300
_AFTER_HELP = "Go on from an earlier page."


def _tag_options(command: Command) -> Command:
    command = click.option("--type", type=click.Choice(TYPES), help="Only messages in this tone.")(command)
    command = click.option("--sentiment", type=click.Choice(SENTIMENTS), help="Only messages in this mood.")(command)
    return click.option("--topic", help="Only messages on this topic.")(command)


def _pop_tags(options: dict[str, Any]) -> dict[str, str]:
    return {name: value for name in TAG_NAMES if (value := options.pop(name))}


@click.command()
@click.argument("text")
@user_option
@space_option
@click.option("--conversation", "-c", help="Default: the one named default.")
@click.option("--role", type=click.Choice(ROLES), default="user", show_default=True)
@click.option("--speaker", help="Who spoke, when several people share a conversation.")
@click.option("--at", type=TIME, help="When it was said. Default: now.")
@click.option("--id", help="Makes the command safe to repeat.")
@click.option("--metadata", type=JSON_OBJECT)
@json_option
@with_memory
def add(memory: Memory, text: str, user: str, as_json: bool, **fields: Any) -> None:
    """Store a message. With - as TEXT, read it from standard input."""
    if text == "-":
        try:
            text = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InvalidInput(f"Standard input is not UTF-8 (byte {error.start}). Convert it first.") from error
    message = whose(memory, user).add(text, **fields)
    if fields["id"] is not None and whose(memory, user).message(message.id) is None:
        raise InvalidInput(f"The id {message.id!r} was erased, so nothing was stored. Use another id.")
    if as_json:
        print_json(message)
    else:
        say(f"Stored {message.id} in the conversation {message.conversation}.")


@click.command()
@click.argument("named", metavar="[CONVERSATION]", required=False)
@user_option
@space_option
@click.option("--conversation", "-c", help="The same as the argument. Default: all of the user's.")
@click.option("--last", type=int, metavar="N", help="Only the last N messages.")
@click.option("--within", type=DURATION, help="Only those said in the last 30m, 12h, 7d and so on.")
@click.option("--max-chars", type=int, metavar="N")
@click.option("--max-tokens", type=int, metavar="N")
@click.option("--role", type=click.Choice(ROLES))
@_tag_options
@json_option
@with_memory
def history(
    memory: Memory, named: str | None, conversation: str | None, user: str, as_json: bool, **limits: Any
) -> None:
    """Show messages, oldest first."""
    tags = _pop_tags(limits)
    messages = whose(memory, user).history(conversation if named is None else named, tags=tags, **limits)
    if as_json:
        print_json(messages)
        return
    for message in messages:
        say(f"{when(message.at)}  {_who(message)}: " + shown_text(message).replace("\n", "\n    "))
    if not messages:
        say(f"No messages for {called(user)}. `erstwhile users` and `erstwhile conversations` list what there is.")


@click.command()
@click.argument("query")
@user_option
@space_option
@click.option("-k", "--limit", "k", default=10, show_default=True, help="How many hits.")
@click.option("--conversation", "-c")
@click.option("--role", type=click.Choice(ROLES))
@click.option("--speaker")
@click.option("--since", type=TIME)
@click.option("--until", type=TIME)
@click.option("--metadata", type=JSON_OBJECT, help="Only messages that have these values.")
@_tag_options
@spaces_option
@click.option("--min-score", type=float, help="From 0 to 1.")
@click.option("--now", type=TIME, help='The day that "yesterday" is counted from.')
@click.option("--explain", is_flag=True, help="Show the signals behind each score.")
@json_option
@with_memory
def search(memory: Memory, query: str, user: str, explain: bool, as_json: bool, **options: Any) -> None:
    """Find messages by their words and their meaning."""
    tags = _pop_tags(options)
    hits = whose(memory, user).search(query, tags=tags, **options)
    if as_json:
        print_json({"hits": plain(hits), "notes": hits.notes})
        return
    for hit in hits:
        message, text = hit.message, " ".join(shown_text(hit.message).split())
        space = "" if message.space is None else f"  in the space {message.space}"
        say(f"{hit.score:.2f}  {when(message.at)}  {message.conversation}  {message.id}{space}")
        say(f"      {_who(message)}: {opening(text, _PREVIEW_CHARS)}{' …' if len(text) > _PREVIEW_CHARS else ''}")
        if explain:
            say(f"      {hit.explain()}")
    if not hits:
        say(f"Nothing found for {called(user)}.")


@click.command()
@click.option("--limit", default=100, show_default=True)
@click.option("--after", help=_AFTER_HELP)
@json_option
@with_memory
def users(memory: Memory, limit: int, after: str | None, as_json: bool) -> None:
    """List the users."""
    page = memory.users(limit=limit, after=after)
    if as_json:
        print_json(page)
        return
    say("\n".join(page) or "No users yet. `erstwhile add` or `erstwhile import` makes one.")
    _more(page.next)


@click.command()
@user_option
@space_option
@click.option("--limit", default=100, show_default=True)
@click.option("--after", help=_AFTER_HELP)
@json_option
@with_memory
def conversations(memory: Memory, user: str, limit: int, after: str | None, as_json: bool) -> None:
    """List a user's conversations, the last written first."""
    page = whose(memory, user).conversations(limit=limit, after=after)
    if as_json:
        print_json(page)
        return
    rows = [(found.id, found.messages, when(found.first_at), when(found.last_at)) for found in page]
    print_table(("Conversation", "Messages", "From", "To"), rows, empty=f"No conversations for {called(user)}.")
    _more(page.next)


def _more(after: str | None) -> None:
    if after:
        say(f"There are more: add --after {after}", err=True)


def _who(message: Message) -> str:
    who = message.speaker or message.role
    return who if message.author in (None, who) else f"{who} (written by {message.author})"
