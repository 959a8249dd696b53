"""Mem0's side of the benchmarks. It runs in an environment of its own, so it imports nothing from Erstwhile.

    MEM0_PYTHON benchmarks/mem0_peer.py < job.json

A job is a list of {"folder", "messages", "queries"}. Mem0 gets hybrid search, embedded Qdrant, all-MiniLM-L6-v2 and no
LLM (`infer=False`). A folder that was filled by an earlier run is only searched.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

MODEL = "Xenova/all-MiniLM-L6-v2"
# Mem0 wants these configured. The embedder is replaced below, and without extraction the LLM is never called.
UNUSED_ENDPOINT = {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9/v1"}


class MiniLM:
    """The float32 model, as Mem0's own local embedders run it, one text a call."""

    def __init__(self):
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def embed(self, text, memory_action=None):
        import numpy as np

        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        tokens = self._session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
        vector = tokens[0][0].sum(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


def open_memory(folder, embedder):
    from fastembed import SparseTextEmbedding
    from mem0 import Memory
    from spacy.lang.en.stop_words import STOP_WORDS

    folder.mkdir(parents=True, exist_ok=True)
    qdrant = {"path": str(folder / "qdrant"), "on_disk": True, "collection_name": "mem0", "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "embedder": {"provider": "openai", "config": UNUSED_ENDPOINT},
            "llm": {"provider": "openai", "config": {**UNUSED_ENDPOINT, "model": "unused"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = embedder
    # Mem0's BM25 encoder downloads only a stop list, so it is given spaCy's.
    encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder), stopwords=set(STOP_WORDS))
    type(memory.vector_store)._get_bm25_encoder = lambda _: encoder
    return memory


def run(task, embedder):
    folder = Path(task["folder"])
    filled = (folder / "filled").exists()
    if not filled:
        shutil.rmtree(folder, ignore_errors=True)
    memory = open_memory(folder, embedder)
    result = {"adds_per_second": None, "found": [], "search_ms": []}
    memory.search("warm up", filters={"user_id": "u"})
    if not filled:
        started = time.perf_counter()
        for message in task["messages"]:
            text = f"{message['speaker']}: {message['content']}" if message.get("speaker") else message["content"]
            memory.add(
                [{"role": "user", "content": text}], user_id="u", infer=False, metadata={"source": message["id"]}
            )
        result["adds_per_second"] = len(task["messages"]) / (time.perf_counter() - started)
        (folder / "filled").touch()
    for query in task["queries"]:
        started = time.perf_counter()
        hits = memory.search(query, filters={"user_id": "u"}, top_k=10, threshold=0.0)["results"]
        result["search_ms"].append(1000 * (time.perf_counter() - started))
        result["found"].append([hit["metadata"]["source"] for hit in hits])
    return result


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MEM0_TELEMETRY="False", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        os.environ.update(MEM0_DIR=scratch, FASTEMBED_CACHE_PATH=scratch)
        import en_core_web_sm  # noqa: F401  (Without it, Mem0 would try to download it.)

        model = MiniLM()
        print(json.dumps([run(task, model) for task in json.load(sys.stdin)]))
