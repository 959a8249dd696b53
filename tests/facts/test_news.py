"""The vector of a message that changes something and states nothing."""

from base64 import b64encode

import pytest

from erstwhile import Memory, Retention
from erstwhile._extract.protocol import Reading
from erstwhile._facts.receipts import Passage
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from erstwhile.testing._conformance.base import everything

VECTOR = bytes(range(1, 25))
STORED = b64encode(VECTOR).lower()


class Newsy(SentenceExtractor):
    def read(self, text, question):
        return Reading(passages=[Passage((0, len(text)), VECTOR)], role_play=True if "pretend" in text else None)


@pytest.mark.parametrize("text", ["Sold it at last.", "Sold it, so let us pretend."])
def test_it_is_no_fact_for_retention_to_keep(text, clock):
    memory = Memory(store := InMemoryStore(), embedder=None, extractor=Newsy(), llm=None, clock=clock)
    memory.user("dana").add(text)
    memory.user("dana").add("Good.", role="assistant")
    assert STORED in everything(store)
    memory.prune(Retention(max_messages=1, keep_facts=True))
    assert STORED not in everything(store)
