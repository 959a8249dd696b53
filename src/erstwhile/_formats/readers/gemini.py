"""Google Takeout's "My Activity" for Gemini Apps, as JSON: a record for each prompt, the newest first."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.html_text import markdown_of
from erstwhile._formats.identity import digest
from erstwhile._formats.json_stream import as_array, as_object, as_text
from erstwhile._formats.model import BadRecord, Chat, Tally, Turn, origin
from erstwhile._formats.readers.threads import Line, by_time
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

# A title is the prompt behind a label in the account's language.
_KNOWN_LABEL = re.compile(
    r"(?:Prompted|Asked|Said|Submitted query|Eingegebener Prompt|Hiciste la petición|Has dicho|Υποβλήθηκε το ερώτημα"
    r"|送信したメッセージ)(?:[:：]\s*|\s+|$)"
)
_ANY_LABEL = re.compile(r"[^:：\n]{1,40}(?::\s|：)\s*")
_CHAT_LINK = re.compile(r"gemini\.google\.com/(?:u/\d+/)?(?:app|gem/[\w-]+)/(?:c/)?([\w-]+)")


def matches(record: Mapping[str, Any]) -> bool:
    # The product's name is translated around the word, as in "Gemini-Apps".
    products = map(as_text, (record.get("header"), *as_array(record.get("products"))))
    return "title" in record and "time" in record and any("Gemini" in name or name == "Bard" for name in products)


def read(source: Source) -> Iterator[Chat]:
    return by_time("gemini", [source], _lines)


def _lines(source: Source) -> Iterator[Line]:
    for record in map(as_object, source.records()):
        with source.tally.skipping():
            pieces = (as_text(as_object(item).get("html")) for item in as_array(record.get("safeHtmlItem")))
            html = "".join(pieces)
            prompt, at = _prompt(record, bool(html), source.tally), parse_or_none(record["time"])
            # Older exports don't say which chat a prompt was in.
            chat = _chat_id(record) or (at.date().isoformat() if at else "undated")
            id = digest(record["time"], record["title"])
            for role, text in (("user", prompt), ("assistant", _answer(html, source))):
                if text.strip():
                    yield (chat,), Turn(content=text, role=role, at=at, id=f"{id}-{role}", metadata=origin("gemini"))
                elif role == "user":
                    source.tally.skip("message without text")


def _prompt(record: Mapping[str, Any], is_answered: bool, tally: Tally) -> str:
    title = as_text(record.get("title")).strip()
    known = _KNOWN_LABEL.match(title)
    if not matches(record) or not (known or is_answered):
        raise BadRecord("activity that is not a prompt")
    if label := known or _ANY_LABEL.match(title):
        return title[label.end() :]
    tally.note("Some of Gemini's prompts may begin with a label of Google's, in a language that is not known here.")
    return title


def _answer(html: str, source: Source) -> str:
    try:
        return markdown_of(html)
    except InvalidInput as error:
        source.tally.skip(
            "message that can't be stored", example=f"An answer in {source.file.name} is left out. {error}"
        )
        return ""


def _chat_id(record: Mapping[str, Any]) -> str:
    links = (record.get("titleUrl"), *(as_object(detail).get("url") for detail in as_array(record.get("details"))))
    return next((found[1] for link in links if (found := _CHAT_LINK.search(as_text(link)))), "")
