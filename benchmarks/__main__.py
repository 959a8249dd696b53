"""Reproduce the figures of docs/benchmarks.md.

    python -m benchmarks --data DIR [--mem0 PYTHON] [PART ...]

Each part's results are printed, and kept in the work folder beside those of earlier runs. So are vectors and stores.
"""

import argparse
import json
from pathlib import Path

from benchmarks import fit_ranking, pgvector_peer, recall, spaces, speed
from benchmarks.sets import SETS, WORK

_MEM0_EVERY = 5
PARTS = {
    "recall": lambda given: recall.run(given.data, given.work),
    "held-out": lambda given: fit_ranking.run(given.data, given.work),
    "mem0-recall": lambda given: recall.run_mem0(given.data, given.work, given.mem0, _MEM0_EVERY),
    "mem0-speed": lambda given: speed.against_mem0(given.data, given.mem0),
    "speed": lambda given: speed.one_user(given.data, given.work),
    "users": lambda given: speed.many_users(given.data, given.work),
    "spaces": lambda given: spaces.run(given.data, given.work),
    "million": lambda given: speed.million(given.data, given.work),
    "pgvector": lambda given: pgvector_peer.run(given.data, given.work),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all but pgvector")
    parser.add_argument("--data", type=Path, required=True, help="the folder with the converted sets")
    parser.add_argument("--mem0", type=Path, help="the Python of an environment that has Mem0")
    parser.add_argument("--work", type=Path, default=WORK, help="where results, vectors and stores are kept")
    given = parser.parse_args()
    given.data, given.work = given.data.resolve(), given.work.resolve()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()}. Choose from {', '.join(PARTS)}.")
    if missing := [name for name in SETS if not (given.data / f"{name}.jsonl.gz").is_file()]:
        parser.error(f"{given.data} has no {missing[0]}.jsonl.gz. docs/benchmarks.md says how to make it.")
    if "mem0-recall" in given.parts and not given.mem0:
        parser.error("mem0-recall needs --mem0.")

    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.parts or [name for name in PARTS if name != "pgvector" and (given.mem0 or name != "mem0-recall")]:
        report = json.dumps(PARTS[name](given), indent=2)
        (given.work / f"{name}.json").write_text(report)
        print(f"## {name}\n{report}", flush=True)


if __name__ == "__main__":
    main()
