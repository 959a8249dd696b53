from datetime import UTC, datetime

import pytest

from erstwhile import InvalidInput
from tests.formats.samples import TABLE

HEADER, BODY = TABLE.split("\n", 1)
CLEAN = [
    ("pots", "user", "The café opens, at nine.", datetime(2025, 4, 13, 21, 5, tzinfo=UTC)),
    ("pots", "assistant", "Noted.\nSee you.", datetime(2025, 4, 14, 8, 0, tzinfo=UTC)),
]


def separated(delimiter):
    return TABLE.replace(", at", "¤").replace(",", delimiter).replace("¤", ", at")


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        separated(";"),
        separated("\t"),
        separated(", "),
        "sep=;\n" + separated(";"),
        f"{HEADER.upper()}\n{BODY}",
        f"Conversation ID,Created At (UTC),Sender,Text\n{BODY}",
        f"Messages,,,\nExported,today,,\n\n{TABLE}",
        f"{HEADER}\n,,,\n\n{BODY},,,\n",
        f"{TABLE}{HEADER}\n",
        TABLE.replace("pots,2025-04-14", ",2025-04-14"),
        TABLE.replace("2025-04-13", "13/04/2025").replace("2025-04-14", "14/04/2025"),
        TABLE.replace("2025-04-13 21:05:00", "4/13/25 9:05 PM").replace("2025-04-14 08:00:00", "4/14/25 8:00 AM"),
        TABLE.replace("2025-04-13 21:05:00", '"April 13, 2025 at 9:05 pm"').replace("2025-04-14", "14-Apr-25"),
        TABLE.replace("2025-04-13 21:05:00", "45760.878472222").replace("2025-04-14 08:00:00", "45761.3333333"),
        TABLE.replace("time", "date,time").replace("-13 ", "-13,").replace("-14 ", "-14,"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(load, content):
    messages = load(content)
    assert [(m.conversation, m.role, m.text, m.at) for m in messages] == CLEAN
    assert load.report.skipped == {}
    assert len(load(TABLE)) == 2


def test_copilot_rows_are_reversed_not_sorted(load):
    rows = ["B,2026-02-02T18:00:00,AI,Four", "B,2026-02-02T18:00:00,Human,Three"]
    rows += ["A,2026-02-01T09:00:00,AI,Two", "A,2026-02-01T09:00:00,Human,One"]
    messages = load("\ufeffConversation,Time,Author,Message\n" + "\n".join(rows))
    assert [message.text for message in messages] == ["One", "Two", "Three", "Four"]


def test_discord_authors_are_speakers(load):
    (message,) = load(
        "AuthorID,Author,Date,Content,Attachments\n007,teo,2025-04-13T21:05:00.1230000+02:00,Hi,\n8,x,,,a.png"
    )
    assert (message.role, message.speaker, message.at.utcoffset().seconds) == ("user", "teo", 7200)


def test_a_row_of_question_and_answer_is_two_messages(load):
    messages = load("Question,Answer,Date\nSecond?,Two.,2025-04-14\nFirst?,One.,2025-04-13\n")
    assert [message.text for message in messages] == ["First?", "One.", "Second?", "Two."]


def test_plain_document_fields_work_as_columns(load):
    (message,) = load('conversation_id,id,sender,message,created_at,metadata\n01,007,ai,Hi,,"{""a"": 1}"\n')
    assert (message.id, message.role, message.at, message.metadata) == ("01:007", "assistant", None, {"a": 1})


def test_columns_can_be_named(load):
    content = "Wann;Wer;Nachricht\n13.04.2025 21:05;Teo;Hallo\n"
    with pytest.raises(InvalidInput, match="--column content=HEADER"):
        load(content)
    with pytest.raises(InvalidInput, match="no column 'Zeit'"):
        load(content, columns={"content": "Nachricht", "at": "Zeit"})
    (message,) = load(content, columns={"content": "nachricht", "at": "Wann", "speaker": "Wer"})
    assert (message.text, message.speaker, message.at.day) == ("Hallo", "Teo", 13)


def test_columns_that_were_not_understood_are_named(load):
    load("Wann,message\n13.04.2025,Hallo\n")
    assert "Wann" in load.report.assumed["columns"]


def test_a_cell_may_be_long(load):
    assert len(load(f"role,message\nuser,{'a ' * 100_000}\n")[0].text) == 200_000


def test_a_quote_that_never_closes_is_refused_and_not_read_as_one_message(load, stored):
    with pytest.raises(InvalidInput, match="line 3"):
        load('role,message\nuser,One\nuser,"Two\nuser,Three\n')
    assert stored() == []


def test_an_unquoted_comma_does_not_cut_a_message_short(load):
    assert [message.text for message in load("role,message\nuser,One, two\nuser,Three\n")] == ["Three"]
    assert load.report.skipped == {"row with too many cells": 1}


def test_a_table_of_unreadable_times_names_one(load):
    with pytest.raises(InvalidInput, match="Easter"):
        load("time,message\nEaster,Hello\n")


@pytest.mark.parametrize("stray", ['"Two', '"Two" she said', 'a 5" nail', '"'])
@pytest.mark.parametrize("later", ['"Five, six"', '"Five\nsix"', 'Five" six'])
def test_a_stray_quote_is_text_and_costs_no_row(load, stray, later):
    messages = load(
        f'conversation,role,message\nc,user,One\n"c",user,{stray}\nc,user,Three\n\nc,user,{later}\nc,user,End\n'
    )
    assert [message.text for message in messages] == ["One", stray, "Three", later.strip('"'), "End"]
    assert load.report.skipped == {}


def test_a_stray_quote_before_the_last_column_costs_no_row(load):
    assert len(load('message,role\n"One,user\nTwo,user\n"Three, four",user\n')) == 3
    assert "line 2" in load.report.notes[0]


def test_a_cell_of_several_lines_with_a_bare_quote_is_refused_and_not_cut_into_rows(load, stored):
    with pytest.raises(InvalidInput, match=r"line 3.*middle of a cell"):
        load('role,message\nuser,One\nuser,"Dear Teo\nthe "big" pot broke"\n')
    assert stored() == []


def test_rows_that_a_quote_joined_into_one_of_too_many_cells_are_parted(load):
    messages = load('role,message\nuser,"One\nuser,Two\nuser,Three", four\n')
    assert ([message.text for message in messages], load.report.skipped) == (
        ['"One', "Two"],
        {"row with too many cells": 1},
    )


def test_two_stray_quotes_that_make_a_valid_cell_are_pointed_out(load):
    load('role,message\nuser,"One\nuser,Two\nuser,a nail of 5"\n')
    assert "line 2" in load.report.notes[0]


def test_our_own_table_keeps_every_line_end(memory, user, save):
    texts = ["a\r\nb", "a\rb", "a\nb", "\r\n", 'x\r\n"y"\r', "a\u2028b\r\r\n\nc"]
    user.add_many([{"content": f"{text}.", "role": "assistant"} for text in texts])
    user.export(file := save("", "c.csv"), conversation="default")
    memory.user("copy").import_file(file)
    assert [message.text for message in memory.user("copy").history()] == [f"{text}." for text in texts]
