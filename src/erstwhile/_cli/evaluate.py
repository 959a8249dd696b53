"""`erstwhile eval`: recall, facts over time, tokens and latency on the caller's own labelled conversations."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from erstwhile._cli.common import (
    embedder_option,
    json_option,
    print_json,
    print_table,
    progress_bar,
    say,
    tokenizer_option,
)
from erstwhile._errors import InvalidInput
from erstwhile._evaluation.labelled import History, read_histories
from erstwhile._evaluation.report import Outcome, ask, summarise
from erstwhile._evaluation.threads import Followed, follow, summarise_threads
from erstwhile._memory import Memory
from erstwhile._runtime import runtime_of
from erstwhile._user import User


@click.command("eval")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-k", "--k", type=click.IntRange(min=1), default=10, show_default=True, help="How many hits count.")
@click.option("--budget", type=click.IntRange(min=1), default=2000, show_default=True, help="The context's tokens.")
@click.option("--every", type=click.IntRange(min=1), default=1, metavar="N", help="Use every Nth history.")
@click.option("--misses", is_flag=True, help="List the questions and threads that went wrong.")
@embedder_option
@click.option("--store", metavar="PATH|URL", help="Measure on this store, then erase. Default: a temporary file.")
@click.option("--llm", is_flag=True, help="Let the LLM of ERSTWHILE_LLM_URL read the messages for facts.")
@tokenizer_option
@json_option
def evaluate(
    *,
    file: Path,
    k: int,
    budget: int,
    every: int,
    misses: bool,
    embedder: str,
    store: str | None,
    llm: bool,
    tokenizer: str | None,
    as_json: bool,
) -> None:
    """Measure recall and facts on labelled conversations.

    FILE is JSON or JSON Lines, plain or gzipped, with one history a line:

    \b
      {"messages": [{"id": "m1", "content": "I live in Oslo."}],
       "questions": [{"text": "Where do I live?", "evidence": ["m1"]}]}

    A message may also have conversation, role, speaker and at, and a question asked_at and kind. To score facts over
    time, give "threads": [{"kind": "replace", "first": "m1", "old": "Oslo", "later": "m2", "new": "Lima"}].
    """
    histories = [history for history in read_histories(file)[::every] if history.questions or history.threads]
    if not histories:
        raise InvalidInput("The chosen histories hold no questions. Lower --every.")
    outcomes: list[Outcome] = []
    followed: list[Followed] = []
    tokens = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(
            store or Path(folder, "eval.db"),
            namespace="erstwhile-eval",
            embedder=embedder,
            llm="default" if llm else None,
            summarize_every=0 if llm else None,
            token_counter=tokenizer,
        ) as memory,
        progress_bar("Evaluating", len(histories)) as update,
    ):
        if llm and runtime_of(memory).llm is None:
            raise InvalidInput("--llm needs a model. Set ERSTWHILE_LLM_URL.")
        for history in histories:
            with _holding(memory, history) as user:
                outcomes += ask(user, history, k=k, budget=budget, count_tokens=runtime_of(memory).count_tokens)
                followed += follow(history, user.facts(history=True))
                tokens += user.usage().prompt_tokens
            update(advance=1)
    report = {"k": k, "budget": budget, "histories": len(histories), **(summarise(outcomes) if outcomes else {})}
    if followed:
        per_message = round(tokens / sum(len(history.messages) for history in histories))
        report["facts"] = summarise_threads(followed) | {"prompt_tokens_per_message": per_message}
    if misses:
        report["misses"] = [
            {"history": outcome.history, "question": outcome.question.text, "missed": list(outcome.missed)}
            for outcome in outcomes
            if outcome.missed
        ] + [
            {"history": one.history, "question": f"{one.thread.kind} {one.thread.old}", "missed": [one.thread.later]}
            for one in followed
            if not one.right
        ]
    print_json(report) if as_json else _show(report)


@contextmanager
def _holding(memory: Memory, history: History) -> Iterator[User]:
    user = memory.user(secrets.token_hex(8))
    try:
        try:
            user.add_many(history.messages)
        except InvalidInput as error:
            raise InvalidInput(f"History {history.id}: {error}") from error
        for failure in memory.process_pending().failures:
            say(f"Warning: history {history.id} is scored without a step that failed. {failure.error}", err=True)
        yield user
    finally:
        memory.forget_user(user.id)


def _show(report: dict[str, Any]) -> None:
    if "recall" in report:
        _show_recall(report)
    if facts := report.get("facts"):
        shares = [_percent(facts[name]) for name in ("right", "learned", "stale", "wrongly_ended")]
        titles = ("Threads", "Right", "Learned", "Stale", "Wrongly ended", "Prompt tokens a message")
        print_table(titles, [(facts["threads"], *shares, facts["prompt_tokens_per_message"])], empty="")
    if "misses" in report:
        say()
        missed = [(miss["history"], miss["question"], ", ".join(miss["missed"])) for miss in report["misses"]]
        print_table(("History", "Question", "Missed"), missed, empty="Nothing was missed.")


def _show_recall(report: dict[str, Any]) -> None:
    kinds = report["by_kind"] if len(report["by_kind"]) > 1 else {}
    rows = [
        (kind, row["questions"], _percent(row["recall"]), _percent(row["in_context"]), f"{row['context_tokens']:,}")
        for kind, row in (*kinds.items(), ("all", report))
    ]
    print_table(("Kind", "Questions", f"Recall at {report['k']}", "In context", "Tokens"), rows, empty="")
    say("\nA context takes {context_tokens:,} tokens on average, and a history {history_tokens:,}.".format(**report))
    for name in ("search", "context"):
        say("{}: p50 {p50:.1f} ms, p95 {p95:.1f} ms".format(name.capitalize(), **report[f"{name}_ms"]))


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}%"
