import json
import sys
import uuid

import anyio
import httpx
import pytest

from erstwhile.server import create_app
from erstwhile.server._wire import MAX_BODY_BYTES, MAX_VISITOR_BYTES
from tests.server.running import mcp_client

SHOP = "https://shop.example"
SECRET = str(uuid.UUID(int=0x0123456789ABCDEF0123456789ABCDEF))
OPEN_TO_ALL = {"/healthz", "/readyz", "/v1/me", "/api/v1/chatflows-streaming/{id}", "/api/v1/public-chatbotConfig/{id}"}


def prediction(client, flow="f", **body):
    return client.post(f"/api/v1/prediction/{flow}", json={"question": "What is my code word?", **body})


def operations(api):
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        for method in methods:
            yield method.upper(), path, path.format(id="default", chat_id="c")


@pytest.fixture
def public(api):
    """An admin's client of a server with keys, whose public flow f knows Bob's code word."""
    api.flow(memory="longTermMemory", access={"public": True, "allowed_origins": [SHOP + "/"]})
    api.predict("My code word is quillfeather.", chatId="bob")
    api.predict("My code word is quillfeather.", chatId=SECRET)
    api.headers["Authorization"] = f"Bearer {api.new_key()}"
    return api


def test_from_the_first_key_on_every_route_needs_one(api):
    assert api.using("anything").get("/v1/users").status_code == 200
    admin = api.using(api.new_key())

    for stranger in (api, api.using("erst_wrong")):
        for method, pattern, path in operations(api):
            status = stranger.request(method, path).status_code
            assert (pattern, status) == (pattern, 200 if pattern in OPEN_TO_ALL else 401)
        assert stranger.post("/mcp").status_code == 401
    assert api.get("/api/v1/chatmessage/default").json() == {"error": "Unauthorized Access"}
    assert prediction(api, "default", streaming=True).json()["statusCode"] == 401
    assert [client.call("GET", "/v1/me")["scope"] for client in (api, admin)] == [None, "admin"]


def test_keys_are_stored_hashed_and_revoked_on_every_server(serve, tmp_path):
    one, other = serve(tmp_path / "shared.db"), serve(tmp_path / "shared.db")
    made = one.call("POST", "/v1/keys", {"scope": "admin", "name": "ci"})
    assert other.get("/v1/users").status_code == 401
    assert made["key"] not in other.using(made["key"]).get("/v1/keys").text
    assert not any(made["key"].encode() in file.read_bytes() for file in tmp_path.glob("shared.db*"))

    one.using(made["key"]).call("DELETE", f"/v1/keys/{made['id']}")

    assert other.using(made["key"]).get("/v1/users").status_code == 401
    assert serve(tmp_path / "shared.db").get("/v1/users").status_code == 401


def test_a_namespaces_key_reaches_only_it_and_those_below(api):
    api.flow("theirs")
    api.flow("ours", namespace="shop/chat")
    api.add("bob", "elsewhere")
    shop = api.using(api.new_key("namespace", namespace="shop"))

    shop.add("bob", "in the shop")
    shop.call("POST", "/v1/chat", {"text": "Hi"}, user="ann")
    shop.predict("Hi", "ours")

    assert shop.texts("bob") == ["in the shop"]
    assert shop.items("/v1/namespaces") == ["shop", "shop/chat"]
    assert [flow["id"] for flow in shop.items("/v1/flows")] == ["ours"]
    for path in ("users?namespace=default", "users?namespace=shopping", "users?flow=theirs", "flows/theirs", "keys"):
        assert shop.get(f"/v1/{path}").status_code == 403
    assert {prediction(shop, "theirs").status_code, shop.get("/api/v1/chatmessage/theirs").status_code} == {403}
    assert shop.put("/v1/flows/ours", json={}).status_code == shop.get("/v1/export/all").status_code == 403


def test_a_users_key_never_shows_or_changes_another_user(api):
    api.predict("My code word is quillfeather.", "default", chatId="bob")
    before = api.get("/v1/export?user=bob").text
    admin = api.using(api.new_key())
    ann = api.using(admin.new_key("user", user="ann"))

    for method, _, path in operations(api):
        for query in ("user=bob", "user=bob&name=guide", "sessionId=bob", "chatId=bob", ""):
            if (method, path, query) not in [("DELETE", "/v1/user", "")]:
                body = {"query": "code word"} if "search" in path or "context" in path else {}
                response = ann.request(method, f"{path}?{query}", json=body)
                assert "quillfeather" not in response.text
                assert '"bob"' not in response.text

    assert prediction(ann, "default", overrideConfig={"sessionId": "bob"}).status_code == 403
    assert prediction(ann, "default", chatId="bob").json()["sessionId"] == "ann"
    assert admin.get("/v1/export?user=bob").text.splitlines()[1:] == before.splitlines()[1:]


def test_erasing_a_user_revokes_their_keys_and_forgets_the_id(api):
    admin = api.using(api.new_key())
    ann = api.using(admin.new_key("user", user="ann@example.org"))
    bob = api.using(admin.new_key("user", user="bob"))

    admin.call("DELETE", "/v1/user", user="ann@example.org")
    assert [client.get("/v1/history").status_code for client in (ann, bob)] == [401, 200]
    api.memory.forget_user("bob")

    assert bob.get("/v1/history").status_code == 401
    assert "ann@" not in admin.get("/v1/keys").text


@pytest.mark.parametrize(
    "headers",
    [{"Host": "evil.example"}, {"Host": "localhost.evil.example"}, {"Origin": SHOP}, {"Origin": "null"}],
)
def test_a_foreign_host_or_origin_is_refused_on_loopback(api, headers):
    foreign = api.using(**headers)

    assert foreign.post("/v1/messages?user=bob", json={"content": "x"}).status_code == 403
    assert prediction(foreign, "default").status_code == foreign.post("/mcp").status_code == 403
    assert "access-control-allow-origin" not in foreign.get("/v1/users").headers
    assert api.using(Origin=api.url).items("/v1/users") == []


def test_another_sites_image_or_link_reaches_the_app_but_no_api_route(api):
    linked = api.using(**{"Sec-Fetch-Site": "cross-site"})

    assert [linked.get(path).status_code for path in ("/v1/doctor", "/docs")] == [403, 200]


def test_keys_are_needed_off_loopback_and_behind_a_proxy(serve):
    key = "a-key-of-sufficient-length"
    named = serve(allowed_hosts=["memory.example"], admin_key=key)
    assert named.using(key, Host="memory.example", Origin="https://memory.example").items("/v1/users") == []
    assert named.using(key, Host="other.example").get("/v1/users").status_code == 403
    assert serve(require_keys=True).get("/v1/users").status_code == 401
    open_one = serve()
    assert open_one.using(**{"X-Forwarded-For": "203.0.113.9"}).get("/v1/users").status_code == 401

    async def as_if_on_another_address():
        transport = httpx.ASGITransport(create_app(open_one.memory))  # In this process: nothing is connected to.
        async with httpx.AsyncClient(transport=transport, base_url="http://203.0.113.9") as client:
            return await client.get("/v1/users", headers={"Host": "localhost"})

    assert anyio.run(as_if_on_another_address).status_code == 401


def test_a_visitor_is_remembered_by_their_secret_and_reaches_no_known_user(public):
    visitor = public.using(Origin=SHOP)

    assert "quillfeather" not in prediction(visitor, chatId=SECRET).text
    assert prediction(visitor, chatId="bob").status_code == 400
    chat = prediction(visitor, question="My code word is tandem.").json()["chatId"]
    assert "tandem" in prediction(visitor, chatId=chat).json()["text"]
    assert "tandem" not in prediction(visitor).text

    history = visitor.call("POST", "/api/v1/public-history/f", {"chatId": chat})
    assert [row["role"] for row in history] == ["userMessage", "apiMessage"] * 2
    assert "quillfeather" not in visitor.post("/api/v1/public-history/f", json={"chatId": SECRET}).text
    assert public.using().get("/api/v1/chatmessage/f").status_code == 401
    assert public.delete(f"/api/v1/chatmessage/f?chatId={chat}").json()["affected"] == 4
    assert visitor.call("POST", "/api/v1/public-history/f", {"chatId": chat}) == []


@pytest.mark.parametrize(
    "body",
    [
        {"overrideConfig": {"sessionId": "bob"}},
        {"overrideConfig": {"modelName": "big"}},
        {"overrideConfig": {"sessionTTL": 1}},
        {"uploads": [{"type": "url", "data": "https://shop.example/a.png"}]},
    ],
)
def test_a_visitor_overrides_nothing(public, body):
    assert prediction(public.using(), **body).status_code == 403


def test_a_page_of_another_site_is_a_visitor_even_while_there_are_no_keys(api):
    api.flow(access={"allowed_origins": ["*"]})
    assert prediction(api.using(Origin=SHOP)).status_code == 401

    api.flow(options={"sessionId": "shared"}, access={"public": True, "allowed_origins": ["*"]})
    reply = prediction(api.using(Origin=SHOP)).json()

    assert api.items("/v1/users", flow="f") == []
    assert api.items("/v1/users", flow="f", visitors=True) == [reply["chatId"]]


def test_only_allowed_origins_pass_cors(public):
    shop, other = public.using(Origin=SHOP), public.using(Origin="https://other.example")
    paths = [f"/api/v1/{route}/f" for route in ("chatflows-streaming", "public-chatbotConfig")]

    for client, allowed in [(shop, SHOP), (other, None)]:
        responses = [
            *map(client.get, paths),
            client.options("/api/v1/prediction/f"),
            prediction(client, streaming=True),
        ]
        assert {response.headers.get("access-control-allow-origin") for response in responses} == {allowed}
        assert {response.status_code for response in responses} == ({200, 204} if allowed else {403})
    assert prediction(shop, chatId="short").headers["access-control-allow-origin"] == SHOP


def test_an_owner_can_open_sessions_and_is_warned(public):
    flow = public.flow(memory="longTermMemory", access={"public": True, "open_sessions": True})

    assert "anyone" in flow["warnings"][0]
    assert "quillfeather" in prediction(public.using(), overrideConfig={"sessionId": "bob"}).json()["text"]
    assert prediction(public.using(), overrideConfig={"modelName": "big"}).status_code == 403


def test_the_rate_limit_counts_each_client(public):
    public.flow(access={"public": True, "rate_limit": {"requests": 2, "seconds": 600}})
    one, other = (public.using(**{"X-Forwarded-For": f"203.0.113.{n}"}) for n in (1, 2))

    *_, last = responses = [prediction(one) for _ in range(3)]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(last.headers["retry-after"]) <= 600
    assert prediction(other).status_code == 200


def test_bodies_past_the_limits_are_refused(public):
    def nested(depth):
        return '{"content": "x", "metadata": ' + '{"a":' * (depth - 1) + "1" + "}" * depth

    def post(content):
        return public.post("/v1/messages?user=bob", content=content).status_code

    assert [post(nested(depth)) for depth in (64, 65, 100_000)] == [201, 400, 400]
    assert post(b" " * (MAX_BODY_BYTES + 1)) == post(b" " * 2**20 for _ in range(17)) == 413
    assert post("[" + "[]," * 300_000 + "[]]") == 413
    for broken in (
        b"\xff\xfe\xfd",
        b"{",
        b'{"content": NaN}',
        b'{"content": "x", "metadata": {"a": 1e999}}',
        b"9" * 9999,
    ):
        assert post(broken) == 400
    assert prediction(public.using(), question="x" * MAX_VISITOR_BYTES).status_code == 413


def test_mcp_takes_its_user_from_the_key_or_the_configuration(api):
    admin = api.new_key()
    anns = api.using(admin).new_key("user", user="ann")

    async def call(key, tool, arguments, **headers):
        async with mcp_client(api.url, key, **headers) as client:
            return json.dumps((await client.call_tool(tool, arguments)).structured_content)

    async def scenario():
        await call(anns, "remember", {"text": "I keep bees."})
        assert "bees" in await call(admin, "facts", {}, **{"X-Erstwhile-User": "ann"})
        assert "bees" not in await call(admin, "facts", {}, **{"X-Erstwhile-User": "bob"})

    anyio.run(scenario)
    assert api.using(anns, **{"X-Erstwhile-User": "bob"}).post("/mcp").status_code == 403
    assert api.using(admin).post("/mcp").status_code == 400


def test_mcp_names_the_extra_when_it_is_missing(api, monkeypatch):
    monkeypatch.delitem(sys.modules, "erstwhile._mcp", raising=False)
    monkeypatch.setitem(sys.modules, "erstwhile._mcp.serving", None)

    response = api.post("/mcp")

    assert (response.status_code, '"mcp" extra' in response.json()["error"]["message"]) == (501, True)
