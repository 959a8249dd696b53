"""Reading in pieces gives what reading at once gives."""

import json
import re
from operator import length_hint
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import InvalidInput
from erstwhile._formats import json_stream, text
from erstwhile._formats.model import Tally
from tests.formats.samples import EVERY_FORMAT

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(st.characters(), max_size=30),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=20,
)


def cut(whole, size):
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def in_memory(value):
    if json_stream.is_array(value):
        return [in_memory(item) for item in value]
    return {key: in_memory(item) for key, item in value.items()} if isinstance(value, dict) else value


@settings(max_examples=150, deadline=None)
@given(st.lists(VALUES, max_size=4), st.integers(1, 40), st.sampled_from([None, 1]), st.booleans())
def test_json_in_any_pieces_is_the_same_json(values, size, indent, escaped):
    whole = json.dumps(values, indent=indent, ensure_ascii=escaped)
    with mock.patch.object(json_stream, "WHOLE_CHARS", 8):
        found = [in_memory(record) for record in json_stream.records(cut(whole, size), "file", Tally())]
    assert found == json.loads(whole)


@given(st.text("ab\r\n\u2028", max_size=20), st.integers(1, 5))
def test_lines_end_only_at_cr_and_lf(whole, size):
    expected = re.split(r"\r\n|\r|\n", whole)
    assert list(text.lines(cut(whole, size), "file")) == (expected if expected[-1] else expected[:-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251", "shift_jis"])
@pytest.mark.parametrize("size", [4096, 4097, 4098, 4099])
def test_an_encoding_is_found_after_any_length_of_ascii_without_reading_to_the_end(encoding, size):
    said = "明日の会議は九時からです。" if encoding == "shift_jis" else "Завтра встречаемся в девять"
    whole = "hello\n" * 2048 + f"{said}\n" * 2000
    blocks = iter(cut(whole.encode(encoding), size))
    pieces = text.decode(blocks, "file", None, Tally())
    read = "".join(next(pieces) for _ in range(6))
    assert length_hint(blocks) > 0
    assert read + "".join(pieces) == whole


def test_another_script_long_after_western_text_is_refused():
    blocks = ["café\n".encode("cp1252"), b"hello\n", "Я живу в Тарту\n".encode("cp1251")]
    with pytest.raises(InvalidInput, match="--encoding"):
        list(text.decode(blocks, "file", None, Tally()))


def test_every_format_reads_the_same_when_its_arrays_are_too_long_to_hold(memory, save, stored, monkeypatch):
    def everything(name):
        for content in EVERY_FORMAT.values():
            memory.user(name).import_file(save(content))
        return [(message.id, message.content) for message in stored(memory.user(name))]

    whole = everything("whole")
    monkeypatch.setattr(json_stream, "WHOLE_CHARS", 8)
    monkeypatch.setattr(json_stream, "records", partly(json_stream.records))
    assert everything("in pieces") == whole


def partly(records):
    return lambda pieces, *rest, **options: records(cut("".join(pieces), 5), *rest, **options)
