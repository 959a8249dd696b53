"""The families into which signals are summed when a hit explains itself."""

import re
from functools import cache

# A signal belongs to the first family whose pattern is found in its name.
FAMILIES = {
    "date": "the date",
    "speaker": "^speaker",
    "standing rule": "for a request|for a meal|instruction|preference|tells a limit",
    "fits the question": "asked for|any role",
    "nearby words": "^words.*(turn|question before|sitting)",
    "nearby meaning": "^meaning.*(turn|question before|sitting)",
    "words": "^(words(?! and meaning)|any word|rare words|keywords|phrases)",
    "meaning": "meaning|closest|typical|bearing",
    "place in the history": "sitting|early|latest|first hit",
    "kind of message": "",
}


@cache
def family_place(signal: str) -> int:
    return next(place for place, pattern in enumerate(FAMILIES.values()) if re.search(pattern, signal))
