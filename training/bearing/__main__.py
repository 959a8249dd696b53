"""Trains the matrix that turns a request's vector towards what bears on it: python -m training.bearing"""

import numpy as np

from benchmarks.cached_models import CachedEmbedder
from benchmarks.sets import WORK
from erstwhile._search.bearing import MATRIX
from training.bearing import lessons, lessons_in_lives

EPOCHS, BATCH, RATE, DECAY, SHARPNESS, DROPOUT = 10, 512, 1e-3, 3.0, 20.0, 0.1


def fit(requests: np.ndarray, statements: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """By AdamW, so that each request picks its own statement from among those of its batch."""
    chance = np.random.default_rng(0)
    matrix = np.zeros((requests.shape[1] + 1, requests.shape[1]), np.float32)
    mean, square = np.zeros_like(matrix), np.zeros_like(matrix)
    parts = len(requests) // BATCH
    batches = [batch for _ in range(EPOCHS) for batch in np.array_split(chance.permutation(len(requests)), parts)]
    for step, batch in enumerate(batches, 1):
        asked, told, own = requests[batch], statements[owners[batch]], np.eye(len(batch), dtype=bool)
        kept = chance.random(asked.shape) > DROPOUT
        inputs = np.hstack([asked * kept / (1 - DROPOUT), np.ones((len(batch), 1))]).astype(np.float32)
        odds = np.exp(SHARPNESS * (asked + inputs @ matrix) @ told.T)
        odds[(owners[batch, None] == owners[batch]) & ~own] = 0
        slope = inputs.T @ ((odds / odds.sum(axis=1, keepdims=True) - own) @ told)
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        matrix -= RATE * (1 - step / len(batches)) * (change + DECAY * matrix)
    return matrix


def main() -> None:
    taught = [lesson for lesson in (*lessons(), *lessons_in_lives()) if not lesson.held_out]
    embedder = CachedEmbedder(WORK / "vectors")
    statements = embedder.embed([lesson.statement for lesson in taught])
    requests = embedder.embed([text for lesson in taught for text in lesson.later])
    embedder.save()
    owners = np.arange(len(taught)).repeat([len(lesson.later) for lesson in taught])
    np.save(MATRIX, fit(requests, statements, owners).astype(np.float16))
    print(f"Trained on {len(requests):,} pairs.")


if __name__ == "__main__":
    main()
