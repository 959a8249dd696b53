"""The pretrained models that training starts from, and the part of each one's vocabulary that is kept."""

import json
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

_SPECIAL = (("<s>", "[CLS]"), ("</s>", "[SEP]"), ("<unk>", "[UNK]"))
_COMMON = 42_000


class Base:
    def __init__(self, name: str, revision: str) -> None:
        files = ["config.json", "tokenizer.json", "model.safetensors"]
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
        self.config = json.loads((folder / files[0]).read_bytes())
        self.entries = [tuple(entry) for entry in json.loads((folder / files[1]).read_bytes())["model"]["vocab"]]
        self.weights = {
            name.removeprefix("roberta.").removeprefix("deberta.").replace("_proj", ""): weight.float()
            for name, weight in load_file(folder / files[2]).items()
        }

    def pruned(self, most: Mapping[str, int]) -> tuple[list[tuple[str, float]], torch.Tensor]:
        """The commonest entries of each script, and their vectors. Most of a base's size is its table of tokens."""
        ids = [next(id for id, entry in enumerate(self.entries) if entry[0] in names) for names in _SPECIAL]
        taken: Counter[str] = Counter()
        words: set[str] = set()
        for id, (piece, score) in sorted(enumerate(self.entries), key=lambda entry: -entry[1][1]):
            script = _script(piece)
            # A rare word is worth its room. The same word in capitals, or the end of a word, is not.
            is_word = piece.startswith("▁") and piece.lower() not in words
            if taken[script] > _COMMON and len(piece) > 1 and not is_word:
                continue
            taken[script] += 1
            words.add(piece.lower())
            is_letter = len(piece) == 1 and script in most and script != "CJK"
            if score < 0 and (taken[script] <= most.get(script, 0) or is_letter):
                ids.append(id)
        return [self.entries[id] for id in ids], self.weights["embeddings.word_embeddings.weight"][ids]


def _script(piece: str) -> str:
    """The first word of its first letter's Unicode name. Digits and signs have none."""
    letter = next((letter for letter in piece if letter.isalpha()), None)
    return unicodedata.name(letter, "?").split()[0].split("-")[0] if letter else ""
