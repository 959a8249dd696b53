"""A view's segments: those that an erasure leaves hold nothing of it, and the records make up for the others."""

import random
from datetime import timedelta
from functools import partial

import numpy as np
import pytest

from erstwhile._facts.entries import id_for, source_for
from erstwhile._facts.ledger import LEDGER
from erstwhile._facts.relations import SAME_AS
from erstwhile._facts.statement import EFFECTS, MODES, Frame, Link, Statement
from erstwhile._facts.stored import statements_in
from erstwhile._journal import segments
from erstwhile._journal.records import Record, Span
from erstwhile._search.space import Space
from erstwhile._search.tellings import stored_tellings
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
    about["vector"] = f"vector{number}z".ljust(12).encode()
    return Statement(text=text, category="other", mode=mode, said_at=at, span=(place, place + 1), **about)


def history(chance):
    records, earlier_ones = {}, []
    for number in range(SIZE):
        id, at = f"id{number}z", START + timedelta(days=number)
        own, source = Span(f"talk{number // 4}z", number + 1, number + 1), source_for(id)
        said = [statement(chance, number, place) for place in range(chance.randrange(3))]
        data = {"statements": [one.to_json() for one in said], "reader": "r"}
        if chance.random() < 0.1:
            data["role_play"] = {"started": chance.random() < 0.7, "at": (at + timedelta(days=1)).isoformat()}
        records[f"rules/{number}"] = Record("fact", f"rules/{id}", data, own.conversation, (own,))
        ids = [id_for(source, one) for one in said]
        for target, earlier, its in chance.sample(earlier_ones, min(len(earlier_ones), chance.randrange(3))):
            by, effect = (
                chance.choice([None, *ids]),
                chance.choice([e for e in EFFECTS if e != "forgets" or its.last % 3 == 0]),
            )
            frame = Frame(earlier.subject, "likes", "other", "holds") if effect == "corrects" else None
            link = Link(target=target, effect=effect, words=f"words{number}z", by=by, said_at=at, frame=frame)
            name = f"link.{target}/{id}"
            records[f"link/{number}/{target}"] = Record("fact", name, {"links": [link.to_json()]}, None, (own, its))
        earlier_ones += [(id, one, own) for id, one in zip(ids, said, strict=True)]
    return records


def telling(text):
    """The names, words, ids and days in it."""
    days = [(START + timedelta(days=number)).date().isoformat() for number in range(SIZE)]
    text = text.lower()
    words = [f"{kind}{number}z" for kind in ("id", "name", "vector", "words", "mood", "talk") for number in range(SIZE)]
    return {word for word in (*NAMES, *words, *days) if word.lower() in text}


def told(tellings):
    tellings.reach(SIZE)
    space = tellings.space or Space(12)
    vectors = zip(space.rows.values.tolist(), map(bytes, space.packed(np.arange(len(space)))), strict=True)
    return sorted(vectors), tellings.traits.values.tolist(), tellings.importance.values.tolist()


def fetch(records, keys):
    return {key: records[key] for key in keys if key in records}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("stored", "all_of"), [(LEDGER, contents), (stored_tellings("r"), told)])
def test_the_segments_that_are_left_and_the_records_of_the_others_give_the_whole(stored, all_of, seed, monkeypatch):
    def loaded(records):
        (view := stored.make()).apply(records)
        return view

    chance = random.Random(seed)
    monkeypatch.setattr(segments, "_SEGMENT_SIZE", chance.choice([1, 3]))
    records = history(chance)
    frozen = list(loaded(records).freeze(START, SIZE))
    assert len(frozen) > 3
    for erased in range(SIZE + 1):
        left = {key: record for key, record in records.items() if all(span.last != erased for span in record.depends)}
        kept = [segment for segment in frozen if left.keys() >= set(segment.keys)]
        held = b"".join(segment.raw for segment in kept).decode(errors="ignore")
        assert telling(held) <= telling(repr(left) + repr(list(map(statements_in, left.values())))), erased
        kept = [segment for segment in kept if erased % 3 or chance.random() < 0.8]
        thawed = stored.thaw([segment.raw for segment in kept], partial(fetch, left))
        thawed.apply({key: left.get(key) for segment in frozen if segment not in kept for key in segment.keys})
        assert all_of(thawed) == all_of(loaded(left)), erased
