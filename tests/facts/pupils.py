"""Scripted LLMs that read labelled threads: one that knows the labels, and several that are weak in one way each."""

import json
import random
import re
from typing import NamedTuple

from erstwhile.testing import ScriptedLLM

VERDICTS = {"replace": "replaces", "end": "ends", "correct": "corrects", "add": "leaves", "keep": "leaves"}


class Note(NamedTuple):
    id: int
    line: int | None
    text: str


class Asked(NamedTuple):
    """One line of a prompt, with the notes that were read in it and those from before."""

    number: int
    text: str
    own: list[Note]
    earlier: list[Note]

    def change(self, note, verdict):
        return {"source": self.number, "text": self.text, "old": note.text, "id": note.id, "verdict": verdict}

    def fact(self, **fields):
        return {"id": 100 + self.number, "source": self.number, "text": self.text, **fields}


def pupil(answer):
    """`answer` gives the items for one line."""

    def reply(prompt):
        head, _, lines = prompt[-1]["content"].partition("\nLines:")
        found = re.findall(r"^#(\d+) \[(?:line (\d+))?.*?\] (.*?)(?: \(guess: .*)?$", head, re.MULTILINE)
        notes, items = [Note(int(id), int(line) if line else None, text) for id, line, text in found], []
        for number, text in re.findall(r"^(\d+)\. user: (.*)", lines, re.MULTILINE):
            own = [note for note in notes if note.line == int(number)]
            items += answer(Asked(int(number), text, own, [note for note in notes if (note.line or 0) < int(number)]))
        facts, changes = ([item for item in items if ("verdict" in item) == kind] for kind in (False, True))
        return json.dumps({"facts": facts, "changes": changes})

    return ScriptedLLM(reply)


def perfect(history):
    said = {message["id"]: message["content"] for message in history["messages"]}

    def answer(asked):
        if any(asked.text == said[id] for id in history.get("idle", ())):
            yield from (asked.change(note, "rejects") for note in asked.own)
        for thread in history["threads"]:
            told = {said[thread["first"]]: thread["old"], said[thread["later"]]: thread.get("new")}.get(asked.text)
            if told and not any(told.casefold() in note.text.casefold() for note in asked.own):
                yield asked.fact(relation="detail", value=told)
            if asked.text == said[thread["later"]]:
                meant = (note for note in asked.earlier if thread["old"].casefold() in note.text.casefold())
                yield from (asked.change(note, VERDICTS[thread["kind"]]) for note in meant)

    return answer


def weak(seed=0):
    chance = random.Random(seed)

    def ends_one(asked):
        return [asked.change(chance.choice(asked.earlier), "ends")] if asked.earlier else []

    def for_all(verdict):
        return lambda asked: [asked.change(note, verdict) for note in asked.earlier]

    return {
        "invents quotes": lambda asked: [item | {"text": "that is over now"} for item in ends_one(asked)],
        "copies notes": lambda asked: [*ends_one(asked), *(asked.fact(text=note.text) for note in asked.earlier[:2])],
        "mixes up numbers": lambda asked: [item | {"id": 1} for item in ends_one(asked)],
        "ends one each time": ends_one,
        "ends one at times": lambda asked: ends_one(asked) if chance.random() < 0.6 else [],
        "ends all": for_all("ends"),
        "corrects all": for_all("corrects"),
        "forgets all": for_all("forgets"),
        "repeats all": for_all("repeats"),
        "leaves all": for_all("leaves"),
        "rejects all": lambda asked: [asked.change(note, "rejects") for note in asked.own],
        "takes all for a home": lambda asked: [asked.fact(relation="lives_in", value=asked.text.partition(" ")[2])],
        "takes all for past": lambda asked: [asked.fact(relation="has", value=asked.text[2:], state="was")],
    }
