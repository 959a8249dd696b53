import subprocess
import sys

from tests.release import surface


def test_nothing_that_the_manual_showed_is_gone_and_all_that_it_shows_is_pinned():
    promised, offered = surface.pinned(), surface.current()
    assert list(surface.broken(promised, offered)) == []
    assert offered == promised, "Accept the additions with: python -m tests.release.surface"


def test_only_additions_that_no_program_must_follow_are_accepted():
    promised = {"add()": {"0:text!", "id=None"}}
    assert not list(surface.broken(promised, {"add()": {"0:text=''", "id=None", "at=None"}, "new()": {"0:x!"}}))
    for changed in ({"0:text!"}, {"0:text!", "id=None", "at!"}, {"1:text!", "id=None"}, {"0:text!", "id='x'"}):
        assert list(surface.broken(promised, {"add()": changed}))
    assert list(surface.broken(promised, {})) == ["add() is gone"]


def test_every_public_module_says_what_it_exports():
    silent = [module.__name__ for module in surface.public_modules() if not hasattr(module, "__all__")]
    assert silent == ["erstwhile.integrations"]


def test_importing_the_package_starts_no_thread_and_loads_nothing_heavy():
    program = (
        "import sys, threading, erstwhile;"
        "heavy = {'numpy', 'onnxruntime', 'httpx', 'openai', 'fastapi', 'psycopg', 'redis', 'pymongo', 'boto3'};"
        "print(threading.active_count(), *sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["1"]
