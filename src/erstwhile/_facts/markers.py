"""What is left of a forgotten or corrected statement: where it stood in its message, and digests of its words."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from erstwhile._facts.statement import LONG_AGO, Statement, TextSpan, expect, overlap, read_moment, read_span
from erstwhile._text.words import placed_terms, terms

_GAP = "…"


def digest(salt: str, text: str) -> str:
    return hashlib.blake2b(f"{salt}\0{text}".encode(errors="surrogatepass"), digest_size=8).hexdigest()


def value_terms(said: Statement) -> list[str]:
    return terms(said.value or said.text) or [(said.value or said.text).casefold()]


@dataclass(frozen=True, slots=True)
class Marker:
    """Format 1 stored only the `words`."""

    salt: str
    words: frozenset[str]
    span: TextSpan | None = None
    hidden_at: datetime | None = None
    """When it was forgotten. Messages stored until then lose its words in prompts. A correction hides nothing."""

    def covers(self, said: Statement) -> bool:
        """Whether a statement of the same message is this one again, whichever extractor read it."""
        if self.span and said.anchor:
            return overlap(self.span, said.anchor) > 0
        # With no places to go by, half of its words are enough, since an LLM may word it anew.
        its = (*terms(said.text), *value_terms(said), *terms(f"{said.text} {said.value or ''}", format_1=True))
        shared = self.words.intersection(digest(self.salt, word) for word in its)
        return 2 * len(shared) >= len(self.words)

    def to_json(self) -> dict[str, Any]:
        hidden_at = self.hidden_at and self.hidden_at.isoformat()
        return {"words": sorted(self.words), "span": self.span and list(self.span), "hidden_at": hidden_at}


def marker_for(said: Statement, others: Iterable[Statement], salt: str, hidden_at: datetime | None) -> Marker:
    """It takes the whole clause, unless one of the message's `others` that stay is in that clause too."""
    span = said.span
    if span and any(other.anchor and overlap(span, other.anchor) for other in others):
        span = said.anchor
    return Marker(salt, frozenset(digest(salt, word) for word in value_terms(said)), span, hidden_at)


def markers_in(data: Mapping[str, Any]) -> list[Marker]:
    """Raises KeyError or ValueError for what is malformed."""
    stored = [expect(dict, found) for found in expect(list, data.get("forgotten", []))]
    # Format 1 noted no time, and left the same marker for a corrected fact as for a forgotten one.
    undated = LONG_AGO if len(stored) > len(expect(list, data.get("statements", []))) else None
    return [
        Marker(
            expect(str, data["salt"]),
            frozenset(expect(str, word) for word in expect(list, found["words"])),
            read_span(found["span"]) if found.get("span") else None,
            read_moment(found["hidden_at"]) if found.get("hidden_at") else None if "hidden_at" in found else undated,
        )
        for found in stored
    ]


def places_of(markers: Iterable[Marker], text: str) -> list[TextSpan]:
    """Each stretch of the text that has all the words of a marker in a row, in any order and inflection."""
    by_salt: dict[str, list[Marker]] = {}
    for marker in markers:
        by_salt.setdefault(marker.salt, []).append(marker)
    if not by_salt:
        return []
    found = _runs(by_salt, placed_terms(text))
    # Only a marker without a span can be one of format 1, which parted some words differently.
    if any(marker.span is None for some in by_salt.values() for marker in some):
        found += [span for span in _runs(by_salt, placed_terms(text, format_1=True)) if span not in found]
    return found


def _runs(by_salt: Mapping[str, list[Marker]], placed: list[tuple[str, TextSpan]]) -> list[TextSpan]:
    found = []
    for salt, some in by_salt.items():
        digests = {term: digest(salt, term) for term in {term for term, _ in placed}}
        present = set(digests.values())
        for words in (marker.words for marker in some if marker.words and marker.words <= present):
            run: list[tuple[str, TextSpan]] = []
            for term, span in (*placed, ("", (0, 0))):
                if digests.get(term) in words:
                    run.append((term, span))
                    continue
                if len({word for word, _ in run}) == len(words):
                    found.append((run[0][1][0], max(end for _, (_, end) in run)))
                run = []
    return found


def cut_out(text: str, spans: Iterable[TextSpan], mark: str = _GAP) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], mark]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def without(markers: Iterable[Marker], text: str) -> str:
    return cut_out(text, places_of(markers, text))
