from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import Memory
from erstwhile._facts.markers import Marker, digest, without
from erstwhile._text.passages import chunks, pieces
from erstwhile._text.words import stems, terms, words
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor

ANY_TEXT = st.text(st.characters(exclude_categories=()))


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("paintings", "painted"),
        ("went", "going"),
        ("children", "child"),
        ("Zoë’s", "zoe"),
        ("STRASSE", "Straße"),
        ("ｆｕｌｌ", "full"),
        ("кошки", "кошка"),
        ("cafe\u0301", "café"),
        ("THÉ", "the\u0301"),
        ("l'escalade", "escalade"),
        ("L’Hôpital", "hopital"),
        ("jusqu'à", "jusqu'a"),
        ("dell'arrampicata", "arrampicata"),
        ("un'amica", "amica"),
        ("d'Andorra", "Andorra"),
    ],
)
def test_forms_of_a_word_share_a_term(said, asked):
    assert terms(said) == terms(asked) != []


def test_stop_words_and_punctuation_give_no_terms():
    assert terms("What is it that I've... been? (to) — *") == []


@pytest.mark.parametrize("word", ["thé", "mẹ", "bé", "ăn", "só", "ön"])
def test_a_word_is_no_stop_word_for_lack_of_its_accent(word):
    assert terms(f"the {word}, à me") == [word]


def test_an_apostrophe_parts_only_what_english_would_not_join():
    assert words("Ankara'da O'Brien's dog can't, y'all") == ["ankara", "da", "o'brien", "s", "dog", "can't", "y'all"]
    assert terms("l'ours") != []


def test_what_format_1_was_told_to_forget_stays_hidden():
    marker = Marker("salt", frozenset(digest("salt", term) for term in ("club", "d'escalad")))
    assert without([marker], "Mon club d’escalade ferme.") == "Mon … ferme."


def test_the_worker_renews_entries_whose_words_were_parted_differently(monkeypatch):
    with Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor()) as memory:
        zoe = memory.user("zoe")
        with monkeypatch.context() as patch:
            patch.setattr("erstwhile._search.entry.words", partial(words, format_1=True))
            zoe.add_many([{"content": "Je fais de l'escalade."}, {"content": "Je bois du thé vert."}])
        assert not zoe.search("escalade")
        memory.process_pending()
        assert [[hit.message.sequence for hit in zoe.search(word, 1)] for word in ("escalade", "thé")] == [[1], [2]]


def test_vowel_signs_stay_in_their_word():
    assert words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_an_emoji_is_a_word_and_a_nul_parts_words():
    assert words("cat🐈\x00dog\ud800bird") == ["cat", "🐈", "dog", "bird"]


@given(ANY_TEXT)
def test_every_word_has_one_stem_that_can_be_stored(text):
    found = stems(words(text))
    assert len(found) == len(words(text))
    assert all(stem.encode() for stem in found)


@given(st.text(st.characters(codec="ascii")))
def test_ascii_words_are_the_same_beside_other_scripts(text):
    assert words(text + " é") == [*words(text), "e"]


@given(st.lists(st.sampled_from(["word", "x" * 450, ". ", "\n", " ", "。", "? "]), max_size=200).map("".join))
def test_passages_lose_nothing_but_white_space(text):
    for cut in (pieces(text), chunks(text, 400, 4), chunks(text, 400, 1000)):
        assert "".join("".join(cut).split()) == "".join(text.split())


@given(st.text("abIlLqs't09 '.-_\n", max_size=30))
def test_ascii_has_the_same_words_alone_as_beside_other_text(text):
    assert words(text) == words(f"{text} é")[:-1]
