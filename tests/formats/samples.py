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


def discord_message(id, content, author="runa", type="Default", bot=False, **more):
    by = {"id": "1", "name": author, "nickname": author.title(), "isBot": bot}
    at = f"2025-04-13T21:{id:02}:00.5+02:00"
    return {"id": str(id), "type": type, "timestamp": at, "content": content, "author": by, **more}


def discord(*messages):
    return {"guild": {"id": "5", "name": "Potters"}, "channel": {"id": "88", "name": "glazes"}, "messages": messages}


def messenger(*lines, path="inbox/teo_1015"):
    """Each line is a sender, a second, a text and any further fields. Meta writes text as its bytes."""
    messages = [
        {
            "sender_name": sender.encode().decode("latin-1"),
            "timestamp_ms": (1_750_000_000 + second) * 1000,
            "content": text.encode().decode("latin-1"),
            **dict(*more),
        }
        for sender, second, text, *more in lines
    ]
    return {"participants": [{"name": "Teo"}], "messages": messages, "title": "Teo", "thread_path": path}


def log_line(type, id, parent, content, reply=None, **more):
    message = {"role": type, "content": content, **({"id": reply} if reply else {})}
    line = {"parentUuid": parent, "sessionId": "s7", "type": type, "message": message, "uuid": id}
    return {**line, "timestamp": "2026-02-01T09:00:00.000Z", **more}


def activity(title, minute, html=None, product="Gemini Apps", chat=None):
    record = {"header": product, "title": title, "time": f"2026-02-01T09:{minute:02}:00.250Z", "products": [product]}
    link = {"details": [{"url": f"https://gemini.google.com/app/{chat}"}]} if chat else {}
    return record | link | ({"safeHtmlItem": [{"html": html}]} if html else {})


def open_webui(nodes, current, id="w1", **more):
    messages = {
        key: {"id": key, "parentId": parent, "role": role, "content": content, "timestamp": 1_750_000_000 + place}
        for place, (key, (parent, role, content)) in enumerate(nodes.items())
    }
    return {"id": id, "title": "Kiln", "chat": {"history": {"messages": messages, "currentId": current}}, **more}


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
    "discord": discord(discord_message(1, "A café?"), discord_message(2, "Yes.", "teo")),
    "messenger": messenger(("Teo", 2, "Yes."), ("Runa", 1, "A café?")),
    "claude-code": json_lines(log_line("user", "1", None, "A café?"), log_line("assistant", "2", "1", "Yes.")),
    "gemini": [activity("Prompted A café?", 0, "<p>Yes.</p>")],
    "open-webui": [open_webui({"u": (None, "user", "A café?"), "a": ("u", "assistant", "Yes.")}, "a")],
    "csv": TABLE,
    "mem0": {"results": [{"id": "m1", "memory": "Likes the café", "created_at": "2025-04-13T21:05:00+02:00"}]},
}
