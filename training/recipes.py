"""How each of the two networks is made: from which base, on which lives, and for how long."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from training.corpus import Life
from training.meanings import SENTENCE_ENCODER
from training.needs import Request, requests


@dataclass(frozen=True)
class Round:
    files: str
    """A pattern, within the corpus, for the files that are new in this round."""
    epochs: int
    rate: float
    earlier_share: float = 0.0
    """How much of the earlier rounds' lives each epoch goes over again."""
    frozen_layers: int = 0
    """So many of the lowest layers stay as they are, which makes a step cheaper."""
    english_requests: float = 0.0
    other_requests: float = 0.0
    """How much of `needs/` each epoch goes over."""

    def requests(self, chance: random.Random) -> list[Request]:
        shares = {True: self.english_requests, False: self.other_requests}
        if not any(shares.values()):
            return []
        return [some for some in requests() if not some.held_out and chance.random() < shares[some.is_english]]


@dataclass(frozen=True)
class Recipe:
    base: tuple[str, str]
    tokens: Mapping[str, int]
    """How many tokens of each script are kept."""
    layers: int
    english_share: float
    abroad: bool
    rounds: Sequence[Round]
    blend: Sequence[float] = (1.0,)
    """The last rounds' shares in what is shipped. One round leans to its new files; a mean does less."""

    def epoch(self, lives: Sequence[Life], share: float, chance: random.Random) -> list[Life]:
        def weight(life: Life) -> float:
            return 0 if life.held_out else self.english_share if life.language == "en" else self.abroad

        return [life for life in lives if chance.random() < share * weight(life)]


FIRST_ROUND = Round("*.txt", epochs=2, rate=1.3e-4)
RECIPES = {
    "english": Recipe(
        ("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24"),
        {"LATIN": 90_000, "": 1_500},
        layers=12,
        english_share=1.0,
        abroad=False,
        rounds=(
            FIRST_ROUND,
            Round("second/*.txt", epochs=2, rate=1.3e-4, earlier_share=0.4),
            Round("third/*.txt", epochs=1, rate=1.1e-4, earlier_share=0.4),
            Round("fourth/*.txt", epochs=1, rate=1e-4, earlier_share=0.55),
            Round("fifth/*.txt", epochs=2, rate=1e-4, earlier_share=0.19, frozen_layers=5, english_requests=1),
            Round("sixth/*.txt", epochs=2, rate=9e-5, earlier_share=0.2, frozen_layers=3, english_requests=1),
        ),
        blend=(0.25, 0.4, 0.35),
    ),
    "multilingual": Recipe(
        SENTENCE_ENCODER,
        {"LATIN": 52_000, "CJK": 11_000, "CYRILLIC": 5_000, "ARABIC": 1_500, "HIRAGANA": 2_000, "KATAKANA": 800}
        | {"HANGUL": 1_500, "DEVANAGARI": 1_000, "GREEK": 500, "HEBREW": 500, "THAI": 500, "": 1_500},
        layers=10,
        english_share=0.4,
        abroad=True,
        rounds=(
            FIRST_ROUND,
            Round("second-abroad/*.txt", epochs=2, rate=1.8e-4, earlier_share=0.4),
            Round("third-abroad/*.txt", epochs=2, rate=1.4e-4, earlier_share=0.25),
            Round(
                "fourth-abroad/*.txt",
                epochs=2,
                rate=1.3e-4,
                earlier_share=0.27,
                frozen_layers=2,
                english_requests=0.3,
                other_requests=1,
            ),
        ),
    ),
}
