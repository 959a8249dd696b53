"""What a sentence encoder makes of the corpus's topics. Statements' vectors are trained towards these."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from erstwhile._extract.local.pieces import Vocabulary
from erstwhile._extract.local.rows import message_row
from training import packing
from training.base import Base
from training.corpus import Life
from training.encoders import Encoder
from training.network import VECTOR

SENTENCE_ENCODER = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_BATCH = 200


@torch.no_grad()
def meanings(wanted: set[str], first: set[str]) -> dict[str, Tensor]:
    """A unit vector for each topic, in the directions in which the `first` round's topics differ most.

    So both networks, in every round, share one space.
    """
    topics = sorted(wanted | first)
    base = Base(*SENTENCE_ENCODER)
    entries, tokens = base.pruned({"LATIN": len(base.entries), "": len(base.entries)})
    vocabulary, encoder = Vocabulary(entries), Encoder(base, tokens).eval()
    found = []
    for start in range(0, len(topics), _BATCH):
        rows = [message_row(vocabulary.ids(topic)) for topic in topics[start : start + _BATCH]]
        outputs, starts = packing.run(lambda *inputs: encoder(*inputs)[-1], rows)
        found.append(packing.means(outputs, [range(s, s + len(r.ids)) for s, r in zip(starts, rows, strict=True)]))
    vectors = functional.normalize(torch.cat(found))
    chosen = vectors[[place for place, topic in enumerate(topics) if topic in first]]
    directions = torch.linalg.svd(chosen - chosen.mean(0), full_matrices=False).Vh[:VECTOR]
    return dict(zip(topics, functional.normalize((vectors - chosen.mean(0)) @ directions.T), strict=True))


def topics_in(lives: Iterable[Life]) -> set[str]:
    return {marked.topic for life in lives for turn in life.turns for marked in turn.statements}
