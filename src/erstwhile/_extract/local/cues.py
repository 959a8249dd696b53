"""Words that settle what the network leaves open. They are English, unless their name says otherwise."""

import re
from typing import Final

SPEAKER: Final = re.compile(r"\b(?:i|i?m|ive|my|me|we|our|us|always|never|don.?t|please)\b", re.IGNORECASE)
REST_OF_QUESTION: Final = re.compile(r"[^,.!?\n]{0,200}\?")
QUESTION_SO_FAR: Final = re.compile(
    r"(?:^|[.!?] )(?:How|What|Why|Which|Who)(?: \w+)? (?:has|is|are|was|were) [^,.!?]*$"
)
LASTING: Final = re.compile(
    r"\b(?:always|never|ever|now on|future|forward|every|whenever|when|again|stop|no|not|don.?t|prefer|keep|only)\b",
    re.I,
)
ASKS_OF_THE_PAST: Final = re.compile(
    r"(?:^|(?<=[.!?,\n]))\s?(?:(?:and|so|but) )?(?:(?:wh\w+|how)(?: \w+){0,3} )?(?:did|was|were) (?:i|we) "
    r"(?!(?:\w+ )?(?:tell|say|mention))[^.!?,\n]{1,200}",
    re.IGNORECASE,
)
"""Whoever asks "why did I quit my job at Tesco?" wants a memory, and must not be given that job again."""
PRONOUN: Final = re.compile(r"s?he\b", re.IGNORECASE)
ARTICLE: Final = re.compile(r"(?:an?|the) +(?=\S)")
CONSUMING: Final = re.compile(r"(?:an?|the|eating|drinking) +(?!out\b)(?=\S)")
"""To dislike eating olives is to dislike olives."""
INTENDS: Final = re.compile(
    r"\s*(?:(?:i|we)(?:.?m|.?re|.?ve| am| are| was| have)? )?(?:(?:also|actually|still|been) )*"
    r"(?:(?:plan|planning|intend|intending) (?:to|on)"
    r"|(?P<open>hoping to|(?:thinking (?:of|about)|considering) \w+ing))\b",
    re.IGNORECASE,
)
CONDITION: Final = re.compile(r"[^.!?\n]{0,200}?\b(?:if|unless)\b(?! (?:you|that|it) )", re.IGNORECASE)
BEFORE_VERB: Final = re.compile(r"\b(?:i|we) $", re.IGNORECASE)
NEARBY: Final = re.compile(r"(?:(?:just|right) )?(?:near|by|next to|close to|outside|off|on|in)\b", re.IGNORECASE)
POSSESSIVE: Final = re.compile(r"(?<=\w)['’]s$")
ROLE_PLAY_ABROAD: Final = re.compile(
    r"\b(?:rollenspiel|tu so,? als|juego de rol|finge que|haz de cuenta|jeu de r[ôo]le|fais semblant|faz de conta"
    r"|finja que)\b|角色扮演|假装你|ロールプレイ",
    re.IGNORECASE,
)
ALLERGIC_TO_IT: Final = re.compile(
    r"\bi(?:.?m| am) (?!not )(?:\w+ )?allergic(?: to (?:it|them|th[eo]se|that)\b|(?=[,.!]|$))", re.IGNORECASE
)
ASKS_OF_ONESELF: Final = re.compile(
    r"\s*(?:wh\w+|how)(?:['’]s)?(?: \w+){0,2} (?:(?:do|did|am|was) i|(?:is |are )?my)(?: [\w']+){1,3}[\s?]*",
    re.IGNORECASE,
)
"""All of a message such as "where do i live now", which is no news."""
