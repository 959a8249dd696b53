import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._text.passages import chunks, pieces
from erstwhile._text.words import stems, terms, words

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
    ],
)
def test_forms_of_a_word_share_a_term(said, asked):
    assert terms(said) == terms(asked) != []


def test_stop_words_and_punctuation_give_no_terms():
    assert terms("What is it that I've... been? (to) — *") == []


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
