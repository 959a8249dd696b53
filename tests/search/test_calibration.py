import numpy as np
import pytest

from erstwhile import InvalidInput, Memory, OpenAIEmbedder, PrefixedEmbedder
from erstwhile._models import embed_calibration
from erstwhile._models.embed_calibration import PROBES, UNCHANGED, calibration_of
from erstwhile._models.embedders import make_embedder
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, SentenceExtractor
from tests.services.fake_openai import Answer

SAID = ["I live in Stockholm.", "My daughter just turned six.", "I keep bees on the roof.", "I broke my wrist skiing."]


@pytest.fixture(autouse=True)
def _nothing_measured(monkeypatch):
    monkeypatch.setattr(embed_calibration, "_measured", {})


def crowded(texts):
    """The default model with its cosines squeezed into 0.75 to 1, as E5's are."""
    return np.hstack([make_embedder("default").embed(texts), np.full((len(texts), 1), 3**0.5)])


def bob_with(embedder, store=None, **options):
    memory = Memory(store or InMemoryStore(), embedder=embedder, llm=None, extractor=SentenceExtractor(), **options)
    memory.user("bob").add_many({"content": text} for text in SAID)
    memory.process_pending()
    return memory.user("bob")


def sent(server):
    return [text for request in server.requests for text in request.body["input"]]


def test_the_default_model_is_the_scale():
    model = make_embedder("default")
    assert calibration_of(model, 384) is UNCHANGED
    measured = calibration_of(make_embedder(model.embed), 384)
    assert (measured.gain, measured.offset) == pytest.approx((1, 0), abs=0.03)


def test_min_score_filters_with_a_model_whose_cosines_are_all_high():
    default, bob = bob_with("default"), bob_with(crowded)
    assert bob.search("quantum chromodynamics", min_score=0.2) == []
    (hit,) = bob.search("insect hobby", min_score=0.3)
    assert hit.message.text == "I keep bees on the roof."
    assert hit.score == pytest.approx(default.search("insect hobby")[0].score, abs=0.05)


def test_facts_and_topics_are_found_on_the_same_scale():
    bob = bob_with(crowded, topics=["cinema", "finance"])
    assert bob.search_facts("quantum chromodynamics") == []
    assert "bees" in bob.search_facts("insect hobby")[0].text
    assert bob.add("Alien is the best movie ever").tags["topic"] == "cinema"


@pytest.mark.parametrize("model", [HashingEmbedder(8), lambda texts: [[1.0, 0.0]] * len(texts)])
def test_a_model_that_cannot_tell_the_probes_apart_keeps_its_cosines(model):
    assert calibration_of(make_embedder(model), 8) is UNCHANGED


def test_an_endpoint_is_probed_once_and_again_after_a_failure(fake_openai):
    bob = bob_with(OpenAIEmbedder(fake_openai.url, "small"))
    fake_openai.script_embeddings(Answer(), Answer(status=401))
    assert "words only" in bob.search("bees").notes[0]
    fake_openai.requests.clear()
    assert [bob.search("bees").notes for _ in range(3)] == [()] * 3
    assert sent(fake_openai) == ["bees", *PROBES, *PROBES.values(), "bees", "bees"]


def test_queries_and_passages_get_their_own_prefixes(fake_openai, monkeypatch):
    for name, value in {"MODEL": "e5", "QUERY_PREFIX": "query: ", "PASSAGE_PREFIX": "passage: "}.items():
        monkeypatch.setenv(f"ERSTWHILE_EMBEDDER_{name}", value)
    bob = bob_with(fake_openai.url)
    bob.search("bees"), bob.search_facts("roof")
    by_prefix = {text.partition(": ")[2]: text.partition(": ")[0] for text in sent(fake_openai)}
    assert {text for text, prefix in by_prefix.items() if prefix != "passage"} == {"bees", "roof", *PROBES}
    assert (by_prefix["bees"], by_prefix[SAID[0]]) == ("query", "passage")


def test_only_a_new_passage_prefix_asks_for_new_vectors(fake_openai):
    store, model = InMemoryStore(), OpenAIEmbedder(fake_openai.url, "e5")
    bob_with(model, store)
    asking = PrefixedEmbedder(model, query_prefix="query: ")
    assert asking.fingerprint == model.fingerprint == "endpoint-e5"
    assert Memory(store, embedder=asking).user("bob").search("bees").notes == ()
    memory = Memory(store, embedder=PrefixedEmbedder(asking, passage_prefix="passage: "), llm=None)
    assert "changed from endpoint-e5 to" in memory.user("bob").search("bees").notes[0]
    memory.process_pending()
    assert memory.user("bob").search("bees").notes == ()


@pytest.mark.parametrize(
    "options", [{"embedder": None}, {"embedder": 3}, {"query_prefix": 1}, {"passage_prefix": None}]
)
def test_unusable_prefixes_are_refused(options):
    with pytest.raises(InvalidInput):
        PrefixedEmbedder(**{"embedder": HashingEmbedder(), **options})
