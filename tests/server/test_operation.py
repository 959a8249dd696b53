import json
import logging
import re
import socket
from concurrent.futures import ThreadPoolExecutor

from click.testing import CliRunner

from erstwhile import Memory, OpenAIChat, Unavailable
from erstwhile._cli import main
from erstwhile.server._routes import pages
from erstwhile.stores import InMemoryStore
from tests.server.running import Api, as_a_process, frames
from tests.services.fake_openai import Answer
from tests.services.processes import HOST, free_port


class Flaky(InMemoryStore):
    error = None

    def get(self, *arguments):
        return self._unless_down(super().get, *arguments)

    def scan(self, *arguments, **options):
        return self._unless_down(super().scan, *arguments, **options)

    def commit(self, *arguments, **options):
        return self._unless_down(super().commit, *arguments, **options)

    def _unless_down(self, call, *arguments, **options):
        if self.error:
            raise self.error
        return call(*arguments, **options)


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input)


def test_a_store_that_is_down_gives_503_and_loses_nothing(serve):
    api = serve(store := Flaky())
    api.add("bob", "before")

    store.error = Unavailable("The database at db.internal is down.")
    responses = [
        api.post("/v1/messages?user=bob", json={"content": "during"}),
        api.post("/api/v1/prediction/default", json={"question": "Hi", "streaming": True}),
        api.post("/v1/chat/completions", json={"user": "bob", "messages": [{"role": "user", "content": "Hi"}]}),
        api.get("/readyz"),
    ]
    assert {(response.status_code, response.headers["retry-after"]) for response in responses} == {(503, "1")}
    assert not any("db.internal" in response.text for response in responses), "Nobody could show a key."
    assert api.get("/healthz").status_code == api.head("/healthz").status_code == 200

    store.error = None
    assert (api.get("/readyz").status_code, api.texts("bob")) == (200, ["before"])


def test_an_llm_that_is_down_gives_502_and_the_retry_stores_one_turn(serve):
    api = serve(llm=OpenAIChat(f"http://{HOST}:{free_port()}/v1", None, retries=0))

    for path, body in [
        ("/v1/chat?user=bob", {"text": "Hi"}),
        ("/api/v1/prediction/default", {"question": "Hi"}),
        ("/v1/chat/completions", {"user": "bob", "messages": [{"role": "user", "content": "Hi"}]}),
    ]:
        for stream in (False, True):
            flag = "streaming" if "prediction" in path else "stream"
            assert api.post(path, json=body | {flag: stream}).status_code == 502
    assert api.items("/v1/users") == []
    assert api.add("bob", "Writes need no model.")
    admin = api.using(api.new_key())
    bob = api.using(admin.new_key("user", user="bob"))
    assert [HOST in client.post("/v1/chat?user=bob", json={"text": "Hi"}).text for client in (admin, bob)] == [
        True,
        False,
    ]


def test_logs_and_metrics_hold_neither_text_nor_ids(serve, caplog):
    caplog.set_level(logging.INFO, "erstwhile")
    api = serve(store := Flaky())
    api.add("quill-user", "quill text")
    api.put("/api/v1/chatmessage/abort/default/quill-chat")
    api.get("/v1/quill-path")
    store.error = KeyError("-".join(["quill", "error"]))
    assert api.get("/v1/users").status_code == 500
    store.error = None

    metrics = api.get("/metrics").text

    assert 'erstwhile_requests_total{method="POST",route="/v1/messages",status="201"} 1.0' in metrics
    assert "POST /v1/messages 201" in caplog.text
    assert "quill" not in metrics + caplog.text


def test_pages_need_no_internet_and_have_a_strict_policy(api, tmp_path, monkeypatch):
    assert not re.search(r"(src|href)=\"(https?:)?//", api.get("/docs").raise_for_status().text)
    (tmp_path / "static" / "assets").mkdir(parents=True)
    for name in ("static/index.html", "static/embed.js", "static/assets/app.js", "secret.txt"):
        (tmp_path / name).write_text(name)
    monkeypatch.setattr(pages, "_STATIC", tmp_path / "static")

    assert api.get("/").text == "static/index.html"
    assert api.get("/").headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert api.get("/assets/app.js").headers["content-type"].startswith("text/javascript")
    assert api.using(Origin="https://shop.example").get("/embed.js").text == "static/embed.js"
    for path in ("/..%2Fsecret.txt", "/assets/..%2F..%2Fsecret.txt", "/assets/%00", "/assets/%2E%2E"):
        assert api.get(path).status_code == 404


def test_the_kept_order_of_conversations_is_never_behind(api):
    for user in ("ann", "bob"):
        api.add(user, "hello")
    assert len(api.items("/v1/conversations")) == 2

    api.memory.forget_user("ann")
    api.memory.user("cy").add("hello")

    assert [found["user"] for found in api.items("/v1/conversations")] == ["cy", "bob"]


def test_two_servers_on_postgres_lose_no_message(serve, postgres_url):
    servers = [serve(postgres_url), serve(postgres_url)]

    def write(client):
        for n in range(10):
            servers[(client + n) % 2].add("bob", f"{client} {n}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))

    stored = servers[0].texts("bob")
    assert sorted(stored, key=lambda text: text[0]) == [f"{client} {n}" for client in range(6) for n in range(10)]


def test_the_command_serves_works_in_the_background_and_lets_a_stream_end_on_sigterm(tmp_path, fake_openai):
    store = tmp_path / "new" / "memory.db"
    fake_openai.respond = lambda request: Answer("one two three four", piece_delay=0.2 * request.body["stream"])
    arguments = ("--embedder", "none", "--access-log", "--audit-log")
    with as_a_process(store, *arguments, env={"ERSTWHILE_LLM_URL": fake_openai.url}) as server, Api(server.url) as api:
        assert api.call("GET", "/v1/me")["llm"]
        api.headers["Authorization"] = "Bearer " + run("keys", "create", "--store", store).stdout.strip()
        assert "erstwhile_background_work" in api.get("/metrics").text
        body = {"question": "Hello quill", "chatId": "bob", "streaming": True}
        with api.stream("POST", "/api/v1/prediction/default", json=body) as response:
            server.terminate()
            response.read()
        assert frames(response)[-1] == ("end", "[DONE]")
        log = server.communicate()[1]

    assert (server.returncode, "Traceback" in log, "quill" in log) == (0, False, False)
    assert "POST /api/v1/prediction/{id} 200" in log
    assert log.count('"effect":"added","action":"predict"') == 1
    with Memory(store, embedder=None) as memory:
        assert len(memory.user("bob").history()) == 2


def test_the_command_says_why_it_will_not_start(monkeypatch):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert "Choose another --port" in run("serve", "--port", port, "--embedder", "none").stderr
        # The port is taken, so even a broken check could not listen.
        for exposed in (("--host", "0.0.0.0"), ("--allow-host", "memory.example")):
            assert "erstwhile keys create" in run("serve", "--port", port, "--embedder", "none", *exposed).stderr
        monkeypatch.setenv("ERSTWHILE_ADMIN_KEY", "short")
        assert "20 characters" in run("serve", "--port", port, "--embedder", "none").stderr


def test_keys_are_managed_from_the_command_line():
    made = json.loads(run("keys", "create", "--user", "bob", "--name", "phone", "--json").stdout)

    assert (made["scope"], made["namespace"]) == ("user", "default")
    assert "phone" in (listed := run("keys", "list").stdout)
    assert made["key"] not in listed
    assert run("keys", "revoke", made["id"]).exit_code == 0
    assert json.loads(run("keys", "list", "--json").stdout)[0]["revoked_at"]
    assert run("keys", "revoke", "nothing").exit_code == 1


def test_flows_are_managed_from_the_command_line():
    nodes = [{"id": "calc_0", "data": {"name": "calculator", "label": "Calculator"}}]

    assert "Not run: Calculator (calc_0)" in run("flows", "import", "a", "-", input=json.dumps({"nodes": nodes})).stdout
    assert run("flows", "save", "b", "-", input=run("flows", "show", "a").stdout).exit_code == 0
    assert (
        "Warning: Sessions are open"
        in run("flows", "save", "c", "-", input='{"access": {"open_sessions": true}}').stderr
    )
    assert run("flows", "delete", "a").exit_code == 0
    assert [flow["id"] for flow in json.loads(run("flows", "list", "--json").stdout)] == ["default", "b", "c"]
    assert "not valid JSON" in run("flows", "save", "d", "-", input="{").stderr
    assert "no flow 'a'" in run("flows", "delete", "a").stderr
