"""How soon an imported file of real chat text can be searched by its words. Vectors and facts are left to the worker.

python -m benchmarks.import_speed DIR --messages 10000
"""

import argparse
import json
import os
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks import corpus
from erstwhile import Memory

_FIELDS = ("role", "content", "conversation", "at")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with the three sets")
    parser.add_argument("--messages", type=int, default=10_000)
    options = parser.parse_args()
    messages = [{name: one[name] for name in _FIELDS} for one in islice(corpus.chat(options.data), options.messages)]
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "m.db"), embedder=None, llm=None) as memory:
        (export := Path(folder, "chat.jsonl")).write_text("".join(json.dumps(m, default=str) + "\n" for m in messages))
        began, cpu = time.perf_counter(), time.process_time()
        count = memory.user("u").import_file(export).messages
        assert memory.user("u").search(messages[-1]["content"])
        took, cpu = time.perf_counter() - began, time.process_time() - cpu
    print(f"{count:,} messages and a first search: {count / took:,.0f} a second, {count / cpu:,.0f} a second of CPU")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
