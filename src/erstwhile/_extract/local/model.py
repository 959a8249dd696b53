"""The default extractor: one network for English, and one for all other languages."""

import functools
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from erstwhile._extract.local import cues
from erstwhile._extract.local.claims import Scored
from erstwhile._extract.local.network import WEIGHTS, Network, packed
from erstwhile._extract.local.pieces import Piece, ends_sentence
from erstwhile._extract.local.referents import speaks_of_age
from erstwhile._extract.local.rows import gloss, message_row
from erstwhile._extract.local.wishes import is_no_wish_to_forget
from erstwhile._extract.protocol import Claim, Known, Reading
from erstwhile._facts.receipts import Passage
from erstwhile._facts.relations import EVENTS, HEALTH
from erstwhile._facts.statement import Effect

_READING_VERSION: Final = 3
"""Raise it when a change to this package's code should have stored messages read again."""

_PASSAGE_TOKENS: Final = 112
_LEAD_TOKENS: Final = 20
_SAMPLE_CHARS: Final = 300
_FOREIGN: Final = 2.0
_MAYBE_FOREIGN: Final = -3.0
_MOST_FOR_A_WORD: Final = 6.0
"""So that one rare name doesn't decide a text's language."""

# The least log-odds of a change. A wrong ending costs more than a missed one, most of all where health is at stake.
_CHANGED: Final = -0.35
_CHANGED_HEALTH: Final = 1.1
_CHANGED_CONTESTED: Final = -2.8
_MAY_CHANGE: Final = -1.6
_DOUBT_ABROAD: Final = 0.3
"""The multilingual network is wrong more often."""
# Most news is of one matter. So a verdict counts for less where another statement is nearer, or likelier to be meant.
_BEHIND_NEAREST: Final = 2.7
_BEHIND_LIKELIEST: Final = 0.7
_CHANGES: Final[tuple[Effect, ...]] = ("replaces", "ends", "corrects")
_CORRECTS_AT_ONCE: Final = 0.1
"""A slip is mostly mended in the next message, so there this probability is enough."""
_ANOTHER: Final = re.compile(r"\banother\b", re.IGNORECASE)
_ROLE_PLAY: Final = 0.5
_ROLE_PLAY_IF_NAMED: Final = 0.0003
"""The multilingual network has seen few, so where a message names one a trace is enough."""
_OUT_OF_ROLE: Final = 0.1
"""Low, since it only counts while a role-play is going on."""


class LocalExtractor:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._english, self._multilingual = Network(folder, "english"), Network(folder, "multilingual")
        digests = b"".join(path.read_bytes() for path in sorted(folder.glob("*.sha256")))
        self.fingerprint = f"local-{_READING_VERSION}-{hashlib.sha256(digests).hexdigest()[:10]}"

    def read(self, text: str, question: str) -> Reading:
        foreignness = self._foreignness(f"{text} {question}")
        reading = self._read(self._multilingual if foreignness > _FOREIGN else self._english, text, question)
        # In a few words, names can hide the language.
        if _MAYBE_FOREIGN < foreignness <= _FOREIGN and len(text.split()) > 2 and not _tells_much(reading):
            second = self._read(self._multilingual, text, question)
            return second if _tells_much(second) else reading
        return reading

    def _read(self, network: Network, text: str, question: str) -> Reading:
        pieces, asked = network.vocabulary.cut(text), network.vocabulary.ids(question)
        claims: list[Claim] = []
        passages: list[Passage] = []
        role_play = None
        for some in _passages(text, pieces):
            # A later passage is read after the message's first words, which may say that all the rest is pasted.
            lead = pieces[:_LEAD_TOKENS] if passages else []
            row = message_row([piece.id for piece in (*lead, *some)], () if lead else asked)
            scores, own = network.run(row), row.message[len(lead) :]
            news = round(network.odds("news", scores, own)["yes"], 2)
            by_piece = {head: lines[own.start : own.stop] for head, lines in scores.items()}
            scored = Scored(network, text, some, by_piece, news=news, tokens=len(pieces), question=question)
            claims += scored.claims()
            if not lead:
                role_play = _role_play(text, network.odds("role_play", scores, own))
            passages.append(Passage((some[0].start, some[-1].end), packed(scores["query"], own), news))
        if role_play and (named := cues.ROLE_PLAY_ABROAD.search(text)):  # The network takes the part for the person.
            claims = [claim for claim in claims if claim.span[1] <= named.start()]
            passages = [passage._replace(news=0.0) for passage in passages]
        return Reading(claims=claims, passages=passages, role_play=role_play)

    def judge(self, text: str, question: str, earlier: Sequence[Known]) -> list[Effect | None]:
        abroad = self.is_foreign(f"{text} {question}")
        judged = [
            (known, odds | dict.fromkeys(_ruled_out(text, question, known, abroad=abroad), 0.0))
            for known, odds in zip(earlier, self._odds(text, question, earlier, abroad=abroad), strict=True)
        ]
        changes = [_log_odds_of_change(known, odds) for known, odds in judged]
        nearest = max((known.nearness for known in earlier), default=0.0)
        effects = []
        for (known, odds), change in zip(judged, changes, strict=True):
            doubt = _BEHIND_NEAREST * (nearest - known.nearness) + _BEHIND_LIKELIEST * (max(changes) - change)
            effects.append(_effect(known, odds, change - (0 if known.contested else doubt) - _DOUBT_ABROAD * abroad))
        return effects

    def _odds(self, text: str, question: str, earlier: Sequence[Known], *, abroad: bool) -> list[dict[str, float]]:
        """The probability of each verdict on each statement."""
        networks = [self._multilingual if abroad else self._network_for(known.text) for known in earlier]
        found: dict[int, dict[str, float]] = {}
        for network in dict.fromkeys(networks):
            places = [place for place, chosen in enumerate(networks) if chosen is network]
            ids = network.vocabulary.ids
            row = message_row(ids(text), ids(question), [ids(_shown(earlier[place])) for place in places])
            scores = network.run(row)
            found |= {p: network.odds("verdict", scores, t) for p, t in zip(places, row.statements, strict=True)}
        return [found[place] for place in range(len(earlier))]

    def is_foreign(self, text: str) -> bool:
        return self._foreignness(text) > _FOREIGN

    def likelihood_abroad(self, word: str) -> float:
        return self._multilingual.vocabulary.likelihood(word)

    def _network_for(self, text: str) -> Network:
        return self._multilingual if self.is_foreign(text) else self._english

    def _foreignness(self, text: str) -> float:
        """How much likelier the text's words are in the multilingual vocabulary than in the English one."""
        words = text.lstrip()[:_SAMPLE_CHARS].split()
        # Names tell nothing of the language.
        words = words[:1] + [word for word in words[1:] if not word[0].isupper()]
        ratios = (self._multilingual.vocabulary.likelihood(w) - self._english.vocabulary.likelihood(w) for w in words)
        return sum(max(-_MOST_FOR_A_WORD, min(_MOST_FOR_A_WORD, ratio)) for ratio in ratios)


@functools.cache
def default_extractor() -> LocalExtractor:
    """Shared by the whole process."""
    return LocalExtractor()


def _tells_much(reading: Reading) -> bool:
    return any(claim.value and not claim.faint for claim in reading.claims)


def _role_play(text: str, odds: dict[str, float]) -> bool | None:
    if odds["real"] > max(_OUT_OF_ROLE, odds["play"]):
        return False
    return odds["play"] > (_ROLE_PLAY_IF_NAMED if cues.ROLE_PLAY_ABROAD.search(text) else _ROLE_PLAY) or None


def _passages(text: str, pieces: Sequence[Piece]) -> Iterator[Sequence[Piece]]:
    """Whole sentences, as far as they fit."""
    start = 0
    while start < len(pieces):
        stop = min(start + _PASSAGE_TOKENS, len(pieces))
        if stop < len(pieces):
            ends = (n for n in range(stop, start + _LEAD_TOKENS, -1) if ends_sentence(text, pieces[n - 1], pieces[n]))
            words = (n for n in range(stop, start + _LEAD_TOKENS, -1) if pieces[n - 1].end < pieces[n].start)
            stop = next(ends, None) or next(words, stop)
        yield pieces[start:stop]
        start = stop


def _shown(known: Known) -> str:
    return gloss(known.text, subject=known.subject, relation=known.relation or "", planned=known.planned)


def _ruled_out(text: str, question: str, known: Known, *, abroad: bool) -> Iterator[Effect]:
    if known.relation == "age" and not speaks_of_age(text, question):
        yield from ("replaces", "ends")
    if cues.ASKS_OF_ONESELF.fullmatch(text):
        yield from _CHANGES
    if is_no_wish_to_forget(text, is_english=not abroad, of_health=known.relation in HEALTH):
        yield "forgets"
    if known.relation in EVENTS and not known.planned and _ANOTHER.search(text):
        yield "repeats"


def _log_odds_of_change(known: Known, odds: dict[str, float]) -> float:
    # What has happened can only turn out to be wrong.
    changes = ("corrects",) if known.relation in EVENTS and not known.planned else _CHANGES
    share = min(max(sum(odds[effect] for effect in (*changes, "forgets")), 0.005), 0.995)
    return math.log(share / (1 - share))


def _effect(known: Known, odds: dict[str, float], change: float) -> Effect | None:
    least = _CHANGED_CONTESTED if known.contested else _CHANGED_HEALTH if known.relation in HEALTH else _CHANGED
    if change >= least:
        return "forgets" if odds["forgets"] > 0.5 else max(_CHANGES, key=odds.__getitem__)
    if known.just_said and odds["corrects"] >= _CORRECTS_AT_ONCE:
        return "corrects"
    if odds["repeats"] > 0.5:
        return "repeats"
    return "leaves" if known.contested else "may_change" if change >= _MAY_CHANGE else None
