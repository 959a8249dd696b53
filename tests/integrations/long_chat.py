"""A seeded chat of 20 turns with someone who has a past, and how much of its prompts a provider could cache."""

import random
from itertools import pairwise, takewhile

_SUBJECTS = ("garden", "bicycle", "sourdough", "piano", "taxes", "attic", "marathon", "kayak", "thesis", "aquarium")
_ADVICE = "first check whether each part still fits then plan a small step and note what changed before you go on"

PAST = [
    {"content": f"{opening} the {subject} {ending}.", "conversation": f"about the {subject}"}
    for subject in _SUBJECTS
    for opening, ending in (("I spent the weekend on", "with my sister"), ("I still worry about", "every evening"))
]
QUESTIONS = [f"What should I do next about the {subject}, in week {n}?" for n, subject in enumerate(_SUBJECTS * 2)]
REPLIES = [" ".join(random.Random(n).choices(_ADVICE.split(), k=120)) + "." for n in range(20)]


def stable_share(prompts):
    """Of all the characters sent, the share that repeats the start of the prompt before."""
    alike = (map(str.__eq__, before, prompt) for before, prompt in pairwise(prompts))
    repeated = sum(sum(takewhile(bool, characters)) for characters in alike)
    return repeated / sum(map(len, prompts))
