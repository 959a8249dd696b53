"""Fit the ranking's weights on all labelled sets together, and cross-validate them by chat.

    python -m benchmarks.fit_ranking --data DIR [--write]

The signals come from the product's own index and code. Each piece of evidence is scored by a softmax against the
shortlist's other messages.
"""

import argparse
import json
import random
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.cached_models import CachedEmbedder, CachedExtractor
from benchmarks.lessons import details_abroad, invented_lives, variants, with_requests
from benchmarks.sets import REQUEST_SETS, SETS, WORK, read_set
from erstwhile._evaluation.labelled import History
from erstwhile._extract.own_words import question_before
from erstwhile._extract.reader import Reader
from erstwhile._facts.stored import storable
from erstwhile._journal.keys import conversation_key
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.secrets import Secrets
from erstwhile._search import weights as shipped
from erstwhile._search.entry import make_entry
from erstwhile._search.index import Index
from erstwhile._search.matches import ToldMatch
from erstwhile._search.query import read_query
from erstwhile._search.ranking import SHORTLIST, gather, shortlist
from erstwhile._search.signals import signals_of
from erstwhile._search.tellings import Tellings
from erstwhile._search.vectors import embed_messages
from erstwhile._text.dates import find_dates
from erstwhile._types import Message

FOLDS = 5
K = 10
MOST_HISTORIES = 40
PENALTY = 0.001
# Evidence need only reach the first ten, so its rivals count for less than in a plain softmax.
RIVALRY = 0.15
THOROUGH = ", in a context"
EMPHASIS = {
    "locomo": 2.0,
    "beam": 1.6,
    "longmemeval": 0.8,
    "bursts": 0.6,
    "short": 0.5,
    "keywords": 0.4,
    "short keywords": 0.4,
    "details": 0.2,
    "short details": 0.15,
    "short details abroad": 0.4,
    "short updates": 0.25,
    "standing": 0.4,
    "prefeval": 0.6,
    "cues": 0.4,
    "lives": 0.3,
    "lives_abroad": 0.6,
    "invented lives": 0.3,
    "locomo" + THOROUGH: 0.7,
    "beam" + THOROUGH: 0.3,
    "longmemeval" + THOROUGH: 0.3,
    "prefeval" + THOROUGH: 0.2,
    "lives" + THOROUGH: 3.0,
}
LONG_AFTER = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    """One question's shortlist."""

    group: str
    source: str
    fold: int
    signals: dict[str, np.ndarray]
    right: np.ndarray
    evidence: int


class Models:
    def __init__(self, work: Path) -> None:
        self.embedder, self.extractor = CachedEmbedder(work / "vectors"), CachedExtractor(work / "readings")
        self.reader = Reader(self.extractor, (), Secrets("keep"))

    def views_of(self, history: History) -> tuple[Index, Tellings]:
        messages, records, last = [], {}, {}
        for sequence, given in enumerate(history.messages, start=1):
            at = given["at"] if isinstance(given["at"], datetime) else None
            fields = {"conversation": "default", "role": "user", **given, "at": at, "sequence": sequence}
            dates = find_dates(given["content"], at)
            messages.append(message := Message(**fields, stored_at=LONG_AFTER, dates=dates))
            if message.role == "user":
                told = self.reader.read(message, question_before(last.get(message.conversation), message))
                data = {"statements": storable(told.statements), "reader": self.reader.fingerprint}
                data["news"] = b64encode(told.news).decode()
                records[message.id] = Record("fact", f"rules/{message.id}", data, None, (Span.of([message]),))
            last[message.conversation] = message
        index, tellings = Index(), Tellings(self.reader.fingerprint)
        index.add_entries((one.sequence, conversation_key("", one.conversation), make_entry(one)) for one in messages)
        index.add_vectors(enumerate(embed_messages(self.embedder, messages), start=1))
        tellings.apply(records)
        return index, tellings

    def save(self) -> None:
        self.embedder.save()
        self.extractor.save()


def lessons(data: Path) -> Iterator[tuple[str, str, int, History]]:
    """(group, source set, fold, history). A chat's variants stay in its fold."""
    rng = random.Random(0)
    for source in (*SETS, *REQUEST_SETS):
        histories = read_set(data, source)[:MOST_HISTORIES]
        for n, history in enumerate(histories):
            yield source, source, n % FOLDS, with_requests(history)
            if source == "lives_abroad":
                yield "short details abroad", source, n % FOLDS, details_abroad(history, random.Random(n))
            for group, variant in variants(history, rng, 1 / len(histories)) if source in SETS else ():
                yield group, source, n % FOLDS, variant
    for n, history in enumerate(invented_lives(rng)):
        yield "invented lives", "invented lives", n % FOLDS, history


def cases_of(
    lesson: tuple[str, str, int, History], views: tuple[Index, Tellings], models: Models, *, vectors: bool
) -> Iterator[Case]:
    """Each question as a search asks it, and some also as a context does, which has the extractor read it."""
    (group, source, fold, history), (index, tellings) = lesson, views
    ids = np.array(["", *(message["id"] for message in history.messages)])
    for question in history.questions:
        query = read_query(question.text, question.asked_at or LONG_AFTER, index.speakers_by_name)
        vector = models.embedder.embed([query.text])[0] if vectors else None
        for name in EMPHASIS.keys() & {group, group + THOROUGH}:
            is_read = name != group or "foreign" in query.intents
            told = ToldMatch(index, tellings, models.reader.meaning(question.text) if is_read else b"")
            evidence = gather(index, told, query, vector, models.embedder.fingerprint)
            rows = shortlist(evidence, None, SHORTLIST)
            signals = signals_of(evidence, rows) if len(rows) else {}
            yield Case(name, source, fold, signals, np.isin(ids[rows], question.evidence), len(question.evidence))


class Problem:
    """All cases as padded arrays: question by shortlist place by signal."""

    def __init__(self, cases: list[Case]) -> None:
        self.names = sorted({name for case in cases for name in case.signals})
        self.values = np.zeros((len(cases), SHORTLIST, len(self.names)), np.float32)
        self.right = np.zeros((len(cases), SHORTLIST), np.float32)
        self.padding = np.full(self.right.shape, -1e4, np.float32)
        for n, case in enumerate(cases):
            size = len(case.right)
            self.right[n, :size], self.padding[n, :size] = case.right, 0
            for name, values in case.signals.items():
                self.values[n, :size, self.names.index(name)] = values
        self.units = np.maximum(self.values.std(axis=(0, 1)), 0.25)
        self.values /= self.units
        self.group, self.source, self.fold, self.evidence = (
            np.array([getattr(case, field) for case in cases]) for field in ("group", "source", "fold", "evidence")
        )
        sizes = Counter(self.group)
        self.emphasis = np.array([EMPHASIS[group] / sizes[group] for group in self.group], np.float32)

    def fit(self, chosen: np.ndarray) -> np.ndarray:
        right, padding = self.right[chosen], self.padding[chosen]
        values = self.values[chosen].reshape(-1, len(self.names))
        emphasis = self.emphasis[chosen] / self.emphasis[chosen].sum() / self.evidence[chosen].astype(np.float32)
        wanted = right * emphasis[:, None]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = (values @ weights.astype(np.float32)).reshape(right.shape) + padding
            odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-20
            rivals = odds * (1 - right) * RIVALRY
            rivalry = rivals.sum(axis=1, keepdims=True) + 1e-20
            wins = odds / (odds + rivalry)
            pull = (1 - wins) * wanted
            slope = pull.sum(axis=1, keepdims=True) * rivals / rivalry - pull
            value = -float((np.log(wins) * wanted).sum()) + PENALTY * weights @ weights
            return value, slope.ravel() @ values + 2 * PENALTY * weights

        return minimize(loss, np.zeros(len(self.names)), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x

    def held_out(self, parts: np.ndarray) -> np.ndarray:
        """Each question's scores, by weights that were fitted without its part."""
        scores = np.zeros_like(self.right)
        for part in np.unique(parts):
            scores[parts == part] = self.values[parts == part] @ self.fit(parts != part)
        return scores

    def recall(self, scores: np.ndarray) -> dict[str, float]:
        """Recall at K by group. A short history has hardly more than K messages, so there it is the first place.

        In a life, it is whether either message of a thread is among the first three.
        """
        right = np.take_along_axis(self.right, np.argsort(-(scores + self.padding), axis=1), axis=1)
        first_only = np.char.startswith(self.group, "short")
        found = np.where(first_only, right[:, 0], right[:, :K].sum(axis=1) / self.evidence)
        found = np.where(np.char.find(self.group, "lives") >= 0, right[:, :3].max(axis=1), found)
        return {group: round(100 * float(found[self.group == group].mean()), 1) for group in EMPHASIS}


def write_weights(with_vectors: dict[str, float], words_only: dict[str, float]) -> None:
    lines = [f'    "{name}": ({weight}, {words_only.get(name, 0.0)}),\n' for name, weight in with_vectors.items()]
    Path(shipped.__file__).write_text(
        '"""Signals\' weights with vectors, and without. Written by `python -m benchmarks.fit_ranking --write`."""\n\n'
        f"WEIGHTS: dict[str, tuple[float, float]] = {{\n{''.join(lines)}}}\n"
    )


def run(data: Path, work: Path, *, write: bool = False) -> dict[str, dict[str, dict[str, float]]]:
    models = Models(work)
    cases: dict[str, list[Case]] = {"with vectors": [], "words only": []}
    for lesson in lessons(data):
        views = models.views_of(lesson[-1])
        cases["with vectors"] += cases_of(lesson, views, models, vectors=True)
        cases["words only"] += cases_of(lesson, views, models, vectors=False)
    models.save()
    report, fitted = {}, []
    for mode, its_cases in cases.items():
        problem = Problem(its_cases)
        weights = problem.fit(problem.evidence > 0)
        fitted.append({n: round(float(w), 2) for n, w in zip(problem.names, weights / problem.units, strict=True)})
        report[mode] = {
            "fitted": problem.recall(problem.values @ weights),
            "other chats": problem.recall(problem.held_out(problem.fold)),
            "other sets": problem.recall(problem.held_out(problem.source)),
        }
    if write:
        write_weights(*fitted)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with the converted sets")
    parser.add_argument("--work", type=Path, default=WORK, help="where vectors are kept between runs")
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    args = parser.parse_args()
    print(json.dumps(run(args.data, args.work, write=args.write), indent=2))


if __name__ == "__main__":
    main()
