"""The public sets, in the layout that `erstwhile eval` reads."""

from pathlib import Path

from erstwhile._evaluation.labelled import History, read_histories

SETS = ("locomo", "longmemeval", "beam")
REQUEST_SETS = ("prefeval", "cues", "lives", "lives_abroad")
WORK = Path(__file__).parent / "work"


def read_set(data: Path, name: str) -> list[History]:
    return read_histories(data / f"{name}.jsonl.gz")
