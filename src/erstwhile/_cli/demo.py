"""`erstwhile demo`: a small example, and what memory makes of it."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from erstwhile._cli import demo_story
from erstwhile._cli.common import catch_up, day, embedder_option, json_option, print_json, print_table, say
from erstwhile._cli.serve import DEFAULT_PORT, run_server
from erstwhile._context.policies import RELEVANT_SCORE, LongTerm
from erstwhile._memory import Memory
from erstwhile._user import User

_BUDGET = 240


@click.command()
@click.option("--store", metavar="PATH|URL", help="Keep the example in this store. Default: a temporary file.")
@embedder_option
@click.option("--serve", is_flag=True, help="Then open the example in the web app, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="With --serve.")
@json_option
def demo(store: str | None, embedder: str, serve: bool, port: int, as_json: bool) -> None:
    """Load nine months of example chat, and show what memory recalls of it."""
    with TemporaryDirectory() as scratch:
        target = store or str(Path(scratch, "demo.db"))
        with Memory(target, embedder=embedder, llm=None) as memory:
            mira = memory.user(demo_story.USER)
            stored = mira.add_many(demo_story.messages(datetime.now(UTC)))
            mira.set_block(*demo_story.BLOCK)
            catch_up(memory)
            if as_json:
                answers = {question: mira.search(question, k=2) for question in demo_story.QUESTIONS}
                print_json({"user": mira.id, "messages": len(stored), "answers": answers, "facts": mira.timeline()})
                return
            say(f"Stored {len(stored)} messages that Mira and an assistant wrote over nine months. No LLM is used.")
            _show(mira)
            if serve:
                say()
                run_server(memory, port=port, open_browser=True)
                return
            where = " --store STORE" if store else ""
            say(f'\nTry your own:\n  erstwhile add "I live in Ghent."{where}\n  erstwhile search "my home"{where}')


def _show(mira: User) -> None:
    _heading("Recall across conversations")
    for question in demo_story.QUESTIONS[1:]:
        say(f"? {question}")
        for hit in mira.search(question, k=2):
            say(f"    {day(hit.message.at)}  {hit.message.role}: {hit.message.text}")
    _heading("Facts that change over time")
    for fact in mira.timeline():
        if fact.status == "ended":
            say(f'{day(fact.said_at)}  "{fact.text}"\n{day(fact.invalid_at)}  ended by "{fact.ended_by}"\n')
    homes_and_jobs = [
        fact for name in ("lives_in", "works_at") for fact in mira.timeline(subject="user", relation=name)
    ]
    rows = [(f.relation, f.value, day(f.valid_at), day(f.invalid_at), f.status, f.sources[0]) for f in homes_and_jobs]
    print_table(("Fact", "Value", "From", "Until", "Status", "Source"), rows, empty="None were found.")
    question = demo_story.QUESTIONS[0]
    context = mira.context(question, budget=_BUDGET, policy=LongTerm(min_score=RELEVANT_SCORE))
    _heading(f'The prompt for "{question}", in {context.tokens} of {_BUDGET} tokens')
    say(context.text)


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)
