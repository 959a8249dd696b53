"""Peak memory and time of `erstwhile import` on a large made-up export.

    python -m benchmarks.import_memory --megabytes 1000 --messages 50000

The export has that many short messages. The rest of its size is what real exports are padded with, and the import
must parse and leave out: search results in ChatGPT's, lists of text entities in Telegram's. The command runs in a
process of its own, on a new SQLite store, and the figure is that process's peak resident memory.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_SUBJECTS = ("The kiln", "My sister", "The allotment", "Our train", "The choir", "That recipe", "The old bicycle")
_REMARKS = ("needs another week", "was better than expected", "costs too much", "is late again", "made me laugh")
_MESSAGES_PER_CHAT = 20
_START = 1_700_000_000
_RESULT = json.dumps({"type": "search_result", "url": "https://example.com/page", "snippet": "Some words. " * 30})


def _text(chance: random.Random, number: int) -> str:
    sentences = (f"{chance.choice(_SUBJECTS)} {chance.choice(_REMARKS)}." for _ in range(3))
    return json.dumps(f"{' '.join(sentences)} That makes {number}.")


def _padding(size: int) -> str:
    return f"[{','.join([_RESULT] * (size // len(_RESULT)))}]"


def chatgpt(messages: int, bytes_each: int) -> Iterator[str]:
    """An array of conversations."""
    chance, padding = random.Random(0), _padding(bytes_each)
    for first in range(0, messages, _MESSAGES_PER_CHAT):
        nodes = (
            f'"n{n}": {{"parent": "n{n - 1}", "message": {{"author": {{"role": "{("user", "assistant")[n % 2]}"}}, '
            f'"create_time": {_START + n}, "content": {{"content_type": "text", "parts": [{_text(chance, n)}]}}, '
            f'"metadata": {{"search_results": {padding}}}}}}}'
            for n in range(first, min(messages, first + _MESSAGES_PER_CHAT))
        )
        yield f'{"," if first else "["}{{"id": "c{first}", "mapping": {{{",".join(nodes)}}}}}'
    yield "]"


def telegram(messages: int, bytes_each: int) -> Iterator[str]:
    """One object that holds one conversation, which is the hardest shape to stream."""
    chance, padding = random.Random(0), _padding(bytes_each)
    yield '{"id": 1, "messages": ['
    for n in range(messages):
        yield (
            f'{"," if n else ""}{{"id": {n}, "type": "message", "date_unixtime": "{_START + n}", '
            f'"from": "{("Runa", "Teo")[n % 2]}", "text": {_text(chance, n)}, "text_entities": {padding}}}'
        )
    yield "]}"


SHAPES: dict[str, Callable[[int, int], Iterator[str]]] = {"chatgpt": chatgpt, "telegram": telegram}


def measure(export: Path, options: list[str]) -> dict[str, float]:
    store = export.with_name("memory.db")
    command = [sys.executable, "-c", "from erstwhile._cli import main; main()", "import", str(export)]
    start = time.monotonic()
    arguments = [*command, "--user", "u", "--store", str(store), "--json", *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        report = json.load(child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "export_mb": round(export.stat().st_size / 1e6),
        "messages": report["messages"],
        "peak_mb": round(peak_bytes / 1e6),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "seconds": round(time.monotonic() - start),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", choices=SHAPES, default="chatgpt")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--embed", action="store_true", help="also compute the vectors")
    parser.add_argument("--dry-run", action="store_true", help="read everything and store nothing")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.json")
        with export.open("w") as file:
            file.writelines(SHAPES[args.shape](args.messages, args.megabytes * 10**6 // args.messages))
        options = ["--embed" if args.embed else "--no-embed", *["--dry-run"] * args.dry_run]
        print(json.dumps({"shape": args.shape, **measure(export, options)}))


if __name__ == "__main__":
    main()
