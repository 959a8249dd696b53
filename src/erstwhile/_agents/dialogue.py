"""Agents that talk with each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from erstwhile._agents.agent import Agent, current_conversation
from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._privacy.marks import QUOTED


@dataclass(frozen=True, slots=True)
class Utterance:
    speaker: str
    text: str


def converse(agents: Sequence[Agent], opening: str, *, turns: int = 6) -> list[Utterance]:
    """Let agents talk in a ring: the first says `opening`, and each replies to the one before, `turns` times in all.

    Each remembers what it heard under the speaker's name, and at the end folds that into what it knows of them.
    """
    return list(talk(agents, opening, turns))


def talk(agents: Sequence[Agent], opening: str, turns: int) -> Iterator[Utterance]:
    """`converse`, line by line as it happens."""
    if not isinstance(agents, Sequence) or not all(isinstance(agent, Agent) for agent in agents):
        raise checks.wrong("agents", agents, "a list of Agent objects")
    if len({agent.name for agent in agents}) != len(agents) or len(agents) < 2:
        raise InvalidInput("A conversation needs at least two agents, each with a name of its own.")
    turns = checks.count("turns", turns)
    said = Utterance(agents[0].name, checks.text("opening", opening))
    _note(agents[0], agents[-1].name, said, role="assistant")
    metadata = None
    for turn in range(1, turns + 2):
        yield said
        speaker, responder = agents[(turn - 1) % len(agents)], agents[turn % len(agents)]
        for listener in agents:
            if listener is not speaker and (listener is not responder or turn > turns):
                _note(listener, speaker.name, said, role="user", metadata=metadata)
        if turn <= turns:
            reply = responder.respond(speaker.name, said.text, metadata=metadata)
            said = Utterance(responder.name, reply.text)
            # A reply that only quotes the listener's words back tells nothing about the one who gives it.
            metadata = {QUOTED: True, "remember": False} if reply.message.metadata.get(QUOTED) else None
    for agent in agents:
        for other in agents:
            if other is not agent:
                agent.update_other_memory(other.name)


def _note(agent: Agent, person: str, said: Utterance, *, role: str, metadata: Mapping[str, Any] | None = None) -> None:
    user = agent.memory.user(person)
    user.add(said.text, conversation=current_conversation(user), role=role, speaker=said.speaker, metadata=metadata)
