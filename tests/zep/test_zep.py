from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import zep_cloud

from erstwhile._errors import InvalidInput, OutcomeUnknown, StoreError, Unavailable
from erstwhile.zep import ZepCloud, ZepServer
from tests.services.processes import HOST, free_port
from tests.services.zep_stand_in import API_KEY, Zep

KINDS = {
    "cloud": lambda url, key: ZepCloud(key, base_url=f"{url}/api/v4"),
    "self-hosted": lambda url, key: ZepServer(url, api_key=key),
}


@pytest.fixture
def zep():
    with Zep() as running:
        yield running


@pytest.fixture(params=KINDS)
def connect(request):
    return KINDS[request.param]


@pytest.fixture
def memory(connect, zep):
    with closing(connect(zep.url, API_KEY)) as opened:
        yield opened


def turn(question, answer="Noted."):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def said(memory, session, last=10):
    return [message.text for message in memory.history(session, last=last)]


def test_history_is_the_latest_messages_oldest_first(memory):
    memory.add("s", [message for number in range(35) for message in turn(f"q{number}", f"a{number}")])
    latest = memory.history("s", last=3)
    assert [(m.role, m.text) for m in latest] == [("assistant", "a33"), ("user", "q34"), ("assistant", "a34")]
    assert all(message.id and message.at.tzinfo and message.conversation == "s" for message in latest)
    assert said(memory, "s", last=500) == [f"{side}{number}" for number in range(35) for side in "qa"]
    assert said(memory, "s", last=0) == []


def test_an_unknown_session_is_empty_and_reading_it_creates_nothing(memory, zep):
    assert (memory.history("nobody"), memory.context("nobody"), memory.clear("nobody")) == ([], "", None)
    assert not zep.users
    assert not zep.sessions


def test_context_is_what_zep_derived_for_that_session(memory):
    memory.add("runa", turn("I keep bees.") + turn("Thanks."))
    memory.add("teo", turn("I sail.") + turn("Bye."))
    assert "bees" in memory.context("runa")
    assert "sail" not in memory.context("runa")


def test_clearing_a_session_leaves_its_neighbours_whatever_their_ids(memory):
    sessions = ["a", "a/b", "a%2Fb", "..", ".", "a?lastn=1", "a#b", "a+b c", "白露"]
    for session in sessions:
        memory.add(session, turn(session))
    memory.clear("a")
    assert [said(memory, session) for session in sessions] == [[]] + [[session, "Noted."] for session in sessions[1:]]
    assert memory.context("a") == ""
    memory.add("a", turn("again"))
    assert said(memory, "a") == ["again", "Noted."]


def test_long_and_multi_part_messages_come_back_as_their_text(memory):
    long = "".join(f"{number} " for number in range(40_000))
    parts = [{"type": "text", "text": "nul\0 and \ud800"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    memory.add("s", [*turn(parts, long), {"role": "assistant", "content": None}])
    assert said(memory, "s") == ["nul\ufffd and \ufffd", long]
    assert said(memory, "s", last=1) == [long]


def test_simultaneous_first_turns_land_in_one_history(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: memory.add("s", turn(f"q{number}")), range(4)))
    assert sorted(said(memory, "s")[::2]) == ["q0", "q1", "q2", "q3"]


@pytest.mark.parametrize(
    ("session", "messages"),
    [
        ("", turn("x")),
        (None, turn("x")),
        ("s", None),
        ("s", ["x"]),
        ("s", [{"role": "king", "content": "x"}]),
        ("s", turn(3)),
    ],
)
def test_bad_input_is_refused_and_nothing_is_sent(memory, zep, session, messages):
    with pytest.raises(InvalidInput):
        memory.add(session, messages)
    assert not zep.headers_seen


def test_a_wrong_key_is_named_but_not_shown(connect, zep):
    with closing(connect(zep.url, "not-the-key")) as memory:
        with pytest.raises(StoreError, match="Check the API key") as raised:
            memory.history("s")
        assert "not-the-key" not in str(raised.value)
        assert [finding.level for finding in memory.check()] == ["failure"]


def test_a_server_that_is_down_is_unavailable(connect):
    with closing(connect(f"http://{HOST}:{free_port()}", API_KEY)) as memory, pytest.raises(Unavailable):
        memory.add("s", turn("x"))


def test_check_passes_and_nothing_describes_this_machine(memory, zep):
    assert [finding.level for finding in memory.check()] == ["ok"]
    assert not zep.headers_seen & {"x-fern-platform", "x-fern-runtime"}


def test_cloud_retries_a_lost_reply_without_doubling(zep):
    memory = ZepCloud(zep_cloud.Zep(api_key=API_KEY, base_url=zep.cloud_url))
    zep.failures.append(502)
    memory.add("s", turn("once"))
    assert said(memory, "s") == ["once", "Noted."]


def test_self_hosted_reports_a_lost_reply_and_writes_flowises_prefixes(zep):
    with closing(ZepServer(zep.url, api_key=API_KEY, human_prefix="Kund", ai_prefix="Bot")) as memory:
        zep.failures.append(502)
        with pytest.raises(OutcomeUnknown):
            memory.add("s", turn("once"))
        assert [row["role"] for row in zep.sessions["s"]] == ["Kund", "Bot"]
        assert [message.role for message in memory.history("s")] == ["user", "assistant"]
