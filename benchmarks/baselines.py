"""What Erstwhile is compared with. Each gives the ids of the ten best messages for each of a history's questions."""

import json
import math
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cached_models import CachedEmbedder
from erstwhile._evaluation.labelled import History
from erstwhile._text.passages import opening
from erstwhile._text.words import terms

K = 10


def _labelled(message: dict[str, Any]) -> str:
    return f"{message['speaker']}: {message['content']}" if message.get("speaker") else message["content"]


def _best(history: History, scores: np.ndarray) -> list[str]:
    return [history.messages[n]["id"] for n in np.argsort(-scores, kind="stable")[:K]]


def bm25(history: History, k1: float = 1.5, b: float = 0.75) -> list[list[str]]:
    """Textbook BM25 over stems without stop words, each message a document."""
    documents = [Counter(terms(_labelled(message))) for message in history.messages]
    lengths = np.array([document.total() for document in documents])
    damping = k1 * (1 - b + b * lengths / lengths.mean())
    postings = defaultdict(list)
    for n, document in enumerate(documents):
        for term, count in document.items():
            postings[term].append((n, count))
    found = []
    for question in history.questions:
        scores = np.zeros(len(documents))
        for term in terms(question.text):
            rarity = math.log(1 + (len(documents) - len(postings[term]) + 0.5) / (len(postings[term]) + 0.5))
            for n, count in postings[term]:
                scores[n] += rarity * count * (k1 + 1) / (count + damping[n])
        found.append(_best(history, scores))
    return found


def vectors(history: History, embedder: CachedEmbedder) -> list[list[str]]:
    """Cosine to one vector a message, made from its first 400 characters (a user's: 1,000)."""
    openings = [opening(_labelled(m), 1000 if m.get("role", "user") == "user" else 400) for m in history.messages]
    stored = embedder.embed(openings)
    return [_best(history, stored @ query) for query in embedder.embed([q.text for q in history.questions])]


def mem0(python: Path, tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Run tasks in Mem0's own environment. benchmarks/mem0_peer.py describes them."""
    peer = Path(__file__).with_name("mem0_peer.py")
    job = json.dumps(tasks, default=str)
    done = subprocess.run([python, peer], input=job, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])
