import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from erstwhile import InvalidInput, Memory, ModelError, ModelUnavailable, OpenAIEmbedder
from erstwhile._models import embed_onnx
from erstwhile._models.embedders import make_embedder
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder
from tests.services.fake_openai import Answer
from tests.services.processes import free_port

SYNONYMS = {"dog": "hound", "puppy": "hound"}


def function(dimensions, name="a"):
    """A model that knows that a puppy is a dog."""
    model = HashingEmbedder(dimensions, name)
    return lambda texts: model.embed([" ".join(SYNONYMS.get(word, word) for word in text.split()) for text in texts])


def test_the_default_model_is_shared_and_gives_unit_vectors_whatever_their_company():
    embedder, texts = make_embedder("default"), ["a kitten", "a cat", "tax law", "", "\x00\ud800", "word " * 9000]
    vectors = embedder.embed(texts)
    assert embedder is make_embedder("default")
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.6 > 0.3 > vectors[0] @ vectors[2]
    assert np.array_equal(vectors, np.vstack([embedder.embed([text]) for text in texts]))


def test_a_folder_with_the_default_model_is_the_same_vector_space(tmp_path):
    for path in embed_onnx._default_files():
        shutil.copy(path, tmp_path)
    copied, default = make_embedder(tmp_path), make_embedder("default")
    assert copied.fingerprint == default.fingerprint
    assert np.array_equal(copied.embed(["hello"]), default.embed(["hello"]))


def test_a_broken_model_is_not_loaded_again_on_every_call(tmp_path, monkeypatch):
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("junk")
    embedder = make_embedder(str(tmp_path))
    for _ in range(2):
        with pytest.raises(ModelUnavailable, match="can't be loaded"):
            embedder.embed(["hello"])
        monkeypatch.setattr(embed_onnx, "_Model", None)


def test_without_the_model_search_goes_by_words_and_says_so(tmp_path):
    program = (
        "import erstwhile, json; bob = erstwhile.Memory().user('bob'); bob.add('I keep bees.');"
        "hits = bob.search('bees'); print(json.dumps([hits[0].message.text, *hits.notes]))"
    )
    offline = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
    offline |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    done = subprocess.run([sys.executable, "-c", program], env=offline, capture_output=True, text=True, check=True)
    text, note = json.loads(done.stdout)
    assert text == "I keep bees."
    assert note.startswith("Searched by words only.")
    assert "can't be fetched" in note
    assert note in done.stderr


@pytest.mark.parametrize("spec", [3, "no/such/folder", "bad\x00name", "http://127.0.0.1:1/v1"])
def test_an_unusable_spec_is_refused_at_once(spec):
    with pytest.raises(InvalidInput):
        make_embedder(spec)


@pytest.mark.parametrize("output", [[[1.0]] * 3, [[1.0], [1.0, 2.0]], [[float("nan")]] * 2, "ab", None, [[], []]])
def test_a_functions_bad_output_is_a_model_error(output):
    with pytest.raises(ModelError):
        make_embedder(lambda texts: output).embed(["a", "b"])


def test_a_functions_fingerprint_survives_rounding_noise():
    model, rng = make_embedder("default"), np.random.default_rng(0)

    def noisy(texts):
        return model.embed(texts) + rng.normal(0, 1e-5, (len(texts), 384))

    assert len({make_embedder(noisy).fingerprint for _ in range(10)}) == 1


@pytest.mark.parametrize("other", [function(4), function(8, "b")], ids=["fewer dimensions", "as many"])
def test_a_changed_model_is_named_and_embedding_again_restores_search(other, caplog):
    store = InMemoryStore()
    with Memory(store, embedder=function(8)) as memory:
        memory.user("bob").add_many([{"content": "puppy"}, {"content": "invoice"}])
        assert memory.user("bob").search("dog")[0].message.text == "puppy"
    with Memory(store, embedder=other) as memory:
        bob = memory.user("bob")
        hits = bob.search("puppy")
        assert hits[0].message.text == "puppy"
        assert f"changed from {make_embedder(function(8)).fingerprint} to " in hits.notes[0]
        assert hits.notes[0] in caplog.text
        assert bob.search("dog") == []
        memory.process_pending()
        hits = bob.search("dog")
        assert (hits[0].message.text, hits.notes) == ("puppy", ())


def test_a_model_that_changes_size_under_one_name_is_named():
    store, renamed = InMemoryStore(), HashingEmbedder(4)
    renamed.fingerprint = HashingEmbedder(8).fingerprint
    Memory(store, embedder=HashingEmbedder(8)).user("bob").add("puppy")
    bob = Memory(store, embedder=renamed).user("bob")
    bob.add("kitten")
    hits = bob.search("kitten")
    assert hits[0].message.text == "kitten"
    assert "now gives 4 dimensions, but gave 8" in hits.notes[0]


def test_an_endpoint_embeds_in_the_background(fake_openai, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_EMBEDDER_MODEL", "small")
    monkeypatch.setenv("ERSTWHILE_EMBEDDER_KEY", "secret")
    with Memory(InMemoryStore(), embedder=fake_openai.url) as memory:
        bob = memory.user("bob")
        bob.add_many({"content": f"bees \ud800 {n}"} for n in range(70))
        assert fake_openai.requests == []
        assert "70 of 70 messages have no vector yet" in bob.search("bees").notes[0]
        memory.process_pending()
        hits = bob.search("bees")
    assert hits.notes == ()
    assert "meaning" in hits[0].signals
    assert fake_openai.requests[0].body == {"model": "small", "input": ["bees"]}
    assert {name.lower(): value for name, value in fake_openai.requests[0].headers.items()}[
        "authorization"
    ] == "Bearer secret"


def test_an_endpoints_passing_failure_is_tried_again(fake_openai):
    fake_openai.script_embeddings(Answer(status=503))
    assert len(OpenAIEmbedder(fake_openai.url, "small").embed(["a", "b"])) == 2
    assert len(fake_openai.requests) == 2


@pytest.mark.parametrize("answer", [Answer(cut_after=0), Answer(status=429, headers={"Retry-After": "30"})])
def test_a_search_is_not_kept_waiting_for_an_endpoint(fake_openai, answer):
    fake_openai.script_embeddings(answer)
    with pytest.raises(ModelUnavailable):
        OpenAIEmbedder(fake_openai.url, "small").embed(["a"])
    assert len(fake_openai.requests) == 1


def test_a_silent_endpoint_is_left_alone_for_a_while(fake_openai):
    fake_openai.script_embeddings(Answer(delay=60))
    embedder = OpenAIEmbedder(fake_openai.url, "small", timeout=0.3)
    for _ in range(2):
        with pytest.raises(ModelUnavailable, match="sent nothing"):
            embedder.embed(["a"])
    assert len(fake_openai.requests) == 1


@pytest.mark.parametrize(("status", "kind"), [(401, ModelUnavailable), (400, ModelError)])
def test_an_endpoints_refusal_names_the_status_but_no_text_or_key(fake_openai, status, kind):
    fake_openai.script_embeddings(Answer("bad input: my diary", status=status))
    with pytest.raises(ModelError, match=str(status)) as raised:
        OpenAIEmbedder(fake_openai.url, "small", api_key="secret").embed(["my diary"])
    assert raised.type is kind
    assert "diary" not in str(raised.value)
    assert "secret" not in str(raised.value)
