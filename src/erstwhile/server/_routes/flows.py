"""Flows, and the nodes that they are made of."""

from typing import Annotated, Any

from fastapi import Path, Query, Request, Response
from pydantic import BaseModel

from erstwhile._errors import ErstwhileError, InvalidInput
from erstwhile._flows import credentials
from erstwhile._flows.chatflow import ImportedFlow
from erstwhile._flows.flow import FLOW_ID, Flow, MemorySettings, ModelSettings
from erstwhile._flows.nodes import NODES, Node
from erstwhile._flows.registry import with_warnings
from erstwhile._inputs.validation import Body
from erstwhile._ops import move_flow
from erstwhile._ops.delete_flow import delete_flow as delete
from erstwhile._ops.move_flow import LeftBehind, Moved
from erstwhile._ops.save_flow import import_chatflow
from erstwhile._ops.save_flow import save_flow as save
from erstwhile._types import Erased, Finding
from erstwhile.server._routing import router
from erstwhile.server._scope import AsAdmin
from erstwhile.server._service import Service, caller_of, visit_of
from erstwhile.server._wire import After, Limit, Page, answer, page, page_of

routes = router("Flows")

FlowId = Annotated[str, Path(pattern=FLOW_ID, examples=["default"])]
Inherit = Annotated[bool, Query(description="Take over the people whom a deleted flow with this id left.")]


class ConnectionTest(Body):
    memory: MemorySettings | None = None
    model: ModelSettings | None = None


class Checked(BaseModel):
    ok: bool
    findings: list[Finding]


@routes.get("/flows", response_model=Page[Flow])
def list_flows(request: Request, limit: Limit = 100, after: After = None) -> Response:
    """The flows whose namespace the key reaches."""
    reached = [flow for flow in visit_of(request).service.flows.all() if caller_of(request).reaches(flow.namespace)]
    return page_of([with_warnings(flow).model_dump() for flow in reached], limit, after)


@routes.get("/flows/{id}", response_model=Flow)
def get_flow(request: Request, id: FlowId) -> Response:
    flow = visit_of(request).service.flows.get(id)
    caller_of(request).check_namespace(flow.namespace)
    return answer(with_warnings(flow).model_dump())


@routes.put("/flows/{id}", response_model=Flow)
def save_flow(service: AsAdmin, id: FlowId, body: Flow, inherit: Inherit = False) -> Response:
    """Create or replace a flow. What is left out gets its default. A `version` that is out of date gets 409."""
    return answer(save(service.flows, id, body, inherit=inherit).model_dump())


@routes.get("/flows/{id}/left-behind", response_model=Page[LeftBehind])
def left_behind(service: AsAdmin, id: FlowId) -> Response:
    """The stores that the flow used before, and that still hold some of its people."""
    return page(move_flow.left_behind(service.flows, service.flows.get(id)))


@routes.post("/flows/{id}/move", response_model=Moved)
async def move_people(
    service: AsAdmin, id: FlowId, store: Annotated[str, Query(description="From the list of those left behind.")]
) -> Response:
    """Move its people from such a store to the one that it uses now. A call that is cut short can be repeated."""
    return answer(await service.slowly(lambda: move_flow.move(service.flows, service.flows.get(id), store)))


@routes.delete("/flows/{id}", response_model=Erased)
def delete_flow(
    service: AsAdmin, id: FlowId, erase: Annotated[bool, Query(description="Erase its users too.")] = False
) -> Response:
    """Its users' memory stays unless `erase` is set. The flow `default` goes back to what it was at the start."""
    return answer(delete(service.flows, id, erase=erase))


@routes.post("/flows/{id}/import", response_model=ImportedFlow)
def import_flowise_chatflow(
    service: AsAdmin,
    id: FlowId,
    body: dict[str, Any],
    replace: bool = False,
    dry_run: bool = False,
    inherit: Inherit = False,
) -> Response:
    """Make a flow of a chatflow that Flowise exported. Each node that can't be run is named in `unsupported`."""
    return answer(
        import_chatflow(service.flows, id, body, replace=replace, dry_run=dry_run, inherit=inherit).model_dump()
    )


@routes.get("/nodes", response_model=Page[Node])
async def list_nodes() -> Response:
    """Each kind of node, with its options and their defaults."""
    return page(NODES)


@routes.get("/credentials", response_model=Page[str])
async def list_credentials(_: AsAdmin) -> Response:
    """The names that flows can use. Each stands for a variable ERSTWHILE_CREDENTIAL_<NAME>, which is never returned."""
    return page(credentials.names())


@routes.post("/connection-test", response_model=Checked)
async def test_connection(service: AsAdmin, body: ConnectionTest) -> Response:
    """Try a memory node's store, or a model, without saving anything."""
    if body.memory is None and body.model is None:
        raise InvalidInput("Give a `memory` or a `model` to test.")

    def run() -> list[Finding]:
        findings = _test_memory(service, body.memory) if body.memory else []
        return findings + (_test_model(service, body.model) if body.model else [])

    return checked(await service.slowly(run))


def _test_memory(service: Service, settings: MemorySettings) -> list[Finding]:
    store = settings.store(service.memory.namespace)
    try:
        return service.flows.check(store)
    except ErstwhileError as error:
        return [Finding("failure", "store", str(error))]


def _test_model(service: Service, settings: ModelSettings) -> list[Finding]:
    try:
        if (llm := service.flows.llms.get(settings)) is None:
            return [Finding("warning", "llm", "The server has no LLM, so replies quote memory. Give a URL.")]
        llm.complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
    except ErstwhileError as error:
        return [Finding("failure", "llm", str(error))]
    return [Finding("ok", "llm", "It answers.")]


def checked(findings: list[Finding]) -> Response:
    return answer({"ok": all(finding.level != "failure" for finding in findings), "findings": findings})
