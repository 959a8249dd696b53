import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._errors import InvalidInput, ModelError
from erstwhile._text.tags import SENTIMENTS, TYPES, Tagger

DEFAULT = Tagger()
SUPPORT = Tagger(["billing", "shipping", "Technical support", "account"])


def test_the_default_topics():
    assert len(DEFAULT.topics) >= 12
    assert {"introduction", "travel", "health", "work", "finance", "other"} <= set(DEFAULT.topics)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Hi, I'm Bob", "introduction"),
        ("Hello!", "introduction"),
        ("Hello! Which flights go to Lisbon?", "travel"),
        ("I've had a headache since Monday", "health"),
        ("My boss moved the deadline again", "work"),
        ("Should I pay off the mortgage or invest?", "finance"),
        ("How long do I roast a chicken?", "food"),
        ("My sister is visiting with the kids", "family"),
        ("Write a Python function that sorts a list", "technology"),
        ("We adopted two kittens", "pets"),
        ("Nice one! What helps you to stay so calm about it all?", "other"),
        ("", "other"),
    ],
)
def test_topic(text, topic):
    assert DEFAULT.tag(text)["topic"] == topic


@pytest.mark.parametrize(
    ("text", "sentiment"),
    [
        ("I love my new flat", "positive"),
        ("I can't wait", "positive"),
        ("It was slow at first, but the result is great", "positive"),
        ("🎉", "positive"),
        ("This is unacceptable.", "negative"),
        ("I’m not happy with this", "negative"),
        ("Thanks, but it is still broken", "negative"),
        ("missed it :(", "negative"),
        ("What?!", "negative"),
        ("No problem.", "neutral"),
        ("Good morning. Which is the best way to the station?", "neutral"),
        ("The train leaves at nine.", "neutral"),
    ],
)
def test_sentiment(text, sentiment):
    assert DEFAULT.tag(text)["sentiment"] == sentiment


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("lol yeah that's sooo weird", "casual"),
        ("I got a new bike!", "casual"),
        ("omg my client is so funny lol", "casual"),
        ("Dear Madam, I am writing to request a copy of my records.", "formal"),
        ("The committee has reviewed the application and will publish its decision.", "formal"),
        ("Please send the Q3 invoice to the client by Friday.", "business"),
        ("The invoice is wrong again!", "business"),
    ],
)
def test_type(text, kind):
    assert DEFAULT.tag(text)["type"] == kind


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("I was charged twice this month", "billing"),
        ("Where is my parcel?", "shipping"),
        ("Has it shipped?", "shipping"),
        ("The app crashes on start", "Technical support"),
        ("I forgot my password", "account"),
        ("I love hiking with my dog", "other"),
    ],
)
def test_an_applications_topics_work_from_their_names(text, topic):
    assert SUPPORT.tag(text)["topic"] == topic


def test_other_is_listed_once_and_last():
    assert Tagger(["other", "billing", "billing"]).topics == Tagger(["billing"]).topics == ("billing", "other")
    assert Tagger(["other"]).tag("Hello")["topic"] == "other"


def test_a_description_adds_its_words_in_any_script():
    tagger = Tagger({"bees": "Questions about hives, honey and swarming", "陶艺": ""})
    assert tagger.tag("The hive swarmed")["topic"] == "bees"
    assert tagger.tag("我周末在杭州学陶艺")["topic"] == "陶艺"
    assert tagger.tag("A question about tax")["topic"] == "other"


@pytest.mark.parametrize("topics", ["billing", [], [""], [3], {"billing": None}, 7])
def test_unusable_topics_are_refused(topics):
    with pytest.raises(InvalidInput, match="billing"):
        Tagger(topics)


def knows_of_bees(texts):
    about_bees = [any(word in text for word in ("beekeeping", "queen")) for text in texts]
    return np.array(
        [
            [bees, "billing" in text, not bees and "billing" not in text]
            for bees, text in zip(about_bees, texts, strict=True)
        ],
        np.float32,
    )


def test_a_model_finds_a_topic_that_shares_no_word():
    topics = ["billing", "beekeeping"]
    assert Tagger(topics).tag("The queen has left")["topic"] == "other"
    assert Tagger(topics, knows_of_bees).tag("The queen has left")["topic"] == "beekeeping"
    assert Tagger(topics, knows_of_bees).tag("Nothing much")["topic"] == "other"


def test_the_default_topics_use_no_model():
    assert Tagger(embed=pytest.fail).tag("Book me a flight")["topic"] == "travel"


def test_a_failing_model_is_reported_once_and_used_again_when_it_recovers(caplog):
    failures = [ModelError("no weights")] * 2

    def embed(texts):
        if failures:
            raise failures.pop()
        return knows_of_bees(texts)

    tagger = Tagger(["billing", "beekeeping"], embed)
    with caplog.at_level(logging.WARNING, "erstwhile"):
        topics = [tagger.tag(text)["topic"] for text in ("My invoice", "The queen", "The queen")]
    assert topics == ["billing", "other", "beekeeping"]
    assert caplog.text.count("no weights") == 1
    assert "invoice" not in caplog.text


def test_a_huge_text_is_tagged_by_its_start_and_end():
    middle = " and so on" * 200 + " tax loan bank" * 200_000 + " and so on" * 200
    assert DEFAULT.tag(f"My flight{middle} and which hotel?")["topic"] == "travel"


@given(st.text(st.characters() | st.sampled_from(["\x00", "\ud800", " ", "!"])))
def test_any_text_gets_all_three_tags(text):
    for tagger in (DEFAULT, SUPPORT):
        tags = tagger.tag(text)
        assert tags["topic"] in tagger.topics
        assert tags["sentiment"] in SENTIMENTS
        assert tags["type"] in TYPES


@given(st.text(min_size=1).filter(str.strip), st.text())
def test_any_name_can_be_a_topic(name, description):
    assert Tagger({name: description}).tag(name)["topic"] in (name, "other")
