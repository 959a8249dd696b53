"""A context reads only some stretches of a very large message, and shows no more of them than of the whole."""

import base64
import io
import random
from unittest.mock import patch

import pytest

from erstwhile import Memory
from erstwhile._journal import guides, keys
from erstwhile._journal.guides import STRETCH_CHARS, Abridged
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, SentenceExtractor

LINE = 'On that "day" nothing\\more was noted é 🧘, and the shift went by as usual.\n'
NEEDLE = "The Vantablack gasket failed in Quillton. "


def filler(chars):
    return LINE * (chars // len(LINE))


def report(middle=NEEDLE):
    return filler(230_000) + middle + filler(20_000)


class Watched(InMemoryStore):
    pieces = 0

    def get(self, partition, keys):
        self.pieces += sum(key.startswith("part/") and key[-5] == "m" for key in set(keys))
        return super().get(partition, keys)


def opened(store=None, **options):
    options = {"embedder": None, "llm": None, "extractor": SentenceExtractor()} | options
    return Memory(store or InMemoryStore(), **options).user("u")


def abridged(user, message):
    partition = runtime_of(user).partition
    address = keys.Address(keys.conversation_key(partition.head().salt, message.conversation), message.sequence)
    return partition.abridged_at([address])[0]


SHAPES = {
    "text": lambda text: {"content": text, "role": "tool"},
    "parts": lambda text: {"content": [{"type": "text", "text": "See:"}, {"type": "text", "text": text}]},
    "result": lambda text: {"content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"text": text}]}]},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_new_process_screens_little_and_erasure_leaves_no_guide(shape):
    added = opened(store := Watched()).add(**SHAPES[shape](report()), conversation="report", metadata={"facts": False})
    user = opened(store)

    with patch("erstwhile._privacy.secrets.find_secrets", return_value=[]) as find:
        assert NEEDLE.strip() in user.context("Which gaskets are failing?").text

    assert sum(len(call.args[0]) for call in find.call_args_list) < 60_000
    assert user.search("gasket")[0].message == added
    user.forget_message(added.id)
    assert not list(runtime_of(user).partition.access.rows.under("part/"))
    assert "gasket" not in user.context("Which gaskets are failing?").text


def test_only_the_pieces_that_are_shown_are_fetched_also_after_a_restore():
    (first := opened()).add("All was calm. " * 45_000 + NEEDLE + "All was calm. " * 30_000, role="tool")
    first.export(file := io.BytesIO())
    opened(store := Watched()).import_file(io.BytesIO(file.getvalue()))
    store.pieces = 0

    assert NEEDLE.strip() in opened(store).context("gasket").text
    # The first and the last, and then those two again beside the one that matters.
    assert store.pieces == 5


def test_meaning_finds_the_stretch_where_no_word_of_the_query_does():
    class Synonyms(HashingEmbedder):
        def embed(self, texts):
            return super().embed([text.replace("seal", "gasket") for text in texts])

    user = opened(embedder=Synonyms(256))
    user.add(filler(150_000) + "Gasket after gasket came loose in Quillton. " * 300 + filler(150_000))
    assert "loose in Quillton" in user.context("seal?").text


def test_no_stretch_shows_what_the_whole_would_not():
    """Secrets lie at each distance from the cuts. The store was written while nothing looked for them."""
    rng = random.Random(0)
    body = "\n".join(base64.b64encode(rng.randbytes(48)).decode().replace("+", "A") + "SECRET" for _ in range(160))
    told = [
        "My password is SECRETx9 now. ",
        "So SECRETy7 is the password. ",
        f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n",
        f"eyJ{'SECRET1a' * 1500}.{'SECRET2b' * 9}.SECRET ",
    ]
    text = filler(30_000) + "".join(filler(rng.randrange(400)) + rng.choice(told[:2]) for _ in range(600))
    text += "".join(filler(20_000) + secret for secret in told[2:]) + filler(120_000)
    added = opened(store := InMemoryStore(), secrets="keep").add(text, role="tool")
    runtime = runtime_of(user := opened(store))
    opening, screen = abridged(user, added), runtime.screen()
    assert "SECRET" not in screen.message(added, home=None).text

    for stretch in range(len(opening.guide.starts)):
        shown = screen.message(runtime.partition.with_stretches(opening, [stretch]), home=None)
        assert isinstance(shown, Abridged)
        assert "SECRET" not in shown.text
        assert guides.GAP not in shown.text


def test_a_stretch_is_shown_whole():
    words = [f"w{number}" for number in range(60_000)]
    added = (user := opened()).add(" ".join(words), role="tool")
    runtime, opening = runtime_of(user), abridged(user, added)
    seen = set()
    for stretch in range(0, len(opening.guide.starts), 3):
        read = runtime.partition.with_stretches(opening, range(stretch, min(stretch + 3, len(opening.guide.starts))))
        seen.update(runtime.screen().message(read, home=None).text.split())
    assert seen == {*words, "…"}


def test_forgotten_words_and_repeated_secrets_stay_out():
    user = opened()
    user.add("My password is hunter2x9.", conversation="report")
    user.add(report("The gasket failed in Quillton, so we typed hunter2x9. "), role="tool", conversation="report")
    user.add("I live in Quillton.", conversation="other")
    user.forget_fact(next(fact.id for fact in user.facts() if fact.value == "Quillton"))

    assert "The gasket failed in [forgotten], so we typed [secret]." in user.context("gasket failed").text


def test_a_repeat_stays_masked_when_the_secrets_own_message_is_erased():
    told = (user := opened()).add("My password is hunter2x9.", conversation="report")
    user.add(report("The gasket failed, so we typed hunter2x9. "), role="tool", conversation="report")
    user.forget_message(told.id)

    assert "The gasket failed, so we typed [secret]." in user.context("gasket failed").text


def test_the_whole_is_screened_for_a_detector_of_the_application_or_when_a_gap_is_lost():
    def between(text):
        return [(text.find("<<"), text.find(">>"))] if "<<" in text and ">>" in text else []

    hidden = f"<< {filler(4 * STRETCH_CHARS)}{NEEDLE}{filler(4 * STRETCH_CHARS)} >>"
    added = opened(store := InMemoryStore()).add(report(hidden), role="tool")
    assert "Quillton" not in opened(store, secret_detectors=[between]).context("gasket").text

    runtime = runtime_of(user := opened(store))
    with patch("erstwhile._privacy.secrets.find_secrets", lambda text: [(0, len(text))] * (guides.GAP in text)):
        assert runtime.screen().message(abridged(user, added), home=None) == added
