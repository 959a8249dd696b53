"""An LLM's replies that repeat what a space holds.

They lie in the own memory of whoever asked, where an erasure in the space would not find them. So each keeps marks of
the shared things that it repeats, and an erasure looks for its mark among all who have ever been members.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from erstwhile._facts.entries import Verdict
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._flows.zep_copy import with_zep
from erstwhile._journal import keys
from erstwhile._journal.records import Record, Span
from erstwhile._ops import block_lines, read
from erstwhile._privacy.outlasting import erase_spans
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._summaries.stored import read_summary
from erstwhile._text.words import placed_terms, terms
from erstwhile._types import Erased, Message, Source

COPY: Final = "shared-"
"""Begins the id of a space's copy of a chat turn."""
_MARKS: Final = "repeats"
_MOST_MARKS: Final = 4_000
_FEW_WORDS: Final = 3
_BEHIND_A_SUMMARY: Final = 20


class Origin(NamedTuple):
    """Something in a space that can be erased. With nothing but `space`, it is all of it."""

    space: str
    author: str | None = None
    conversation: str | None = None
    message: str | None = None
    fact: str | None = None
    block: str | None = None
    copied: bool = False

    @property
    def mark(self) -> str:
        return keys.digest(json.dumps(self))


class _Shared(NamedTuple):
    text: str
    origins: Sequence[Origin]
    value: str = ""


def echo_for(user: UserRuntime, reply: Message, question: str, sources: Sequence[Source]) -> Record | None:
    """Only a reply that repeats words counts, or erasing one instruction would take every member's every reply."""
    fresh = set(terms(f"{reply.text} {json.dumps(reply.tool_calls or '', ensure_ascii=False)}")) - set(terms(question))
    marks: set[str] = set()
    for name in {source.space for source in sources if source.space}:
        for shared in _shown(user.space(name), [source for source in sources if source.space == name], fresh):
            if _is_repeated(shared, fresh):
                marks |= {origin.mark for origin in (Origin(name), *shared.origins)}
    # It may repeat them at second hand, from an earlier reply.
    own = [source.id for source in sources if source.kind in ("recalled", "recent") and not source.space]
    echoes = {echo.name: _marks_of(echo) for echo in user.partition.records_named("echo", own, None)} if own else {}
    for earlier in user.partition.messages_by_id(list(echoes)).values() if echoes else ():
        marks |= echoes[earlier.id] if _is_repeated(_Shared(earlier.text, ()), fresh) else set()
    return Record("echo", reply.id, {_MARKS: sorted(marks)[:_MOST_MARKS]}) if marks else None


def holders(space: UserRuntime) -> list[UserRuntime]:
    """Also those who have left."""
    roster = space.partition.unguarded().records("member", None) if space.partition.space else ()
    return [space.user(record.name) for record in roster]


def erase(space: UserRuntime, origins: Iterable[Origin], among: Sequence[UserRuntime] | None = None) -> Erased:
    """It goes by marks alone, so repeating an erasure that was cut short completes it."""
    marks = {origin.mark for origin in origins}
    users = (holders(space) if among is None else among) if marks else ()
    return sum((_erase_marked(user, marks) for user in users), Erased())


def _erase_marked(user: UserRuntime, marks: set[str]) -> Erased:
    ids = [echo.name for echo in user.partition.records("echo", None) if marks & _marks_of(echo)]
    return erase_replies(user, ids) if ids else Erased()


def _marks_of(echo: Record) -> set[str]:
    """An imported file can put anything here."""
    found = echo.data.get(_MARKS)
    return set(map(str, found)) if isinstance(found, list) else set()


def erase_replies(user: UserRuntime, ids: Sequence[str]) -> Erased:
    if (head := user.partition.head()) is None:
        return Erased()
    spans = [Span.of([reply]) for reply in user.partition.messages_by_id(ids).values()]
    return with_zep(user, lambda: erase_spans(user.partition, user.secrets, spans, head.salt))


def _is_repeated(shared: _Shared, fresh: set[str]) -> bool:
    """One word will do if it is a name, a number or a fact's value, or the reply has hardly any other."""
    found = [(term, shared.text[slice(*place)]) for term, place in placed_terms(shared.text) if term in fresh]
    if any(word[0].isupper() or word[0].isdigit() for _, word in found) or not fresh.isdisjoint(terms(shared.value)):
        return True
    return len({term for term, _ in found}) >= (1 if len(fresh) <= _FEW_WORDS else 2)


def _shown(space: UserRuntime, sources: Sequence[Source], fresh: set[str]) -> Iterator[_Shared]:
    def ids(*kinds: str) -> list[str]:
        return [source.id for source in sources if source.kind in kinds]

    partition, recalled = space.partition, ids("recalled", "recent")
    with open_ledger(partition) as ledger:
        facts = [ledger.episodes[id] for id in ids("fact") if id in ledger.episodes]
        # A recalled message comes with the later words that have changed it.
        facts += [fact for _, fact in ledger.asserted_in(recalled)]
        told = [shared for fact in facts for shared in _tellings(space.id, ledger, fact)]
    yield from told
    for message in (
        *partition.messages_by_id(recalled).values(),
        *(_summarised(space, fresh) if ids("summary") else ()),
    ):
        yield _Shared(message.text, _origins(space.id, message.author, message.conversation, message.id))
    for block in partition.records_named("block", ids("block"), None) if ids("block") else ():
        yield _Shared(block.data["text"], [Origin(space.id, block=block.name)])
        for author in block.data.get("by", {}):
            yield _Shared("\n".join(block_lines.lines_of(block.data, author)), [Origin(space.id, author)])


def _tellings(space: str, ledger: Ledger, fact: Episode) -> Iterator[_Shared]:
    """Their words stand in for their messages, which retention may have removed."""
    for telling in filter(None, (*fact.entries, fact.cause, fact.successor, fact.doubt)):
        places = (record.depends[0].conversation for record in ledger.records(telling.source) if record.depends)
        author = (telling.link if isinstance(telling, Verdict) else telling.said).author
        origins = _origins(space, author, next(places, None), telling.message)
        if isinstance(telling, Verdict):
            yield _Shared(telling.link.words, origins)
        else:
            # Forgetting a fact leaves its messages, and so their echoes. One that was added by hand has none.
            origins += [] if telling.message else [Origin(space, fact=fact.id)]
            yield _Shared(telling.said.quote or telling.said.text, origins, telling.said.value or "")


def _summarised(space: UserRuntime, fresh: set[str]) -> list[Message]:
    """A summary draws on the whole space, so the messages behind its repeated words are searched for."""
    summary = read_summary(space.partition, None)
    text = " ".join(point.text for point in summary.points) if summary else ""
    query = " ".join(dict.fromkeys(text[slice(*place)] for term, place in placed_terms(text) if term in fresh))
    hits = read.search(replace(space, embedder=None), query, _BEHIND_A_SUMMARY, None, Filters()) if query else ()
    return [hit.message for hit in hits]


def _origins(space: str, author: str | None, conversation: str | None, message: str | None) -> list[Origin]:
    """Each as the application would erase it, and as its author would. Another member's call matches neither."""
    origins = [Origin(space, author)]
    for eraser in (None, author):
        origins += [Origin(space, eraser, message=message)] if message else []
        origins += [] if conversation is None else [Origin(space, eraser, conversation)]
    if message and message.startswith(COPY):
        origins.append(Origin(space, author, conversation, copied=True))
    return origins
