import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["I live in Tartu.", "Do you?", "Good!"],
        ["i like cats.", "i have two."],
        ["Dr. Lind met Mrs. Okafor on Jan. 5.", "It went well."],
        ["Bring fruit, e.g. Apples or pears."],
        ["We sell pens, ink, etc. and paper.", "Also clips, etc.", "That is all."],
        ["I grew up in the U.S. but left.", "She is in the U.K.", "He is not."],
        ["J. R. R. Tolkien wrote it.", "So did I.", "Really."],
        ["It costs 3.50 at example.com today."],
        ["I live on Main St.", "St. Louis is far."],
        ["See no. 5.", "I said no.", "Then I left."],
        ['"Why?" she asked.', '"Because."', "He left."],
        ["Well... maybe.", "Wait...", "No."],
        ["What?!", "really"],
    ],
)
def test_splits_where_a_reader_would(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_list_items_keep_their_markers():
    assert split_sentences("To do:\n1. Buy milk\n2. Call Maja. Be kind.\r\n\n- Sleep") == [
        "To do:",
        "1. Buy milk",
        "2. Call Maja.",
        "Be kind.",
        "- Sleep",
    ]


def test_cjk_stops_need_no_space():
    assert split_sentences("我住在杭州。你呢？「很好！」再见") == ["我住在杭州。", "你呢？", "「很好！」", "再见"]


@given(st.text(st.sampled_from(list(".!?。\n \"')1aB\x00\ud800")) | st.characters()))
def test_sentences_are_the_text_in_order_with_only_space_left_out(text):
    at = 0
    for sentence in split_sentences(text):
        start = text.index(sentence, at)
        assert sentence.strip()
        assert not text[at:start].strip()
        at = start + len(sentence)
    assert not text[at:].strip()


@pytest.mark.parametrize("unit", [".", '.")', "Dr. ", " ", "a"])
def test_a_huge_text_without_an_end_is_one_sentence(unit):
    text = f"x{unit * 200_000}x"
    assert split_sentences(text)[-1].endswith("x")
    assert len(split_sentences(text)) <= 2
