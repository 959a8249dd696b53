import os
import pickle
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
for name in [name for name in os.environ if name.startswith("ERSTWHILE_") and not name.startswith("ERSTWHILE_TEST_")]:
    del os.environ[name]

pytest.register_assert_rewrite("erstwhile.testing._conformance")
pytest_plugins = ["tests.services.fixtures", "tests.services.fake_openai", "tests.services.llama"]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _each_row_is_run_once():
    """The shipped model always gives the same scores, and tests say the same things again and again."""
    from erstwhile._extract.local.network import Network

    run = Network.run
    once = lru_cache(2000)(lambda network, row: run(network, pickle.loads(row)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "run", lambda network, row: once(network, pickle.dumps(row)))
        yield


class Clock:
    """A clock that stands still until a test moves it."""

    def __init__(self):
        self.now = datetime(2024, 2, 19, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(autouse=True)
def _scratch_default_store(tmp_path, monkeypatch):
    """No test may reach the real data folder."""
    monkeypatch.setenv("ERSTWHILE_STORE", str(tmp_path / "default.db"))


_SLOW = re.compile(
    r"^tests/(web/|typescript/|server/test_fuzzing|stores/test_(outages|servers|forks))|Test(Postgres|Redis)\b"
    r"|test_(docs|mishaps|fuzz|streaming|extras|mem0_races|model_download)\.py|mongodb|dynamodb|upstash|cluster|valkey",
    re.IGNORECASE,
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    lines = Path(__file__).with_name("facts").joinpath("known_misses.txt").read_text(encoding="utf-8").splitlines()
    for item in items:
        if _SLOW.search(item.nodeid) or "llama_url" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        if item.nodeid in lines:
            item.add_marker(pytest.mark.xfail(reason="a known miss of the shipped model"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    """CI installs every server, so a skip there means that something went untested."""
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[2]}"
    return report
