"""ChatGPT's and Claude's exports."""

import pytest

from erstwhile import InvalidInput
from tests.formats.samples import chatgpt, node, zipped


def texts(messages):
    return [message.text for message in messages]


def branched(**more):
    mapping = {
        "root": {"parent": None, "message": None},
        "first": node("root", "user", "I live in Tartu.", 1_750_000_001),
        "edit": node("root", "user", "I live in Ghent.", 1_750_000_003),
        "retry": node("edit", "assistant", "Retried.", 1_750_000_009),
        "kept": node("edit", "assistant", "Ghent is flat.", 1_750_000_004),
    }
    return [{"id": "k", "mapping": mapping, **more}]


def test_chatgpt_follows_the_current_node_upwards(load):
    assert texts(load(branched(current_node="kept"))) == ["I live in Ghent.", "Ghent is flat."]
    assert load.report.skipped == {"edited or regenerated message": 2}


def test_chatgpt_takes_the_newest_leaf_without_a_current_node(load):
    assert texts(load(branched())) == ["I live in Ghent.", "Retried."]


def test_chatgpt_survives_a_cycle(load):
    mapping = {"a": node("b", "user", "One"), "b": node("a", "assistant", "Two")}
    messages = load([{"id": "k", "mapping": mapping, "current_node": "b"}])
    assert [(message.text, message.at) for message in messages] == [("One", None), ("Two", None)]


def test_chatgpt_keeps_only_what_was_said_without_breaking_the_chain(load):
    voice = [{"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "Spoken."}]
    steps = [
        ("user", {"content_type": "user_editable_context", "user_profile": "A potter."}, {}),
        ("user", "Hidden.", {"metadata": {"is_visually_hidden_from_conversation": True}}),
        ("user", {"content_type": "multimodal_text", "parts": voice}, {}),
        ("assistant", {"content_type": "thoughts", "thoughts": []}, {}),
        ("assistant", "User is a potter.", {"recipient": "bio"}),
        ("tool", "Saved.", {}),
        ("assistant", "", {}),
        ("assistant", "Heard.", {"recipient": "all"}),
    ]
    mapping = {f"n{n}": node(f"n{n - 1}", role, text, **more) for n, (role, text, more) in enumerate(steps)}
    assert texts(load([{"id": "k", "mapping": mapping}, {"id": "broken"}])) == ["Spoken.", "Heard."]
    assert sum(load.report.skipped.values()) == 7


def test_chatgpt_drops_citations_and_keeps_names(load):
    reply = (
        'Try \ue200entity\ue202["city","Ghent","Belgium"]\ue201. \ue200cite\ue202turn0\ue201 Go【4:0†source】【注意】'
    )
    assert load([chatgpt("k", "Where?", reply)])[1].text == "Try Ghent. Go【注意】"


def test_a_chat_not_to_be_remembered_gives_no_facts(load, user):
    load([chatgpt("a", "I live in Tartu.", is_do_not_remember=True), chatgpt("b", "I work at Brightkiln.")])
    assert {fact.sources[0] for fact in user.facts()} == {"b:n1"}


def test_a_split_export_in_a_nested_zip_is_read_and_a_missing_part_is_named(load):
    parts = [f"conversations-00{n}.json" for n in range(3)]
    inner = {
        parts[0]: [chatgpt("a", "One")],
        parts[1]: [chatgpt("b", "Two")],
        "export_manifest.json": {"logical_files": {"conversations.json": {"files": parts}}},
        "shared_conversations.json": [{"id": "s", "conversation_id": "a", "title": "Kiln"}],
        "message_feedback.json": [{"id": "f", "conversation_id": "a", "content": "{}"}],
        "file-1-upload.csv": "role,message\nuser,An uploaded table\n",
        "__MACOSX/._conversations-000.json": b"\0\5",
    }
    assert texts(load(zipped({"User Online Activity/chats.zip": zipped(inner)}))) == ["One", "Two"]
    assert any(parts[2] in note for note in load.report.notes)


def claude_message(name, parent, sender, minute, **body):
    when = f"2026-02-01T09:{minute:02}:00Z"
    return {"uuid": name, "parent_message_uuid": parent, "sender": sender, "created_at": when, **body}


CLAUDE = [
    claude_message("a", "00000000-0000-4000-8000-000000000000", "human", 0, text="Why?"),
    claude_message("b", "a", "assistant", 1, text="First try."),
    claude_message(
        "c",
        "a",
        "assistant",
        2,
        text="Secret thoughts. Because.",
        content=[{"type": "thinking", "thinking": "Secret thoughts."}, {"type": "text", "text": "Because."}],
    ),
    claude_message("d", "c", "human", 3, text="", attachments=[{"extracted_content": "I am a document."}]),
]


def test_claude_takes_the_newest_branch_and_only_its_text_blocks(load):
    assert texts(load([{"uuid": "u", "chat_messages": CLAUDE}])) == ["Why?", "Because."]


def test_claude_honours_the_current_leaf_of_a_single_conversation(load):
    assert texts(load({"uuid": "u", "current_leaf_message_uuid": "b", "chat_messages": CLAUDE})) == [
        "Why?",
        "First try.",
    ]


def test_claude_without_parents_keeps_the_order_of_the_file(load):
    flat = [{"sender": "human", "text": "One"}, {"sender": "assistant", "text": "Two"}]
    assert texts(load([{"uuid": "u", "chat_messages": flat}])) == ["One", "Two"]


def test_a_manifest_of_links_says_what_to_download(load):
    with pytest.raises(InvalidInput, match="Download the zips"):
        load({"data_files": [{"export_url": "https://example.com/1.zip"}]}, "manifest-1.json")
