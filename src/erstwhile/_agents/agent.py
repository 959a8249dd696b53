"""An agent that remembers each person it talks with."""

import heapq
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from erstwhile._agents.briefing import Briefing, Recollection
from erstwhile._agents.goals import ASKED, Goal, Goals, answer_record, met_by
from erstwhile._agents.self_image import SelfImage
from erstwhile._chat.turn import Turn
from erstwhile._context.policies import RELEVANT_SCORE, LongTerm
from erstwhile._context.prompting import Prompting
from erstwhile._errors import Stale
from erstwhile._inputs import checks
from erstwhile._inputs.messages import read_message
from erstwhile._memory import Memory
from erstwhile._privacy.marks import QUOTED
from erstwhile._runtime import runtime_of
from erstwhile._types import Message, Reply
from erstwhile._user import User

log = logging.getLogger("erstwhile")

_PAST_EVENTS_SHOWN = 8
_RECOLLECTIONS_SHOWN = 5


class Agent:
    """Keeps its memory in the namespace `<memory's namespace>/agents/<name>`, one user for each person.

    `goals` are things to find out about each person: names, or a mapping from names to questions. Earlier messages are
    recalled when they score at least `min_score`, within `budget` tokens. With `recall_across_people`, replies also
    draw on what others have said.
    """

    def __init__(
        self,
        name: str,
        *,
        memory: Memory,
        persona: str = "",
        goals: Sequence[str] | Mapping[str, str] = (),
        min_score: float = RELEVANT_SCORE,
        budget: int = 2000,
        recall_across_people: bool = False,
    ) -> None:
        if not isinstance(memory, Memory):
            raise checks.wrong("memory", memory, "a Memory")
        self.name, self.persona = checks.name("The agent's name", name), checks.text("persona", persona)
        # A slash in the name must not reach into another agent's namespaces.
        self.memory = memory.scoped(f"{memory.namespace}/agents/{name.replace('%', '%25').replace('/', '%2F')}")
        self.other_memory: Mapping[str, str] = _OtherMemory(self.memory)
        self._goals = Goals(goals)
        self._policy = LongTerm(min_score=min_score)
        self._budget = checks.count("budget", budget)
        self._across_people = checks.flag("recall_across_people", recall_across_people)
        self._self_image = SelfImage(runtime_of(self.memory), name, persona)

    @property
    def self_description(self) -> str:
        """What the agent has said of itself, beyond its persona."""
        return " ".join(f"{claim.text}." for claim in self._self_image.claims())

    def respond(self, person: str, text: str, *, metadata: Mapping[str, Any] | None = None) -> Reply:
        """Reply within the current conversation with `person`, and store both turns. `metadata` is that of `text`."""
        runtime = runtime_of(user := self.memory.user(person))
        text, conversation = checks.text("text", text), current_conversation(user)
        fields = {"content": text, "conversation": conversation, "speaker": person, "metadata": metadata}
        known, answers = self._known_after(user, read_message(fields, runtime.now()))
        missing = [name for name in self._goals.questions if name not in known]
        template = self._briefing(user, text, known, missing).text()
        budget = self._budget + runtime.count_tokens(template)
        prompting = Prompting(policy=self._policy, budget=budget, template=template, person_first=True)
        reply = self._answer(Turn.asking(runtime, fields, prompting), missing)
        epoch = runtime.partition.epoch()
        try:
            if user.message(reply.message.id):
                if answers:
                    runtime.partition.write(answer_record(answers, reply.question), epoch=epoch)
                if runtime.llm is not None:
                    self._self_image.learn(runtime.partition, reply.message, epoch=epoch)
        except Stale as error:
            log.warning("An agent's notes on its last turn were not kept: %s", error)
        return reply

    def update_other_memory(self, person: str) -> str:
        """End the conversation with `person`, and fold it into what the agent knows of them, which is returned."""
        user = self.memory.user(person)
        if runtime_of(user).partition.conversation(current_conversation(user)):
            runtime_of(user).partition.configure({"talk": _talk_number(user) + 1})
        return user.summarize().text

    def goals(self, person: str) -> list[Goal]:
        """Each goal, with its value and source once they are known."""
        return self._goals.status(self.memory.user(person))

    def recall(self, query: str, k: int = 10) -> list[Recollection]:
        """Search the agent's talks with everyone, except people whose recall is turned off."""
        query, k = checks.text("query", query), checks.count("k", k)
        return heapq.nlargest(k, self._recollections(query, k), key=lambda found: found.hit.score)

    def _recollections(self, query: str, k: int, *, but: str | None = None) -> Iterator[Recollection]:
        for person in self.other_memory:
            user = self.memory.user(person)
            if person != but and user.settings().recall:
                found = user.search(query, k, min_score=self._policy.min_score, spaces=())
                hits = runtime_of(user).screen().hits(found, home=None)
                yield from (Recollection(person, hit) for hit in hits if not hit.message.metadata.get(QUOTED))

    def _known_after(self, user: User, heard: Message) -> tuple[dict[str, str], str | None]:
        """The goals that are met once this message is counted, and the one that it answers without giving a fact."""
        known = self._goals.shown(user, heard.conversation)
        if len(known) == len(self._goals.questions):
            return known, None
        told = [said for said in runtime_of(self.memory).reader.read(heard).statements if said.subject == user.id]
        lasting = [said for said in told if said.mode in ("holds", "began")]
        met = {
            name: said.value or said.text
            for name in self._goals.questions
            for said in lasting
            if met_by(name, said.relation, said.text) > 0.5
        }
        previous = next(iter(user.history(heard.conversation, last=1)), None)
        answers = None if met else self._goals.answered(previous, heard.text)
        return ({answers: heard.text} if answers else {}) | known | met, answers

    def _briefing(self, user: User, text: str, known: Mapping[str, str], missing: Sequence[str]) -> Briefing:
        current, settings = current_conversation(user), user.settings()
        earlier = next((found for found in user.conversations(limit=2) if found.id != current), None)
        last_spoke = earlier.last_at if earlier else None
        over = [
            fact
            for fact in (user.timeline() if last_spoke and settings.facts else ())
            if (fact.status == "expected" or (fact.category == "events" and fact.status != "planned"))
            and last_spoke
            and (fact.said_at or last_spoke) <= last_spoke
        ]
        others = self._recollections(text, _RECOLLECTIONS_SHOWN, but=user.id) if self._across_people else ()
        screen = runtime_of(user).screen()
        return Briefing(
            name=self.name,
            persona=self.persona,
            self_description=self.self_description,
            person=user.id,
            now=runtime_of(user).local_now(),
            last_spoke=last_spoke,
            over=[
                screen.fact(fact) for fact in list({fact.text: fact for fact in over}.values())[-_PAST_EVENTS_SHOWN:]
            ],
            known=known,
            missing={name: self._goals.question(name) for name in missing},
            elsewhere=heapq.nlargest(_RECOLLECTIONS_SHOWN, others, key=lambda found: found.hit.score),
        )

    def _answer(self, turn: Turn, missing: Sequence[str]) -> Reply:
        completion, asked = turn.complete(), None
        if completion:
            asked = self._goals.asked_in(completion.text, missing)
        elif missing:
            asked = missing[0]
            turn.quoted = replace(turn.quoted, text=f"{turn.quoted.text}\n{self._goals.question(asked)}")
        return turn.finish(completion, speaker=self.name, metadata={ASKED: asked} if asked else None)


class _OtherMemory(Mapping[str, str]):
    """What an agent knows of each person, read from the store at each use."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def __getitem__(self, person: str) -> str:
        user = self._memory.user(person)
        if runtime_of(user).partition.head() is None:
            raise KeyError(person)
        return user.summary().text

    def __iter__(self) -> Iterator[str]:
        return (user.id for user in runtime_of(self._memory).users())

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _talk_number(user: User) -> int:
    return int(runtime_of(user).partition.settings().get("talk", 1))


def current_conversation(user: User) -> str:
    return f"talk-{_talk_number(user)}"
