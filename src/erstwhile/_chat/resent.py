"""Finding what is new in a history that a client sends whole each time, and which conversation it continues."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import takewhile

from erstwhile._chat import stopped
from erstwhile._chat.branches import Match, Node, Signature, latest, locate
from erstwhile._chat.stopped import Asked
from erstwhile._journal import last_turns, marks
from erstwhile._journal.records import Record
from erstwhile._ops.idempotency import derived_id
from erstwhile._privacy.marks import QUESTION_CHARS
from erstwhile._runtime import UserRuntime
from erstwhile._types import ChatMessage, Message, text_of

_LOOK_BACK = 200
# After this, the same opening begins another chat, and is no regeneration.
_REGENERATED_WITHIN = timedelta(hours=1)


@dataclass(frozen=True, kw_only=True)
class History:
    """What a client sent, in OpenAI's chat form and ending in what is to be answered.

    `whole` says that the client never leaves earlier turns out. `previous` is a stored reply that it names instead.
    With `among_others`, the conversation holds other chats too, so an opening edits nothing.
    """

    turns: Sequence[ChatMessage]
    conversation: str | None = None
    previous: Message | None = None
    whole: bool = False
    retry: bool = False
    among_others: bool = False


@dataclass(kw_only=True)
class Continuation:
    """`new` is what must be stored before the reply, by id. `follows` is what the first of those follows, if known.

    With `erased`, a message was erased. That is left out, and the reply, which may repeat it, is not kept.
    """

    conversation: str
    asked: Asked
    new: dict[str, ChatMessage] = field(default_factory=dict)
    follows: str | None = None
    # The replies that are stored already, when a turn is regenerated or retried.
    answers: list[Node] = field(default_factory=list)
    # What the client holds itself or has left behind, and so must not come back as memory.
    not_recalled: frozenset[str] = frozenset()
    current: list[Message] = field(default_factory=list)
    replaced: list[Message] = field(default_factory=list)
    resumed: list[Asked] = field(default_factory=list)
    # This very turn was begun before, and is among the `resumed`.
    is_noted: bool = False
    # The opening was asked again with no conversation named, perhaps by another chat.
    reopened: bool = False
    # Where it parts from a chat that opened alike, the last message that they share.
    forked_at: Node | None = None
    erased: bool = False


def twins_note(conversation: str, count: int = 0) -> Record:
    """Counts how often its opening was asked again and got the very same reply, which leaves no other trace."""
    return Record("note", "twins", {"count": count}, conversation)


def twins_of(user: UserRuntime, conversation: str) -> int:
    record = user.partition.record("note", twins_note(conversation).name, conversation)
    return int(record.data["count"]) if record else 0


class Resent:
    """Messages are new by their place, not their text: someone may well say the same thing twice.

    What comes before the last reply was stored then, has been erased since, or is an example. So it is never stored,
    unless it is known as a turn that was stopped.
    """

    def __init__(self, user: UserRuntime, history: History, seed: str) -> None:
        self._user, self._history, self._seed = user, history, seed
        self._named = history.conversation or (history.previous.conversation if history.previous else None)
        self._signs = [_as_stored(user, history.turns, place) for place in range(len(history.turns))]
        self._stored = latest(user, self._named, _LOOK_BACK + len(history.turns))
        self._unfinished = stopped.unfinished(user)
        self._resumed: list[Asked] = []
        self._ids: dict[int, str] = {}
        self._start = self._question_start(len(self._signs))
        self._name_ids(seed, len(self._signs))
        self._match = self._previous() if history.previous else self._located()

    def continuation(self) -> Continuation:
        signs, match = self._signs, self._match
        # An opening that was stopped may be that of another chat, which can still go on from it.
        asked_again = self._unfinished if self._named or self._start else []
        resumed = [*self._resumed, *(asked for asked in asked_again if self._is(asked, len(signs)))]
        asked = self._asked(self._seed)
        found = Continuation(conversation=f"chat-{[*resumed, asked][0].seed[-12:]}", asked=asked, resumed=resumed)
        found.is_noted = len(resumed) > len(self._resumed)
        # Otherwise a turn lies between, which was erased or never stored.
        adjoins = match is not None and all(sign.is_reply for sign in signs[match.end : self._start])
        at_start = not (match or self._start) and self._history.whole and bool(self._named)
        if match and adjoins:
            repeated = _repeated(match.node.children, signs[self._start :])
        else:
            repeated = self._repeated_opening(anywhere=at_start)
        last = repeated[-1] if repeated else self._last_shared(adjoins=adjoins)
        fresh = range(self._start + len(repeated), len(signs))
        found.new = {self._ids[place]: self._history.turns[place] for place in fresh}
        self._leave_out_erased(found, fresh)
        if found.erased:
            found.follows = None
        elif match and last and adjoins and fresh and not repeated and self._is_another_chat(match):
            found.forked_at = last
        elif last and (adjoins or repeated):
            found.follows = last.message.id
            found.answers = [] if fresh else [child for child in last.children if child.sign.is_reply]
            found.reopened = not (match or fresh or self._named or self._history.retry)
        elif not self._start and (at_start or self._history.among_others or not self._stored.get(self._named or "")):
            found.follows = ""
        if not found.forked_at:
            found.conversation = self._named or (last.message.conversation if last else found.conversation)
        if found.follows is not None and (at_start or (match and self._may_edit(match))):
            self._choose_versions(found, last, signs[fresh[0]] if fresh else None)
        found.not_recalled = self._not_recalled(found, last, repeated)
        return found

    def _last_shared(self, *, adjoins: bool) -> Node | None:
        """None where a conversation has gone on in a way that this history knows nothing of."""
        if (match := self._match) is None:
            return None
        is_ours = adjoins and (self._named or not match.contradicted)
        return match.node if is_ours or not match.node.moved_on else None

    def _question_start(self, end: int) -> int:
        return next((place + 1 for place in reversed(range(end)) if self._signs[place].is_reply), 0)

    def _name_ids(self, seed: str, end: int) -> None:
        self._ids |= {place: derived_id(seed, place - self._start) for place in range(self._start, end)}

    def _asked(self, seed: str, end: int | None = None) -> Asked:
        return Asked.of(seed, self._signs[:end], self._history.conversation)

    def _is(self, asked: Asked, end: int) -> bool:
        return self._asked(asked.seed, end) == asked

    def _previous(self) -> Match | None:
        assert self._history.previous is not None
        nodes = self._stored.get(self._named or "", ())
        found = next((node for node in nodes if node.message.id == self._history.previous.id), None)
        return Match(node=found, end=self._start) if found else None

    def _located(self) -> Match | None:
        """Moves the start of what is new back over the turns that were stopped."""
        while self._start:
            following = next(iter(self._signs[self._start :]), None)
            match = locate(self._stored, self._signs[: self._start], following, named=bool(self._named))
            reply = self._start - 1
            while reply and self._signs[reply - 1].is_reply:
                reply -= 1
            asked = next((asked for asked in self._unfinished if self._is(asked, reply)), None)
            is_stored = match and match.end > reply and match.exact and match.has_question and not match.contradicted
            if asked is None or is_stored:
                return match
            self._resumed.insert(0, asked)
            self._ids |= {place: derived_id(asked.seed, "reply", place - reply) for place in range(reply, self._start)}
            self._ids[reply], self._start = derived_id(asked.seed, "reply"), self._question_start(reply)
            self._name_ids(asked.seed, reply)
        return None

    def _repeated_opening(self, *, anywhere: bool) -> list[Node]:
        """The stored messages that a request with no known history asks again."""
        wanted, since = self._signs[self._start :], self._user.now() - _REGENERATED_WITHIN
        if self._resumed and not self._named:
            wanted = list(takewhile(lambda sign: not sign.is_reply, wanted))
        for nodes in self._stored.values() if wanted else ():
            if anywhere:
                return _repeated([node for node in nodes if node.parent is None], wanted)
            questions = [node for node in nodes if node.sign.role == "user"]
            is_young = nodes[-1].message.stored_at >= since and marks.may_be_resent(nodes[0].message)
            brings_history = any(node.linked and node.parent for node in questions)
            starts = (
                nodes[:1] if (len(questions) <= len(wanted) and is_young) or (self._named and brings_history) else []
            )
            if self._history.among_others:
                openings = [node for node in nodes if node.linked and not node.parent][-1:]
                is_last = bool(openings) and set(questions[-1:]) <= set(openings[0].branch()[: len(wanted)])
                is_recent = nodes[-1].message.stored_at >= since
                starts = openings if is_last and is_recent and (brings_history or len(questions) <= len(wanted)) else []
            starts += nodes[-len(wanted) - 1 : -len(wanted)] if self._history.retry and self._named else []
            if not (self._resumed and self._named) and len(found := _repeated(starts, wanted)) == len(wanted):
                return found
        return []

    def _leave_out_erased(self, found: Continuation, fresh: range) -> None:
        """The same words after a later reply, or in another conversation, are said anew."""
        node = self._match and self._match.node
        conversation = self._named or (node.message.conversation if node else None)
        by_place = {place: marks.of_turn(*self._signs[place][:2], conversation) for place in fresh}
        erased = self._user.partition.erased(by_place.values())
        gone = {mark for mark, sequence in erased.items() if sequence >= (node.message.sequence if node else 0)}
        if node is None and fresh:
            gone |= last_turns.erased(self._user.partition, by_place.values(), self._user.now())
        if gone:
            kept = (place for place in fresh if by_place[place] not in gone and not self._signs[place].is_reply)
            stored = {other.sign for other in self._stored.get(conversation or "", ())}
            found.new = {self._ids[n]: self._history.turns[n] for n in kept if self._signs[n] not in stored}
            found.erased = True

    def _is_another_chat(self, match: Match) -> bool:
        """Whether a history that parts from a conversation belongs to a chat that only opened alike."""
        node = match.node
        if self._named or self._signs[self._start].role != "user":
            return False
        is_opening = match.from_start and not any(other.sign.is_reply and other.moved_on for other in node.path()[:-1])
        if node.moved_on:
            return match.rivalled or (is_opening and twins_of(self._user, node.message.conversation) > 0)
        other_replies = node.parent.children if node.parent and node.sign.is_reply else []
        return is_opening and match.exact and any(reply.moved_on for reply in other_replies)

    def _may_edit(self, match: Match) -> bool:
        is_one_chat = bool(self._named) and not self._history.among_others
        return is_one_chat or (match.has_question and not match.contradicted and not match.rivalled)

    def _choose_versions(self, found: Continuation, last: Node | None, first_new: Signature | None) -> None:
        """The client's history replaces each branch that parts from it, at another question or another reply."""
        nodes, path = self._stored.get(found.conversation, []), last.path() if last else []
        on_path, sent = set(path), set(self._signs)
        # Before a gap in the links, the path may lead through turns that the client never had.
        gap = max((place for place, node in enumerate(path) if not node.linked), default=0)
        own = [n for place, n in enumerate(path) if n.sign.role == "user" and (place >= gap or n.sign in sent)]
        places = {node.parent for node in own if node.linked}
        places |= {last} if first_new and first_new.role == "user" else set()
        # Until it goes on, one that only asks again may be a late retry, or another chat.
        is_final = first_new or (self._named and not self._history.retry)
        places |= {one for node in own if is_final or node is not last for one in node.turn() if one not in on_path}
        places -= {None} if self._history.among_others else set()
        found.current = [one.message for node in own for one in node.turn()]
        parting = (node for node in nodes if node.sign.role == "user" and node.linked and node.parent in places)
        found.replaced = [one.message for node in parting if node not in on_path for one in node.branch()]

    def _not_recalled(self, found: Continuation, last: Node | None, repeated: list[Node]) -> frozenset[str]:
        nodes = self._stored.get(last.message.conversation if last else found.conversation, [])
        shown = set(self._signs) if self._start or self._match else set()
        ids = {node.message.id for some in self._stored.values() for node in some if node.sign in shown}
        ids |= {one.message.id for node in repeated for one in node.turn()}
        if found.follows is not None:
            path = set(last.path() if last else ())
            if self._history.among_others:
                nodes = last.path()[0].branch() if last else []
            ids |= {node.message.id for node in nodes if node.linked and node not in path}
            starts = [sign for sign in shown if sign.is_reply and sign.text]
            ids |= {node.message.id for node in path if any(map(node.sign.is_sent_as, starts))}
        return frozenset(ids)


def _repeated(options: Sequence[Node], signs: Sequence[Signature]) -> list[Node]:
    """The stored messages, from one of `options` on, that the first of `signs` repeat."""
    found = []
    for sign in signs:
        if (node := next((node for node in reversed(options) if node.sign.is_sent_as(sign)), None)) is None:
            break
        found.append(node)
        options = node.children
    return found


def _as_stored(user: UserRuntime, turns: Sequence[ChatMessage], place: int) -> Signature:
    sign = Signature.of(turns[place])
    question = text_of(turns[place - 1].get("content"))[-QUESTION_CHARS:] if place and sign.role == "user" else ""
    return sign._replace(text=user.secrets.as_stored(sign.text, question))
