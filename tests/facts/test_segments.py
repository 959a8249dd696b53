"""A ledger's segments: those that an erasure leaves hold nothing of it, and the records make up for the others."""

import random
from datetime import timedelta

import pytest

from erstwhile._facts.entries import id_for, source_for
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.relations import SAME_AS
from erstwhile._facts.statement import EFFECTS, MODES, Frame, Link, Statement
from erstwhile._journal import segments
from erstwhile._journal.records import Record, Span
from tests.core.test_snapshots import contents
from tests.facts.test_fold import START

NAMES = ["Maja", "Elin", "Maja Lind", "Ingrid"]
ROLES = ["sister", "aunt", "niece"]
SIZE = 24


def statement(chance, number, place):
    name = chance.choice([chance.choice(NAMES), f"Name{number}z"])
    subject = chance.choice(["user", "Nan", name, *(f"user's {role}" for role in ROLES)])
    mode = chance.choice(["holds", "began", chance.choice(MODES)])
    about = chance.choice(
        [
            {"subject": "user", "relation": f"has_{chance.choice(ROLES)}", "value": name},
            {"subject": name, "relation": SAME_AS, "value": "Nan"},
            {"subject": name, "tie": "user's sister", "relation": "likes", "value": "jazz"},
            {"subject": subject, "relation": "lives_in", "value": chance.choice(["Oslo", "Lima"])},
            {"subject": subject, "relation": "mood", "value": f"mood{number}z", "one_valued": chance.random() < 0.3},
            {"subject": subject},
        ]
    )
    text, at = f"words{number}z", START + timedelta(days=number)
    return Statement(text=text, category="other", mode=mode, said_at=at, span=(place, place + 1), **about)


def history(chance):
    records, told = {}, []
    for number in range(SIZE):
        id, at = f"id{number}z", START + timedelta(days=number)
        own, source = Span(f"talk{number // 4}z", number + 1, number + 1), source_for(id)
        said = [statement(chance, number, place) for place in range(chance.randrange(3))]
        data = {"statements": [one.to_json() for one in said]}
        if chance.random() < 0.1:
            data["role_play"] = {"started": chance.random() < 0.7, "at": (at + timedelta(days=1)).isoformat()}
        records[f"rules/{number}"] = Record("fact", f"rules/{id}", data, own.conversation, (own,))
        ids = [id_for(source, one) for one in said]
        for target, earlier, its in chance.sample(told, min(len(told), chance.randrange(3))):
            by, effect = (
                chance.choice([None, *ids]),
                chance.choice([e for e in EFFECTS if e != "forgets" or its.last % 3 == 0]),
            )
            frame = Frame(earlier.subject, "likes", "other", "holds") if effect == "corrects" else None
            link = Link(target=target, effect=effect, words=f"words{number}z", by=by, said_at=at, frame=frame)
            name = f"link.{target}/{id}"
            records[f"link/{number}/{target}"] = Record("fact", name, {"links": [link.to_json()]}, None, (own, its))
        told += [(id, one, own) for id, one in zip(ids, said, strict=True)]
    return records


def ledger_of(records):
    ledger = Ledger()
    ledger.apply(records)
    return ledger


def telling(text):
    """The names, words, ids and days in it."""
    days = [(START + timedelta(days=number)).date().isoformat() for number in range(SIZE)]
    text = text.lower()
    words = [f"{kind}{number}z" for kind in ("id", "name", "words", "mood", "talk") for number in range(SIZE)]
    return {word for word in (*NAMES, *words, *days) if word.lower() in text}


@pytest.mark.parametrize("seed", range(6))
def test_the_segments_that_are_left_and_the_records_of_the_others_give_the_whole(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", chance.choice([1, 4]))
    records = history(chance)
    frozen = list(ledger_of(records).freeze(START, SIZE))
    assert len(frozen) > 4
    for erased in range(SIZE + 1):
        left = {key: record for key, record in records.items() if all(span.last != erased for span in record.depends)}
        kept = [segment for segment in frozen if left.keys() >= set(segment.keys)]
        held = b"".join(segment.raw for segment in kept).decode(errors="ignore")
        assert telling(held) <= telling(repr(left)), erased
        kept = [segment for segment in kept if erased % 3 or chance.random() < 0.8]
        lacking = {key: left.get(key) for segment in frozen if segment not in kept for key in segment.keys}
        thawed = Ledger.thaw([s.raw for s in kept], lambda keys, left=left: {k: left[k] for k in keys if k in left})
        thawed.apply(lacking)
        assert contents(thawed) == contents(ledger_of(left)), erased
