"""Retention rules, and the pass that applies them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from erstwhile._facts.service import merge_duplicates
from erstwhile._flows.zep_copy import with_zep
from erstwhile._inputs import checks
from erstwhile._journal import last_turns
from erstwhile._journal.journal import Journal
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._privacy.outlasting import erasing
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import Message, PruneReport, Retention

_RULE = "retention"


def checked(retention: object) -> Retention:
    if not isinstance(retention, Retention):
        raise checks.wrong("retention", retention, "a Retention")
    checks.optional_duration("max_age", retention.max_age)
    checks.optional_count("max_messages", retention.max_messages)
    checks.flag("keep_facts", retention.keep_facts)
    return retention


def set_namespace_rule(journal: Journal, retention: Retention | None) -> None:
    if retention is None:
        journal.documents(_RULE).delete(journal.namespace)
    else:
        journal.documents(_RULE).put(journal.namespace, _encode(retention))


def namespace_rule(journal: Journal) -> Retention | None:
    return _decode(journal.documents(_RULE).get(journal.namespace))


def set_user_rule(partition: Partition, retention: Retention | None, conversation: str | None) -> None:
    data = None if retention is None else _encode(retention)
    if conversation is None:
        partition.configure({_RULE: data})
        return
    record = Record("note", _RULE, data or {}, conversation)
    partition.change(lambda: Changes(put=[record]) if data else Changes(delete=[record]))


def prune(users: Iterable[UserRuntime], wider: Retention | None, now: datetime, *, dry_run: bool) -> PruneReport:
    total: Counter[str] = Counter()
    for user in users:
        total.update(asdict(expire(user, wider, now, dry_run=dry_run)))
        total["merged_facts"] += merge_duplicates(user.partition, dry_run=dry_run)
    return PruneReport(**total)


def drop_old_tombstones(runtime: Runtime) -> None:
    last_turns.sweep(runtime.journal.store, runtime.now())


def expire(user: UserRuntime, wider: Retention | None, now: datetime, *, dry_run: bool) -> PruneReport:
    """A conversation's own rule replaces the user's, which replaces the namespace's."""
    partition = user.partition
    head = partition.head()
    if head is None:
        return PruneReport()
    own = {note.conversation: _decode(note.data) for note in partition.all_records("note") if note.name == _RULE}
    general = _decode(head.settings.get(_RULE)) or wider
    plan = _Plan(now)
    for message in partition.messages(None, reverse=True, page=256) if own or general else ():
        rule = own.get(message.conversation)
        plan.judge(message, rule or general, scope=message.conversation if rule else None)

    def erase() -> None:
        for keep_facts in (True, False):
            spans = [span for span, rule in plan.spans if rule.keep_facts == keep_facts]
            by_rule = partial(partition.erase_spans, spans, salt=head.salt, keep_facts=keep_facts, by_rule=True)
            erasing(partition, user.secrets, spans, by_rule)

    if plan.spans and not dry_run:
        with_zep(user, erase)
    emptied = {span.conversation for span, _ in plan.spans} - plan.spared
    return PruneReport(users=1, messages=plan.messages, conversations=len(emptied))


class _Plan:
    """Gathers the runs of messages to erase, from messages given newest first."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._kept: Counter[str | None] = Counter()
        self._open_runs: dict[str, int] = {}
        self.spans: list[tuple[Span, Retention]] = []
        self.spared: set[str] = set()
        self.messages = 0

    def judge(self, message: Message, rule: Retention | None, *, scope: str | None) -> None:
        conversation = message.conversation
        if rule is None or not self._breaks(message, rule, scope):
            self._kept[scope] += 1
            self.spared.add(conversation)
            self._open_runs.pop(conversation, None)
            return
        self.messages += 1
        run = self._open_runs.setdefault(conversation, len(self.spans))
        if run == len(self.spans):
            self.spans.append((Span.of([message]), rule))
        else:
            self.spans[run] = (self.spans[run][0]._replace(first=message.sequence), rule)

    def _breaks(self, message: Message, rule: Retention, scope: str | None) -> bool:
        too_old = rule.max_age is not None and self._now - (message.at or message.stored_at) > rule.max_age
        return too_old or (rule.max_messages is not None and self._kept[scope] >= rule.max_messages)


def _encode(retention: Retention) -> dict[str, Any]:
    age = checked(retention).max_age
    seconds = None if age is None else age.total_seconds()
    return {"max_age": seconds, "max_messages": retention.max_messages, "keep_facts": retention.keep_facts}


def _decode(data: Mapping[str, Any] | None) -> Retention | None:
    if data is None:
        return None
    age = None if data["max_age"] is None else timedelta(seconds=data["max_age"])
    return Retention(max_age=age, max_messages=data["max_messages"], keep_facts=data["keep_facts"])
