"""Small exports, built as each app writes them."""

import io
import json
import zipfile


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def node(parent, role, text, at=None, **more):
    content = text if isinstance(text, dict) else {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": at, **more}}


def chatgpt(name, *texts, **more):
    mapping = {"n0": {"parent": None, "message": None}}
    for place, text in enumerate(texts):
        mapping[f"n{place + 1}"] = node(f"n{place}", ("user", "assistant")[place % 2], text, 1_750_000_000 + place)
    return {"id": name, "title": "Kiln", "mapping": mapping, "current_node": f"n{len(texts)}", **more}


def openai(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def flowise_row(role, content, second, session="s1", flow="f1", chat="c1"):
    return {
        "id": f"{session}-{content}",
        "role": role,
        "chatflowid": flow,
        "content": content,
        "chatId": chat,
        "sessionId": session,
        "createdDate": f"2026-03-01T10:00:{second:02}.000Z",
    }


FLOWISE_ROWS = [
    flowise_row("userMessage", "I fire pots.", 0),
    flowise_row("apiMessage", "How hot?", 0),
    flowise_row("userMessage", "Cone six.", 5, chat="c2"),
    flowise_row("apiMessage", "Noted.", 5, chat="c2"),
    flowise_row("userMessage", "Hello", 9, session=None, chat="c3"),
]

WHATSAPP = (
    "13/04/2025, 21:04 - Messages and calls are end-to-end encrypted.\n"
    "13/04/2025, 21:05 - Runa: The café opens at nine.\nBring the dog.\n"
    "14/04/2025, 08:00 - Teo: ok\n"
    "14/04/2025, 08:00 - Teo: ok\n"
)

TABLE = (
    "conversation,time,role,message\n"
    'pots,2025-04-13 21:05:00,user,"The café opens, at nine."\n'
    'pots,2025-04-14 08:00:00,assistant,"Noted.\nSee you."\n'
)

EVERY_FORMAT = {
    "chatgpt": [chatgpt("k1", "The café opens at nine.", "Noted.")],
    "claude": [
        {
            "uuid": "u1",
            "chat_messages": [
                {"uuid": "a", "sender": "human", "text": "A café?", "created_at": "2026-02-01T09:00:00Z"},
                {
                    "uuid": "b",
                    "parent_message_uuid": "a",
                    "sender": "assistant",
                    "content": [{"type": "text", "text": "Yes."}],
                },
            ],
        }
    ],
    "openai": json_lines({"messages": openai("A café?", "Yes.")}, {"messages": openai("Tea?", "No.")}),
    "sharegpt": [
        {"id": "0", "conversations": [{"from": "human", "value": "A café?"}, {"from": "gpt", "value": "Yes."}]}
    ],
    "langchain": [{"type": "human", "data": {"content": "A café?"}}, {"type": "ai", "data": {"content": "Yes."}}],
    "messages": json_lines({"content": "A café?", "conversation": "c1", "at": "2025-04-13T21:05:00Z", "id": "m1"}),
    "flowise": FLOWISE_ROWS,
    "whatsapp": WHATSAPP,
    "telegram": {
        "id": 7,
        "messages": [{"id": 1, "type": "message", "date_unixtime": "1750000000", "from": "Runa", "text": "A café?"}],
    },
    "slack": [{"type": "message", "ts": "1750000000.000100", "user": "U1", "text": "A café?"}],
    "csv": TABLE,
    "mem0": {"results": [{"id": "m1", "memory": "Likes the café", "created_at": "2025-04-13T21:05:00+02:00"}]},
}
