"""Puts any embedder's cosines on the scale of the default model, for which every threshold was chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from erstwhile._models.embed_onnx import DEFAULT_FINGERPRINT
from erstwhile._models.embed_output import unit_rows
from erstwhile._models.embedders import embed_queries, query_prefix_of
from erstwhile._ports import Embedder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Cosines = TypeVar("Cosines", float, "NDArray[Any]")

# Each query is related to its own passage, and to none of the others.
PROBES = {
    "What pet do I have?": "We adopted a beagle puppy from the shelter last spring.",
    "Which instrument am I learning?": "My violin teacher gave me a new piece to practise.",
    "any food allergies": "Peanuts make my throat swell up, so I never eat them.",
    "When is the flight?": "The plane to Tokyo leaves on Friday at nine.",
    "What was wrong with the car?": "The mechanic replaced the brakes and a flat tyre.",
    "How much is the rent?": "Our landlord charges 900 a month for the apartment.",
    "database outage": "The Postgres server crashed again during the nightly backup.",
    "What grows in the garden?": "I planted tomatoes and basil behind the house.",
    "Who is getting married?": "My sister's wedding is in June, and I still need a dress.",
    "running plans": "I'm training for a marathon, about fifty kilometres a week.",
    "Can you recommend a novel?": "You might enjoy reading Middlemarch, a book by George Eliot.",
    "How was the weather?": "It rained all day, with thunder and a cold wind.",
}
# The default model's mean cosines for the probes.
DEFAULT_UNRELATED, DEFAULT_RELATED = 0.057, 0.452
# In standard deviations of the unrelated cosines; E5 has 3. A smaller gap to the related ones would measure only noise.
_LEAST_GAP = 1.5


@dataclass(frozen=True, slots=True)
class Calibration:
    gain: float = 1.0
    offset: float = 0.0
    centre: "NDArray[np.float32] | float" = 0.0
    """What the vectors of all texts have in common."""

    def scaled(self, cosines: Cosines) -> Cosines:
        scaled: Cosines = cosines * self.gain + self.offset
        return scaled


UNCHANGED = Calibration()
_measured: dict[tuple[str, str, int], Calibration] = {}


def calibration_of(embedder: Embedder, dimensions: int) -> Calibration:
    """Measured once in a process. `dimensions` tells apart the models that an endpoint has served under one name."""
    if embedder.fingerprint == DEFAULT_FINGERPRINT:
        return UNCHANGED
    key = (embedder.fingerprint, query_prefix_of(embedder), dimensions)
    if key not in _measured:
        _measured[key] = _measure(embedder)
    return _measured[key]


def calibrated_vectors(embedder: Embedder, texts: Sequence[str]) -> "NDArray[np.float32]":
    """Vectors whose products with each other are about the default model's cosines."""
    vectors = embedder.embed(texts)
    calibration = calibration_of(embedder, len(vectors[0]))
    return (vectors - calibration.centre) * math.sqrt(calibration.gain)


def _measure(embedder: Embedder) -> Calibration:
    import numpy as np

    queries = unit_rows(embed_queries(embedder, list(PROBES)), len(PROBES), "The embedder")
    passages = unit_rows(embedder.embed(list(PROBES.values())), len(PROBES), "The embedder")
    cosines = queries @ passages.T
    unrelated = cosines[~np.eye(len(PROBES), dtype=bool)]
    gap = float(cosines.diagonal().mean() - unrelated.mean())
    if gap <= max(_LEAST_GAP * float(unrelated.std()), 1e-3):
        return UNCHANGED
    gain = (DEFAULT_RELATED - DEFAULT_UNRELATED) / gap
    return Calibration(gain, DEFAULT_UNRELATED - gain * float(unrelated.mean()), passages.mean(axis=0))
