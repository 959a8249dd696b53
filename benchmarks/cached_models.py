"""The default models behind caches on disk, so that each text is read once however often a benchmark runs."""

import hashlib
import pickle
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from erstwhile._extract.local.model import LocalExtractor
from erstwhile._extract.protocol import Reading
from erstwhile._models.embedders import make_embedder


class CachedEmbedder:
    """Gives the same vectors as the default model, which embeds each text apart from all others."""

    local = True

    def __init__(self, folder: Path) -> None:
        self._model = make_embedder("default")
        self.fingerprint = self._model.fingerprint
        self._folder = folder
        self._known: dict[bytes, np.ndarray] = {}
        self._new: dict[bytes, np.ndarray] = {}
        for path in sorted(folder.glob("*.npz")):
            with np.load(path) as saved:
                self._known.update(zip(map(bytes, saved["digests"]), saved["vectors"], strict=True))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        digests = [hashlib.sha256(text.encode(errors="replace")).digest()[:16] for text in texts]
        if missing := {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in self._known}:
            made = dict(zip(missing, self._model.embed(list(missing.values())), strict=True))
            self._known |= made
            self._new |= made
        return np.array([self._known[digest] for digest in digests], np.float32)

    def save(self) -> None:
        if self._new:
            self._folder.mkdir(parents=True, exist_ok=True)
            digests = np.frombuffer(b"".join(self._new), np.uint8).reshape(len(self._new), -1)
            np.savez(self._folder / f"{time.time_ns()}.npz", digests=digests, vectors=list(self._new.values()))
            self._new = {}


class CachedExtractor(LocalExtractor):
    """A text is read once, with the first question that it came with."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._path = folder / f"{self.fingerprint}.pickle"
        self._known: dict[str, Reading] = pickle.loads(self._path.read_bytes()) if self._path.exists() else {}

    def read(self, text: str, question: str) -> Reading:
        if text not in self._known:
            self._known[text] = super().read(text, question)
        return self._known[text]

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_bytes(pickle.dumps(self._known))
