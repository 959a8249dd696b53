"""Turns a request's vector towards what bears on it: from "plan my dinner" towards "I gave up meat"."""

from functools import cache
from pathlib import Path
from typing import Final

import numpy as np

from erstwhile._models.embed_onnx import DEFAULT_FINGERPRINT
from erstwhile._search.arrays import Array

MATRIX: Final = Path(__file__).with_name("bearing.npy")
"""Made by `python -m training.bearing`. Its last row is added to the product of the others with the vector."""


def turned(vector: Array, model: str | None) -> Array | None:
    """None for any other model than the default, for which the matrix was trained."""
    if model != DEFAULT_FINGERPRINT:
        return None
    matrix = _matrix()
    result: Array = vector + vector @ matrix[:-1] + matrix[-1]
    result /= np.linalg.norm(result)
    return result


@cache
def _matrix() -> Array:
    matrix: Array = np.load(MATRIX).astype(np.float32)
    return matrix
