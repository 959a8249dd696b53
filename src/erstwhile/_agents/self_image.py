"""What an agent has said of itself.

Each claim is kept with the person that it was said to, and depends on the reply that made it. The agent's own block
only points there, so erasing that person or that reply takes the claim with it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from erstwhile._facts.relations import describe
from erstwhile._facts.statement import Statement
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._runtime import Runtime
from erstwhile._text.sentences import split_sentences
from erstwhile._types import Message

_MAX_CHARS = 1000
_BLOCK = "self"
_ABOUT_THE_LISTENER = re.compile(r"\b(?:you|your|yours|yourself|we|our)\b", re.IGNORECASE)
_THIRD_PERSON = re.compile(r"^(?:you are|you're|he is|she is|they are)\b", re.IGNORECASE)


class SelfImage:
    def __init__(self, runtime: Runtime, name: str, persona: str) -> None:
        self._runtime = runtime
        self._own = runtime.journal.sibling(f"{runtime.journal.namespace}/self").partition(_BLOCK)
        sentences = (_first_person(sentence, name) for sentence in split_sentences(persona))
        self._persona = [*self._read(f"My name is {name}."), *(said for text in sentences for said in self._read(text))]

    def claims(self) -> list[Statement]:
        """In the order in which they were made, without any that the persona contradicts."""
        claims = (Statement.from_json(record.data) for _, record in self._stored(self._pointers()))
        return [claim for claim in claims if not _repeats_or_contradicts(claim, self._persona)]

    def learn(self, listener: Partition, reply: Message, *, epoch: str) -> None:
        """Keep what is new in the reply. What was said first stands."""
        said = [
            claim
            for claim in self._read(reply.text)
            if not _ABOUT_THE_LISTENER.search(claim.text) and listener.user.lower() not in claim.text.lower()
        ]
        held = self.claims() if said else []
        records = []
        for number, claim in enumerate(said):
            full = sum(len(known.text) + 2 for known in (*held, claim)) > _MAX_CHARS
            if not full and not _repeats_or_contradicts(claim, [*self._persona, *held]):
                held.append(claim)
                data = replace(claim, quote=claim.text).to_json()
                records.append(Record("note", f"self/{reply.id}/{number}", data, None, (Span.of([reply]),)))
        if not records:
            return
        listener.write(*records, epoch=epoch)
        known = self._pointers()
        alive = [pointer for pointer, _ in self._stored(known)]

        def plan() -> Changes:
            kept = [pointer for pointer in self._pointers() if pointer in alive or pointer not in known]
            added = [[listener.name, record.name] for record in records]
            return Changes(put=[Record("note", _BLOCK, {"claims": kept + added})])

        self._own.change(plan)

    def _pointers(self) -> list[list[str]]:
        record = self._own.record("note", _BLOCK)
        return record.data["claims"] if record else []

    def _stored(self, pointers: Sequence[list[str]]) -> Iterator[tuple[list[str], Record]]:
        partitions = {name: self._runtime.journal.named(name) for name in {name for name, _ in pointers}}
        for pointer in pointers:
            partition = partitions[pointer[0]]
            if record := partition and partition.record("note", pointer[1]):
                yield pointer, record

    def _read(self, text: str) -> list[Statement]:
        now = self._runtime.now()
        spoken = Message(id="", conversation="", role="user", content=text, at=now, stored_at=now)
        return [replace(said, vector=b"") for said in self._runtime.reader.read(spoken).statements]


def _first_person(sentence: str, name: str) -> str:
    """Personas are often written as "A designer." or "You are a designer."."""
    sentence = re.sub(rf"^{re.escape(name)} is\b", "I am", _THIRD_PERSON.sub("I am", sentence.strip()))
    sentence = re.sub(r"^Your\b", "My", re.sub(r"^You\b", "I", sentence))
    return f"I am {sentence[0].lower()}{sentence[1:]}" if re.match(r"An? ", sentence) else sentence


def _repeats_or_contradicts(claim: Statement, known: Sequence[Statement]) -> bool:
    for earlier in known:
        if earlier.text.lower() == claim.text.lower():
            return True
        if claim.relation and earlier.relation and claim.subject == earlier.subject:
            relation = describe(claim.relation)
            same_value = (claim.value or "").lower() == (earlier.value or "").lower()
            if relation.family == describe(earlier.relation).family and (relation.one_valued or same_value):
                return True
    return False
