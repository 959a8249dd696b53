"""Checks on what goes into an embedding model and what comes out."""

from typing import TYPE_CHECKING, Any

from erstwhile._errors import ModelError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_DIMENSIONS = 16_384


def encodable(text: str) -> str:
    """The text without NUL and lone surrogates, which tokenizers and servers refuse."""
    return text.encode("utf-8", "replace").decode().replace("\0", " ")


def unit_rows(output: Any, count: int, model: str) -> "NDArray[np.float32]":
    """A model's output as `count` rows of unit length. A row of zeros stays as it is."""
    import numpy as np

    if not count:
        return np.zeros((0, 0), np.float32)
    try:
        vectors = np.array(output if hasattr(output, "__len__") else list(output), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{model} must give a list of vectors of equal length.") from error
    if vectors.ndim != 2 or len(vectors) != count or not 0 < vectors.shape[1] <= MAX_DIMENSIONS:
        raise ModelError(
            f"{model} must give one vector of up to {MAX_DIMENSIONS} numbers for each text, "
            f"but gave shape {vectors.shape} for {count} texts."
        )
    if not np.isfinite(vectors).all():
        raise ModelError(f"{model} gave a vector that holds NaN or infinity.")
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit: NDArray[np.float32] = (vectors / np.maximum(lengths, 1e-30)).astype(np.float32)
    return unit
