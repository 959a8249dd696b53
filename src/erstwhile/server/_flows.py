"""The flows of a store, and the memory that each one reads and writes."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from erstwhile._errors import Damaged, InvalidInput, NotFound
from erstwhile._facade.memory import Memory
from erstwhile.server._connections import Connections, secret
from erstwhile.server._flow import DEFAULT_FLOW, Flow, checked_id
from erstwhile.server._wire import validated

if TYPE_CHECKING:
    from erstwhile.zep import ZepMemory

OPEN_SESSIONS = (
    "Sessions are open: anyone who can reach this flow can use and add to any session's memory by naming it. "
    "Turn open_sessions off unless session ids are secrets."
)


@dataclass(frozen=True)
class ZepSession:
    """One person's session in Zep."""

    zep: "ZepMemory"
    id: str


class Flows:
    """Each call reads the store, so that all of its servers agree."""

    def __init__(self, memory: Memory) -> None:
        self._namespace = memory.namespace
        self._documents = memory._runtime.journal.documents("flows")
        self._connected = memory._runtime.journal.documents("connected")
        self.connections = Connections(memory)

    def get(self, id: str) -> Flow:
        stored = self._documents.get(checked_id(id))
        if stored is None and id != DEFAULT_FLOW:
            raise NotFound(f"There is no flow {id!r}. List them with: erstwhile flows list")
        return self._decoded(id, stored or {})

    def is_stored(self, id: str) -> bool:
        return self._documents.get(checked_id(id)) is not None

    def exists(self, id: str) -> bool:
        return id == DEFAULT_FLOW or self.is_stored(id)

    def all(self) -> list[Flow]:
        stored = self._documents.all()
        return [self._decoded(id, stored.get(id, {})) for id in dict.fromkeys([DEFAULT_FLOW, *stored])]

    def completed(self, id: str, flow: Flow) -> Flow:
        namespace = self._namespace if id == DEFAULT_FLOW else f"{self._namespace}/flows/{id}"
        name = flow.name or ("Default" if id == DEFAULT_FLOW else id)
        return flow.model_copy(update={"id": checked_id(id), "name": name, "namespace": flow.namespace or namespace})

    def put(self, id: str, flow: Flow) -> Flow:
        flow = self.completed(id, flow)
        self._documents.put(id, flow.model_dump(exclude={"id", "warnings"}))
        return flow

    def delete(self, id: str) -> None:
        """The default flow goes back to what it was at the start."""
        self._documents.delete(checked_id(id))
        self._connected.delete(id)

    def was_connected(self, flow: Flow) -> bool:
        """Whether its own store or Zep has been used. Until then neither the worker nor an erasure contacts it."""
        return flow.memory.node.connects and self._connected.get(flow.id) == {"type": flow.memory.type}

    def memory(self, flow: Flow, *, visitors: bool = False, with_llm: bool = False) -> Memory:
        """Without `with_llm` it has none, so that a model's missing credential never stops reading or erasing."""
        ttl = flow.memory.options["sessionTTL"]
        memory = self.connections.memory(flow.memory)
        if flow.memory.node.connects and not self.was_connected(flow):
            self.connections.zep(flow.memory)  # Raises if its credential is missing.
            self._connected.put(flow.id, {"type": flow.memory.type})
        return memory.scoped(
            flow.visitors_namespace if visitors else flow.namespace,
            llm=self.connections.llm(flow.model) if with_llm else None,
            ttl=timedelta(seconds=ttl) if ttl else None,
        )

    def zep_session(self, flow: Flow, user: str, *, visitor: bool) -> ZepSession | None:
        """A known user's session keeps its bare id, so that what Flowise wrote to Zep carries on."""
        zep = self.connections.zep(flow.memory)
        if zep is None:
            return None
        if visitor or len(user) > 300 or not user.isprintable():
            digest = hashlib.sha256(user.encode(errors="surrogatepass")).hexdigest()[:40]
            user = f"{'visitor' if visitor else 'session'}-{digest}"
        return ZepSession(zep, user)

    def _decoded(self, id: str, stored: dict[str, object]) -> Flow:
        try:
            return self.completed(id, validated(Flow, stored))
        except InvalidInput as error:
            raise Damaged(f"The stored flow {id!r} can't be read. Save or delete it. {error}") from None


def with_warnings(flow: Flow) -> Flow:
    warnings = [OPEN_SESSIONS] if flow.access.open_sessions else []
    if flow.access.public and not flow.access.allowed_origins:
        warnings.append("The flow is public but allows no origin, so no other site can embed it yet.")
    for name in (flow.model.credential, flow.memory.options.get("credential")):
        try:
            secret(name)
        except InvalidInput as error:
            warnings.append(str(error))
    return flow.model_copy(update={"warnings": warnings})
