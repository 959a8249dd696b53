"""Finds the programs that `install.sh` installs."""

import os
import shutil
from pathlib import Path

import pytest


def find(name):
    """The program in $ERSTWHILE_TEST_BIN, in the folder of `install.sh`, or on PATH. None if it is nowhere."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    environments = [os.environ.get("ERSTWHILE_TEST_ENV"), cache / "erstwhile-test/env", "/var/cache/erstwhile-test/env"]
    folders = [
        os.environ.get("ERSTWHILE_TEST_BIN"),
        *(Path(environment) / "bin" for environment in environments if environment),
        os.environ.get("PATH"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),  # Debian keeps these off PATH.
    ]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    return Path(found) if found else None


def program(name):
    """The program's path. Skips the test, by name, if it is missing."""
    return find(name) or pytest.skip(f"{name} is not installed; tests/services/install.sh installs it")
