"""Damaged exports are read in part or refused with InvalidInput, and never crash."""

import copy
import io
import json
import random

import pytest

from erstwhile import InvalidInput
from tests.formats.samples import EVERY_FORMAT, WHATSAPP, as_bytes, zipped

ODD_VALUES = [None, True, 0, -1, 1e308, 10**30, "", " ", "\ud800\0", "x" * 600, "0001-01-01T00:00:00+14:00"]
ODD_VALUES += [[], {}, [None], [[]], [{}], {"a": []}, [{"type": [], "text": 1}], "13/13/2025", "9999-12-31T23:59:59"]
ROUNDS = 60


def with_odd_values(document, chance):
    document = copy.deepcopy(document)
    for _ in range(chance.randint(1, 3)):
        slots, pending = [], [document]
        while pending:
            holder = pending.pop()
            for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
                slots.append((holder, key))
                pending += [holder[key]] if isinstance(holder[key], dict | list) else []
        if slots:
            holder, key = chance.choice(slots)
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
            if chance.random() < 0.2:
                del holder[key]
    return as_bytes(document)


def with_odd_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        place = chance.randrange(len(data))
        data[place : place + chance.randint(0, 3)] = chance.choice([b'"', b",", b"\n", b"9", b"[", chance.randbytes(2)])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.2 else data)


def damaged(content, chance):
    if isinstance(content, str) and content.startswith("{"):
        content = [json.loads(line) for line in content.splitlines()]
    if isinstance(content, dict | list) and chance.random() < 0.7:
        return with_odd_values(content, chance)
    return with_odd_bytes(as_bytes(content), chance)


@pytest.mark.parametrize("name", [*EVERY_FORMAT, "zip"])
def test_damage_never_crashes_a_reader(memory, stored, name):
    chance = random.Random(name)
    content = EVERY_FORMAT.get(name) or zipped({"a.zip": zipped({"_chat.txt": WHATSAPP})})
    for round in range(ROUNDS):
        user, data = memory.user(str(round)), damaged(content, chance)
        try:
            added = user.import_file(io.BytesIO(data)).messages
        except InvalidInput:
            added = 0
        assert len(stored(user)) == added, data
