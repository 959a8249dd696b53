"""Discord, Messenger, Claude Code, Gemini and Open WebUI."""

import json

import pytest

from erstwhile import Memory
from erstwhile.testing import SentenceExtractor
from tests.formats.samples import (
    activity,
    discord,
    discord_message,
    json_lines,
    log_line,
    messenger,
    open_webui,
    zipped,
)


@pytest.fixture
def memory():
    with Memory(":memory:", embedder=None, extractor=SentenceExtractor()) as memory:
        yield memory


def said(messages):
    return [(message.speaker or message.role, message.text) for message in messages]


def test_discord_keeps_speech_and_draws_no_facts_from_bots_or_forwards(load):
    messages = load(
        discord(
            discord_message(1, "I fire on Fridays."),
            discord_message(2, "Pinned a message.", type="ChannelPinnedMessage"),
            discord_message(3, "Same here", "teo", type="Reply"),
            discord_message(4, "", type="46"),
            discord_message(5, "I rolled a six.", "dice", type="20", bot=True),
            discord_message(6, "", forwardedMessage={"content": "I live in Oslo."}),
            discord_message(7, "", attachments=[{"fileName": "pot.png"}]),
        )
    )
    assert [(m.speaker, m.metadata.get("facts", True)) for m in messages] == [
        *[("Runa", True), ("Teo", True)],
        *[("Dice", False), ("Runa", False)],
    ]
    assert (messages[0].id, messages[0].at.isoformat()) == ("discord-88:1", "2025-04-13T21:01:00.500000+02:00")
    assert load.report.skipped == {"system notice": 2, "attachment": 1}


def test_the_parts_of_a_discord_export_are_joined_by_time_and_a_broken_one_is_named(load):
    parts = {"a.json": discord(discord_message(1, "One")), "a [part 2].json": discord(discord_message(2, "Two"))}
    broken = json.dumps([discord()] * 200)[:-9]
    assert [message.text for message in load(zipped(parts | {"b.json": broken}))] == ["One", "Two"]
    assert "b.json" in load.report.notes[0]


def test_discords_own_package_holds_the_users_messages(load):
    rows = [{"ID": n, "Timestamp": f"2025-04-1{n} 21:05:00", "Contents": f"Line {n}"} for n in (2, 1)]
    messages = load(zipped({"Messages/c900000000000000001/messages.json": rows, "Messages/index.json": {"9": "Teo"}}))
    assert said(messages) == [("user", "Line 1"), ("user", "Line 2")]
    assert (messages[0].conversation, load.report.assumed) == ("discord-900000000000000001", {})


def test_messenger_is_read_oldest_first_across_its_files_and_its_text_is_mended(load):
    files = {
        "inbox/teo_1015/message_1.json": messenger(("Zoë", 9, "Fourth 🐝"), ("Teo", 9, "Third")),
        "inbox/teo_1015/message_2.json": messenger(("Teo", 2, "Второй"), ("Zoë", 1, "Café?")),
        "inbox/teo_1015/files/list.csv": "role,message\nuser,Attached\n",
    }
    messages = load(zipped(files))
    assert said(messages) == [("Zoë", "Café?"), ("Teo", "Второй"), ("Teo", "Third"), ("Zoë", "Fourth 🐝")]
    assert (messages[0].conversation, messages[0].at.timestamp()) == ("messenger-1015", 1_750_000_001)
    assert load(messenger(("Teo B", 9, "Third"), path="archived_threads/teob_1015")) == messages


def test_messengers_notices_are_not_speech(load):
    thread = messenger(
        ("Teo Berg", 9, "Oona left the group."),
        ("Teo Berg", 8, "You sent a photo of the wrong pot."),
        ("Teo Berg", 7, "Teo hat dich angerufen.", {"call_duration": 0}),
        ("Teo Berg", 6, "Teo sent an attachment.", {"share": {"link": "https://example.com"}}),
        ("Teo Berg", 5, "Teo Berg left the group."),
        ("Teo Berg", 4, "Reacted 👍 to your message "),
        ("Teo Berg", 3, "Gone", {"is_unsent": True}),
        ("Teo Berg", 2, "", {"photos": [{"uri": "a.jpg"}]}),
    )
    assert [message.text for message in load(thread)] == ["You sent a photo of the wrong pot.", "Oona left the group."]
    assert load.report.skipped == {"system notice": 4, "attachment": 2}


def test_nor_are_those_in_other_words_and_a_doubtful_line_is_kept_without_facts(load):
    notices = [
        ("Will Berg", 9, "Will turned on member approval."),
        ("Will Berg", 8, "Will hat die Gruppe verlassen."),
        ("Will Berg", 7, "Will Berg poistui ryhmästä."),
        ("Will Berg", 6, "Will lähetti liitteen.", {"share": {"link": "https://example.com"}}),
        ("Runa", 5, "Du hast einen Anhang gesendet.", {"share": {"link": "https://example.com"}}),
        ("さくら", 4, "さくらさんがグループを退出しました。"),
    ]
    typed = [("Will Berg", 3, "Will call tomorrow."), ("Will Berg", 2, "Will Berg here."), ("Runa", 1, "Will left.")]
    messages = load(messenger(*notices, *typed))
    assert [message.text for message in reversed(messages)] == [text for _, _, text in typed]
    assert [message.metadata.get("facts") for message in messages] == [None, None, False]
    assert "give no facts" in load.report.notes[0]


def test_messengers_encrypted_chats_have_fields_of_their_own(load):
    line = {"senderName": "Zoë", "text": "Café?", "timestamp": 1_750_000_000_000, "type": "text", "isUnsent": False}
    (message,) = load({"participants": ["Zoë", "Teo"], "threadName": "Zoë_4", "messages": [line]})
    assert (message.speaker, message.text, message.at.year, load.report.formats) == (
        "Zoë",
        "Café?",
        2025,
        ("messenger",),
    )


def use(id, **input):
    return [{"type": "tool_use", "id": id, "name": "Read", "input": input}]


def result(id, content):
    return [{"type": "tool_result", "tool_use_id": id, "content": content}]


def test_claude_code_joins_a_replys_blocks_and_keeps_tool_output_apart_from_the_user(load, user):
    messages = load(
        json_lines(
            {"type": "summary", "summary": "Kiln logs", "leafUuid": "7"},
            {"type": "queue-operation", "operation": "enqueue", "sessionId": "s7", "content": "I use tabs."},
            log_line("user", "1", None, "<system-reminder>I am a reminder.</system-reminder>\nI use tabs."),
            log_line("assistant", "2", "1", [{"type": "thinking", "thinking": "Hm"}], "r1"),
            log_line("assistant", "3", "2", [{"type": "text", "text": "Looking."}], "r1"),
            log_line("assistant", "4", "3", use("t1", path="é.py"), "r1"),
            log_line("assistant", "5", "4", use("t2"), "r1"),
            log_line("user", "6", "4", result("t1", "I live in Oslo.")),
            log_line("user", "7", "5", result("t2", [{"type": "text", "text": "Empty"}, {"type": "image"}])),
        )
    )
    assert said(messages) == [
        ("user", "I use tabs."),
        ("assistant", "Looking."),
        ("tool", "I live in Oslo."),
        ("tool", "Empty"),
    ]
    function = {"name": "Read", "arguments": '{"path": "é.py"}'}
    assert messages[1].tool_calls[0] == {"id": "t1", "type": "function", "function": function}
    assert [call["id"] for call in messages[1].tool_calls] == [message.tool_call_id for message in messages[2:]]
    assert (messages[0].conversation, messages[0].metadata["title"]) == ("claude-code-s7", "Kiln logs")
    assert [fact.text for fact in user.facts()] == ["I use tabs"]


def test_claude_code_leaves_out_what_the_program_wrote_and_what_was_rewound(load):
    command = "<command-name>/{}</command-name>\n<command-message>x</command-message>\n<command-args>{}</command-args>"
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "And the docs"}
    log = json_lines(
        log_line("user", "1", None, "Caveat: local commands follow.", isMeta=True),
        log_line("user", "2", "1", command.format("clear", "")),
        log_line("user", "3", "2", "<local-command-stdout>Done</local-command-stdout>"),
        log_line("user", "4", "3", "A wrong turn"),
        log_line("assistant", "5", "4", "A wrong answer"),
        log_line("user", "6", "3", command.format("review", "the parser")),
        log_line("user", "7", None, "Search the tree", isSidechain=True),
        {"type": "attachment", "uuid": "8", "parentUuid": "6", "sessionId": "s7", "attachment": queued},
        log_line("user", "9", "8", [{"type": "text", "text": "[Request interrupted by user]"}]),
        log_line("assistant", "10", "9", "API Error: 529", isApiErrorMessage=True),
        log_line("user", "11", None, "This session is being continued.", isCompactSummary=True),
        log_line("assistant", "12", "11", "Reviewed."),
    )
    messages = load(zipped({"p/s7.jsonl": log, "p/s7/tool-results/t1.txt": "role,message\nuser,Output\n"}))
    assert said(messages) == [("user", "/review the parser"), ("user", "And the docs"), ("assistant", "Reviewed.")]
    assert load.report.skipped["edited or regenerated message"] == 2


def test_gemini_is_grouped_by_chat_oldest_first_with_its_html_as_markdown(load, user):
    html = "<p>Use <b>two</b> &amp; my_kiln:</p><ul><li>Ash</li></ul>"
    html += "<pre><code>a &lt; b\n  c</code></pre><script>x()</script>"
    load(
        [
            activity("Prompted Note: which glaze?", 5, html, chat="ab12"),
            activity("Gave feedback: Good response", 4),
            activity("Searched for Gemini", 3, product="Search"),
            activity("Prompted Elsewhere", 2),
            activity("Prompted Hello", 1, "<p>Hi</p>", chat="ab12"),
        ]
    )
    assert said(user.history("gemini-ab12")) == [
        *[("user", "Hello"), ("assistant", "Hi"), ("user", "Note: which glaze?")],
        ("assistant", "Use **two** & my_kiln:\n\n- Ash\n\n```\na < b\n  c\n```"),
    ]
    assert said(user.history("gemini-2026-02-01")) == [("user", "Elsewhere")]
    assert load.report.skipped == {"activity that is not a prompt": 2}


@pytest.mark.parametrize("label", ["Eingegebener Prompt: ", "送信したメッセージ: ", "Sorulan istem: ", "Prompt : "])
def test_geminis_label_goes_in_any_language(load, label):
    assert load([activity(f"{label}Kiln: how hot?", 1, "Hot", product="Gemini-Apps")])[0].text == "Kiln: how hot?"


def test_an_answer_nested_past_reading_costs_only_itself(load):
    assert said(load([activity("Prompted Deep?", 1, "<i>" * 3000 + "x")])) == [("user", "Deep?")]
    assert "nested too deeply" in load.report.notes[0]


def test_open_webui_gives_the_branch_on_screen_without_reasoning(load):
    folded = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm\n</details>\nCone six.'
    nodes = {"u": (None, "user", "How hot?"), "a": ("u", "assistant", folded), "b": ("u", "assistant", "A retry")}
    chat = open_webui(nodes, "a")
    messages = load([chat, {"id": "w2", "chat": {}}])
    assert said(messages) == [("user", "How hot?"), ("assistant", "Cone six.")]
    assert (messages[1].id, messages[1].at.timestamp(), messages[1].metadata["title"]) == (
        "w1:a",
        1_750_000_001,
        "Kiln",
    )
    assert load.report.skipped == {"edited or regenerated message": 1, "conversation without messages": 1}
    assert load([{"id": "w1", **chat["chat"]}]) == messages


def test_an_open_webui_export_of_many_people_is_not_taken_for_one(load):
    chats = [open_webui({"u": (None, "user", "I sail.")}, "u", id=who, user_id=who) for who in ("runa", "teo")]
    assert [message.speaker for message in load(chats)] == ["runa", "teo"]
