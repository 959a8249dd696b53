"""How often `chat` with no LLM answers a newcomer's question rightly.

    python -m benchmarks.answers benchmarks/answers_sets/development.txt [--misses]

The sets were written for this project, and are model-labelled. A blank line starts a new person. A line is one of:

    > what the person says            Ada> what a named speaker says            assistant> a reply
    ? question | words that the answer needs, joined by & | words that would be false, or about someone else

A question that memory can't answer needs `-`. Any of several spellings will do: `two/2`.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from erstwhile import Memory
from erstwhile.stores import InMemoryStore

Verdict = Literal["right", "wrong", "no answer", "beside the point"]
_MARKED = re.compile(r"no longer so|only planned|may have changed", re.IGNORECASE)


def verdict(answer: str, needed: Sequence[str], false: Sequence[str]) -> Verdict:
    """An answer is beside the point if it says that it is unsure, and quotes nothing that is needed or false."""
    opening, *rest = answer.splitlines()
    lines = [line for line in rest if line.startswith("- ")]
    if not lines:
        return "no answer" if needed else "right"
    for line in lines:
        if _MARKED.search(line) and "may have changed" not in line.lower():
            continue
        # A sentence that holds the answer may tell of others too, and then only its headline can mislead.
        stated = line.partition('said: "')[0] if _holds(line, needed) else line
        if _holds(stated, false) and not (_MARKED.search(line) and _holds(line, needed)):
            return "wrong"
    if _holds(lines[0], needed):
        return "right" if all(_holds("\n".join(lines), [words]) for words in needed) else "wrong"
    return "beside the point" if "not sure" in opening else "wrong"


def _holds(text: str, some: Sequence[str]) -> bool:
    undated = re.sub(r"\d{4}-\d\d-\d\d", "", text).casefold()
    return any(spelling.casefold() in undated for words in some for spelling in words.split("/"))


def outcomes(path: Path, memory: Memory) -> Iterator[tuple[Verdict, str, str]]:
    """Each question is asked in a new conversation, and stays in memory as it would in use."""
    for person, block in enumerate(path.read_text(encoding="utf-8").strip().split("\n\n")):
        user, start = memory.user(f"person {person}"), datetime.now(UTC) - timedelta(days=200)
        for number, line in enumerate(block.splitlines()):
            if line.startswith("? "):
                question, needed, false = (part.strip() for part in [*line[2:].split("|"), ""][:3])
                answer = user.chat(question, conversation=f"asking {number}").text
                yield verdict(answer, _listed(needed), _listed(false)), line, answer
            else:
                who, _, text = line.partition("> ")
                role, speaker = ("assistant", None) if who == "assistant" else ("user", who or None)
                user.add(text, role=role, speaker=speaker, at=start + timedelta(days=7 * number))


def _listed(words: str) -> list[str]:
    return [] if words in ("", "-") else [some.strip() for some in words.split("&")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each answer that is not right")
    parser.add_argument("--no-vectors", action="store_true", help="use no embedder")
    given = parser.parse_args()
    counts: Counter[str] = Counter()
    unsure = 0
    with Memory(InMemoryStore(), embedder=None) if given.no_vectors else Memory(InMemoryStore()) as memory:
        for found, line, answer in outcomes(given.set, memory):
            counts[found] += 1
            unsure += found == "right" and "not sure" in answer.partition("\n")[0]
            if given.misses and found != "right":
                print(f"{found.upper()} {line}\n{answer}\n")
    print(json.dumps({"questions": counts.total(), **dict(counts.most_common()), "right, but unsure": unsure}))


if __name__ == "__main__":
    main()
