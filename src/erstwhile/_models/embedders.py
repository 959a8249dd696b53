"""Choosing an embedding model. Making an embedder is cheap: heavy imports and downloads wait for its first use."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from erstwhile._errors import InvalidInput, ModelError
from erstwhile._models.embed_onnx import default_embedder, folder_embedder
from erstwhile._models.embed_openai import OpenAIEmbedder
from erstwhile._models.embed_output import unit_rows
from erstwhile._ports import Embedder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["EmbedderSpec", "OpenAIEmbedder", "PrefixedEmbedder", "embed_queries", "make_embedder", "query_prefix_of"]

EmbedderSpec: TypeAlias = str | os.PathLike[str] | Embedder | Callable[[list[str]], Any] | None

_PROBES = ("The quick brown fox jumps over the lazy dog.", "I moved to Lisbon in 2019, and I work as a nurse.")


def make_embedder(spec: EmbedderSpec) -> Embedder | None:
    """The embedder for "default", "none", a folder, an endpoint's URL, a function, or an Embedder itself."""
    if spec is None:
        return None
    if isinstance(spec, str):
        return _named(spec)
    if isinstance(spec, os.PathLike):
        return _with_prefixes_of_environment(folder_embedder(Path(spec)))
    # Not isinstance(spec, Embedder): that reads `fingerprint`, which may load a model.
    if all(hasattr(type(spec), name) or hasattr(spec, name) for name in ("embed", "local", "fingerprint")):
        return spec  # type: ignore[return-value]
    if callable(spec):
        return FunctionEmbedder(spec)
    raise InvalidInput(
        f'An embedder is "default", "none", a folder, a URL, a function or an Embedder, not {type(spec).__name__}.'
    )


def _named(spec: str) -> Embedder | None:
    if spec.lower() == "none":
        return None
    if spec == "default":
        return default_embedder()
    if not spec.lower().startswith(("http://", "https://")):
        return _with_prefixes_of_environment(folder_embedder(Path(spec)))
    model = os.environ.get("ERSTWHILE_EMBEDDER_MODEL")
    if not model:
        raise InvalidInput(
            "An embedding endpoint needs a model. Set ERSTWHILE_EMBEDDER_MODEL, or pass OpenAIEmbedder(url, model)."
        )
    return _with_prefixes_of_environment(OpenAIEmbedder(spec, model, api_key=os.environ.get("ERSTWHILE_EMBEDDER_KEY")))


def _with_prefixes_of_environment(model: Embedder) -> Embedder:
    query, passage = (os.environ.get(f"ERSTWHILE_EMBEDDER_{kind}_PREFIX", "") for kind in ("QUERY", "PASSAGE"))
    return PrefixedEmbedder(model, query_prefix=query, passage_prefix=passage) if query or passage else model


class PrefixedEmbedder:
    """A model that was trained with a mark before each text, such as E5's "query: " and "passage: ".

    `embedder` is anything that `Memory` takes as one. Prefixes that it already has are replaced.
    """

    def __init__(self, embedder: EmbedderSpec, *, query_prefix: str = "", passage_prefix: str = "") -> None:
        if not (isinstance(query_prefix, str) and isinstance(passage_prefix, str)):
            raise InvalidInput('query_prefix and passage_prefix must be text, such as "query: " and "passage: ".')
        if (model := make_embedder(embedder)) is None:
            raise InvalidInput("PrefixedEmbedder needs a model: a folder, a URL, a function or an Embedder.")
        self.model: Embedder = model.model if isinstance(model, PrefixedEmbedder) else model
        self.query_prefix, self.passage_prefix = query_prefix, passage_prefix

    @property
    def local(self) -> bool:
        return self.model.local

    @property
    def fingerprint(self) -> str:
        """Only passages are stored, so a change of the query's prefix keeps the vectors."""
        digest = hashlib.sha256(self.passage_prefix.encode(errors="replace")).hexdigest()[:8]
        return self.model.fingerprint + (f"-prefix-{digest}" if self.passage_prefix else "")

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """The vectors of passages."""
        return self.model.embed([self.passage_prefix + text for text in texts])


def query_prefix_of(embedder: Embedder) -> str:
    return embedder.query_prefix if isinstance(embedder, PrefixedEmbedder) else ""


def embed_queries(embedder: Embedder, queries: Sequence[str]) -> "NDArray[np.float32]":
    model = embedder.model if isinstance(embedder, PrefixedEmbedder) else embedder
    return model.embed([query_prefix_of(embedder) + query for query in queries])


class FunctionEmbedder:
    """Wraps a function from a list of texts to as many vectors."""

    local = True

    def __init__(self, function: Callable[[list[str]], Any]) -> None:
        self._function = function
        self._fingerprint: str | None = None
        self._dimensions: int | None = None

    @property
    def fingerprint(self) -> str:
        """A function has no name to trust, so it is known by what it gives for fixed sentences."""
        if self._fingerprint is None:
            probes = self.embed(_PROBES)
            self._fingerprint = f"function-{probes.shape[1]}-{_digest(probes)}"
        return self._fingerprint

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        try:
            output = self._function(list(texts)) if texts else []
        except Exception as error:
            raise ModelError(f"The embedding function failed with {type(error).__name__}.") from error
        vectors = unit_rows(output, len(texts), "The embedding function")
        if texts:
            self._dimensions = self._dimensions or vectors.shape[1]
            if vectors.shape[1] != self._dimensions:
                raise ModelError(
                    f"The embedding function gave {vectors.shape[1]} dimensions after giving {self._dimensions}."
                )
        return vectors


def _digest(probes: "NDArray[np.float32]") -> str:
    """Hashes only the places and signs of the largest components, which rounding noise seldom changes."""
    import numpy as np

    largest = np.sort(np.argsort(-np.abs(probes).round(4), axis=1, kind="stable")[:, :4], axis=1)
    outline = [largest.tolist(), np.sign(np.take_along_axis(probes, largest, axis=1)).astype(int).tolist()]
    if probes.shape[1] <= 64:  # Too few components for their places alone to tell models apart.
        outline.append((probes * 50).round().astype(int).tolist())
    return hashlib.sha256(repr(outline).encode()).hexdigest()[:12]
