"""The flows of a store, and the memory that each one reads and writes."""

from dataclasses import replace
from datetime import timedelta

from erstwhile._errors import Damaged, InvalidInput, NotFound, VersionMismatch
from erstwhile._flows.credentials import secret
from erstwhile._flows.flow import DEFAULT_FLOW, Flow, checked_id, without_negative_window
from erstwhile._flows.llms import Llms
from erstwhile._flows.nodes import LONG_TERM
from erstwhile._flows.stores import FlowStore, FlowStores, ZepSession
from erstwhile._inputs.validation import validated
from erstwhile._journal.documents import Versioned
from erstwhile._namespaces import visitors_of, within
from erstwhile._runtime import Runtime
from erstwhile._types import Finding

_OPEN_SESSIONS = (
    "Sessions are open: anyone who can reach this flow can use and add to any session's memory by naming it. "
    "Turn open_sessions off unless session ids are secrets."
)


class Flows:
    """Each call reads the store, so that all of its servers agree."""

    def __init__(self, runtime: Runtime) -> None:
        self.home, self._namespace = runtime, runtime.namespace
        self._documents = runtime.journal.documents("flows")
        self._deleted = runtime.journal.documents("deleted")
        self.stores, self.llms = FlowStores(runtime), Llms(runtime.llm)

    def get(self, id: str) -> Flow:
        stored = self._documents.versioned(checked_id(id))
        if stored.data is None and id != DEFAULT_FLOW:
            raise NotFound(f"There is no flow {id!r}. List them with: erstwhile flows list")
        return self._decoded(id, stored)

    def is_stored(self, id: str) -> bool:
        return self._documents.get(checked_id(id)) is not None

    def exists(self, id: str) -> bool:
        return id == DEFAULT_FLOW or self.is_stored(id)

    def all(self) -> list[Flow]:
        stored = {DEFAULT_FLOW: Versioned(None, 0)} | self._documents.all_versioned()
        return [self._decoded(id, found) for id, found in stored.items()]

    def completed(self, id: str, flow: Flow) -> Flow:
        namespace = self._namespace if id == DEFAULT_FLOW else f"{self._namespace}/flows/{id}"
        name = flow.name or ("Default" if id == DEFAULT_FLOW else id)
        return flow.model_copy(update={"id": checked_id(id), "name": name, "namespace": flow.namespace or namespace})

    def put(self, id: str, flow: Flow) -> Flow:
        """Only if the flow's `version` is still the stored one. That of a copy of another flow says nothing."""
        version = flow.version if flow.id in ("", id) else None
        flow = self.completed(id, flow)
        try:
            saved = self._documents.swap(id, flow.model_dump(exclude={"id", "version", "warnings"}), version)
        except VersionMismatch:
            if version == 0 and id != DEFAULT_FLOW:
                raise VersionMismatch(f"There is a flow {id!r} already. Choose another id.") from None
            raise VersionMismatch(
                f"The flow {id!r} was changed or deleted since you read it, so nothing was saved. "
                "Read it again, or leave out `version` to replace it."
            ) from None
        if self._deleted.get(id) is not None:
            self._deleted.delete(id)
        return flow.model_copy(update={"version": saved})

    def delete(self, id: str, *, leaves_people: bool) -> None:
        """The default flow goes back to what it was at the start."""
        if not leaves_people:
            self._deleted.delete(id)
        elif id != DEFAULT_FLOW and (stored := self._documents.get(id)):
            self._deleted.put(id, {"namespace": stored.get("namespace")})
        self._documents.delete(checked_id(id))

    def namespace_of_deleted(self, id: str) -> str | None:
        """Where a flow that was deleted without its people kept them."""
        namespace = (self._deleted.get(checked_id(id)) or {}).get("namespace")
        return namespace if isinstance(namespace, str) else None

    def is_shared(self, flow: Flow) -> bool:
        """Whether its people are also another flow's, or those of calls that name no flow."""
        others = [(self._namespace, None), *((one.namespace, one.database) for one in self.all() if one.id != flow.id)]
        return (flow.namespace, flow.database) in others

    def places(self, namespace: str, store: FlowStore | None) -> list[Runtime]:
        """The namespaces that a flow writes to, in one database."""
        return [self._runtime_on(store).within(name) for name in (namespace, visitors_of(namespace))]

    def runtime(self, flow: Flow, *, visitors: bool = False, with_llm: bool = False) -> Runtime:
        """Without `with_llm` it has none, so that a model's missing credential never stops reading or erasing."""
        if store := flow.store:
            self.stores.use(store)
        ttl = flow.memory.options.get("sessionTTL")
        runtime = self._runtime_on(flow.database)
        return replace(
            runtime.within(visitors_of(flow.namespace) if visitors else flow.namespace),
            llm=self.llms.get(flow.model) if with_llm else None,
            ttl=timedelta(seconds=ttl) if ttl else runtime.ttl,
        )

    def databases(self) -> list[FlowStore | None]:
        """None is the server's. One that a flow has left is among them, since what it holds must still expire."""
        return [None, *(store for store in self.stores.used() if not store.is_zep)]

    def namespaces_in(self, store: FlowStore | None) -> list[Runtime]:
        runtime = self._runtime_on(store)
        names = runtime.journal.namespaces()
        return [runtime.within(name) for name in names if store is None or within(name, store.namespace)]

    def with_owners_llm(self, runtime: Runtime, flows: list[Flow]) -> Runtime:
        """For background work: with the model of the flow that owns the namespace, or else the server's."""
        owners = [flow for flow in flows if runtime.namespace in (flow.namespace, visitors_of(flow.namespace))]
        if not owners:
            return runtime
        # The server's own namespace also serves the API, whatever the default flow's memory is.
        uses_facts = runtime.namespace == self._namespace or any(flow.memory.type == LONG_TERM for flow in owners)
        return replace(runtime, llm=self.llms.get(owners[0].model), keep=runtime.keep if uses_facts else None)

    def check(self, store: FlowStore | None) -> list[Finding]:
        return self.stores.check(store) if store else self.home.journal.store.check()

    def zep_session(self, flow: Flow, user: str, *, visitor: bool) -> ZepSession | None:
        if not (flow.store and flow.store.is_zep):
            return None
        session, options = self.stores.zep_session(flow.store, user, visitor=visitor), flow.memory.options
        return replace(session, recent=options["k"], with_summary=options.get("memoryType") != "message_window")

    def _runtime_on(self, store: FlowStore | None) -> Runtime:
        return self.home if store is None else self.stores.runtime(store)

    def _decoded(self, id: str, stored: Versioned) -> Flow:
        data = {**(stored.data or {}), "version": stored.version}
        data["memory"] = without_negative_window(data.get("memory", {}))
        try:
            return self.completed(id, validated(Flow, data))
        except InvalidInput as error:
            raise Damaged(f"The stored flow {id!r} can't be read. Save or delete it. {error}") from None


def with_warnings(flow: Flow) -> Flow:
    warnings = [_OPEN_SESSIONS] if flow.access.open_sessions else []
    if flow.access.public and not flow.access.allowed_origins:
        warnings.append("The flow is public but allows no origin, so no other site can embed it yet.")
    for name in (flow.model.credential, flow.memory.options.get("credential")):
        try:
            secret(name)
        except InvalidInput as error:
            warnings.append(str(error))
    return flow.model_copy(update={"warnings": warnings})
