import subprocess
import sys

from tests.release import surface


def test_the_exported_names_signatures_flags_and_routes_are_the_pinned_ones():
    """A released line may gain optional parts, and may never lose any."""
    assert surface.lines() == surface.PINNED.read_text().splitlines()


def test_every_public_module_says_what_it_exports():
    silent = [module.__name__ for module in surface.public_modules() if not hasattr(module, "__all__")]
    assert silent == ["erstwhile.integrations"]


def test_importing_the_package_starts_no_thread_and_loads_nothing_heavy():
    program = (
        "import sys, threading, erstwhile;"
        "heavy = {'numpy', 'onnxruntime', 'httpx', 'fastapi', 'psycopg', 'redis', 'pymongo', 'boto3'};"
        "print(threading.active_count(), *sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["1"]
