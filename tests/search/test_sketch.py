"""A very long history's vectors are kept at two bits a dimension, and still find what the whole ones do."""

import numpy as np
import pytest

from erstwhile import Memory
from erstwhile._runtime import runtime_of
from erstwhile._search import index as index_module
from erstwhile._search import sketch as sketch_module
from erstwhile._search.sketch import Sketch
from erstwhile._search.space import Space
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor


def clustered(count, dimensions, shared):
    """Unit vectors on 50 subjects. `shared` is the length of what all have in common, beside 1.4 of their own."""
    chance = np.random.default_rng(0)
    own = chance.normal(size=(50, dimensions))[np.arange(count) % 50] + chance.normal(size=(count, dimensions))
    vectors = own + shared * chance.normal(size=dimensions)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def space_of(vectors):
    scales = np.abs(vectors).max(axis=1, keepdims=True) / 127
    space = Space(vectors.shape[1])
    space.add(np.arange(len(vectors)), np.hstack([scales.view(np.int8), np.rint(vectors / scales).astype(np.int8)]))
    return space


@pytest.mark.parametrize(("dimensions", "shared"), [(384, 0.3), (384, 3), (100, 0.3)])
def test_its_products_are_near_the_true_ones(dimensions, shared):
    vectors = clustered(6000, dimensions, shared)
    sketch = Sketch(exact := space_of(vectors))
    query = vectors[7] - exact.mean(0, 0)
    (true,), (rough,) = exact.products(query), sketch.products(query)
    (close,) = sketch.products_at(np.arange(6000), query)
    assert (rough.argmax(), set(rough.argsort()[-10:] % 50)) == (7, {7})
    assert (rough.mean(), rough.std()) == pytest.approx((true.mean(), true.std()), abs=0.15 * float(true.std()))
    assert np.corrcoef(close, true)[0, 1] > 0.94
    assert sketch.at(np.arange(9)) @ query == pytest.approx(close[:9], abs=1e-4)
    assert np.linalg.norm(sketch.mean(0, 0) - exact.mean(0, 0)) < 0.03
    assert sketch.nbytes < 0.45 * exact.nbytes


class Numbered:
    """The vector of a text is that of the number in it."""

    fingerprint, local, vectors = "numbered", True, clustered(400, 384, 0.3)

    def embed(self, texts):
        return self.vectors[[int("".join(filter(str.isdigit, text)) or len(text)) % 400 for text in texts]]


def test_a_sketched_index_finds_filters_and_forgets(monkeypatch):
    store = InMemoryStore()

    def opened():
        return Memory(store, embedder=Numbered(), llm=None, extractor=SentenceExtractor()).user("u")

    def found(user, **filters):
        return {hit.message.id: hit.score for hit in user.search("about q357", k=5, **filters)}

    def space(user):
        partition = runtime_of(user).partition
        return partition.access.cache.view(partition.name, "index/numbered").view.space

    said = [
        {"content": f"Note {n}", "id": f"m{n}", "conversation": f"c{n}", "speaker": f"s{n % 3}"} for n in range(300)
    ]
    opened().add_many(said)
    whole, filtered = found(opened()), found(opened(), speaker="s1")
    monkeypatch.setattr(index_module, "_SKETCHED_FROM", 297)
    for module in (index_module, sketch_module):
        monkeypatch.setattr(module, "CENTRED_ON", 50)
    user = opened()
    assert len(found(user).keys() & whole) >= 4
    assert {"m7", "m157"} <= found(user, speaker="s1").keys() & filtered
    for gone, kind, is_kept in (
        ("m107", Sketch, True),
        ("m7", Sketch, False),
        ("m8", Sketch, False),
        ("m99", Space, False),
    ):
        before = space(user)
        user.forget_message(gone)
        assert found(user) == pytest.approx(found(fresh := opened()), abs=1e-4)
        assert (type(space(user)), space(user) is before) == (kind, is_kept)
        assert space(user).mean(0, 0) == pytest.approx(space(fresh).mean(0, 0), abs=1e-6)
