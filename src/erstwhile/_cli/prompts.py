"""Commands that turn memory into prompts, replies and summaries."""

import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import uuid4

import click

from erstwhile._agents.agent import Agent
from erstwhile._agents.dialogue import talk
from erstwhile._cli.common import (
    JSON_OBJECT,
    TIME,
    Command,
    called,
    json_option,
    print_json,
    printable,
    say,
    space_option,
    spaces_option,
    user_option,
    whose,
    with_memory,
)
from erstwhile._context.policies import POLICIES, LongTerm, Policy
from erstwhile._errors import InvalidInput, ModelError, Stale
from erstwhile._inputs.messages import ROLES
from erstwhile._memory import Memory

_POLICIES = {name.replace("_", "-"): kind for name, kind in POLICIES.items()}
_SIZE_HELP = "The policy's size: a buffer's messages, a window's exchanges, a summary's characters, or the tokens kept."


def _prompt_options(command: Command) -> Command:
    for option in (
        spaces_option,
        click.option("--show-tags", is_flag=True, help="Show each message's topic, sentiment and type."),
        click.option("--template", help="A prompt, in which {chat_history} stands for the memory."),
        click.option("--style", type=click.Choice(["sections", "numbered"]), default="sections", show_default=True),
        click.option("--size", type=int, help=_SIZE_HELP),
        click.option("--policy", type=click.Choice(list(_POLICIES)), default="long-term", show_default=True),
        click.option("--budget", type=int, help="The most tokens to use. Default for long-term: 2000."),
    ):
        command = option(command)
    return command


def _policy(name: str, size: int | None) -> Policy:
    if size is not None and _POLICIES[name] is LongTerm:
        raise click.UsageError("The long-term policy has no --size. Use --budget.")
    sizes: list[Any] = [] if size is None else [size]
    return _POLICIES[name](*sizes)


@click.command()
@click.argument("query", default="")
@user_option
@space_option
@click.option("--conversation", "-c", help="The conversation whose recent turns to include.")
@_prompt_options
@click.option("--role", type=click.Choice(ROLES), help="This and the next four filter as they do for search.")
@click.option("--speaker")
@click.option("--since", type=TIME)
@click.option("--until", type=TIME)
@click.option("--metadata", type=JSON_OBJECT)
@click.option("--now", type=TIME, help="The day on which the question is asked.")
@json_option
@with_memory
def context(
    memory: Memory, query: str, user: str, policy: str, size: int | None, as_json: bool, **options: Any
) -> None:
    """Print what a model needs to answer QUERY, within a token budget."""
    found = whose(memory, user).context(query, policy=_policy(policy, size), **options)
    if as_json:
        print_json(found)
        return
    if found.text:
        say(found.text)
    limit = "" if found.budget is None else f" of {found.budget:,}"
    size_line = f"{found.tokens:,}{limit} tokens, {len(found.sources)} sources."
    say("\n".join([size_line if found.text else f"Memory has nothing for {called(user)}.", *found.notes]), err=True)


@click.command()
@click.argument("text", required=False)
@user_option
@click.option("--space", metavar="NAME", help="Share what you say with this space. The replies stay private.")
@click.option("--conversation", "-c", help="The conversation to go on with. Default: a new one.")
@_prompt_options
@with_memory
def chat(
    memory: Memory, text: str | None, user: str, conversation: str | None, policy: str, size: int | None, **options: Any
) -> None:
    """Chat with memory, or with TEXT, send one message. ERSTWHILE_LLM_URL sets the model; none is needed."""
    conversation = conversation or f"chat-{datetime.now().astimezone():%Y-%m-%d}-{uuid4().hex[:6]}"
    options |= {"conversation": conversation, "policy": _policy(policy, size)}
    talking = text is None and sys.stdin.isatty()
    if talking:
        say(f"Chatting as {user} in {conversation}. Ctrl-D ends it.", err=True)
    for line in [text] if text is not None else _lines(prompt=talking):
        try:
            for piece in memory.user(user).chat(line, stream=True, **options):
                click.echo(printable(piece), nl=False)
            say()
        except (ModelError, Stale) as error:
            if not talking:
                raise
            say(f"\nError: {error}", err=True)


def _lines(*, prompt: bool) -> Iterator[str]:
    while True:
        try:
            line = input("\n> " if prompt else "")
        except EOFError:
            return
        except UnicodeDecodeError as error:
            raise InvalidInput(f"Standard input is not {error.encoding.upper()}. Convert it first.") from error
        if line.strip():
            yield line


@click.command()
@click.argument("opening")
@click.option("--agent", "-a", "agents", multiple=True, required=True, metavar="NAME[:PERSONA]", help="Two or more.")
@click.option("--turns", default=6, show_default=True, help="How many replies follow the opening.")
@json_option
@with_memory
def converse(memory: Memory, opening: str, agents: tuple[str, ...], turns: int, as_json: bool) -> None:
    """Let agents talk with each other. The first says OPENING, and each remembers the others afterwards."""
    cast = [
        Agent(name.strip(), memory=memory, persona=rest.strip()) for name, _, rest in (a.partition(":") for a in agents)
    ]
    if as_json:
        print_json(list(talk(cast, opening, turns)))
        return
    for said in talk(cast, opening, turns):
        say(f"{said.speaker}: {said.text}\n")


@click.command()
@click.argument("conversation", required=False)
@user_option
@space_option
@click.option("--update", is_flag=True, help="Bring it up to date first.")
@click.option("--search", "query", help="Show the summaries of the conversations that match.")
@json_option
@with_memory
def summary(
    memory: Memory, conversation: str | None, user: str, update: bool, query: str | None, as_json: bool
) -> None:
    """Show a conversation's summary, or with none, the person's."""
    person = whose(memory, user)
    one = person.summarize(conversation) if update else person.summary(conversation)
    found = [one] if query is None else person.search_summaries(query)
    if as_json:
        print_json(one if query is None else found)
        return
    for stored in found:
        say(f"{stored.conversation}: {stored.text}" if query is not None else stored.text or "There is no summary.")
        if stored.lags:
            say("Later messages are not in it yet. --update adds them.", err=True)
    if not found:
        say("No summary matches.")
