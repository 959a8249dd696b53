"""Generated requests, valid and not, against every route: none may give a 5xx, or stray from the OpenAPI document."""

import os
import socket
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from erstwhile import Memory
from erstwhile._flows.flow import MemorySettings
from erstwhile._flows.llms import Llms
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder
from tests.server.running import Api, on_a_thread
from tests.services.processes import HOST

KEY = "the-admin-key-for-fuzzing"
EXAMPLES = int(os.environ.get("ERSTWHILE_TEST_EXAMPLES", "10"))


@pytest.fixture(scope="module")
def served():
    real_lookup, real_connect, port = socket.getaddrinfo, socket.socket.connect, []

    def lookup(host, *arguments, **options):
        assert host == HOST, "A generated address was looked up."
        return real_lookup(host, *arguments, **options)

    def connect(self, address):
        assert address[:2] == (HOST, *port), "A generated address was connected to."
        return real_connect(self, address)

    with (
        pytest.MonkeyPatch.context() as patch,
        Memory(InMemoryStore(), embedder=HashingEmbedder(), llm=lambda _: "Noted.") as memory,
    ):
        # Flows hold URLs. Whatever a generated one says, it gets the server's own store and model.
        patch.setattr(MemorySettings, "store", lambda *_: None)
        patch.setattr(Llms, "get", lambda *_: memory._runtime.llm)
        patch.setenv("NO_PROXY", "*")
        with on_a_thread(memory, admin_key=KEY) as url, Api(url, KEY) as api:
            api.memory = memory
            port.append(api.base_url.port)
            patch.setattr(socket, "getaddrinfo", lookup)
            patch.setattr(socket.socket, "connect", connect)
            yield api


@pytest.fixture(scope="module")
def schema(served):
    return schemathesis.openapi.from_dict(served.get("/openapi.json").json())


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_gives_a_server_error(served, schema, subtests, mode):
    for operation in (found.ok() for found in schema.get_all_operations()):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(case=operation.as_strategy(generation_mode=mode))
        def fuzz(case):
            _check(served, case)

        # A route that takes nothing has no invalid request.
        with subtests.test(operation.label), suppress(SkipTest, Unsatisfiable):
            fuzz()


def _check(served, case):
    bob = served.memory.user("bob")
    if not bob.history(last=1):
        bob.add("I live in Stockholm, and my sister Maja works at Brightkiln.", id="0", conversation="0")
    # Most generated requests would stop at an unknown flow or a missing user, so half are let through.
    if len(repr((case.query, case.body))) % 2:
        _aim_at_what_exists(case)
    case.call_and_validate(
        base_url=served.url,
        headers={"Authorization": f"Bearer {KEY}"},
        checks=[not_a_server_error, status_code_conformance, response_schema_conformance],
    )


def _aim_at_what_exists(case):
    if isinstance(case.query, dict) and any(parameter.name == "user" for parameter in case.operation.query):
        case.query = {
            name: value for name, value in case.query.items() if name not in ("flow", "namespace", "visitors")
        }
        case.query["user"] = "bob"
    if case.path.startswith("/api/"):
        case.path_parameters = {**case.path_parameters, "id": "default"}
