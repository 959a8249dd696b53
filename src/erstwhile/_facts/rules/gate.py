"""Which part of a message is its speaker's own voice: not recalled context, code, quotation, pasted text or a role."""

import re
from typing import Final

from erstwhile._types import Message

HEAD_CHARS: Final = 8_000
TAIL_CHARS: Final = 2_000

_OPEN: Final = "<memory>"
_CLOSE: Final = "</memory>"
_NUMBERED_MESSAGE: Final = re.compile(r'^MESSAGE:\s*\n[^\n]{0,200}?Message: "(.*)"[ \t]*$', re.MULTILINE)
_NOT_SPEECH: Final = re.compile(
    r"""^[ \t]*(?:
        > | \#[ ]
      | (?:[-*]|\d+\.)?[ ]?(?:\[(?:\d{4}-\d\d|undated|unknown)|Date:[ ]|\d{4}-\d\d-\d\d[^\n]{0,40}:[ ])
      | -[ ][^\n]*\((?:[^()\n]*\d{4}[^()\n]*|undated|pinned)\)[ \t]*$
      | (?:-[ ])?(?:user|assistant|human|ai|system|sender|instruction[ ]\d|speaker[ ]?\w)[ ]?:
      | [^\n]*(?:[{}]|=[ ]|\);|//[ ]|\#include|\t\w+\t)
    )[^\n]*""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_QUOTED: Final = re.compile(r"""["“«][^"“”«»]{1,3000}["”»]|(?<![\w'])['‘](?:[^'‘’\n]|['’](?=\w)){1,400}['’](?!\w)""")
_PERSON: Final = re.compile(r"\b(?:i|im|my|we|our|lives|works)\b", re.IGNORECASE)
_ASIDE: Final = re.compile(
    r"(?<![^.!?\n]) ?(?:(?:Do|Does|Can|Could|Would|Is|Are|What|How|Which|Why|Any)\b[^.!?\n]*+\?"
    r"|(?:That's|That sounds|Those|These|It's|Thanks|Thank you)\b[^.!?\n]*+[.!](?= |$))"
)
_MAY_TELL: Final = re.compile(
    r"(?:[,:(-]|because|since|as) ?(?:[Ii]|my|we|our)\b|\b(?:I|[Mm]y|me|we|our|days)\b[^?]*+$"
)
_CAPTION: Final = re.compile(r"\[[^\[\]\n]{1,500}\]")
_TURN: Final = re.compile(r"^[ \t]*[A-Z][\w .]{0,24}:[ \t]+\S", re.MULTILINE)
_EDITING: Final = (
    r"re-?write|rephrase|reword|paraphrase|translat\w+|proof-?read|summari[sz]e|correct|edit|fix|improve|polish|shorten"
    r"|review|check|continue|complete|analy[sz]e|classify|reply to|respond to|answer|convert|expand|make|read|write"
)
_WRITINGS: Final = (
    r"text|e-?mail|letter|essay|article|story|poem|lyrics|post|review|paragraph|passage|transcript|script|excerpt|draft"
    r"|sentences?|message|note|dialogue|chapter|speech|bio|tweet|comment|quote|example|monologue"
)
_PASTE: Final = re.compile(
    rf"""(?:^|[.!?,\n][ ]?|\b(?:please|you|me|pls)[ ])(?:{_EDITING})\b[^.?!:\n]{{0,120}}(?::|[.?]?[ ]*\n)
      | \b(?:this|these|following|below|here(?:'s|[ ]is)|an?|her|his|their)[ ](?:\w+[ ]){{0,3}}(?:{_WRITINGS})\b
        [^.?!:\n]{{0,80}}:
      | \b(?:the[ ]following|as[ ]follows)\b[^:\n]{{0,80}}[:\n]
      | \b(?:wrote|writes|says|said|reads|sent[ ]me[ ]this|forwarded[ ]message)[ -]*[:\n]
      | ^(?:please[ ])?(?:{_EDITING})[ ]th(?:is|ese)\b[^.?!\n]{{0,60}}[ ][-–—][ ]
      | ^(?:dear[ ]\w+|subject:|from:|title:|chapter[ ]\w+)
      | ^(?:please[ ])?(?:translate|rewrite|rephrase|paraphrase|proofread|how[ ]do[ ]you[ ]say)\b""",
    re.VERBOSE | re.MULTILINE,
)
_ROLE: Final = re.compile(
    r"""\b(?:let'?s|let[ ]us|we(?:'ll|[ ]will|[ ]can|[ ]are|'re)?|want[ ]to|do[ ]an?|start[ ]an?|this[ ]is[ ]an?)[ ]
           (?:role[- ]?play|pretend|play[ ]a[ ](?:game[ ]where|role|scene|text))
      | (?:^|[.!?,\n][ ]?|\b(?:please|you|you[ ]to|now)[ ])
           (?:pretend|role[- ]?play|act[ ]as|play[ ]the[ ](?:role|part))\b
      | \bstay[ ]in[ ]character\b | \(in[ ]character\) | ^in[ ]character\b
      | \bi(?:'ll|[ ]will)[ ](?:be|play)\b[^.\n]{1,60}\byou(?:'ll|[ ]will)?[ ](?:be|play)\b
      | \byou(?:'ll|[ ]will)?[ ](?:be|play)[ ](?:the|an?|my)\b[^.\n]{1,60}\bi(?:'ll|[ ]will|'m|[ ]am)\b""",
    re.VERBOSE,
)
_LASTING_ROLE: Final = re.compile(r"role[- ]?play|in character|\bi(?:'ll| will) (?:be|play) (?:the|an?)\b")
_FICTION: Final = re.compile(
    r"""(?:^|[.!?\n][ ]?)(?:imagine|suppose|hypothetically|(?:let'?s|let[ ]us)[ ](?:say|imagine|suppose|assume))\b
      | \b(?:in|for)[ ](?:this|my|the|our)[ ](?:story|novel|scenario|dream|screenplay|campaign|role[- ]?play)[,:]
      | (?:^|[.!?\n][ ]?)in[ ](?:this|my|the|our|a)[ ](?:game|dream|story|novel|fantasy|campaign)s?,?[ ](?:i|we|my)\b
      | \bmy[ ]character\b | \bonce[ ]upon[ ]a[ ]time\b | ^you[ ]are[ ](?:an?|now)[ ]
      | \bwrite[ ](?:\w+[ ]){0,4}(?:story|poem|song|monologue|scene|diary)\b""",
    re.VERBOSE,
)
_OUT_OF_ROLE: Final = re.compile(
    r"\b(?:out of character|ooc|in real life|back to reality|(?:stop|end|enough|done)(?: \w+){0,2} "
    r"(?:role[- ]?play\w*|pretending))\b"
)
_RETRACTED: Final = re.compile(r"\b(?:just kidding|only joking|just joking|jk|(?:that|which|it) (?:was|is) a lie)\b")
_ROLE_HINTS: Final = (
    "role",
    "pretend",
    "act as",
    "character",
    "you be",
    "you play",
    "ll be ",
    "ll play",
    "play a ",
    "play the",
)
_OUT_OF_ROLE_HINTS: Final = ("role", "pretend", "character", "ooc", "real life", "reality")
_FICTION_HINTS: Final = (
    *("imagine", "suppose", "hypothetic", "s say", "s assume", "story", "novel", "scenario", "dream"),
    *("screenplay", "campaign", "role", "character", "once upon", "you are", "write", "game", "fantasy"),
)


def may_be_remembered(message: Message) -> bool:
    return message.metadata.get("remember") is not False


def own_words(message: Message) -> str:
    """The text in which the speaker may tell of their life. Empty for all but a user's message."""
    if message.role != "user":
        return ""
    text = _without_recalled(message.text)
    if "```" in text:
        text = "\n".join(text.split("```")[::2])
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = _whole_sentences(text)
    if "\n" in text or ":" in text or "=" in text or text.startswith((">", "-", "[")):
        text = _NOT_SPEECH.sub("", text)
        if len(turns := list(_TURN.finditer(text))) > 2:
            text = text[: turns[0].start()]
    text = text[: _end_of_own_voice(text)]
    if "[" in text:
        text = _CAPTION.sub("", text)
    if '"' in text or "“" in text or "«" in text or " '" in text or "‘" in text or text.startswith("'"):
        text = _QUOTED.sub(_unless_speech, text)
    return text.strip()


def without_asides(text: str) -> str:
    """Much of a chat is plain questions and reactions, which need not be parsed."""
    return _ASIDE.sub(_unless_personal, text)


def _unless_personal(sentence: re.Match[str]) -> str:
    return sentence.group() if _MAY_TELL.search(sentence.group()) else ""


def role_change(text: str) -> bool | None:
    """True if the text starts a role-play, False if it ends one, and otherwise None."""
    lower = text[:HEAD_CHARS].lower()
    if any(hint in lower for hint in _OUT_OF_ROLE_HINTS) and _OUT_OF_ROLE.search(lower):
        return False
    found = _role_request(lower)
    return True if found and _LASTING_ROLE.search(lower) else None


def _role_request(lower: str) -> re.Match[str] | None:
    return _ROLE.search(lower) if any(hint in lower for hint in _ROLE_HINTS) else None


def spoken(message: Message) -> str:
    """A user's message without the context that an application put in front of it."""
    return _without_recalled(message.text) if message.role == "user" else ""


def _without_recalled(text: str) -> str:
    if "HISTORY:" in text and "Instruction 1:" in text:
        latest = _NUMBERED_MESSAGE.search(text, max(text.rfind("\nMESSAGE:"), 0))
        return latest.group(1).replace('\\"', '"').replace("\\n", "\n") if latest else ""
    if _OPEN not in text and _CLOSE not in text:
        return text
    # A block that was cut short has lost one of its marks, so all on that side is left out.
    before = text.partition(_OPEN)[0] if _OPEN in text else ""
    after = text.rpartition(_CLOSE)[2] if _CLOSE in text else ""
    return f"{before.rpartition(_CLOSE)[2]}\n{after.partition(_OPEN)[0]}"


def _whole_sentences(text: str) -> str:
    head, tail = text[:HEAD_CHARS], text[-TAIL_CHARS:]
    head = head[: max(head.rfind(". "), head.rfind("\n"), 0) + 1]
    starts = [place for place in (tail.find(". "), tail.find("\n")) if place >= 0]
    return f"{head}\n{tail[min(starts) + 1 :]}" if starts else head


def _end_of_own_voice(text: str) -> int:
    lower = text.lower() if text.isascii() else "".join(letter.lower()[0] for letter in text).replace("’", "'")
    found = []
    if (
        ":" in lower
        or "\n" in lower
        or " th" in lower[:20]
        or lower.startswith(("dear", "please", "trans", "re", "para", "proof", "how do"))
    ):
        found.append(_PASTE.search(lower))
    if any(hint in lower for hint in _FICTION_HINTS):
        found.append(_FICTION.search(lower))
    found.append(_role_request(lower))
    if ("kidding" in lower or "joking" in lower or "jk" in lower or " lie" in lower) and _RETRACTED.search(lower):
        return 0
    return min((match.start() for match in found if match), default=len(text))


def _unless_speech(quoted: re.Match[str]) -> str:
    """A quoted title is part of the sentence. Quoted speech is someone else's."""
    inner = quoted.group()[1:-1]
    is_title = len(inner) <= 60 and (inner.istitle() or not _PERSON.search(inner))
    return quoted.group() if is_title else "\n"
