"""How soon an imported file of real chat text can be searched by its words. Vectors and facts are left to the worker.

python -m benchmarks.import_speed DIR --messages 10000 [--beside OTHER/src]

Each import runs in a new process. With `--beside`, another checkout of Erstwhile takes turns with this one. CPU time
includes that of child processes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks import corpus

_FIELDS = ("role", "content", "conversation", "at")
_ROUNDS = 3
_PROGRAM = """
import os, sys, tempfile, time, erstwhile
with tempfile.TemporaryDirectory() as folder, erstwhile.Memory(folder + "/m.db", embedder=None, llm=None) as memory:
    began, cpu = time.perf_counter(), time.process_time()
    count = memory.user("u").import_file(sys.argv[1]).messages
    assert memory.user("u").search("hello")
    took, cpu = time.perf_counter() - began, time.process_time() - cpu + sum(os.times()[2:4])
print(f"{count / took:,.0f} messages a second, {count / cpu:,.0f} a second of CPU")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with the three sets")
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--beside", type=Path, help="the folder `src` of another checkout")
    options = parser.parse_args()
    messages = [{name: one[name] for name in _FIELDS} for one in islice(corpus.chat(options.data), options.messages)]
    with tempfile.TemporaryDirectory() as folder:
        (export := Path(folder, "chat.jsonl")).write_text("".join(json.dumps(m, default=str) + "\n" for m in messages))
        for source in filter(None, [Path(__file__).parent.parent / "src", options.beside] * _ROUNDS):
            print(f"{source}: ", end="", flush=True)
            env = os.environ | {"PYTHONPATH": str(source.resolve())}
            subprocess.run([sys.executable, "-c", _PROGRAM, export], check=True, env=env)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
