"""Finds passwords, keys, card numbers and the like in a text, in linear time."""

import re

from erstwhile._text import secret_shapes, secret_wording
from erstwhile._text.secret_vocabulary import NOD

_ANSWER_WORDS = 4
_ANSWER_CHARS = 200
# Each becomes one character, so that a span of the plain text is a span of the original.
_PLAIN = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    variant: plain
    for plain, variants in {
        " ": "\u00a0\u2009\u202f\u3000",
        "'": "‘’",
        '"': "“”„«»「」『』",
        "-": "‐‑–−",
        "I": "İ",  # The one letter that is longer in lower case.
    }.items()
    for variant in variants
}
_VARIANT = re.compile(f"[{''.join(_PLAIN)}]")


def find_secrets(text: str) -> list[tuple[int, int]]:
    """The spans of the secret values, without the words that introduce them. They are sorted and disjoint."""
    plain = _plain(text)
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*secret_shapes.find(plain), *secret_wording.find(plain)]):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def asks_for_secret(question: str) -> bool:
    """Whether a turn asks for a password, a PIN or such, so that a bare answer to it is one."""
    return any(secret_wording.asked_for(_plain(question)))


def may_be_answer(text: str) -> bool:
    """Whether it is bare enough to be a secret, if one was asked for."""
    return _is_short(text) or (len(text) <= _ANSWER_CHARS and secret_wording.may_be_passphrase(_plain(text)))


def is_answer(text: str, question: str) -> bool:
    """A bare "4821" is a secret only after "What is your PIN?". Only a password or a phrase can be many words."""
    if not (question and may_be_answer(text)) or NOD.fullmatch(text.strip().lower()):
        return False
    if _is_short(text):
        return asks_for_secret(question)
    return not {"password", "phrase"}.isdisjoint(secret_wording.asked_for(_plain(question)))


def _is_short(text: str) -> bool:
    return len(text) <= _ANSWER_CHARS and 0 < len(text.split()) <= _ANSWER_WORDS


def _plain(text: str) -> str:
    return text if text.isascii() else _VARIANT.sub(lambda found: _PLAIN[found[0]], text)
