"""Finds the order "forget what I told you about X", and the words of its matter.

What it hides is hidden for good. So it counts only as the speaker's own order, which "don't forget" is not. Nor does
"forget what I said", which mostly takes back a request.
"""

import re
from itertools import islice
from typing import Final, NamedTuple

from erstwhile._extract.own_words import HEAD_CHARS, is_passed_on
from erstwhile._extract.reader import sentence_spans
from erstwhile._facts.statement import TextSpan
from erstwhile._text.asking import FUNCTION_WORDS_ABROAD
from erstwhile._text.words import stems, terms, words

VERB: Final = re.compile(r"\b(?:forget|olv[ií]da\w*|vergiss|oublie[rz]?|esque[cç][ea]r?)\b,? ", re.IGNORECASE)
_MOST_WORDINGS: Final = 8
_LEAD_CHARS: Final = 200
_TOPIC_CHARS: Final = 120
_POLITE: Final = "please|pls|por favor|bitte|s'il te plaît|stp"
_ORDER: Final = re.compile(
    rf"(?:^|(?<=[.!?¿¡,:;\n])) {{0,3}}"
    rf"(?P<softeners>(?:(?:{_POLITE}|actually|ok|okay|and|so|just|(?:can|could|would) you|puedes|y|und|et|e) ){{0,4}})"
    r"(?:(?P<english>forget (?:what|everything|all)(?: that)? i(?:'ve| have)? (?:just )?told you(?: \w+){0,2} about)"
    r"|olv[ií]da(?:r|te de)? (?:todo )?lo que te (?:dije|cont[eé]|he dicho|he contado)(?: \w+)?? (?:sobre|del?)"
    r"|vergiss(?: bitte| mal){0,2},? (?:alles,? )?was ich dir(?: \w+)? (?:über|vo[nm])"
    r"|oublie (?:tout )?ce que je t'ai (?:dit|raconté)(?: \w+)?? (?:sur|(?:à propos|au sujet) de?s?u?)"
    r"|esque[cç][ea] (?:tudo )?o que (?:eu )?(?:te|lhe) (?:disse|contei|falei)(?: \w+)?? (?:sobre|d[aeo]s?))[ ']",
    re.IGNORECASE,
)
_ASKS_POLITELY: Final = re.compile(
    rf"\b(?:{_POLITE}|(?:can|could) you|puedes|ok|okay)\b|^(?!\W*(?:if|when|why)\b).*\bw(?:ill|ould) you\b",
    re.IGNORECASE,
)
_NEGATED: Final = re.compile(r"(?:\b(?:never|ever|nunca|jamás|jamais|nie|niemals)\W*|(?:\bnot|n't)\s+)$", re.I)
_OF_THE_LISTENER: Final = re.compile(r"\W*(?:\w+ ){0,2}you\b.*, and $", re.IGNORECASE)
"""As in "you reply too fast, and forget…"."""
_REPORTED: Final = re.compile(
    r"(?<!\bi )\b(?:sa(?:id|ys)|wr(?:ote|ites)|t(?:old|ells) (?:me|him|her|us|them)|replied|texted|whispered"
    r"|dijo|dice|escribió|sagte?|schrieb|a (?:dit|écrit)|disse|escreveu)(?:,? ['‘].*|,\s*)$",
    re.IGNORECASE,
)
_BRINGS_A_TEXT: Final = re.compile(
    r"^\W*(?:\w+ ){0,3}(?:translate|summari[sz]e|proofread|rewrite|rephrase|tradu[ciz]\w*|übersetze?)\b.*\n"
    r"|\b(?:this|the following) (?:e-?mail|message|letter|text|draft|story|script|dialogue)\b.*\n"
    r"|\S\s*\n(?:hi|hello|hey|dear|hola|hallo|liebe[rs]?|bonjour|salut|olá|oi) [\w. ]{1,30}[,!]?\s*\n",
    re.IGNORECASE,
)
_MOST_WORDS_AROUND: Final = 60
"""With more than this on both sides, it lies in the middle of a document."""
_FOR_A_WHILE: Final = re.compile(
    r"(?:^\W*|, |\bjust |\bonly )for (?:this|today)\b"
    r"|\b(?:for (?:now|the (?:moment|time being)|a (?:moment|second|sec|minute|while))|por ahora|por enquanto"
    r"|pour (?:le moment|l'instant)|für (?:jetzt|den moment|einen moment))\b",
    re.IGNORECASE,
)
_END_OF_TOPIC: Final = re.compile(r"[;!?\n]|[,:](?!\d)|\.+$")
_WHEN: Final = "earlier|yesterday|today|last (?:week|night|time)"
_AFTER_TOPIC: Final = re.compile(
    rf"\b(?:{_WHEN})(?= (?:to|in|at|with|from) )"
    rf"|\b(?:{_POLITE}|{_WHEN}|for good|forever|because|porque|erzählt|gesagt|geschrieben)\b.*",
    re.IGNORECASE,
)
_STAND_INS: Final = frozenset(terms("thing stuff one topic subject matter everything anything something whole"))
_STAND_INS_ABROAD: Final = """
    eso esto ello ese esa este esta todo tema asunto cosa ça cela ceci cette tout sujet truc chose
    dies diese dieser dieses alles sache thema isso isto aquilo esse essa ele ela tudo assunto coisa
"""
_NO_TOPIC_ABROAD: Final = frozenset(stems([*FUNCTION_WORDS_ABROAD, *words(_STAND_INS_ABROAD)]))
"""Not for an English order, where "son", "hat" and "AI" narrow the matter."""


class Order(NamedTuple):
    span: TextSpan
    topic: set[str]


class _Wording(NamedTuple):
    """With what its sentence says before the verb, and from the matter on."""

    found: re.Match[str]
    lead: str
    rest: str


def topic_of(text: str) -> set[str]:
    """Any other text has none."""
    return order.topic if (order := order_in(text)) else set()


def order_in(text: str) -> Order | None:
    for wording in _wordings(text):
        found, lead, rest = wording
        if _asks_nothing(wording) or _FOR_A_WHILE.search(f"{lead} {rest}") or _may_be_pasted(found):
            continue
        told = _END_OF_TOPIC.split(rest)[0][:_TOPIC_CHARS]
        topic = set(terms(_AFTER_TOPIC.sub("", told))) - (_STAND_INS if found["english"] else _NO_TOPIC_ABROAD)
        return Order((found.start(), found.end() + len(told)), topic)
    return None


def only_sounds_like_one(text: str) -> bool:
    """Whether it has the order's wording, and asks to forget nothing. An extractor may be misled by the words."""
    wordings = _wordings(text)
    return bool(wordings) and len(wordings) == len(VERB.findall(text)) and all(map(_asks_nothing, wordings))


def _wordings(text: str) -> list[_Wording]:
    text = text.replace("’", "'")
    matches = list(islice(_ORDER.finditer(text), _MOST_WORDINGS)) if VERB.search(text) else []
    ends = [end for _, end in sentence_spans(text)] if matches else []
    wordings = []
    for found in matches:
        verb, end = found.end("softeners"), next((end for end in ends if end >= found.end()), found.end())
        lead = re.split(r"[.!?](?=\s)", text[max(0, verb - _LEAD_CHARS) : verb])[-1]
        wordings.append(_Wording(found, lead, text[found.end() : end]))
    return wordings


def _asks_nothing(wording: _Wording) -> bool:
    """As with a warning, a complaint, a question, or what someone else has said."""
    found, lead, rest = wording
    if _NEGATED.search(lead) or _OF_THE_LISTENER.match(lead) or _REPORTED.search(lead.removesuffix(found["softeners"])):
        return True
    return rest.rstrip("!").endswith("?") and not _ASKS_POLITELY.search(f"{lead} {rest}")


def _may_be_pasted(found: re.Match[str]) -> bool:
    text, verb, end = found.string, found.end("softeners"), found.end()
    start = max(0, verb - HEAD_CHARS)  # Megabytes of blanks may lie before it.
    if is_passed_on(text[start:], (verb - start, end - start)):
        return True
    before, after = " ".join(filter(None, text[:verb].split(" "))), text[end:]
    return bool(_BRINGS_A_TEXT.search(before)) or min(len(before.split()), len(after.split())) > _MOST_WORDS_AROUND
