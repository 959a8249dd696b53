"""A seeded chat of 20 turns with someone who has a past, and how much of its prompts a provider could cache."""

import random
from itertools import pairwise, takewhile

_SUBJECTS = ("garden", "bicycle", "sourdough", "piano", "taxes", "attic", "marathon", "kayak", "thesis", "aquarium")
_ADVICE = "first check whether each part still fits then plan a small step and note what changed before you go on"
_DETAIL = "rain delayed everything so we borrowed tools from neighbours and finally finished long after dark"


def _words(source, count, seed):
    return " ".join(random.Random(seed).choices(source.split(), k=count))


BUDGET = 600
"""Each subject has more than this to recall, so every context is full."""
SIZES = {"budget": BUDGET, "carry": 3 * BUDGET}
PAST = [
    {"content": f"The {subject} again: {_words(_DETAIL, 70, f'{subject}{n}')}.", "conversation": f"on the {subject}"}
    for subject in _SUBJECTS
    for n in range(7)
]
QUESTIONS = [f"What did I say of the {_SUBJECTS[n // 2]}, part {n}?" for n in range(20)]
REPLIES = [_words(_ADVICE, 120, n) + "." for n in range(20)]


def stable_share(prompts):
    """Of all the characters sent, the share that repeats the start of the prompt before."""
    alike = (map(str.__eq__, before, prompt) for before, prompt in pairwise(prompts))
    repeated = sum(sum(takewhile(bool, characters)) for characters in alike)
    return repeated / sum(map(len, prompts))


def check_long_chat(prompts):
    """Each prompt is one text."""
    assert len(prompts) == len(QUESTIONS)
    for n, prompt in enumerate(prompts):
        assert prompt.count(f"The {_SUBJECTS[n // 2]} again") >= 3
    assert stable_share(prompts) > 0.8
