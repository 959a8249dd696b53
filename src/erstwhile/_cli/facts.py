"""The commands that show what is known about a user."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

import click

from erstwhile._cli.common import (
    TIME,
    called,
    day,
    json_option,
    print_json,
    print_table,
    say,
    space_option,
    user_option,
    whose,
    with_memory,
)
from erstwhile._facts.types import Fact
from erstwhile._memory import Memory

_as_of_option = click.option("--as-of", type=TIME, help="What held then, such as 2024-06-01. Default: now.")
_subject_option = click.option("--subject", help='Only about this person or thing. The user is "user".')


@click.command()
@click.argument("query", required=False)
@user_option
@space_option
@_as_of_option
@click.option("--history", is_flag=True, help="Add ended and planned facts.")
@click.option("--category", help="Only this category, such as preferences.")
@_subject_option
@click.option("--add", metavar="TEXT", help="Store this as a fact.")
@click.option("--relation", nargs=2, metavar="NAME VALUE", help="With --add: what it tells, such as: plan Team.")
@click.option("--replaces", metavar="ID", help="With --add: the fact that ends with it.")
@click.option("--until", type=TIME, help="With --add or --end: when the fact ends.")
@click.option("--end", metavar="ID", help="Say that a fact is no longer true. It stays in the history.")
@click.option("--reopen", metavar="ID", help="Undo a wrong ending.")
@click.option("--correct", nargs=2, metavar="ID TEXT", help="Put a fact right.")
@click.option("--pin", metavar="ID", help="Keep a fact in every context.")
@click.option("--unpin", metavar="ID", help="Undo --pin.")
@json_option
@with_memory
def facts(
    memory: Memory,
    *,
    query: str | None,
    user: str,
    as_of: datetime | None,
    history: bool,
    category: str | None,
    subject: str | None,
    add: str | None,
    relation: tuple[str, str] | None,
    replaces: str | None,
    until: datetime | None,
    end: str | None,
    reopen: str | None,
    correct: tuple[str, str] | None,
    pin: str | None,
    unpin: str | None,
    as_json: bool,
) -> None:
    """List what is true about a user, search it with QUERY, or change it."""
    person = whose(memory, user)
    if sum(action is not None for action in (query, add, end, reopen, correct, pin, unpin)) > 1:
        raise click.UsageError("Give only one of QUERY, --add, --end, --reopen, --correct, --pin and --unpin.")
    if add is None and (relation or replaces is not None or (until is not None and end is None)):
        raise click.UsageError("--relation and --replaces go with --add, and --until with --add or --end.")
    if add is not None:
        name, value = relation or (None, None)
        add_fact = partial(person.add_fact, category=category, subject=subject, relation=name, value=value)
        found = [add_fact(add, replaces=replaces, until=until)]
    elif end is not None:
        found = [person.end_fact(end, at=until)]
    elif reopen is not None:
        found = [person.reopen_fact(reopen)]
    elif correct is not None:
        found = [person.correct_fact(*correct, category=category)]
    elif (id := pin if unpin is None else unpin) is not None:
        found = [person.pin_fact(id, pinned=unpin is None)]
    elif query is None:
        found = person.facts(as_of=as_of, history=history, category=category, subject=subject)
    elif category is None and subject is None:
        found = person.search_facts(query, as_of=as_of, history=history)
    else:
        raise click.UsageError("--category and --subject filter a listing. Leave them out to search.")
    _print(found, as_json, empty=f"No facts were found for {called(repr(user))}.")


@click.command()
@user_option
@space_option
@_subject_option
@click.option("--relation", help="Only this relation, such as lives_in.")
@click.option("--events", metavar="WORDS", help='Only events with these words, counted. "" gives all events.')
@click.option("--since", type=TIME, help="From this time on.")
@click.option("--until", type=TIME, help="Before this time.")
@json_option
@with_memory
def timeline(
    memory: Memory, user: str, relation: str | None, events: str | None, as_json: bool, **filters: Any
) -> None:
    """Show how a user's facts changed, oldest first."""
    person = whose(memory, user)
    if events is None:
        found = person.timeline(relation=relation, **filters)
    else:
        found = person.events(events, **filters)
        found = [fact for fact in found if relation in (None, fact.relation)]
    _print(found, as_json, empty=f"Nothing was found for {called(repr(user))}.")
    if events is not None and found and not as_json:
        say(f"{len(found):,} {'event' if len(found) == 1 else 'events'}")


@click.command()
@click.argument("entity", required=False)
@user_option
@space_option
@click.option("--to", metavar="ENTITY", help="Show a shortest path to this one.")
@click.option("--depth", type=int, default=3, show_default=True, help="How many steps to follow.")
@click.option("--limit", type=int, default=500, show_default=True, help="The most relations to show.")
@_as_of_option
@json_option
@with_memory
def graph(memory: Memory, entity: str | None, user: str, as_json: bool, **options: Any) -> None:
    """Show the relations around ENTITY, or all of a user's."""
    found = whose(memory, user).graph(entity, **options)
    if as_json:
        print_json(found)
        return
    rows = [
        (edge.source, edge.relation, edge.target, day(edge.fact.valid_at), edge.fact.status) for edge in found.edges
    ]
    print_table(("Entity", "Relation", "Entity", "Since", "Status"), rows, empty="No relations were found.")
    for known in found.entities:
        if known.aliases:
            say(f"{known.name} is also: {', '.join(known.aliases)}")


def _print(found: Sequence[Fact], as_json: bool, *, empty: str) -> None:
    if as_json:
        print_json(found)
        return
    rows = [
        (
            day(fact.valid_at),
            day(fact.invalid_at),
            fact.status + (", pinned" if fact.pinned else ""),
            fact.category,
            f"{who}: {fact.text}" if (who := fact.author or fact.speaker) else fact.text,
            fact.id,
        )
        for fact in found
    ]
    print_table(("From", "Until", "Status", "Category", "Fact", "Id"), rows, empty=empty)
