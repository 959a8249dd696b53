"""The way in: a store, the models, and the users of one namespace."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self, TypeVar, get_args

from erstwhile._context.policies import MAX_SUMMARY_CHARS
from erstwhile._context.tokens import checked_counter, estimate_tokens
from erstwhile._errors import InvalidInput
from erstwhile._extract.llm_task import WhatToKeep
from erstwhile._extract.local.model import default_extractor
from erstwhile._extract.protocol import Extractor
from erstwhile._extract.reader import Reader
from erstwhile._facts.types import Category
from erstwhile._flows.stores import FlowStores
from erstwhile._formats.report import ExportReport, ImportProgress, ImportReport
from erstwhile._inputs import checks
from erstwhile._journal.accounts import Accounts
from erstwhile._journal.cache import Cache
from erstwhile._journal.journal import Journal
from erstwhile._journal.partition import Partition
from erstwhile._models.embed_calibration import calibrated_vectors
from erstwhile._models.embedders import EmbedderSpec, make_embedder
from erstwhile._models.llm import llm_from_environment, make_llm
from erstwhile._models.tokenizer_file import file_counter
from erstwhile._ops import background, doctor, erase, imports, pruning
from erstwhile._ops.api_keys import ApiKeys, Key
from erstwhile._ops.audit import Audit, AuditEntry, Effect
from erstwhile._ports import LLM, Clock, Store, TokenCounter
from erstwhile._privacy.secrets import SecretDetector, Secrets, SecretsPolicy
from erstwhile._runtime import Runtime
from erstwhile._space import Space
from erstwhile._text.tags import Tagger
from erstwhile._tracing import traced
from erstwhile._types import Erased, Finding, Page, PruneReport, Retention, WorkReport
from erstwhile._user import User
from erstwhile.stores import open_store

_DEFAULT_CACHE_BYTES = 256 * 2**20
_MOST_INSTRUCTION_CHARS = 4_000


@traced(but=("user", "space", "scoped", "close"))
class Memory:
    """Memory for many users, on one store. Safe to share between threads; any number of processes can share a store.

    `store` is a path, a URL, a Store or a database client; with none, $ERSTWHILE_STORE, else a file in the user's
    data folder. `embedder` and `llm` are read from the environment by default, and None turns either off.
    `secrets` is "hide" (the default), "mask" or "keep", and is read from $ERSTWHILE_SECRETS.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | Store | Any = None,
        *,
        namespace: str = "default",
        embedder: EmbedderSpec = "default",
        llm: LLM | Callable[..., Any] | str | None = "default",
        llm_token_cap: int | None = None,
        token_counter: TokenCounter | str | os.PathLike[str] | None = None,
        topics: Sequence[str] | Mapping[str, str] | None = None,
        categories: Sequence[Category] = (),
        one_valued: Sequence[str] | None = None,
        extractor: Extractor | None = None,
        fact_instructions: str | None = None,
        facts_from: Sequence[str] | None = None,
        secrets: SecretsPolicy | None = None,
        secret_detectors: Sequence[SecretDetector] = (),
        ttl: timedelta | None = None,
        summarize_every: int | None = None,
        summary_chars: int = 500,
        cache_bytes: int = _DEFAULT_CACHE_BYTES,
        clock: Clock | None = None,
    ) -> None:
        namespace, cache = checks.name("namespace", namespace), Cache(checks.count("cache_bytes", cache_bytes))
        if clock is not None and not callable(clock):
            raise checks.wrong("clock", clock, "a function that returns a datetime")
        model = make_embedder(os.environ.get("ERSTWHILE_EMBEDDER") or "default" if embedder == "default" else embedder)
        options: dict[str, Any] = {
            "embedder": model,
            "llm": llm_from_environment() if llm == "default" else make_llm(llm),
            "llm_token_cap": _token_cap(llm_token_cap),
            "count_tokens": _counter(token_counter),
            "tagger": Tagger(topics, partial(calibrated_vectors, model) if model and model.local else None),
            "reader": Reader(
                _extractor(extractor),
                _categories(categories),
                _secrets(secrets, secret_detectors),
                _names("one_valued", one_valued),
            ),
            "keep": _what_to_keep(fact_instructions, facts_from),
            "ttl": _ttl(ttl),
            "summarize_every": checks.optional_count("summarize_every", summarize_every),
            "summary_chars": checks.count("summary_chars", summary_chars, least=50, most=MAX_SUMMARY_CHARS),
        }
        # Opened last, so that a wrong argument creates no file.
        opened = open_store(default_store() if store is None else store)
        self._owned = None if opened is store else opened
        journal = Journal(opened, namespace, cache, _aware(clock))
        self._runtime = Runtime(journal=journal, accounts=Accounts(opened), **options)

    @property
    def namespace(self) -> str:
        return self._runtime.namespace

    def user(self, id: str) -> User:
        """A cheap handle on one person's memory. Nothing is stored until something is added."""
        return User(self._runtime.user(id))

    def space(self, name: str, *, member: str | None = None) -> Space:
        """A cheap handle on memory that several users share, as the application uses it, or as one `member` does."""
        return Space(self._runtime.space(name, member))

    def namespaces(self) -> list[str]:
        """Every namespace of the store that has been written to."""
        return self._runtime.journal.namespaces()

    def scoped(
        self,
        namespace: str | None = None,
        *,
        llm: LLM | Callable[..., Any] | str | None = "default",
        ttl: timedelta | None = None,
    ) -> Self:
        """This memory in another namespace, or with another LLM or TTL. It shares the store, cache and embedder."""
        runtime = self._runtime.within(self.namespace if namespace is None else namespace)
        llm = runtime.llm if llm == "default" else make_llm(llm)
        return memory_on(replace(runtime, llm=llm, ttl=_ttl(ttl) or runtime.ttl), type(self))

    def users(self, *, limit: int = 100, after: str | None = None, contains: str = "") -> Page[str]:
        """The ids of this namespace's users, in a fixed but meaningless order. `contains` is a part of the id."""
        return _page(self._runtime.journal.partitions(checks.optional_name("after", after)), limit, contains)

    def spaces(self, *, limit: int = 100, after: str | None = None, contains: str = "") -> Page[str]:
        """The names of this namespace's spaces, as for `users`."""
        return _page(self._runtime.journal.spaces(checks.optional_name("after", after)), limit, contains)

    def forget_user(self, id: str) -> Erased:
        """Erase all of a user, here and in the namespaces below this one (`name/...`), such as those of agents.

        It also reaches the stores of a server's flows in those namespaces, and revokes the user's API keys. What they
        wrote in spaces goes too, also in those that they have left.
        """
        with closing(FlowStores(self._runtime)) as stores:
            return erase.forget_user(self._runtime, id, stores)

    def forget_space(self, name: str) -> Erased:
        """Erase all of a space, and who was in it. Its members' own memory stays.

        It also reaches the stores of a server's flows in this namespace.
        """
        with closing(FlowStores(self._runtime)) as stores:
            return erase.forget_space(self._runtime, name, stores)

    def process_pending(self, *, retry_parked: bool = False) -> WorkReport:
        """Return when embedding, extraction and summaries have caught up, here and in the namespaces below.

        What a model failed at is logged, listed in the report, and tried again by the next call.
        """
        return background.process(self._runtime, retry_parked=checks.flag("retry_parked", retry_parked))

    def set_retention(self, retention: Retention | None) -> None:
        """Store what `prune` keeps of each user and space in this namespace. None keeps everything."""
        pruning.set_namespace_rule(self._runtime.journal, retention)

    def prune(
        self,
        retention: Retention | None = None,
        *,
        user: str | None = None,
        space: str | None = None,
        dry_run: bool = False,
    ) -> PruneReport:
        """Erase what the retention rules no longer keep, and merge duplicate facts.

        `retention` stands in for the namespace's stored rule. Users' and conversations' own rules still come first.
        """
        runtime = self._runtime
        rule = pruning.namespace_rule(runtime.journal) if retention is None else pruning.checked(retention)
        named = [*([] if user is None else [runtime.user(user)]), *([] if space is None else [runtime.space(space)])]
        users = named or map(runtime.on, runtime.journal.everything())
        if not (checks.flag("dry_run", dry_run) or named):
            pruning.drop_old_tombstones(runtime)
        return pruning.prune(users, rule, runtime.now(), dry_run=dry_run)

    def export(self, file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> ExportReport:
        """Write every user and space of every namespace as JSON Lines, which `restore` reads."""
        from erstwhile._ops import transfer

        return transfer.export_store(self._runtime, file)

    def restore(
        self,
        source: str | os.PathLike[str] | IO[bytes],
        *,
        dry_run: bool = False,
        progress: Callable[[ImportProgress], object] | None = None,
        restore_erased: bool = False,
    ) -> ImportReport:
        """Add an export's users under their own ids and namespaces. What the store has already is kept.

        Users who were erased here are left out and named in the report, unless `restore_erased` is set.
        """
        from erstwhile._ops import transfer

        return transfer.restore(self._runtime, source, transfer.run_of(dry_run, progress, restore_erased))

    def import_flowise(
        self,
        source: str | os.PathLike[str] | IO[bytes],
        *,
        user: str | None = None,
        flow: str | None = None,
        collection: str | None = None,
        dry_run: bool = False,
        progress: Callable[[ImportProgress], object] | None = None,
        restore_erased: bool = False,
    ) -> ImportReport:
        """Add the chats of a Flowise installation, which is only read: a database's URL, its SQLite file or an export.

        Each session becomes a user of this namespace, unless `user` takes them all. `flow` is the id of the one flow
        to read, and `collection` the one MongoDB collection. `restore_erased` is as for `restore`.
        """
        from erstwhile._ops import transfer

        run = transfer.run_of(dry_run, progress, restore_erased)
        flow, collection = checks.optional_name("flow", flow), checks.optional_name("collection", collection)
        return transfer.import_flowise(self._runtime, source, run, user=user, flow=flow, collection=collection)

    def undo_import(self, id: str) -> Erased:
        """As `User.undo_import`, for an import that wrote to many users of this namespace."""
        return imports.undo_for_all(self._runtime, checks.name("id", id))

    def create_key(
        self,
        *,
        name: str | None = None,
        namespace: str | None = None,
        user: str | None = None,
        read_only: bool = False,
        expires: datetime | timedelta | None = None,
    ) -> tuple[Key, str]:
        """A key to this store's servers, and its secret. With neither a namespace nor a user, it is an admin's."""
        keys = ApiKeys(self._runtime)
        return keys.create(name=name, namespace=namespace, user=user, read_only=read_only, expires=expires)

    def list_keys(self) -> list[Key]:
        return ApiKeys(self._runtime).all()

    def revoke_key(self, id: str) -> Key:
        """It stops working at once, on every server of the store."""
        return ApiKeys(self._runtime).revoke(checks.name("id", id))

    def audit(
        self,
        *,
        key: str | None = None,
        user: str | None = None,
        space: str | None = None,
        effect: Effect | None = None,
        target: str | None = None,
        since: datetime | None = None,
        limit: int = 100,
        after: str | None = None,
    ) -> Page[AuditEntry]:
        """What was erased, exported, changed and added through this store's servers, the newest first."""
        with closing(FlowStores(self._runtime)) as stores:
            return Audit(self._runtime, stores).entries(
                key=key, user=user, space=space, effect=effect, target=target, since=since, limit=limit, after=after
            )

    def doctor(self) -> list[Finding]:
        """Check the store and the models, and say how to mend what is wrong."""
        return doctor.examine(self._runtime)

    def close(self) -> None:
        """Close the store, unless it was passed in as an object or this memory came from `scoped`."""
        if self._owned is not None:
            self._runtime.journal.cache.clear()
            self._owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


M = TypeVar("M", bound=Memory)


def memory_on(runtime: Runtime, kind: type[M]) -> M:
    """One that does not own its store."""
    memory = object.__new__(kind)
    vars(memory).update(_runtime=runtime, _owned=None)
    return memory


def default_store() -> str | Path:
    if named := os.environ.get("ERSTWHILE_STORE"):
        return named
    from platformdirs import user_data_path

    return user_data_path("erstwhile", appauthor=False) / "memory.db"


def _page(partitions: Iterator[Partition], limit: int, contains: str) -> Page[str]:
    limit, part = checks.count("limit", limit, least=1), checks.text("contains", contains).casefold()
    found = list(islice((each for each in partitions if part in each.user.casefold()), limit + 1))
    return Page([partition.user for partition in found[:limit]], found[limit - 1].name if found[limit:] else None)


def _aware(clock: Clock | None) -> Clock:
    return (lambda: datetime.now(UTC)) if clock is None else (lambda: checks.time("The clock's time", clock()))


def _ttl(ttl: object) -> timedelta | None:
    if ttl == timedelta(0):
        raise InvalidInput("A ttl of zero would erase each message as it is stored. Pass None to keep them.")
    return checks.optional_duration("ttl", ttl)


def _categories(categories: object) -> tuple[Category, ...]:
    if not isinstance(categories, list | tuple) or not all(isinstance(found, Category) for found in categories):
        raise checks.wrong("categories", categories, "a list of Category objects")
    return tuple(categories)


def _names(option: str, given: object) -> tuple[str, ...]:
    """Or else those in the option's environment variable, with commas between them."""
    if given is None:
        given = os.environ.get(f"ERSTWHILE_{option.upper()}", "").replace(",", " ").split()
    if not isinstance(given, list | tuple):
        raise checks.wrong(option, given, "a list of names")
    return tuple(checks.name(f"Each name in {option}", name) for name in given)


def _what_to_keep(instructions: object, roles: object) -> WhatToKeep:
    given = os.environ.get("ERSTWHILE_FACT_INSTRUCTIONS", "") if instructions is None else instructions
    if len(text := checks.text("fact_instructions", given)) > _MOST_INSTRUCTION_CHARS:
        raise InvalidInput(
            f"fact_instructions go into every call. Keep them to {_MOST_INSTRUCTION_CHARS:,} characters."
        )
    if unknown := set(names := _names("facts_from", roles)) - {"user", "assistant", "tool"}:
        raise InvalidInput(f'facts_from (or ERSTWHILE_FACTS_FROM) takes "assistant" and "tool", not {min(unknown)!r}.')
    return WhatToKeep(text, ("user", *names))


def _extractor(given: object) -> Extractor:
    if given is not None and not isinstance(given, Extractor):
        raise checks.wrong("extractor", given, "an object with fingerprint, read and judge")
    return default_extractor() if given is None else given


def _secrets(policy: SecretsPolicy | None, detectors: object) -> Secrets:
    chosen: Any = policy or os.environ.get("ERSTWHILE_SECRETS") or "hide"
    if chosen not in get_args(SecretsPolicy):
        raise InvalidInput(f'secrets (or ERSTWHILE_SECRETS) must be "hide", "mask" or "keep", not {chosen!r}.')
    if not isinstance(detectors, list | tuple) or not all(map(callable, detectors)):
        raise checks.wrong("secret_detectors", detectors, "a list of functions from a text to (start, end) pairs")
    return Secrets(chosen, tuple(detectors))


def _counter(given: object) -> TokenCounter:
    if given is None and not (given := os.environ.get("ERSTWHILE_TOKENIZER")):
        return estimate_tokens
    return file_counter(Path(given)) if isinstance(given, str | os.PathLike) else checked_counter(given)


def _token_cap(given: object) -> int | None:
    if given is None and (text := os.environ.get("ERSTWHILE_LLM_TOKEN_CAP")):
        if not text.isdecimal():
            raise InvalidInput("ERSTWHILE_LLM_TOKEN_CAP must be a whole number of tokens, such as 500000.")
        return int(text)
    return checks.optional_count("llm_token_cap", given)
