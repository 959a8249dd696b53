import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._errors import ModelError
from erstwhile._models.llm_replies import parse_json_reply, strip_thinking

FACTS = {"facts": [{"text": "Rows on Sundays"}]}
WHOLE = json.dumps(FACTS)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["</think>", "<think>", "```", "}", ",]"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    "wrapping",
    [
        "@",
        '<think>maybe {"facts": []}</think>@',
        '<THINKING>{"facts": ["a much longer guess than the real answer is"]}</THINKING>\n<think></think>@',
        'maybe {"facts": ["a much longer guess than the real answer is"]}</think>\n@',
        'Let me see. <think>{"facts": ["a much longer guess than the real answer is"]}</think>@',
        "```json\n@\n```",
        '<think>{"facts": [</think>```\n@\n```\nOr else {"facts": ["a much longer guess than the real answer"]}',
        "@\nI hope that helps {you}! See [1].",
        '@ Had you said more, it would be {"facts": ["a much longer guess than the real answer is"]}',
        "From message [1], in the form {text}: @",
    ],
)
def test_finds_the_json_in_its_wrapping(wrapping):
    assert parse_json_reply(wrapping.replace("@", WHOLE)) == FACTS


def test_forgives_a_last_comma_and_a_raw_line_break():
    assert parse_json_reply('{"facts": ["a,]\nb",],}') == {"facts": ["a,]\nb"]}


@pytest.mark.parametrize("opening", ["", "```json\n", '<think>{"facts": []}</think>', "From message [1]: "])
def test_a_reply_that_stops_anywhere_gives_no_part_of_itself(opening):
    whole = json.dumps({"facts": [{"text": "Has a canoe"}, {"text": "Has a parrot"}, {"text": "Has a twin"}]})
    for length in range(1, len(whole)):
        with pytest.raises(ModelError, match="cut off"):
            parse_json_reply(opening + whole[:length])


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "No secret here.",
        '<think>so {"secret": []}',
        '{"secret": [{"a": 1} {"b": 2}]}',
        '{facts: [{"secret": 1}], more: [',
        "{'secret': []}",
        '{"secret": NaN}',
        '{"secret": 1}, {"secret": 2}',
        pytest.param("[" * 200_000 + "]" * 200_000, id="deep"),
    ],
)
def test_anything_else_is_an_error_that_does_not_quote_it(reply):
    with pytest.raises(ModelError) as raised:
        parse_json_reply(reply)
    assert "secret" not in str(raised.value)


@given(
    st.dictionaries(st.text(), VALUES) | st.lists(VALUES),
    st.sampled_from(["@", "<think>x</think>@ Done.", "```json\n@\n```"]),
)
def test_any_json_comes_back_unchanged(value, wrapping):
    assert parse_json_reply(wrapping.replace("@", json.dumps(value))) == value


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>Hm.</think>\n\nHello", "Hello"),
        ("Hm.</think>Hello", "Hello"),
        ("<think>Hm, I wonder", ""),
        ("Write <think>this</think> to think.", "Write <think>this</think> to think."),
    ],
)
def test_strips_only_the_thinking_that_opens_a_reply(reply, answer):
    assert strip_thinking(reply) == answer
