"""Tells a wish to have something forgotten from other commands, which the network often can't.

Nothing undoes such a verdict, and "remove the peanuts from the recipe" must not cost someone their allergy.
"""

import re
from typing import Final

_FORGET: Final = re.compile(r"\bforg[eo]t", re.IGNORECASE)
_FORGETFUL: Final = re.compile(r"\b(?:i (?:\w+ )?forg[eo]t\w*|forget it)\b[^.!?]*[.!]? ?[^.!?]*\?", re.IGNORECASE)
"""Whoever says "forget it" and asks something wants an answer, and no erasure."""
_NOT_ASKED_FOR: Final = re.compile(
    r"""\b(?:don.?t|do\ not|never|not\ to|always|often|keeps?|did\ you|have\ you|you.ve)\ (?:(?:you|ever|let\ me)\ )?
        forg[eo]t\w*
      | \b(?:forgot|forgets)\b
      | \bforget\b[^.!?,]{0,60}\bfor\ (?:now|(?:a|the|one)\ (?:moment|sec\w*|minute|bit|while))\b""",
    re.VERBOSE | re.IGNORECASE,
)
_EDITS_SOMETHING: Final = re.compile(
    r"""\b(?:remove|drop|take|cut|strike)\ (?!(?:my|our|his|her|where|what|who|that|it|this)\b)
      | \b(?:delete|erase|wipe|scrub)\ (?:the|an?|this|that|my)\ (?:\w+\ ){1,2}(?:about|with|to|of(?!\ birth))\b
      | \b(?:delete|erase|wipe|scrub|remove|drop|take|cut|strike)\b[^.!?]{1,60}
        \b(?:from|off|out\ of)\ (?:the|this|that|my|our)\b
      | \b(?:quita|elimina|borra|enl[eè]ve|retire|supprime|tira|entferne?|streiche?|lösche?)
        \ (?:el|l[ae]s?|los|[oa]s?|die|den|das)\ (?:\w+\ ){1,2}(?:de\ la|del|du|d[ao]|aus\ de[mr]|von\ der|vom)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DELETES_A_THING: Final = re.compile(
    r"\b(?:delete|erase|scrub|discard) (?!(?:my|that|what)\b)(?!.*allerg)", re.IGNORECASE
)
"""Where health is at stake, even "delete the peanuts" is taken for an edit."""
_OF_MEMORY: Final = re.compile(
    r"""\b(?:m[eé]m[oó](?:r|ir)\w+|gedächtnis|records?|your\ \w+|profile|history|database|system
      | facts?|info\w*|details?|data|stuff|thing|bit|mention\ of|\w+thing\ about|you\ (?:know|have|heard|saw)
      | private|personal|confidential|between\ us|i\ (?:\w+\ ){0,2}(?:said|told|gave|shared|mentioned))\b""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_ASK: Final = re.compile(
    r"""\b(?:forg[eo]t|delet|eras|wipe|scrub|purg|expung|discard|remov|drop|strike|unremember|unlearn|olv[ií]d|oubli
      | vergiss|esque[cç]|stored|saved|(?:clear|rid\ of)\ (?:my|that|what)|mention\b[^.!?]{0,60}again)
      | (?:n.?t|not|never|stop|no\ need)\ (?:\w+\ ){0,3}(?:keep|stor|sav|remember|retain|hold|know|track)""",
    re.VERBOSE | re.IGNORECASE,
)


def is_no_wish_to_forget(text: str, *, is_english: bool, of_health: bool) -> bool:
    """It has no word for one, or each such word tells of forgetting, warns against it, or is about a piece of work."""
    if _FORGETFUL.search(text) and len(_FORGET.findall(text)) == 1:
        return True
    is_of_memory = _OF_MEMORY.search(text) is not None
    rest = _NOT_ASKED_FOR.sub(" ", text)
    rest = rest if is_of_memory else _EDITS_SOMETHING.sub(" ", rest)
    rest = _DELETES_A_THING.sub(" ", rest) if of_health and not is_of_memory else rest
    return _MAY_ASK.search(rest) is None and (rest != text or (is_english and not is_of_memory))
