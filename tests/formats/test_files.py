"""Encodings, archives, and input that is no export."""

import gzip
import io
import json

import pytest

from erstwhile import InvalidInput
from erstwhile._formats import sources
from tests.formats.samples import EVERY_FORMAT, TABLE, WHATSAPP, as_bytes, chatgpt, zipped

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_each_format_is_recognised_by_content_and_reads_the_same_however_saved(memory, save, stored, name):
    content = EVERY_FORMAT[name]
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    text = text.replace("\\u00e9", "é")
    assert memory.user("clean").import_file(save(text)).formats == (name,)
    clean = [(m.id, m.role, m.speaker, m.text, m.at) for m in stored(memory.user("clean"))]
    for way, encode in SAVED_AS.items():
        memory.user(way).import_file(save(encode(text)))
        assert [(m.id, m.role, m.speaker, m.text, m.at) for m in stored(memory.user(way))] == clean, way


@pytest.mark.parametrize(
    "content",
    [
        '[{"role": "user", "content": "a,]",},\n{"role": "user", "content": "b", "metadata": {"n": [NaN,]}},\n]',
        '{"role": "user", "content": "a,]"},\n{"role": "user", "content": "b"},\n',
        '```json\n[{"role": "user", "content": "a,]"}, {"role": "user", "content": "b"}]\n```\n',
        '// Saved by hand\n{"messages": [\n{"role": "user", "content": "a,]"},\n{"role": "user", "content": "b"},\n]}',
    ],
)
def test_json_as_people_paste_and_edit_it_is_read(load, content):
    assert [message.text for message in load(content)] == ["a,]", "b"]
    assert load.report.skipped == {}


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("cp1251", "Я живу в Тарту"),
        ("shift_jis", "東京に住んでいます。"),
        ("shift_jis", "コーヒーとケーキ"),
        ("gbk", "明天早上九点开会，请不要迟到。"),
        ("cp1253", "Μένω στην Αθήνα και δουλεύω σε σχολείο."),
        ("cp1252", "Ich wohne in Köln"),
        ("cp1252", "Perché è così? Lunedì andrò là."),
        ("cp1252", "It’s £5, or 25°C"),
        ("cp1252", "A naïve 25 m³"),
        ("cp1252", "Mañana voy a España"),
        ("cp1250", "SPÓŁKA płaci za część mężczyzn, a reszta już wyjechała."),
        ("cp1250", "Příští týden se stěhuji do Třeboně."),
        ("cp1250", "Győrben lakom, és kérnék időpontot."),
        ("cp1254", "Yarın sabah dişçiye gideceğim, sonra işe döneceğim."),
        ("cp1257", "Es dzīvoju Rīgā un strādāju skolā."),
        ("cp1255", "אני גר בחיפה"),
        ("koi8_r", "Я живу в Самаре"),
        ("euc_kr", "저는 부산에 살아요"),
        ("big5", "我住在台南，明天要開會"),
    ],
)
def test_a_legacy_encoding_is_read_and_reported(load, encoding, said):
    assert load(f'role,message\nuser,"{said}"\n'.encode(encoding))[0].text == said
    assert "--encoding" in load.report.assumed["encoding"]


@pytest.mark.parametrize("encoding", ["cp1250", "cp1252", "cp1254", "cp1257"])
def test_a_latin_letter_is_read_rightly_or_the_report_names_its_page_and_itself(memory, encoding):
    letters = [letter for letter in bytes(range(0x80, 0x100)).decode(encoding, "ignore") if letter.islower()]
    for letter in letters:
        user = memory.user(letter)
        report = user.import_file(io.BytesIO(f"role,message\nuser,ba{letter}an\n".encode(encoding)))
        (message,) = user.history(user.conversations().items[0].id)
        doubt = report.assumed["encoding"].partition("could also be")[2]
        assert message.text == f"ba{letter}an" or (encoding in doubt and f'is "{letter}"' in doubt)


def test_a_named_encoding_wins(load):
    assert load("role,message\nuser,Mieszkam w Łodzi\n".encode("cp1250"), encoding="cp1250")[0].text.endswith("Łodzi")
    assert "encoding" not in load.report.assumed
    with pytest.raises(InvalidInput, match="not valid utf-8"):
        load(TABLE.encode("cp1252"), encoding="utf-8")


def test_joined_files_may_mix_utf8_and_windows_1252(load):
    content = "role,message\nuser,Grüße aus 東京\n".encode() + "user,café\n".encode("cp1252")
    assert [message.text for message in load(content)] == ["Grüße aus 東京", "café"]


def test_an_open_file_is_read(user):
    assert user.import_file(io.BytesIO(zipped({"_chat.txt": WHATSAPP}))).messages == 3


def test_a_folder_of_exports_is_read_and_a_broken_one_is_reported(user, save):
    save(TABLE, "all/a.csv")
    save(zipped({"conversations.json": [chatgpt("k", "Hello")]}), "all/b.zip")
    save(b"\xff\xd8\0\0", "all/photo.jpg")
    report = user.import_file(save('[{"role": "user", "content": "cut', "all/c.json").parent)
    assert (report.messages, report.skipped) == (3, {"file that can't be read": 1})
    assert "c.json" in report.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"[]", "holds no messages"),
        (b"Dear diary\n\nMessage\nI had none today", "no known format"),
        (b'[{"name": "theme", "value": "dark"}]', "holds no messages"),
        (b"role,message\n", "no messages to import"),
        (bytes(range(256)) * 4, "not text"),
        (b"[" * 100_000, "nested too deeply"),
        (b'[\n{"role": "user", "content": "One"},\n{"role": "us', "line 3"),
        (b'{\n"messages": [\n{"role": "user", "content": "One"}\n{"role": "user", "content": "Two"}]}', "line 4"),
        (zipped({"_chat.txt": WHATSAPP})[:-30], "can't be read"),
        (zipped({"photo.jpg": b"\xff"}), "holds no chat export"),
        (zipped({"xl/workbook.xml": "<x/>"}), "Save the sheet as CSV"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"_chat.txt": WHATSAPP})})})}), "zips deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_importing_nothing_is_an_error_that_names_the_cause(load, stored, content, message):
    with pytest.raises(InvalidInput, match=message):
        load(content)
    assert stored() == []


@pytest.mark.parametrize(
    "options",
    [{"format": "fax"}, {"timezone": "Mars/Base"}, {"encoding": "rot13"}, {"columns": {"colour": "x"}}, {"me": 3}],
)
def test_a_bad_option_is_refused(load, options):
    with pytest.raises(InvalidInput):
        load(TABLE, **options)


@pytest.mark.parametrize("source", ["no-such-file", "", "a\0b", None, io.StringIO(TABLE), "https://example.com/a.zip"])
def test_a_source_that_is_no_file_is_refused(user, source):
    with pytest.raises(InvalidInput):
        user.import_file(source)


@pytest.mark.parametrize("pack", [lambda data: zipped({"a.json": data}), gzip.compress])
def test_an_archive_past_the_ratio_is_refused(load, pack):
    with pytest.raises(InvalidInput, match="500 times its size"):
        load(pack(b"[{}" + b" " * 20_000_000))


def test_an_archive_past_the_size_is_refused(load, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InvalidInput, match="unpacks to more than"):
        load(zipped({"a.txt": as_bytes(WHATSAPP)}))
