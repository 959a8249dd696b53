"""Sentence embedding models on ONNX Runtime: the default one from the Hugging Face hub, or one in a folder."""

import functools
import hashlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._models.embed_output import encodable, unit_rows
from erstwhile._models.parallel import on_all_cores
from erstwhile._models.tokenizer_file import load_tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DEFAULT_MODEL = "onnx/model_quantized.onnx"
_DEFAULT_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
DEFAULT_FINGERPRINT = "all-minilm-l6-v2-int8"
_TOKENIZER = "tokenizer.json"
_TOKENIZER_SHA256 = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
_MODEL_FILES = (_DEFAULT_MODEL, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARS = 12 * _MAX_TOKENS
_RETRY_AFTER_SECONDS = 300.0
_PARALLEL_FROM_CHARS = 2000


class OnnxEmbedder:
    """Loads its model on first use. After a failure it fails at once for some minutes, then tries again."""

    local = True

    def __init__(self, locate: Callable[[], tuple[Path, Path]], name: Callable[[], str]) -> None:
        self._locate = locate
        self._name = functools.cache(name)
        self._lock = threading.Lock()
        self._model: _Model | None = None
        self._failure = ""
        self._retry_at = 0.0

    @property
    def fingerprint(self) -> str:
        return self._name()

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        if not texts:
            return unit_rows([], 0, "The embedding model")
        model = self._model or self._load()
        is_much = sum(map(len, texts)) >= _PARALLEL_FROM_CHARS
        try:
            rows = on_all_cores(model.embed, texts) if is_much else [model.embed(text) for text in texts]
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(f"The embedding model failed with {type(error).__name__}.") from error
        return unit_rows(rows, len(texts), "The embedding model")

    def _load(self) -> "_Model":
        with self._lock:
            if self._model is None:
                if time.monotonic() < self._retry_at:
                    raise ModelUnavailable(self._failure)
                try:
                    self._model = _Model(*self._locate())
                except ModelError as error:
                    self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_AFTER_SECONDS
                    raise ModelUnavailable(self._failure) from error
            return self._model


class _Model:
    """Runs one text at a time on one thread.

    Batches are no faster on a CPU, and a quantised model scales each batch as a whole, so a text's vector would depend
    on the texts beside it.
    """

    def __init__(self, model: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when onnxruntime is imported.
        try:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
            self._tokenizer = load_tokenizer(tokenizer)
            self._first_token_only = _pools_first_token(tokenizer.parent)
        except Exception as error:
            raise ModelError(
                f"The embedding model in {tokenizer.parent} can't be loaded ({type(error).__name__}). "
                "If its files are damaged, delete them and fetch them again."
            ) from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = ["sentence_embedding" if "sentence_embedding" in outputs else outputs[0]]

    def embed(self, text: str) -> Any:
        import numpy as np

        tokens = self._tokenizer.encode(encodable(text[:_MAX_CHARS])).ids
        if len(tokens) > _MAX_TOKENS:
            tokens = tokens[: _MAX_TOKENS - 1] + tokens[-1:]
        ids = np.array([tokens], dtype=np.int64)
        zeros = np.zeros(ids.shape, np.int64)
        feed = {"input_ids": ids, "attention_mask": zeros + 1, "token_type_ids": zeros}
        output = self._session.run(self._output, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 1:
            return output
        return output[0] if self._first_token_only else output.sum(axis=0)


def _pools_first_token(folder: Path) -> bool:
    pooling = folder / "1_Pooling" / "config.json"
    return pooling.is_file() and bool(json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))


@functools.cache
def default_embedder() -> OnnxEmbedder:
    """all-MiniLM-L6-v2, shared by the whole process."""
    return OnnxEmbedder(_default_files, lambda: DEFAULT_FINGERPRINT)


def _default_files() -> tuple[Path, Path]:
    return _sound_file(_DEFAULT_MODEL, _DEFAULT_SHA256), _sound_file(_TOKENIZER, _TOKENIZER_SHA256)


def _sound_file(name: str, sha256: str) -> Path:
    cached = _cached(name)
    if found := next((path for path in cached if _sha256(path) == sha256), None):
        return found
    # The hub's client would take a damaged copy for the real one.
    path = _download(name, again=bool(cached))
    if _sha256(path) != sha256:
        raise ModelError(
            f"{name} of the embedding model {_REPOSITORY} arrived damaged, and will be fetched again later. "
            'If that goes on, give a folder that holds a model, or choose the embedder "none".'
        )
    return path


def _cached(name: str) -> list[Path]:
    """Looks in the hub's cache without the hub's client, which is slow to import."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    snapshots = Path(os.path.expanduser(cache), f"models--{_REPOSITORY.replace('/', '--')}", "snapshots")  # noqa: PTH111
    try:
        return [path for path in sorted(snapshots.glob(f"*/{name}")) if path.is_file()]
    except OSError:
        return []


def _download(name: str, *, again: bool) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import huggingface_hub as hub

        # Asked first, because a download keeps retrying for long when there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(_REPOSITORY, name, revision=_REVISION), timeout=10)
        if name == _DEFAULT_MODEL:
            print(f"Fetching the embedding model {_REPOSITORY} (23 MB, once).", file=sys.stderr)
        return Path(hub.hf_hub_download(_REPOSITORY, name, revision=_REVISION, force_download=again))
    except Exception as error:  # The client's errors vary with its HTTP library.
        raise ModelError(
            f"The embedding model {_REPOSITORY} can't be fetched ({type(error).__name__}). "
            "Connect to the network once with 25 MB of disk free, give a folder that holds a model, "
            'or choose the embedder "none".'
        ) from error


def folder_embedder(folder: Path) -> OnnxEmbedder:
    """The model in a folder with `tokenizer.json`, and `model.onnx` or `model_quantized.onnx` there or in `onnx/`."""
    try:
        folder = folder.expanduser().resolve()
        model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
        if model and (folder / _TOKENIZER).is_file():
            return _shared(model, folder / _TOKENIZER, model.stat().st_mtime_ns)
    except (OSError, ValueError, RuntimeError) as error:
        raise InvalidInput(f"The embedder's folder can't be read: {error}") from error
    raise InvalidInput(
        f"{folder} is not a folder with tokenizer.json and model.onnx. "
        'An embedder is "default", "none", such a folder, or the URL of an OpenAI-compatible endpoint.'
    )


@functools.lru_cache(maxsize=4)
def _shared(model: Path, tokenizer: Path, _modified: int) -> OnnxEmbedder:
    def name() -> str:
        digest = _sha256(model)
        return DEFAULT_FINGERPRINT if digest == _DEFAULT_SHA256 else f"onnx-{digest[:16]}"

    return OnnxEmbedder(lambda: (model, tokenizer), name)


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"The embedding model {path} can't be read: {error.strerror}.") from error
